//go:build linux && cgo

package hip

import (
	"strconv"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
	"github.com/accelbench/accelbench/backends/internal/gpu"
)

func (p *platform) Fabric(from, to *gpu.Card) string { return facts.XGMILink(from.Slot, to.Slot) }

// Errors reads amdgpu's counts from sysfs. A card without ECC has only that of replays.
func (p *platform) Errors(card *gpu.Card) (counts []driver.ErrorCount) {
	for _, block := range []struct{ file, name string }{{"umc", "ECC"}, {"gfx", "compute"}, {"sdma", "copy engine"}, {"xgmi_wafl", "XGMI"}} {
		if numbers := facts.Numbers(card.Slot.Read("ras/" + block.file + "_err_count")); len(numbers) > 0 {
			counts = append(counts,
				driver.ErrorCount{Name: "uncorrected " + block.name + " errors", Count: numbers["ue"]},
				driver.ErrorCount{Name: "corrected " + block.name + " errors", Count: numbers["ce"], Harmless: true})
		}
	}
	if replays, err := strconv.ParseUint(card.Slot.Read("pcie_replay_count"), 10, 64); err == nil {
		counts = append(counts, driver.ErrorCount{Name: "PCIe replays", Count: replays, Harmless: true})
	}
	return counts
}

//go:build linux && cgo

package alloc

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/report/record"
)

// alignmentTries is how many buffers are checked, since one may be aligned by luck.
const alignmentTries = 16

func init() {
	family.Register("Alloc/alignment", "aligning memory", "the largest alignment that each kind of memory really honours", grid.ChecksOn(driver.Addressed, alignmentPoints))
}

func alignmentPoints(plan bench.Plan, m driver.MemoryInfo) []bench.Point {
	return []bench.Point{{Check: checkAlignment, Unsupported: grid.Fits(plan, m, 2*alignmentTries, largestAlign)}}
}

func checkAlignment(env bench.Env) (record.Finding, error) {
	m := env.Memory()
	finding := record.Finding{Status: record.Pass, Detail: "nothing larger was tried"}
	// A driver may align a buffer to its own size, and so seem to honour what it ignores. Where the two
	// are independent the buffers are therefore small, and the alignments go beyond what a granule implies.
	largest, reserved := uint64(largestAlign), m.Need(driver.Reserved) == nil
	if reserved {
		largest = max(largest, 8*m.Granule)
	}
	for align := pointerSize; align <= largest; align *= 2 {
		size := align
		if reserved {
			size = m.Granule
		}
		stray, err := uint64(0), takesAlign(m.MemoryInfo, align)
		if err == nil {
			stray, err = misaligned(m, size, align)
		}
		switch {
		case stray != 0:
			finding.Status, finding.Value = record.Fail, cmp.Or(finding.Value, "honours nothing")+", ignores more"
			finding.Detail = fmt.Sprintf("expected a pointer aligned to %s or a refusal, and got success with one aligned to %s",
				mem.SizeName(align), mem.SizeName(stray&-stray))
			return finding, nil
		case errors.Is(err, errors.ErrUnsupported) && align > pointerSize:
			finding.Detail = fmt.Sprintf("%s is refused: %v", mem.SizeName(align), err)
			return finding, nil
		case err != nil:
			return finding, err
		}
		finding.Value = "honours " + mem.SizeName(align)
	}
	return finding, nil
}

// misaligned keeps several buffers alive at once, and returns the address of one
// that is no multiple of align, or 0. Small buffers between them vary where the next one could start.
func misaligned(m *driver.Memory, size, align uint64) (address uint64, err error) {
	var alive []*driver.Buffer
	defer func() {
		for _, buffer := range alive {
			if freeing := m.Free(buffer); err == nil {
				err = freeing
			}
		}
	}()
	for try := range uint64(alignmentTries) {
		buffer, err := m.Alloc(size, align)
		if err != nil {
			return 0, err
		}
		alive = append(alive, buffer)
		if align != 0 && buffer.Address%align != 0 {
			return buffer.Address, nil
		}
		spacer, err := m.Alloc((try+1)*mem.CacheLine, 0)
		if err != nil {
			return 0, err
		}
		alive = append(alive, spacer)
	}
	return 0, nil
}

//go:build linux && cgo

package bench

// #include "steps.h"
import "C"

import (
	"os"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/kernels/catalog"
)

func alignedReproducer(plan Plan, row *reproducer.Row) (_ string, err error) {
	if err := takeKeys(row, "size", "align"); err != nil {
		return "", err
	}
	c := row.Constants
	c["ALIVE"] = uint64(plan.anchors(allocation{size: c["SIZE"], align: c["ALIGN"]}))
	c["SIZE"], c["ALIGN"], err = legalRequest(c["SIZE"], c["ALIGN"])
	return "alloc", err
}

func crowdedReproducer(plan Plan, row *reproducer.Row) (string, error) {
	err, c := takeKeys(row, "alive"), row.Constants
	c["ALIVE"] = max(c["ALIVE"], uint64(plan.anchors(crowdedAllocation)))
	c["SIZE"], c["ALIGN"] = crowdedAllocation.size, crowdedAllocation.align
	return "alloc", err
}

func alignmentReproducer(_ Plan, row *reproducer.Row) (string, error) {
	c, m := row.Constants, row.Memory
	c["REFUSABLE"], c["TRIES"], c["LARGEST"] = 1, alignmentTries, largestAlign
	if m.Need(driver.Reserved) == nil {
		c["SIZE"], c["LARGEST"] = m.Granule, max(largestAlign, 8*m.Granule)
	}
	for takesAlign(m, c["LARGEST"]) != nil {
		c["LARGEST"] /= 2
	}
	return "alignment", nil
}

func registerReproducer(_ Plan, row *reproducer.Row) (string, error) {
	row.Constants["PAGE"] = uint64(os.Getpagesize())
	return "register", takeKeys(row, "pinned", "size")
}

func lanesReproducer(_ Plan, row *reproducer.Row) (string, error) {
	if err := takeKeys(row, "lanes"); err != nil {
		return "", err
	}
	c, unit := row.Constants, uint64(1)
	if c["PAGE"] = uint64(os.Getpagesize()); row.Is("split", "rounded") {
		unit = c["PAGE"]
	}
	padded, err := roundUp(laneMessage, unit*c["LANES"])
	c["SIZE"], c["CHUNK"] = laneMessage, padded/c["LANES"]
	return "lanes", err
}

func ipcReproducer(_ Plan, row *reproducer.Row) (string, error) {
	if row.Is("open", "neighbor") {
		return "", driver.Unsupported("a reproducer opens handles on the exporter's GPU only")
	}
	return "ipc", takeKeys(row, "size")
}

func queryReproducer(_ Plan, row *reproducer.Row) (string, error) {
	if row.Constants["SIZE"] = querySize; row.Key("ask") != "" {
		row.Constants["SIZE"] = ipcSize
	}
	return "query", nil
}

func emptyReproducer(_ Plan, row *reproducer.Row) (string, error) {
	row.Kernel, row.Constants["COUNT_ONLY"] = catalog.Step, C.STEP_COUNT
	row.Constants["WORDS"] = uint64(2 * chainGroups * catalog.Step.GroupSize)
	return "empty", takeKeys(row, "launches")
}

func chainReproducer(_ Plan, row *reproducer.Row) (string, error) {
	c := row.Constants
	row.Kernel, c["GROUPS"], c["ITEMS"] = catalog.Step, chainGroups, uint64(chainGroups*catalog.Step.GroupSize)
	c["MIX"], c["STRIDE"], c["FACTOR"] = C.STEP_MIX, C.STEP_STRIDE, C.STEP_FACTOR
	return "chain", takeKeys(row, "length")
}

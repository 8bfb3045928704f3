//go:build linux && cgo

package bench

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
)

//go:embed reproducers/*.txt
var reproducerTemplates embed.FS

// A reproducerPlan fills in the constants of a row, whose name, device and memory are set. It returns the name of a template.
type reproducerPlan func(Plan, *reproducer.Row) (template string, err error)

// reproducerPlans holds the plans by the name of a case, or of a whole family.
var reproducerPlans = map[string]reproducerPlan{
	"Alloc/aligned":   alignedReproducer,
	"Alloc/crowded":   crowdedReproducer,
	"Alloc/alignment": alignmentReproducer,
	"Alloc/register":  registerReproducer,
	"Alloc/edge":      noReproducer("its requests are illegal on purpose, so no answer to them is a fault"),
	"Alloc/lanes":     lanesReproducer,
	"Alloc/pool":      withKeys("pool", "size"),

	"IPC/export":   ipcReproducer,
	"IPC/open":     ipcReproducer,
	"IPC/query":    queryReproducer,
	"IPC/identity": noReproducer("it judges handles by the comparison rules of MPI libraries, which are not the driver's code"),
	"IPC/lifetime": noReproducer("it follows buffers through frees and exits of several processes, which no reproducer does"),
	"IPC/compare":  noReproducer("it times a comparison of bytes, which makes no call to the driver"),
	"IPC/cache":    noReproducer("it times accelbench's own handle cache; IPC/open has the driver's part of a miss"),

	"Launch/empty":  emptyReproducer,
	"Launch/chain":  chainReproducer,
	"Launch/graph":  chainReproducer,
	"Launch/stream": withKeys("streams", "alive"),
	"Launch/event":  withKeys("streams", "streams"),

	"Copy":   withKeys("copy", "size"),
	"Kernel": kernelReproducer,
}

// Reproducer returns the case's part of a standalone C program that does what the named row does.
// The error wraps errors.ErrUnsupported, and gives the reason, for a row that has none.
func Reproducer(plan Plan, name string) (reproducer.Row, error) {
	row := reproducer.Row{Name: name, Device: plan.Device, Constants: map[string]uint64{}}
	caseName := row.Case()
	family, _, _ := strings.Cut(name, "/")
	fill := reproducerPlans[caseName]
	if fill == nil {
		fill = reproducerPlans[family]
	}
	kind := slices.IndexFunc(plan.Device.Memories, func(m driver.MemoryInfo) bool { return cmp.Or(row.Key("memory"), m.Name) == m.Name })
	switch {
	case fill == nil:
		return row, driver.Unsupported(fmt.Sprintf("the case %s has no reproducer", caseName))
	case row.Key("soak") != "":
		return row, driver.Unsupported("a soak watches a process from outside, so it has no reproducer")
	case kind < 0:
		return row, driver.Unsupported("a reproducer needs a device with this row's memory")
	}
	row.Memory = plan.Device.Memories[kind]
	template, err := fill(plan, &row)
	if err != nil {
		return row, err
	}
	text, err := reproducerTemplates.ReadFile("reproducers/" + template + ".c.txt")
	row.Template = string(text)
	return row, err
}

func noReproducer(reason string) reproducerPlan {
	return func(Plan, *reproducer.Row) (string, error) { return "", driver.Unsupported(reason) }
}

// withKeys is the plan of a case that needs only some numbers from the row's name.
func withKeys(template string, keys ...string) reproducerPlan {
	return func(_ Plan, row *reproducer.Row) (string, error) { return template, takeKeys(row, keys...) }
}

// takeKeys makes a constant of each key of the row's name, which is a count or a size as sizeName writes it.
func takeKeys(row *reproducer.Row, keys ...string) error {
	for _, key := range keys {
		text := row.Key(key)
		digits := strings.TrimRight(text, "KMiB")
		number, err := strconv.ParseUint(digits, 10, 64)
		unit := map[string]uint64{"": 1, "B": 1, "KiB": kib, "MiB": mib}[text[len(digits):]]
		if err != nil || unit == 0 {
			return driver.Unsupported(fmt.Sprintf("the row has no %s that a reproducer can use", key))
		}
		row.Constants[strings.ToUpper(key)] = number * unit
	}
	return nil
}

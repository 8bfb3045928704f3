package record

import (
	"cmp"
	"slices"
	"strings"
)

// These hold what the first result files did not record. A new case declares its own, and does not belong here.
var (
	firstTradeoffs = map[string]Tradeoff{
		"IPC/cache":  {Kind: HitRateTradeoff, Baseline: "lookup=hit", Setup: "IPC/open/open=again/size=1MiB"},
		"Spec/size":  {Kind: SizeTradeoff, Baseline: "variant=argument"},
		"Spec/run":   {Kind: BreakEvenTradeoff, Baseline: "variant=argument", Setup: "Spec/build/cache=cold"},
		"Repro/sum":  {Kind: DeterminismTradeoff, Baseline: "order=atomic"},
		"Repro/spmv": {Kind: DeterminismTradeoff, Baseline: "order=atomic"},
	}
	firstCore   = []string{"IPC/compare", "IPC/export", "IPC/open", "Alloc/aligned", "Atomic/op", "Atomic/pingpong"}
	firstTitles = map[string]string{
		"IPC": "sharing memory between processes", "Alloc": "allocating memory", "Atomic": "an atomic operation", "Spec": "a specialized kernel",
		"Repro": "floating-point arithmetic", "Kernel": "running kernels", "Launch": "launching kernels", "Copy": "copying memory", "Process": "running a process",
	}
)

// Case describes the case that the named row belongs to. It fills in what earlier releases did not record.
func (r *Run) Case(name string) Case {
	c := Case{Name: CaseOf(name)}
	if at := slices.IndexFunc(r.Cases, func(known Case) bool { return known.Name == c.Name }); at >= 0 {
		c = r.Cases[at]
	}
	if family, _, _ := strings.Cut(c.Name, "/"); len(r.Command) > 0 {
		c.Title = "your program"
	} else if c.Title == "" && r.Format > 0 {
		c.Title, c.Core = firstTitles[family], c.Core || slices.Contains(firstCore, c.Name)
	}
	c.Tradeoff = cmp.Or(c.Tradeoff, firstTradeoffs[c.Name])
	return c
}

// Tradeoff returns the trade-off of the case that the named row belongs to.
func (r *Run) Tradeoff(name string) Tradeoff { return r.Case(name).Tradeoff }

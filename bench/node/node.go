//go:build linux && cgo

// Package node holds the family Node: every device of one kind, alone, all at once, and in pairs.
// A point opens no device itself. It directs a member, which is a process on one device, for each.
//
// Its API is no promise, and may change in any release.
package node

import (
	"cmp"
	"errors"
	"maps"
	"runtime"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/report/record"
)

// Family is for the list in package families.
var Family = family.Family{Name: "Node", Reproducers: map[string]family.ReproducerPlan{
	"Node": family.NoReproducer("it needs a process on each of several devices"),
}}

func init() {
	register := func(name, title, summary string, points func(node) []bench.Point) {
		bench.Register(bench.Case{Case: record.Case{Name: "Node/" + name, Title: title, Version: 1, TwoSided: true}, Summary: summary, Points: func(plan bench.Plan) []bench.Point {
			if len(plan.Node) < 2 {
				return nil
			}
			return points(node{plan})
		}})
	}
	each := func(w work) func(node) []bench.Point { return func(n node) []bench.Point { return n.workPoints(w) } }
	register("kernel", "computing on each device", "multiply-adds on each device of the node, alone and with all at once", each(arithmetic))
	register("memory", "reading each device's memory", "read each device's memory, alone and with all at once", each(reading))
	register("upload", "copying to each device", "copy to each device, alone and with all at once", each(upload))
	register("download", "copying from each device", "copy from each device, alone and with all at once", each(download))
	register("result", "checking each device", "check every byte of those four on each device", node.resultPoints)
	register("pair", "copying between devices", "copy from each device to each other one", node.pairPoints)
	register("signal", "signalling between devices", "a kernel stores and signals through the IPC handle of a process on another device", node.signalPoints)
	register("errors", "counting hardware errors", "the errors that the driver counts during the run: ECC, Xid, and those of links", node.errorPoints)
}

// A node is a plan that has several devices.
type node struct{ bench.Plan }

func (n node) devices() []int { return slices.Sorted(maps.Keys(n.Node)) }

// units returns the compute units of each device. A large GPU's stand for a count that the API does not give.
func (n node) units() int {
	if n.Device.Software {
		return runtime.NumCPU() // Drivers count the same CPUs differently, and must get the same work.
	}
	return min(cmp.Or(n.Device.ComputeUnits, 128), 512)
}

// size is that of a copy. It exceeds a GPU's last cache, which grows with its units.
func (n node) size() uint64 {
	switch {
	case n.Small:
		return mem.MiB
	case n.Device.Software, n.units() < 16:
		return 8 * mem.MiB
	case n.units() < 256:
		return 256 * mem.MiB
	}
	return 512 * mem.MiB
}

func (n node) sizeKey() string { return "size=" + mem.SizeName(n.size()) + "/" }

// fits returns an unsupported error if a device has no room for a member's buffers, as when another job has filled it.
func (n node) fits(device int) error {
	plan := bench.Plan{Device: n.Node[device]}
	if len(plan.Device.Memories) == 0 {
		return driver.Unsupported("the device has no memory")
	}
	// Each member also has two buffers on the host, whose free memory they all share.
	return grid.Fits(plan, plan.Device.Memories[0], max(4, 2*len(n.Node)), n.size())
}

// point completes a point that needs some devices.
func (n node) point(p bench.Point, keys string, devices ...int) bench.Point {
	p.Keys, p.WholeNode, p.NoSoak, p.Once = keys+record.DeviceKeys(devices...), true, true, p.Time != nil
	p.Peer = func(env bench.Env) (bench.Handler, error) { return newMember(env, n) }
	for _, device := range devices {
		p.Unsupported = cmp.Or(p.Unsupported, n.fits(device))
	}
	return p
}

// timed returns a benchmark whose sample is the time of one operation.
func (n node) timed(w work, sample func(crew) (timing, error)) bench.Point {
	return bench.Point{Time: func(env bench.Env) (bench.Loop, error) {
		c, err := n.crew(env)
		return func(int) (bench.Batch, error) {
			t, err := sample(c)
			if err != nil {
				return bench.Batch{}, err
			}
			return bench.Batch{Ops: 1, Elapsed: t.elapsed, Metrics: []bench.Metric{{Unit: w.rate(), Value: t.amount / t.elapsed.Seconds()}}}, nil
		}, err
	}}
}

func (n node) workPoints(w work) (points []bench.Point) {
	size := n.sizeKey()
	if w == arithmetic {
		size = ""
	}
	for _, d := range n.devices() {
		points = append(points, n.point(n.timed(w, func(c crew) (timing, error) { return c.alone(w, d, someBytes) }), "load=alone/"+size, d))
	}
	for _, d := range n.devices() {
		points = append(points, n.point(n.timed(w, func(c crew) (timing, error) { return c.together(w, d) }), "load=all/"+size, d))
	}
	return points
}

// checked returns a check. A wrong result is its finding and no fault, since a fault would have all members started again.
func (n node) checked(check func(crew) (record.Finding, error)) bench.Point {
	return bench.Point{Check: func(env bench.Env) (record.Finding, error) {
		c, err := n.crew(env)
		if err != nil {
			return record.Finding{}, err
		}
		finding, err := check(c)
		if errors.Is(err, bench.ErrWrong) {
			return record.Finding{Status: record.Fail, Value: bench.ErrWrong.Error(), Detail: err.Error()}, nil
		}
		return finding, err
	}}
}

func (n node) resultPoints() (points []bench.Point) {
	for _, d := range n.devices() {
		points = append(points, n.point(n.checked(func(c crew) (_ record.Finding, err error) {
			for w := arithmetic; w <= download && err == nil; w++ {
				_, err = c.alone(w, d, allBytes)
			}
			return record.Finding{Status: record.Pass, Value: "right result"}, err
		}), "", d))
	}
	return points
}

// eachPair calls visit for each ordered pair, and says whether the first device reaches the second's memory.
func (n node) eachPair(visit func(from, to int, direct bool)) {
	for _, from := range n.devices() {
		for _, to := range n.devices() {
			if from != to {
				visit(from, to, n.Node[from].LinkTo(to) != record.ThroughHost)
			}
		}
	}
}

func (n node) pairPoints() (points []bench.Point) {
	all, linked := n.devices(), false
	n.eachPair(func(_, _ int, direct bool) { linked = linked || direct })
	// Without links, a pair only repeats a download and an upload. All of a large node's would take minutes, so a ring stands for them.
	ring := !linked && !n.Full && !n.Device.Software
	n.eachPair(func(from, to int, direct bool) {
		if ring && to != all[(slices.Index(all, from)+1)%len(all)] {
			return
		}
		points = append(points, n.point(n.timed(push, func(c crew) (timing, error) { return c.copy(from, to, direct) }), n.sizeKey(), from, to))
	})
	return points
}

func (n node) signalPoints() (points []bench.Point) {
	n.eachPair(func(from, to int, direct bool) {
		if direct {
			points = append(points, n.point(n.checked(func(c crew) (record.Finding, error) { return c.signal(from, to) }), "", from, to))
		}
	})
	return points
}

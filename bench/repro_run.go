//go:build linux && cgo

package bench

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/bits"
)

// A problemMaker prepares a workload's inputs and reference in one type.
type problemMaker func(workload.Real) (*workload.Problem, error)

// A reproWorkload is one computation whose bits and accuracy are checked.
type reproWorkload struct {
	// keys follow the type in the name.
	keys     string
	programs catalog.Reals
	problem  problemMaker
	// racy is set when the order of operations is left to the device, so that the bits may vary.
	racy bool
	// timed lists the types that a default run times. A full run times all.
	timed []workload.Real
	// bounded, where it is set and returns a problem, adds a check of a bound that holds only with the compiler's flags given.
	bounded func(workload.Real) (_ problemMaker, flags []string)
	// flags are added to the compiler's options.
	flags []string
}

func registerRepro(name, summary string, workloads func(Plan) []reproWorkload, tradeoff record.Tradeoff) {
	Register(Case{
		Case:    record.Case{Name: "Repro/" + name, Version: 1, Tradeoff: tradeoff},
		Summary: summary,
		Points: unlessOffline(func(plan Plan) (points []Point) {
			all := workloads(plan)
			for _, real := range []workload.Real{workload.Float32, workload.Float64} {
				for _, w := range all {
					points = append(points, reproPoint{w, real, plan}.points()...)
				}
			}
			return points
		}),
	})
}

// A reproPoint is a workload in one type.
type reproPoint struct {
	reproWorkload
	real workload.Real
	plan Plan
}

func (p reproPoint) program() *kernels.Program {
	if p.real == workload.Float32 {
		return p.programs.Float32
	}
	return p.programs.Float64
}

func (p reproPoint) points() (points []Point) {
	keys, unsupported := "type="+p.real.Name+"/"+p.keys, p.plan.Device.CanRun(p.program())
	if p.plan.Full || slices.Contains(p.timed, p.real) {
		points = append(points, Point{Keys: keys, Unsupported: unsupported, Time: p.time, Shared: true})
	}
	points = append(points,
		Point{Keys: keys + "/check=bits", Unsupported: unsupported, Check: p.checkBits, Peer: p.serveRuns},
		Point{Keys: keys + "/check=accuracy", Unsupported: unsupported, Check: p.checkAccuracy})
	if held := p; p.bounded != nil {
		if held.problem, held.flags = p.bounded(p.real); held.problem != nil {
			points = append(points, Point{Keys: keys + "/check=bound", Unsupported: unsupported, Check: held.checkAccuracy})
		}
	}
	return points
}

// A loadedProblem is a problem on the device.
type loadedProblem struct {
	*workload.Problem
	buffer  *workloadBuffer
	program *kernels.Program
	kernel  driver.Kernel
}

func (p reproPoint) build(env Env) (driver.Kernel, error) {
	if p.flags == nil {
		return env.Kernel(p.program())
	}
	kernel, err := env.Device().Build(p.program(), driver.BuildOptions{Flags: p.flags})
	if err == nil {
		env.Cleanup(kernel.Close)
	}
	return kernel, err
}

func (p reproPoint) load(env Env) (l loadedProblem, err error) {
	l.program = p.program()
	if l.kernel, err = p.build(env); err != nil {
		return l, err
	}
	if l.Problem, err = p.problem(p.real); err != nil {
		return l, err
	}
	promised := p.plan.Device.Accuracy[p.real.Name]
	l.Leeway = workload.Leeway{AnyRounding: promised.AnyRounding, SinglePrecision: promised.SinglePrecision}
	l.buffer, err = newWorkloadBuffer(env, l.Image)
	return l, err
}

func (l loadedProblem) run() (time.Duration, error) {
	return l.buffer.run(l.kernel, l.program, l.Steps, l.Outputs...)
}

// judge says how accurate the latest run was.
func (l loadedProblem) judge() (record.Finding, error) {
	result, err := l.buffer.read(l.Outputs[0])
	if err != nil {
		return record.Finding{}, err
	}
	finding, err := l.Judge(result)
	if err != nil {
		return finding, wrong(err.Error())
	}
	return finding, nil
}

// objects runs the problem once more and returns its outputs.
func (l loadedProblem) objects() (objects []record.Object, err error) {
	if _, err := l.run(); err != nil {
		return nil, err
	}
	for _, output := range l.Outputs {
		data, err := l.buffer.read(output)
		if err != nil {
			return nil, err
		}
		objects = append(objects, newObject(output.Name, l.Real.Name, data))
	}
	return objects, nil
}

func newObject(name, element string, data []byte) record.Object {
	digest := sha256.Sum256(data)
	return record.Object{Name: name, Element: element, Size: len(data), SHA256: hex.EncodeToString(digest[:]), Data: data}
}

func (p reproPoint) time(env Env) (Loop, error) {
	l, err := p.load(env)
	if err != nil {
		return nil, err
	}
	// Some drivers generate code at the first launch.
	_, err = l.run()
	return repeatedRuns(l.run, func() error {
		finding, err := l.judge()
		if finding.Status == record.Fail {
			return wrong(finding.Detail)
		}
		return err
	}), err
}

func (p reproPoint) checkAccuracy(env Env) (finding record.Finding, err error) {
	l, err := p.load(env)
	if err != nil {
		return finding, err
	}
	// An update that is lost only now and then needs several runs to show.
	runs := 1
	if p.racy {
		runs = p.plan.Repeats
	}
	for range runs {
		if _, err := l.run(); err != nil {
			return finding, err
		}
		if finding, err = l.judge(); err != nil || finding.Status == record.Fail {
			break
		}
	}
	return finding, err
}

func (p reproPoint) serveRuns(env Env) (Handler, error) {
	l, err := p.load(env)
	return serveObjects(l.objects), err
}

// serveObjects is the peer's side of compareRuns.
func serveObjects(run func() ([]record.Object, error)) Handler {
	return func(Message) (Message, error) {
		objects, err := run()
		if err != nil {
			return Message{}, err
		}
		data, err := json.Marshal(objects)
		return Message{Data: data}, err
	}
}

func (p reproPoint) checkBits(env Env) (record.Finding, error) {
	l, err := p.load(env)
	if err != nil {
		return record.Finding{}, err
	}
	finding, err := compareRuns(env, p.plan, l.objects, p.racy)
	if err == nil {
		// A kernel that computes nothing is reproducible too, so the result must also be right.
		_, err = l.judge()
	}
	return finding, err
}

// compareRuns says whether repeated runs, here and in other processes, give the same bits.
func compareRuns(env Env, plan Plan, run func() ([]record.Object, error), racy bool) (record.Finding, error) {
	var tally resultTally
	for range plan.Repeats {
		objects, err := run()
		if err != nil {
			return record.Finding{}, err
		}
		tally.add(objects, "in the same process")
	}

	// A new process must start the driver and build the kernel, so only a full run starts one for every repeat.
	ask, processes := func(m Message) (Message, error) { return askNewPeer(env, m) }, 1+plan.Repeats
	if !plan.Full {
		peer, err := env.Peer()
		if err != nil {
			return record.Finding{}, err
		}
		ask, processes = peer.Call, 2
	}
	for range plan.Repeats {
		reply, err := ask(Message{})
		if err != nil {
			return record.Finding{}, err
		}
		var objects []record.Object
		if err := json.Unmarshal(reply.Data, &objects); err != nil {
			return record.Finding{}, err
		}
		tally.add(objects, "in another process")
	}
	return tally.finding(processes, racy, plan.KeepObjects), nil
}

// A resultTally counts the distinct results of a workload's runs.
type resultTally struct {
	runs  int
	first []record.Object
	// distinct holds each result's digests, without its data.
	distinct [][]record.Object
	// difference describes the first run that differed from the first.
	difference string
}

func (t *resultTally) add(objects []record.Object, where string) {
	t.runs++
	if t.runs == 1 {
		t.first = objects
	}
	digests := slices.Clone(objects)
	for i := range digests {
		digests[i].Data = nil
	}
	if slices.ContainsFunc(t.distinct, func(seen []record.Object) bool { return bits.Compare(seen, digests) == nil }) {
		return
	}
	if t.distinct = append(t.distinct, digests); len(t.distinct) == 2 {
		t.difference = fmt.Sprintf("; between run 1 and run %d, %s, %v", t.runs, where, bits.Compare(t.first, objects))
	}
}

func (t *resultTally) finding(processes int, racy, keepObjects bool) record.Finding {
	finding := record.Finding{
		Status:  record.Fail,
		Value:   fmt.Sprintf("not reproducible: %d distinct results", len(t.distinct)),
		Detail:  fmt.Sprintf("%d runs in %d processes%s", t.runs, processes, t.difference),
		Varies:  true,
		Objects: t.distinct[0],
	}
	if keepObjects {
		finding.Objects = t.first
	}
	switch same := len(t.distinct) == 1; {
	case same && racy:
		finding.Status, finding.Value = record.Info, "reproducible this time: 1 distinct result"
	case racy:
		finding.Status = record.Info
	case same:
		finding.Status, finding.Varies = record.Pass, false
		finding.Value = fmt.Sprintf("reproducible: 1 distinct result, %.8s", t.first[0].SHA256)
	default:
		finding.Detail = "the order is fixed, so one result was expected from " + finding.Detail
	}
	return finding
}

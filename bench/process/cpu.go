//go:build linux && cgo

package process

import (
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	family.Register("Process/idle", "idling after work", "whether a process keeps using a CPU after its last kernel has ended", grid.UnlessOffline(func(plan bench.Plan) []bench.Point {
		return []bench.Point{{Unsupported: grid.AllowsPeers(plan), Check: checkIdle, Peer: watchedPeer}}
	}))
	family.Register("Process/wait", "waiting for a long kernel", "the CPU time and the busy threads of a process that waits for a long kernel", grid.OnDrivers(waitPoints))
}

// watchedPeer is a process that is watched from outside, so that watching adds nothing to what it uses. A message with a word
// runs a kernel of that many iterations. The answer is the process id, the id of the thread that waited, and the time taken.
func watchedPeer(env bench.Env) (bench.Handler, error) {
	c, err := firstResult(env)
	return func(m bench.Message) (bench.Message, error) {
		elapsed, err := bench.TimeCall(func() error { return c.run(uint32(m.Words[0])) })
		return bench.Message{Words: []uint64{uint64(os.Getpid()), uint64(unix.Gettid()), uint64(elapsed)}}, err
	}, err
}

// A watched is the other side's view of a watchedPeer.
type watched struct {
	peer     bench.Peer
	pid, tid int
}

func startWatched(env bench.Env) (w *watched, err error) {
	w = &watched{}
	if w.peer, err = env.NewPeer(); err == nil {
		_, err = w.run(0)
	}
	return w, err
}

func (w *watched) run(iterations uint64) (time.Duration, error) {
	reply, err := w.peer.Call(bench.Message{Words: []uint64{iterations}})
	if err != nil {
		return 0, err
	}
	w.pid, w.tid = int(reply.Words[0]), int(reply.Words[1])
	return time.Duration(reply.Words[2]), nil
}

func checkIdle(env bench.Env) (record.Finding, error) {
	w, err := startWatched(env)
	if err != nil {
		return record.Finding{}, err
	}
	start := time.Now()
	share, busy, err := usage.StaysBusy(w.pid)
	if busy {
		return record.Finding{Status: record.Fail, Value: "keeps a CPU busy", Detail: fmt.Sprintf(
			"expected a process with no work to sleep, and it used %.0f%% of a CPU for the %v after its last kernel", 100*share, usage.IdleLimit)}, err
	}
	return record.Finding{Status: record.Pass, Value: "sleeps", Detail: fmt.Sprintf("quiet within %v of its last kernel", time.Since(start).Round(time.Millisecond))}, err
}

func waitPoints(plan bench.Plan) []bench.Point {
	count := bench.Point{Keys: "report=threads", Unsupported: grid.AllowsPeers(plan), Count: countBusyThreads, Peer: watchedPeer}
	if plan.Device.Software {
		count.Unsupported = driver.Unsupported("a software device's kernels cannot be told from threads that spin")
	}
	return []bench.Point{{Keys: "report=cpu", Unsupported: grid.AllowsPeers(plan), Check: describeWait, Peer: watchedPeer}, count}
}

// longKernel is long beside a driver's spinning before it sleeps, and short beside a display's watchdog.
const longKernel = 200 * time.Millisecond

// longIterations returns how many iterations take about longKernel.
func (w *watched) longIterations() (uint64, error) {
	for iterations := uint64(1 << 14); iterations < math.MaxUint32; iterations *= 4 {
		// Other work can make one launch look long, but hardly three.
		least := longKernel
		for try := 0; try < 3 && least >= longKernel/16; try++ {
			elapsed, err := w.run(iterations)
			if err != nil {
				return 0, err
			}
			least = min(least, elapsed)
		}
		if least >= longKernel/16 {
			return min(iterations*uint64(longKernel)/uint64(least), math.MaxUint32-1), nil
		}
	}
	return 0, driver.Unsupported("the driver ends long loops early, so no kernel runs for long")
}

// A wait is what a process did while it waited for one long kernel.
type wait struct {
	elapsed, cpu time.Duration
	// busy holds the threads that ran, or asked to, nearly all the time. Unlike CPU time, that does not depend on other processes.
	busy []int
}

func (w *watched) watchWait(iterations uint64) (result wait, err error) {
	const interval, leastLooks = 4 * time.Millisecond, 8
	before, err := usage.Of(w.pid)
	if err != nil {
		return result, err
	}
	ended, watching := make(chan struct{}), make(chan struct{})
	looks, seen := 0, map[int]int{}
	go func(pid int) {
		defer close(watching)
		for {
			select {
			case <-ended:
				return
			case <-time.After(interval):
				looks++
				for _, tid := range usage.RunnableThreads(pid) {
					seen[tid]++
				}
			}
		}
	}(w.pid)
	result.elapsed, err = w.run(iterations)
	close(ended)
	<-watching
	if err != nil {
		return result, err
	}
	if looks < leastLooks {
		return result, grid.NotNow("the machine was too busy to watch a wait")
	}
	for tid, times := range seen {
		if 4*times >= 3*looks {
			result.busy = append(result.busy, tid)
		}
	}
	after, err := usage.Of(w.pid)
	result.cpu = after.CPU - before.CPU
	return result, err
}

// quietestWait watches up to some number of waits in a new process, and returns the one with the fewest busy threads.
func quietestWait(env bench.Env, tries int) (w *watched, quietest wait, err error) {
	if w, err = startWatched(env); err != nil {
		return nil, wait{}, err
	}
	iterations, err := w.longIterations()
	for try := 0; try < tries && err == nil && (try == 0 || len(quietest.busy) > 0); try++ {
		var next wait
		if next, err = w.watchWait(iterations); try == 0 || len(next.busy) < len(quietest.busy) {
			quietest = next
		}
	}
	return w, quietest, err
}

// describeWait has no right answer, since some APIs spin by design to wake sooner.
func describeWait(env bench.Env) (record.Finding, error) {
	w, seen, err := quietestWait(env, 1)
	if err != nil {
		return record.Finding{}, err
	}
	finding := record.Finding{Status: record.Info, Value: "the waiting thread sleeps", Detail: fmt.Sprintf(
		"the process used %v of CPU time during a kernel of %v", seen.cpu.Round(time.Millisecond), seen.elapsed.Round(time.Millisecond))}
	if slices.Contains(seen.busy, w.tid) {
		finding.Value = "the waiting thread is busy"
	}
	// A software device may run the kernel on whichever thread is free, the waiting one included.
	if finding.Varies = env.Device().Info().Software; finding.Varies {
		finding.Detail += ", which includes the kernel's own"
	}
	return finding, nil
}

func countBusyThreads(env bench.Env) ([]bench.Metric, error) {
	_, seen, err := quietestWait(env, 3)
	return []bench.Metric{{Unit: "busy-threads", Value: float64(len(seen.busy)), Exact: true}}, err
}

//go:build linux && cgo

package bench

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	register("Process/start", "time from the start of a process to a loaded driver, a context and a first result, and what it then holds",
		unlessOffline(startPoints))
}

const startRounds = 10

func startPoints(plan Plan) []Point {
	return []Point{{
		Unsupported: plan.allowsPeers(), Once: true, Shared: true, Rounds: startRounds,
		Time: func(env Env) (Loop, error) { return startLoop(env, plan) },
		Peer: answerWith(reportStart),
	}}
}

// allowsPeers returns an unsupported error if a second process cannot open the device.
func (p Plan) allowsPeers() error {
	if p.Device.OneProcess {
		return driver.Unsupported("the device's compute mode allows one process at a time")
	}
	return nil
}

// A counter is catalog.Step with a small buffer, launched without the device's table.
type counter struct {
	kernel driver.Kernel
	memory *driver.Memory
	buffer *driver.Buffer
}

// firstResult builds a kernel, runs it and checks its answer, as the shortest useful program would.
func firstResult(env Env) (c counter, err error) {
	if c.memory, err = firstMemory(env.Device()); err != nil {
		return c, err
	}
	if c.kernel, err = env.Kernel(catalog.Step); err != nil {
		return c, err
	}
	if c.buffer, err = allocate(env, c.memory, cacheLine); err != nil {
		return c, err
	}
	return c, c.run(0)
}

func (c counter) run(iterations uint32) error {
	return countOnce(c.kernel, c.memory, c.buffer, iterations)
}

func openerOf(env Env) (Opener, error) {
	if opener, ok := env.(Opener); ok {
		return opener, nil
	}
	return nil, driver.Unsupported("the case is not running in a worker")
}

// The words of reportStart's answer. Times are nanoseconds on the wall clock, which processes share.
const (
	loadedAt = iota
	openedAt
	resultAt
	addedResident
	addedThreads
	startWords
)

func reportStart(env Env) (Message, error) {
	opener, err := openerOf(env)
	if err == nil {
		_, err = firstResult(env)
	}
	if err != nil {
		return Message{}, err
	}
	now, start := time.Now(), opener.Startup()
	held, err := usage.Self()
	words := [startWords]uint64{
		loadedAt: uint64(start.Loaded.UnixNano()), openedAt: uint64(start.Opened.UnixNano()), resultAt: uint64(now.UnixNano()),
		addedResident: uint64(max(held.Resident-start.Before.Resident, 0)), addedThreads: uint64(max(held.Threads-start.Before.Threads, 0)),
	}
	return Message{Words: words[:]}, err
}

func startLoop(env Env, plan Plan) (Loop, error) {
	// The run's first process is not timed, since it fills the driver's kernel cache and the page cache.
	warmed := filepath.Join(env.Scratch(), "started")
	if _, err := os.Stat(warmed); err != nil {
		if _, err := askNewPeer(env, Message{}); err != nil {
			return nil, err
		}
		if err := os.WriteFile(warmed, nil, 0o600); err != nil {
			return nil, err
		}
	}
	return func(int) (Batch, error) {
		started := time.Now()
		reply, err := askNewPeer(env, Message{}, TimeLoading+"=1")
		if err != nil {
			return Batch{}, err
		}
		until := func(word int) time.Duration { return time.Duration(int64(reply.Words[word]) - started.UnixNano()) }
		if until(loadedAt) <= 0 || until(resultAt) > time.Since(started) {
			return Batch{}, errors.New("the wall clock was set while a process started")
		}
		batch := Batch{Ops: 1, Elapsed: until(resultAt)}
		if !plan.onHost() { // whose driver is loaded with the process, and has no context
			batch.Metrics = []Metric{
				{Unit: "loaded-" + record.Seconds, Value: until(loadedAt).Seconds()},
				{Unit: "context-" + record.Seconds, Value: until(openedAt).Seconds()},
				{Unit: "resident-bytes", Value: float64(reply.Words[addedResident])},
				{Unit: "threads", Value: float64(reply.Words[addedThreads])},
			}
		}
		return batch, nil
	}, nil
}

//go:build linux && cgo

// Package process holds the family Process: what a driver costs a process as it starts, waits and goes on.
//
// Its API is no promise, and may change in any release.
package process

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/builds"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/bench/internal/stepper"
	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

// Family is for the list in package families.
var Family = family.Family{Name: "Process"}

func init() {
	bench.Register(bench.Case{
		Case:    record.Case{Name: "Process/start", Title: "starting a process", Version: 2},
		Summary: "time from the start of a process to a loaded driver, a context and a first result, and what it then holds",
		Points:  grid.UnlessOffline(startPoints),
	})
}

func startPoints(plan bench.Plan) []bench.Point {
	return []bench.Point{{
		Unsupported: grid.AllowsPeers(plan), Once: true, Shared: true,
		Time: func(env bench.Env) (bench.Loop, error) { return startLoop(env, plan) },
		Peer: peers.AnswerWith(reportStart),
	}}
}

// A counter is catalog.Step with a small buffer, launched without the device's table.
type counter struct {
	kernel driver.Kernel
	memory *driver.Memory
	buffer *driver.Buffer
}

// asShipped returns the options that build catalog.Step as a program would. Where that has its machine code, the run's first process compiles it.
func asShipped(env bench.Env) (options driver.BuildOptions, err error) {
	if !env.Device().Info().Precompiled {
		return options, nil
	}
	file := filepath.Join(env.Scratch(), "step")
	if options.Binary, err = os.ReadFile(file); err == nil {
		return options, nil
	}
	kernel, err := env.Kernel(catalog.Step)
	if err == nil {
		options.Binary, err = kernel.Binary()
	}
	if err != nil {
		return options, err
	}
	// Another process must not read half of it.
	draft := fmt.Sprint(file, os.Getpid())
	return options, cmp.Or(os.WriteFile(draft, options.Binary, 0o600), os.Rename(draft, file))
}

// firstResult builds a kernel, runs it and checks its answer, as the shortest useful program would.
func firstResult(env bench.Env) (c counter, err error) {
	if c.memory, err = mem.First(env.Device()); err != nil {
		return c, err
	}
	options, err := asShipped(env)
	if err != nil {
		return c, err
	}
	if c.kernel, err = dispatch.Build(env, catalog.Step, options); err != nil {
		return c, err
	}
	if c.buffer, err = mem.Allocate(env, c.memory, mem.CacheLine); err != nil {
		return c, err
	}
	return c, c.run(0)
}

func (c counter) run(iterations uint32) error {
	return stepper.CountOnce(c.kernel, c.memory, c.buffer, iterations)
}

// An opener is a bench.Env that knows how its process started. The Env of every worker and peer is one.
type opener interface {
	// OpenDevice opens the point's device once more. The caller closes it.
	OpenDevice() (driver.Device, error)
	Startup() usage.Startup
}

func openerOf(env bench.Env) (opener, error) {
	if o, ok := env.(opener); ok {
		return o, nil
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

func reportStart(env bench.Env) (bench.Message, error) {
	opener, err := openerOf(env)
	if err == nil {
		_, err = firstResult(env)
	}
	if err != nil {
		return bench.Message{}, err
	}
	now, start := time.Now(), opener.Startup()
	held, err := usage.Self()
	words := [startWords]uint64{
		loadedAt: uint64(start.Loaded.UnixNano()), openedAt: uint64(start.Opened.UnixNano()), resultAt: uint64(now.UnixNano()),
		addedResident: uint64(max(held.Resident-start.Before.Resident, 0)), addedThreads: uint64(max(held.Threads-start.Before.Threads, 0)),
	}
	return bench.Message{Words: words[:]}, err
}

func startLoop(env bench.Env, plan bench.Plan) (bench.Loop, error) {
	// The user's own kernel cache may be on a file server, or read-only.
	cache := filepath.Join(env.Scratch(), "start-cache")
	variables := append(builds.CacheIn(env, cache), usage.TimeLoading+"=1")
	// The run's first process is not timed, since it fills that cache and the page cache.
	if err := os.Mkdir(cache, 0o700); err == nil {
		if _, err := peers.AskNew(env, bench.Message{}, variables...); err != nil {
			return nil, errors.Join(err, os.RemoveAll(cache))
		}
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return func(int) (bench.Batch, error) {
		started := time.Now()
		reply, err := peers.AskNew(env, bench.Message{}, variables...)
		if err != nil {
			return bench.Batch{}, err
		}
		until := func(word int) time.Duration { return time.Duration(int64(reply.Words[word]) - started.UnixNano()) }
		if until(loadedAt) <= 0 || until(resultAt) > time.Since(started) {
			return bench.Batch{}, errors.New("the wall clock was set while a process started")
		}
		batch := bench.Batch{Ops: 1, Elapsed: until(resultAt)}
		if !grid.OnHost(plan) { // whose driver is loaded with the process, and has no context
			batch.Metrics = []bench.Metric{
				{Unit: "loaded-" + record.Seconds, Value: until(loadedAt).Seconds()},
				{Unit: "context-" + record.Seconds, Value: until(openedAt).Seconds()},
				{Unit: "resident-bytes", Value: float64(reply.Words[addedResident])},
				{Unit: "threads", Value: float64(reply.Words[addedThreads])},
			}
		}
		return batch, nil
	}, nil
}

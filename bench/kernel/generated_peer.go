//go:build linux && cgo

package kernel

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/kernel/tester"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/kernelgen"
)

// An entryBuilder is a Device that can take several kernels from one build.
type entryBuilder interface {
	BuildEntries(p *kernels.Program, entries []string) ([]driver.Kernel, error)
}

// A generatedServer builds and launches kernels for a tester.Tester in another process.
type generatedServer struct {
	device driver.Device
	buffer *dispatch.Buffer
	built  []driver.Kernel
}

func serveGenerated(env bench.Env) (bench.Handler, error) {
	// This process may be killed amid a build. The scratch folder is removed even then, with what a compiler left there.
	if err := os.Setenv("TMPDIR", env.Scratch()); err != nil {
		return nil, err
	}
	image, err := binary.Append(nil, binary.LittleEndian, kernelgen.Input())
	if err != nil {
		return nil, err
	}
	s := &generatedServer{device: env.Device()}
	if s.buffer, err = dispatch.NewBuffer(env, image); err != nil {
		return nil, err
	}
	env.Cleanup(s.release)
	return s.answer, nil
}

func (s *generatedServer) answer(m bench.Message) (_ bench.Message, err error) {
	var request tester.Request
	if err := json.Unmarshal(m.Data, &request); err != nil {
		return bench.Message{}, err
	}
	defer exitIfHung(request.Limit)()
	var reply tester.Reply
	if request.Program != nil {
		err = s.build(request)
	} else {
		reply.Buffers, err = s.launch(s.built[request.Index], request.Args)
	}
	if err != nil {
		reply = tester.Reply{Error: err.Error(), Unsupported: errors.Is(err, errors.ErrUnsupported)}
	}
	_, reply.Together = s.device.(entryBuilder)
	data, err := json.Marshal(reply)
	return bench.Message{Data: data}, err
}

func (s *generatedServer) release() (err error) {
	for _, kernel := range s.built {
		err = errors.Join(err, kernel.Close())
	}
	s.built = nil
	return err
}

func (s *generatedServer) build(request tester.Request) (err error) {
	if err := s.release(); err != nil {
		return err
	}
	if builder, ok := s.device.(entryBuilder); ok && len(request.Entries) > 0 {
		s.built, err = builder.BuildEntries(request.Program, request.Entries)
		return err
	}
	var options driver.BuildOptions
	if request.Chosen != nil && slices.Contains(s.device.Info().Features, kernels.Constants) {
		options.Constants = []driver.Constant{{Size: 4, Bits: uint64(*request.Chosen)}}
	}
	kernel, err := s.device.Build(request.Program, options)
	if err == nil {
		s.built = []driver.Kernel{kernel}
	}
	return err
}

// launch runs a kernel a few times, because miscompiled code often reads whatever the last launch left behind.
func (s *generatedServer) launch(kernel driver.Kernel, args [4]uint32) (buffers [][]uint32, err error) {
	const launches = 3
	w := s.buffer
	for range launches {
		if err := w.Memory.Write(w.Buffer, 0, w.Image); err != nil {
			return nil, err
		}
		if err := dispatch.LaunchAndWait(kernel, w.Memory, w.Buffer, kernelgen.Groups, args); err != nil {
			return nil, err
		}
		data, got := make([]byte, len(w.Image)), make([]uint32, len(w.Image)/4)
		if err := w.Memory.Read(w.Buffer, 0, data); err != nil {
			return nil, err
		}
		if _, err := binary.Decode(data, binary.LittleEndian, got); err != nil {
			return nil, err
		}
		buffers = append(buffers, got)
	}
	return buffers, nil
}

// exitIfHung ends the process unless stop is called in time. Waiting for a busy machine is no hang, so the
// process must also have used the limit in CPU time, or have slept, as it may for a GPU, for five times as long.
// Time is counted in ticks, so that a suspended job does not count.
func exitIfHung(limit time.Duration) (stop func()) {
	const tick = 100 * time.Millisecond
	used := func() time.Duration {
		var now unix.Timespec
		unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
		return time.Duration(now.Nano())
	}
	before, done := used(), make(chan struct{})
	go func() {
		for waited, slept := time.Duration(0), time.Duration(0); slept < 5*limit && min(waited, used()-before) < limit; waited += tick {
			last := used()
			select {
			case <-done:
				return
			case <-time.After(tick):
			}
			if slept += tick; used()-last > tick/50 {
				slept = 0
			}
		}
		os.Exit(tester.HungStatus)
	}()
	return func() { close(done) }
}

//go:build linux && cgo

package ipc

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/report/record"
)

// A scenario is one way to get two real handles to compare.
type scenario struct {
	name, what string
	// same says whether the handles name one allocation, which is what a cache of mappings must find out.
	same bool
	// The memory must have needs for the check to run. A wrong answer is a failure only if it also has promise.
	needs, promise driver.Capability
	// second returns the handle to compare with first's, and a remark for the finding's detail.
	second func(env bench.Env, first *sharedBuffer) (*driver.Handle, string, error)
}

// No API promises what a handle to an interior pointer equals.
const noPromise driver.Capability = "promise"

var scenarios = []scenario{
	{"twice", "one buffer exported twice", true, driver.Exportable, driver.StableHandles, exportAgain(0)},
	{"interior", "a buffer and a pointer into it", true, driver.InteriorExport, noPromise, exportAgain(ipcSize / 2)},
	{"other", "two live buffers", false, driver.Exportable, driver.Exportable, exportOther},
	{"reallocated", "a freed buffer and its successor", false, driver.Exportable, driver.UniqueHandles, exportSuccessor},
	{"process", "buffers of two processes", false, driver.Exportable, driver.UniqueHandles, exportInPeer},
}

func init() {
	family.Register("IPC/identity", "telling memory handles apart", "which bytes of two real handles differ, and whether each rule for telling buffers apart answers rightly",
		func(plan bench.Plan) []bench.Point {
			return append(grid.ChecksOn(driver.Exportable, identityPoints)(plan), identifiedPoints(plan, bufferIdentityPoints)...)
		})
}

func identityPoints(_ bench.Plan, m driver.MemoryInfo) (points []bench.Point) {
	for _, s := range scenarios {
		add := func(keys string, judge func(env bench.Env, a, b *driver.Handle) record.Finding) {
			points = append(points, bench.Point{
				Keys:        "handles=" + s.name + "/" + keys,
				Unsupported: m.Need(s.needs),
				Peer:        peers.AnswerWith(exportOwnBuffer),
				Check: func(env bench.Env) (record.Finding, error) {
					a, b, remark, err := s.handles(env)
					if err != nil {
						return record.Finding{}, err
					}
					finding := judge(env, a, b)
					finding.Detail += remark
					return finding, nil
				},
			})
		}
		add("check=bytes", func(_ bench.Env, a, b *driver.Handle) record.Finding { return s.byteMap(a, b) })
		add("rule=own", func(env bench.Env, a, b *driver.Handle) record.Finding {
			return s.judge(ownRule(env.Memory()), a, b, m.Need(s.promise) == nil)
		})
		for _, r := range []rule{wholeRule, rocmRule} {
			add("rule="+r.name, func(_ bench.Env, a, b *driver.Handle) record.Finding { return s.judge(r, a, b, false) })
		}
	}
	return points
}

func (s scenario) handles(env bench.Env) (a, b *driver.Handle, remark string, err error) {
	first, err := shareUntilEnd(env, ipcSize)
	if err != nil {
		return nil, nil, "", err
	}
	// A receiver keeps its own copy of a handle and of its descriptor.
	kept := *first.handle
	if kept.FD >= 0 {
		fd, err := unix.FcntlInt(uintptr(kept.FD), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, nil, "", err
		}
		kept.FD = int32(fd)
		env.Cleanup(func() error { return unix.Close(fd) })
	}
	b, remark, err = s.second(env, first)
	return &kept, b, remark, err
}

func (s scenario) byteMap(a, b *driver.Handle) record.Finding {
	var marks strings.Builder
	for i := range a.Bytes {
		if a.Bytes[i] == b.Bytes[i] {
			marks.WriteByte('.')
		} else {
			marks.WriteByte('x')
		}
	}
	// Counters and addresses carry into different bytes from run to run.
	return record.Finding{
		Status:  record.Info,
		Varies:  true,
		Value:   fmt.Sprintf("%d of %d bytes differ", strings.Count(marks.String(), "x"), len(a.Bytes)),
		Detail:  "the handles of " + s.what,
		ByteMap: marks.String(),
	}
}

func (s scenario) judge(r rule, a, b *driver.Handle, promised bool) record.Finding {
	return judgeIdentity("the handles of "+s.what, r.order(a, b) == 0, s.same, promised)
}

// judgeIdentity makes a finding of whether two things compared as the same, when a cache needs the answer want.
func judgeIdentity(things string, same, want, promised bool) record.Finding {
	words := map[bool]string{true: "equal", false: "different"}
	finding := record.Finding{Status: record.Info, Value: "right: " + words[same], Detail: things}
	if same != want {
		finding.Value = "wrong: " + words[same]
		finding.Detail = fmt.Sprintf("expected %s to compare as %s, and they compared as %s", things, words[want], words[same])
	}
	switch {
	case promised && same == want:
		finding.Status = record.Pass
	case promised:
		finding.Status = record.Fail
	case same != want:
		finding.Detail += ", which the API allows"
	}
	return finding
}

func exportAgain(offset uint64) func(bench.Env, *sharedBuffer) (*driver.Handle, string, error) {
	return func(env bench.Env, first *sharedBuffer) (*driver.Handle, string, error) {
		handle, err := first.memory.Export(first.buffer, offset)
		if err == nil {
			env.Cleanup(func() error { return first.memory.Release(handle) })
		}
		return handle, "", err
	}
}

func exportOther(env bench.Env, _ *sharedBuffer) (*driver.Handle, string, error) {
	other, err := shareUntilEnd(env, ipcSize)
	if err != nil {
		return nil, "", err
	}
	return other.handle, "", nil
}

func exportSuccessor(env bench.Env, first *sharedBuffer) (*driver.Handle, string, error) {
	address := first.buffer.Address
	if err := first.free(); err != nil {
		return nil, "", err
	}
	next, err := shareUntilEnd(env, ipcSize)
	switch {
	case err != nil:
		return nil, "", err
	case address == 0:
		return next.handle, "; the API shows no address", nil
	case next.buffer.Address != address:
		return next.handle, "; the driver did not reuse the address", nil
	}
	return next.handle, "; the address was reused", nil
}

func exportInPeer(env bench.Env, _ *sharedBuffer) (*driver.Handle, string, error) {
	peer, err := env.Peer()
	if err != nil {
		return nil, "", err
	}
	answer, err := peer.Call(bench.Message{})
	return answer.Handle, "", err
}

func exportOwnBuffer(env bench.Env) (bench.Message, error) {
	handle, _, err := exportOther(env, nil)
	return bench.Message{Handle: handle}, err
}

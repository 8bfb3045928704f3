//go:build linux && cgo

package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/copying"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/queues"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
)

const (
	// A batch queues operations until it takes about batchTime, which hides submitting and waiting. It has at most maxQueued.
	batchTime, maxQueued = 2 * time.Millisecond, 64
	// Other processes can only slow a batch down, so a device that works alone takes its fastest in aloneTime, and of at least minBatches.
	aloneTime, minBatches = 10 * time.Millisecond, 3
	// All devices work for togetherTime, which is long compared with the moments by which their starts differ.
	togetherTime = 50 * time.Millisecond
	// mostChecked is as much of a timed copy as is checked. Writing and reading more would take far longer than the copies.
	mostChecked = 16 * mem.MiB
)

// A member is the process on one device.
type member struct {
	env    bench.Env
	ops    driver.DeviceOps
	memory *driver.Memory
	stream driver.Stream
	// source and target are on the device, and host is pinned.
	source, target, host copying.End
	pattern              copying.Pattern
	tasks                map[work]task
	// relay is host memory through which another member's copy comes, and mailbox the device memory that its kernel signals in.
	relay   []byte
	mailbox *driver.Buffer
	// exports holds the handles to relay, target and mailbox that have been asked for.
	exports map[work]*driver.Handle
	// remote is what this member has open of another's, until closeRemote is called.
	remote      copying.End
	closeRemote func() error
}

// A task is how a member does one work.
type task struct {
	renew, verify func(order) error
	// queue adds one operation to the stream, which covers so many bytes or so much arithmetic.
	queue  func() error
	amount float64
}

// newMember sets up all works, since the members do that at the same time.
func newMember(env bench.Env, n node) (_ bench.Handler, err error) {
	m := &member{env: env, ops: driver.OpsOf(env.Device()), tasks: map[work]task{}, exports: map[work]*driver.Handle{}}
	if m.memory, err = mem.First(env.Device()); err != nil {
		return nil, err
	}
	size, units, reader := n.size(), n.units(), catalog.Bandwidth
	if n.Device.Software {
		reader = catalog.BandwidthSerial
	}
	err = queues.InTurn(
		func() error { return m.ops.Need(driver.Launches, driver.PinnedMemory) },
		func() (err error) { m.pattern, err = copying.NewPattern(env, size); return err },
		func() (err error) { m.source, err = copying.DeviceEnd(env, m.memory, size); return err },
		func() (err error) { m.target, err = copying.DeviceEnd(env, m.memory, size); return err },
		func() (err error) { m.host, err = copying.PinnedEnd(env, size); return err },
		func() error {
			return m.addKernel(arithmetic, catalog.Peak32, workload.Peak(workload.Float32, max(units/16, 1)), uint32(4*units))
		},
		func() error {
			return m.addKernel(reading, reader, workload.Bandwidth(int(reader.GroupSize)), uint32(size/workload.BandwidthTile))
		})
	if err != nil {
		return nil, err
	}
	streams, err := queues.New(env, m.ops, 1)
	if err != nil {
		return nil, err
	}
	m.stream = streams[0]
	m.addCopy(upload, m.target, m.host, func() error { return m.stream.Copy(m.target.Place, m.host.Place, size) })
	m.addCopy(download, m.host, m.source, func() error { return m.stream.Copy(m.host.Place, m.source.Place, size) })
	m.addCopy(push, copying.End{}, m.source, func() error { return m.stream.Copy(m.remote.Place, m.source.Place, size) })
	// Only the blocking calls take pageable memory in every API.
	m.addCopy(stage, copying.End{}, m.source, func() error { return m.source.Read(0, m.remote.Host) })
	m.addCopy(receive, m.target, copying.End{}, func() error { return m.target.Write(0, m.relay) })
	return m.answer, nil
}

func (m *member) addKernel(w work, program *kernels.Program, tiled *workload.Tiled, groups uint32) error {
	l, err := dispatch.LoadTiled(m.env, tiled, groups)
	if err != nil {
		return err
	}
	kernel, err := m.env.Kernel(program)
	if err != nil {
		return err
	}
	bound, err := m.ops.Bind(kernel, l.Memory, l.Buffer, groups)
	m.tasks[w] = task{
		renew:  func(order) error { return queues.Upload(m.ops, l.Memory, l.Buffer, uint64(l.Args[0]), l.Blank) },
		queue:  func() error { return m.stream.Launch(bound, l.Args) },
		verify: func(order) error { return queues.InTurn(l.ReadOutput, l.Check) },
		amount: tiled.Work * float64(groups),
	}
	return err
}

// addCopy adds a copy. An end that is another member's is left zero, since that one sets or checks its bytes.
func (m *member) addCopy(w work, to, from copying.End, queue func() error) {
	size := m.pattern.Size
	pattern := func(o order) copying.Pattern {
		p := m.pattern
		if o.checked == someBytes && size > mostChecked {
			p.Piece = copying.Chunk * mostChecked / size
		}
		return p
	}
	m.tasks[w] = task{
		renew:  func(o order) error { return pattern(o).Fill(from, o.salt) },
		queue:  queue,
		verify: func(o order) error { return pattern(o).Verify(to, o.salt) },
		amount: float64(size),
	}
}

func (m *member) answer(message bench.Message) (reply bench.Message, err error) {
	o := orderIn(message)
	switch t := m.tasks[o.work]; message.Op {
	case stepRenew:
		err = t.renew(o)
	case stepTime:
		var elapsed time.Duration
		elapsed, err = m.time(t, o.together)
		reply.Words = []uint64{uint64(elapsed), uint64(t.amount)}
	case stepVerify:
		err = t.verify(o)
	case stepExport:
		reply.Handle, err = m.export(o)
	case stepOpen:
		err = m.open(o, message.Handle)
	case stepClose:
		err = cmp.Or(m.stream.Wait(), m.closeRemote())
	case stepSignal:
		err = m.signal(o)
	case stepListen:
		reply.Op, err = m.listen(o)
	default:
		err = fmt.Errorf("there is no step %q", message.Op)
	}
	return reply, err
}

// time returns the time of one operation. The first batch warms up, and so does each that proves too short.
// Beside other devices, waiting for them is what is measured, so all batches count.
func (m *member) time(t task, together bool) (time.Duration, error) {
	var batches []time.Duration
	var total time.Duration
	for queued, warm := 1, false; ; warm = true {
		elapsed, err := bench.TimeCall(func() error {
			for range queued {
				if err := t.queue(); err != nil {
					return err
				}
			}
			return m.stream.Wait()
		})
		switch {
		case err != nil:
			return 0, err
		case batches == nil && elapsed < batchTime/2 && queued < maxQueued:
			queued = min(queued*int(batchTime/max(elapsed, time.Microsecond)), maxQueued)
		case warm:
			batches, total = append(batches, elapsed), total+elapsed
		}
		switch {
		case len(batches) < minBatches:
		case !together && total >= aloneTime:
			return slices.Min(batches) / time.Duration(queued), nil
		case total >= togetherTime:
			return total / time.Duration(len(batches)*queued), nil
		}
	}
}

// export returns the handle to what another member is to write in.
func (m *member) export(o order) (h *driver.Handle, err error) {
	if o.work == signal {
		if err := m.prepareMailbox(o); err != nil {
			return nil, err
		}
	}
	if h = m.exports[o.work]; h != nil {
		return h, nil
	}
	if o.work == stage {
		h, err = m.exportRelay()
	} else {
		buffer := map[work]*driver.Buffer{push: new(m.target.Place.Buffer), signal: m.mailbox}[o.work]
		if h, err = m.memory.Export(buffer, 0); err == nil {
			m.env.Cleanup(func() error { return m.memory.Release(h) })
		}
	}
	if err == nil {
		m.exports[o.work] = h
	}
	return h, err
}

func (m *member) exportRelay() (*driver.Handle, error) {
	fd, err := unix.MemfdCreate("accelbench", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	m.env.Cleanup(func() error { return unix.Close(fd) })
	h := &driver.Handle{Size: m.pattern.Size, FD: int32(fd)}
	if err := unix.Ftruncate(fd, int64(h.Size)); err != nil {
		return nil, err
	}
	pages, err := mapRelay(h)
	if err == nil {
		m.relay = pages
		m.env.Cleanup(func() error { return unix.Munmap(pages) })
	}
	return h, err
}

func mapRelay(h *driver.Handle) ([]byte, error) {
	return unix.Mmap(int(h.FD), 0, int(h.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_POPULATE)
}

func (m *member) open(o order, h *driver.Handle) error {
	if o.work == stage {
		pages, err := mapRelay(h)
		m.remote, m.closeRemote = copying.End{Host: pages}, func() error { return unix.Munmap(pages) }
		return err
	}
	opened, err := m.memory.Open(h)
	if err == nil {
		m.remote, m.closeRemote = copying.End{Place: m.memory.Place(opened)}, func() error { return m.memory.Close(opened) }
	}
	return err
}

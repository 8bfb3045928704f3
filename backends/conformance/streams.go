//go:build linux && cgo

package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

// A streamCheck checks the device's table with one stream and the kernel of plainTest.
type streamCheck struct {
	ops    driver.DeviceOps
	stream driver.Stream
	kernel driver.Kernel
	memory *driver.Memory
}

// checkStreams checks every group of the device's table that is present.
func (s *suite) checkStreams(k driver.Kernel, memories []*driver.Memory) {
	ops := driver.OpsOf(s.Device)
	s.record("device table", checkBufferIdentity(ops, memories[0]))
	if ops.Need(driver.Streams) != nil {
		return
	}
	stream, err := ops.NewStream()
	if !s.record("streams", err) {
		return
	}
	s.record("streams", errors.Join(stream.Flush(), stream.Wait(), checkManyStreams(ops)))
	for i, m := range memories {
		c := streamCheck{ops, stream, k, m}
		for _, check := range []struct {
			group     driver.Group
			everyKind bool
			run       func() error
		}{
			{driver.Launches, true, c.launches},
			{driver.Events, false, c.events},
			{driver.Graphs, false, c.graph},
			{driver.Copies, true, c.copies},
			{driver.PinnedMemory, true, c.pinned},
			{driver.Pools, false, c.pool},
			{driver.PeerMemory, false, c.peer},
		} {
			if ops.Need(check.group) == nil && (i == 0 || check.everyKind) {
				s.record(fmt.Sprintf("%s, with %s", check.group, m.Name), check.run())
			}
		}
	}
	s.record("streams", stream.Close())
}

func checkManyStreams(ops driver.DeviceOps) (err error) {
	for range 200 {
		stream, failed := ops.NewStream()
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, stream.Wait(), stream.Close()) }()
	}
	return nil
}

// unlessRefused drops the error of an entry that the contract allows to refuse.
func unlessRefused(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

// write fills a buffer before a stream uses it.
func (c streamCheck) write(b *driver.Buffer, data []byte) error {
	return errors.Join(c.memory.Write(b, 0, data), unlessRefused(c.ops.WaitIdle()))
}

// chain returns the arguments of count launches, of which only the last gives plainTest's output.
func chain(count int) [][4]uint32 {
	return append(slices.Repeat([][4]uint32{{7, 7, 7, 7}}, count-1), arguments)
}

// withBound passes the bound kernel to run, which must launch it count times and wait.
func (c streamCheck) withBound(count uint32, run func(bound unsafe.Pointer) error) error {
	t := plainTest()
	want := unsafe.Slice((*uint32)(unsafe.Pointer(&t.after[0])), len(t.after)/4)
	for id := range uint32(items) {
		want[4*id] += (count - 1) * id
	}
	return withBuffer(c.memory, uint64(len(t.before)), 0, func(b *driver.Buffer) error {
		if err := c.write(b, t.before); err != nil {
			return err
		}
		bound, err := c.ops.Bind(c.kernel, c.memory, b, groups)
		if err == nil {
			err = run(bound)
		}
		if err == nil {
			err = checkContents(c.memory, b, 0, t.after, "the launches did not each run once and in order")
		}
		return errors.Join(err, c.stream.Wait())
	})
}

func (c streamCheck) launchChain(bound unsafe.Pointer, count int) error {
	for _, args := range chain(count) {
		if err := c.stream.Launch(bound, args); err != nil {
			return err
		}
	}
	return nil
}

func (c streamCheck) launches() error {
	return c.withBound(2*50, func(bound unsafe.Pointer) error {
		return errors.Join(c.launchChain(bound, 50), c.stream.Flush(), c.launchChain(bound, 50), c.stream.Wait())
	})
}

func (c streamCheck) events() error {
	event, err := c.ops.NewEvent()
	if err != nil {
		return err
	}
	err = errors.Join(event.Record(c.stream), event.Wait())
	if err == nil && c.ops.Need(driver.Launches) == nil {
		err = c.withBound(50, func(bound unsafe.Pointer) error {
			return errors.Join(c.launchChain(bound, 50), event.Record(c.stream), event.Wait())
		})
	}
	return errors.Join(err, event.Close())
}

func (c streamCheck) graph() error {
	return unlessRefused(c.withBound(2*5+1, func(bound unsafe.Pointer) error {
		graph, err := c.stream.NewGraph(bound, chain(5))
		if err != nil {
			return err
		}
		// A plain launch between the replays must change neither the graph's arguments nor the order.
		return errors.Join(graph.Launch(), c.stream.Wait(), c.stream.Launch(bound, [4]uint32{}), graph.Launch(), c.stream.Wait(), graph.Close())
	}))
}

// roundTrip copies part of a buffer to another place, and from there to a second buffer, at odd offsets.
func (c streamCheck) roundTrip(via driver.Place) error {
	const size, from, middle, to = 5001, 3, 130, 4099
	data, want := randomBytes(4, oddSize), randomBytes(5, oddSize)
	return withBuffer(c.memory, oddSize, 0, func(first *driver.Buffer) error {
		return withBuffer(c.memory, oddSize, 0, func(second *driver.Buffer) error {
			if err := errors.Join(c.write(first, data), c.write(second, want)); err != nil {
				return err
			}
			if err := c.stream.Copy(via.At(middle), c.memory.Place(first).At(from), size); err != nil {
				return err
			}
			// An API may read pageable memory when the copy is added, so the host's bytes must be there by then.
			if via.Buffer.Host != nil {
				if err := c.stream.Wait(); err != nil {
					return err
				}
				if !bytes.Equal(unsafe.Slice((*byte)(via.Buffer.Host), via.Buffer.Size)[middle:][:size], data[from:][:size]) {
					return errors.New("a copy had not arrived when its stream was waited for")
				}
			}
			if err := errors.Join(c.stream.Copy(c.memory.Place(second).At(to), via.At(middle), size), c.stream.Wait()); err != nil {
				return err
			}
			copy(want[to:], data[from:][:size])
			return checkContents(c.memory, second, 0, want, "a copy moved the wrong bytes")
		})
	})
}

func (c streamCheck) copies() error {
	return errors.Join(
		withBuffer(c.memory, oddSize, 0, func(b *driver.Buffer) error { return c.roundTrip(c.memory.Place(b)) }),
		withPages(func(pages []byte) error { return unlessRefused(c.roundTrip(driver.Pageable(pages))) }))
}

func (c streamCheck) pinned() error {
	place, err := c.ops.AllocPinned(oddSize)
	if err != nil {
		return err
	}
	if place.Buffer.Host == nil || place.Buffer.Size != oddSize {
		return errors.Join(errors.New("a buffer lacks its host pointer or its size"), c.ops.FreePinned(place))
	}
	return errors.Join(c.roundTrip(place), c.ops.FreePinned(place))
}

func (c streamCheck) pool() error {
	place, err := c.stream.Alloc(oddSize)
	if err != nil {
		return unlessRefused(err)
	}
	return errors.Join(c.roundTrip(place), c.stream.Free(place), c.stream.Wait())
}

func (c streamCheck) peer() error {
	place, err := c.ops.AllocPeer(oddSize)
	if err != nil {
		return unlessRefused(err)
	}
	return errors.Join(c.roundTrip(place), c.ops.FreePeer(place))
}

// checkBufferIdentity allocates the same size twice in turn, since the second buffer is then likely to have the first's address.
func checkBufferIdentity(ops driver.DeviceOps, m *driver.Memory) error {
	var ids []uint64
	check := func(b *driver.Buffer) error {
		last := b.Address + oddSize - 1
		base, size, err := ops.AddressRange(last)
		if err == nil && (base != b.Address || size < oddSize) {
			return fmt.Errorf("the range of %d bytes at %#x is given as %d bytes at %#x", oddSize, b.Address, size, base)
		}
		id, firstErr := ops.BufferID(b.Address)
		again, lastErr := ops.BufferID(last)
		if firstErr == nil && lastErr == nil && (id != again || slices.Contains(ids, id)) {
			return errors.New("a buffer's id varies within it, or is that of an earlier buffer")
		}
		ids = append(ids, id)
		return errors.Join(unlessRefused(err), unlessRefused(firstErr), unlessRefused(lastErr))
	}
	return errors.Join(withBuffer(m, oddSize, 0, check), withBuffer(m, oddSize, 0, check))
}

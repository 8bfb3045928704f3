//go:build linux && cgo

package process

// #include <malloc.h>
import "C"

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/bench/internal/queues"
	"github.com/accelbench/accelbench/bench/internal/stepper"
	"github.com/accelbench/accelbench/bench/usage"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	family.Register("Process/growth", "giving back resources", "whether memory, descriptors or device memory keep growing over cycles of launches, events, streams, modules and contexts",
		grid.OnDrivers(growthPoints))
}

// A cycle is something that a program does again and again, and that should leave nothing behind.
type cycle struct {
	name string
	// perPhase is fixed, so that the answer does not depend on the machine's speed.
	perPhase int
	// leak is the least number of bytes that counts as a leak, for each cycle. A phase's worth lies well above the noise.
	leak  int64
	setUp func(bench.Env) (func() error, error)
	// submits is set if a leak may be of command buffers or event pools, which are mapped but do not count as resident.
	submits bool
}

func growthPoints(plan bench.Plan) (points []bench.Point) {
	for _, c := range []cycle{
		{"launch", 1000, 128, launchCycle, true},
		{"event", 1000, 128, eventCycle, true},
		{"stream", 100, 2 * mem.KiB, streamCycle, true},
		{"module", 3, 64 * mem.KiB, moduleCycle, false},
		{"context", 3, 256 * mem.KiB, contextCycle, false},
	} {
		points = append(points, bench.Point{Keys: "cycle=" + c.name, Alone: true, Check: c.check})
	}
	// Each of these cycles starts a process, and only a GPU's memory can outlive one.
	if plan.Full && !plan.Device.Software {
		killed := cycle{"killed", 1, killedBuffer / 2, killedCycle, false}
		point := bench.Point{Keys: "cycle=killed", Alone: true, Check: killed.check, Peer: peers.AnswerWith(exportAndDie), Unsupported: grid.AllowsPeers(plan)}
		points = append(points, grid.EachKind(plan, driver.Exportable, false, point, func(_ bench.Plan, m driver.MemoryInfo) []bench.Point {
			point.Unsupported = cmp.Or(point.Unsupported, grid.Fits(plan, m, growthPhases+1, killedBuffer))
			return []bench.Point{point}
		})...)
	}
	return points
}

// launchCycle also copies, since a program that launches does.
func launchCycle(env bench.Env) (func() error, error) {
	t, err := queues.NewToken(env)
	if err != nil {
		return nil, err
	}
	s, err := stepper.New(env, 1)
	return func() error {
		return queues.InTurn(func() error { return s.Stream.Launch(s.Bound, stepper.CountArgs(0)) },
			func() error { return s.Stream.Copy(t.To, t.From, queues.TokenSize) }, s.Stream.Wait, s.Counted(1))
	}, err
}

func eventCycle(env bench.Env) (func() error, error) {
	t, err := queues.NewToken(env, driver.Events)
	if err != nil {
		return nil, err
	}
	streams, err := queues.New(env, t.Ops, 1)
	return func() error {
		event, err := t.Ops.NewEvent()
		if err != nil {
			return err
		}
		return errors.Join(t.PassesEvent(streams[0], event), event.Close())
	}, err
}

func streamCycle(env bench.Env) (func() error, error) {
	t, err := queues.NewToken(env)
	return func() error {
		stream, err := t.Ops.NewStream()
		if err != nil {
			return err
		}
		return errors.Join(queues.InTurn(t.Renew, func() error { return stream.Copy(t.To, t.From, queues.TokenSize) }, stream.Wait,
			t.Arrived("a copy on a new stream did not arrive")), stream.Close())
	}, err
}

// moduleCycle launches each module once, because some drivers load nothing before that.
func moduleCycle(env bench.Env) (func() error, error) {
	m, err := mem.First(env.Device())
	if err != nil {
		return nil, err
	}
	options, err := asShipped(env)
	if err != nil {
		return nil, err
	}
	b, err := mem.Allocate(env, m, mem.CacheLine)
	return func() error {
		kernel, err := env.Device().Build(catalog.Step, options)
		if err != nil {
			return err
		}
		return errors.Join(stepper.CountOnce(kernel, m, b, 0), kernel.Close())
	}, err
}

func contextCycle(env bench.Env) (func() error, error) {
	opener, err := openerOf(env)
	use := func(device driver.Device) error {
		m, err := mem.First(device)
		if err != nil {
			return err
		}
		b, err := m.Alloc(mem.CacheLine, 0)
		if err != nil {
			return err
		}
		sent, got := binary.LittleEndian.AppendUint64(nil, rand.Uint64()), make([]byte, 8)
		if err := errors.Join(m.Write(b, 0, sent), m.Read(b, 0, got), m.Free(b)); err != nil || bytes.Equal(got, sent) {
			return err
		}
		return bench.Wrong("a buffer in a new context does not hold what was written to it")
	}
	return func() error {
		device, err := opener.OpenDevice()
		if err != nil {
			return err
		}
		return errors.Join(use(device), device.Close())
	}, err
}

const killedBuffer = 8 * mem.MiB

// killedCycle is a job that is killed while it shares a buffer.
func killedCycle(env bench.Env) (func() error, error) {
	if env.Memory().Available == nil {
		return nil, driver.Unsupported("the driver does not say how much memory is free")
	}
	return func() error {
		peer, err := env.NewPeer()
		if err != nil {
			return err
		}
		if _, err := peer.Call(bench.Message{}); !errors.Is(err, bench.ErrCrashed) {
			return cmp.Or(err, errors.New("a process outlived being killed"))
		}
		return nil
	}, nil
}

func exportAndDie(env bench.Env) (bench.Message, error) {
	b, err := mem.Allocate(env, env.Memory(), killedBuffer)
	if err == nil {
		_, err = env.Memory().Export(b, 0)
	}
	if err == nil {
		err = unix.Kill(os.Getpid(), unix.SIGKILL)
	}
	return bench.Message{}, err
}

// growthPhases is how long an amount has to become level, as a pool does when it is full.
const growthPhases = 8

// A gauge follows the amount of one resource, with one reading before the first phase and one after each.
type gauge struct {
	name string
	read func() (int64, error)
	// leak is what a phase must add to count as leaking.
	leak int64
	// shared is set if other processes change the amount too.
	shared bool
	// block is the step in which the amount moves, if that is known.
	block    int64
	readings usage.Readings
}

// deviceBlock is how much memory a GPU's driver takes at a time.
const deviceBlock = 2 * mem.MiB

// levelPhases is how long an amount must rest if a leak could pass a phase without taking a block.
const levelPhases = 4

func (g *gauge) level() bool {
	if g.block <= g.leak {
		return g.readings.Level(g.leak)
	}
	return len(g.readings) > levelPhases && usage.Negligible(g.readings[len(g.readings)-1-levelPhases:].Growth(), g.leak)
}

// leaks asks for a block in every two phases, of an amount that moves in such.
func (g *gauge) leaks() bool {
	if g.block <= g.leak {
		return g.readings.Leaks(g.leak)
	}
	var everyOther usage.Readings
	for pair := range slices.Chunk(g.readings, 2) {
		everyOther = append(everyOther, pair[0])
	}
	return everyOther.Leaks(max(2*g.leak, g.block))
}

// growsUnused reports whether the amount also grows while this process does nothing for as long as two phases.
func (g *gauge) growsUnused(phase time.Duration) (bool, error) {
	before, err := g.read()
	time.Sleep(2 * phase)
	after, again := g.read()
	return !usage.Negligible(after-before, g.leak), cmp.Or(err, again)
}

func (c cycle) gauges(env bench.Env) ([]*gauge, error) {
	leak := c.leak * int64(c.perPhase)
	gauges := []*gauge{
		{name: "bytes of memory", leak: leak, read: func() (int64, error) {
			// Freed pages that the two heaps keep would hide a leak, and Go's garbage would look like one.
			debug.FreeOSMemory()
			C.malloc_trim(0)
			held, err := usage.Self()
			return held.Resident, err
		}},
		{name: "descriptors", leak: int64(max(c.perPhase/10, 1)), read: func() (int64, error) {
			held, err := usage.Of(os.Getpid())
			return held.Descriptors, err
		}},
	}
	if c.submits {
		// Heaps take addresses in large steps.
		gauges = append(gauges, &gauge{name: "bytes of address space", leak: max(leak, mem.MiB), read: func() (int64, error) {
			held, err := usage.Of(os.Getpid())
			return held.AddressSpace, err
		}})
	}
	m, err := mem.First(env.Device())
	if err == nil && m.Available != nil && !env.Device().Info().Software {
		gauges = append(gauges, &gauge{name: "bytes of device memory", leak: leak, shared: true, block: deviceBlock, read: func() (int64, error) {
			free, err := m.Available()
			return -int64(free), err
		}})
	}
	return gauges, err
}

func (c cycle) check(env bench.Env) (record.Finding, error) {
	// Huge pages would make memory grow in steps larger than a phase's. Failing only makes the check less sensitive.
	unix.Prctl(unix.PR_SET_THP_DISABLE, 1, 0, 0, 0)
	once, err := c.setUp(env)
	if err != nil {
		return record.Finding{}, err
	}
	gauges, err := c.gauges(env)
	if err != nil {
		return record.Finding{}, err
	}
	// Go's runtime takes some hundred KiB over its first few collections.
	for range 16 {
		debug.FreeOSMemory()
	}
	return c.watch(once, gauges)
}

// watch runs phases until every gauge has stayed level or the phases are used up. Phase 0 is a warm-up.
func (c cycle) watch(once func() error, gauges []*gauge) (record.Finding, error) {
	start := time.Now()
	for phase := range growthPhases + 1 {
		for range c.perPhase {
			if err := once(); err != nil {
				return record.Finding{}, err
			}
		}
		for _, g := range gauges {
			amount, err := g.read()
			if err != nil {
				return record.Finding{}, err
			}
			g.readings = append(g.readings, amount)
		}
		if !slices.ContainsFunc(gauges, func(g *gauge) bool { return !g.level() }) {
			detail := fmt.Sprintf("%d cycles; a leak under %s a cycle would not show", (phase+1)*c.perPhase, mem.SizeName(uint64(c.leak)))
			if at := slices.IndexFunc(gauges, func(g *gauge) bool { return g.shared }); at < 0 {
				detail += ", nor would one of a GPU's own memory"
			} else if least := gauges[at].block / int64(levelPhases*c.perPhase); least > c.leak {
				detail += fmt.Sprintf(", nor would one of device memory under %dB", least+1)
			}
			return record.Finding{Status: record.Pass, Value: "stays level", Detail: detail}, nil
		}
	}
	return c.judge(gauges, time.Since(start)/(growthPhases+1))
}

// judge gives the answer when some gauge has not stayed level.
func (c cycle) judge(gauges []*gauge, phase time.Duration) (record.Finding, error) {
	undecided := record.Finding{Status: record.NotChecked, Inconclusive: true}
	for _, g := range gauges {
		if g.level() {
			continue
		}
		cycles := growthPhases * c.perPhase
		amount := float64(g.readings.Growth()) / float64(cycles)
		left := fmt.Sprintf("each of %d cycles left %.1f %s on average", cycles, amount, g.name)
		if !g.leaks() {
			undecided.Detail = left + ", which is too little or too uneven to call a leak"
			continue
		}
		if g.shared {
			if others, err := g.growsUnused(phase); err != nil {
				return record.Finding{}, err
			} else if others {
				undecided.Detail = "another process was taking device memory"
				continue
			}
		}
		return record.Finding{Status: record.Fail, Value: "leaks " + g.name, Amount: amount, Detail: "expected the amount to level off, and " + left}, nil
	}
	return undecided, nil
}

//go:build linux && cgo

package conformance

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
)

const (
	groups = 5
	items  = groups * 32
)

var arguments = [4]uint32{1, 10, 100, 1 << 29}

// A launchTest launches one of catalog.Conformance. It holds the buffer's input and its expected output.
type launchTest struct {
	program       *kernels.Program
	options       driver.BuildOptions
	before, after []byte
	beforeWait    func(*driver.Buffer) // optional
}

func encode[T uint8 | uint32 | uint64 | float64](values []T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func plainTest() launchTest {
	var before, after []uint32
	for id := range uint32(items) {
		before = append(before, 1000, 0, 0, 0)
		after = append(after, 1000+id, items, 321+1<<31, math.Float32bits(float32(id)/2))
	}
	guard := make([]uint32, 4*items) // shows a launch of too many work-items
	return launchTest{program: catalog.Conformance.Plain, before: encode(append(before, guard...)), after: encode(append(after, guard...))}
}

// atomicsTest has values on both sides of the sign bit, which a signed minimum or maximum gets wrong.
func atomicsTest[T uint32 | uint64](p *kernels.Program) launchTest {
	top := ^T(0)
	middle := top/2 - 63
	before := []T{top / 3, top, 0, top, 0, 0, 0, 0}
	after := []T{top/3 + items*(items-1)/2, middle, middle + items - 1, top &^ 0xffff, 0xffff, 0, 0, 0}
	for id := T(0); id < items; id++ {
		after[5] ^= id * id * id
		before, after = append(before, top/2+id, 0), append(after, 7, top/2+id+17)
	}
	return launchTest{program: p, before: encode(before), after: encode(after)}
}

func (s *suite) launchTests() []launchTest {
	var fractions, sums []float64
	var blank, odd []uint8
	for id := range items {
		fractions, sums = append(fractions, 0x1p-40), append(sums, 0x1p-40+float64(id))
		blank, odd = append(blank, 0xee, 0xee), append(odd, 0xee, uint8(id))
	}
	c := catalog.Conformance
	constant := func(want uint32, constants ...driver.Constant) launchTest {
		return launchTest{program: c.Constants, options: driver.BuildOptions{Constants: constants},
			before: make([]byte, 4*items), after: encode(slices.Repeat([]uint32{want}, items))}
	}
	launchTests := []launchTest{
		atomicsTest[uint32](c.Atomics32),
		atomicsTest[uint64](c.Atomics64),
		{program: c.Float64, before: encode(fractions), after: encode(sums)},
		{program: c.SmallIntegers, before: blank, after: odd},
		groupsTest(),
		constant(11),
		constant(0x12345678, driver.Constant{ID: 7, Size: 4, Bits: 0x12345678}),
	}
	if s.info.SPIRV != "" {
		module, err := c.Plain.Compiled(s.info.SPIRV)
		s.record("module", err)
		replaced := plainTest()
		replaced.options.Module = module
		launchTests = append(launchTests, replaced)
	}
	return launchTests
}

// withKernel builds a program, passes the kernel to use, and closes it.
func (s *suite) withKernel(p *kernels.Program, options driver.BuildOptions, use func(driver.Kernel) error) {
	where := "kernel " + p.Name
	k, err := s.Device.Build(p, options)
	if s.info.CanRun(p) != nil {
		s.expectUnsupported(where, err)
	} else if s.record(where, err) {
		s.record(where, errors.Join(use(k), k.Close()))
	}
}

func (s *suite) checkKernels(memories []*driver.Memory) {
	plain := plainTest()
	s.withKernel(plain.program, plain.options, func(k driver.Kernel) error {
		for _, m := range memories {
			s.record("kernel on "+m.Name, plain.run(k, m))
		}
		s.checkDeviceOps(k, memories)
		s.checkProfiler(k, memories[0])
		s.checkStreams(k, memories)
		code, err := k.Binary()
		if err == nil && len(code) == 0 {
			return errors.New("its binary is empty")
		} else if errors.Is(err, errors.ErrUnsupported) {
			return nil
		}
		return err
	})
	for _, t := range s.launchTests() {
		s.withKernel(t.program, t.options, func(k driver.Kernel) error { return t.run(k, memories[0]) })
	}
	_, err := s.Device.Build(catalog.Conformance.Atomics32, driver.BuildOptions{Scope: "absent"})
	s.expect(err != nil, "build", "a scope that is not advertised was accepted")
	s.checkRunning(memories, driver.Coherent, catalog.PingPong, pingPong)
	s.checkRunning(memories, driver.SharedAtomics, catalog.Contended, contend)
}

func (t launchTest) run(k driver.Kernel, m *driver.Memory) error {
	return withBuffer(m, uint64(len(t.before)), 0, func(b *driver.Buffer) error {
		if err := m.Write(b, 0, t.before); err != nil {
			return err
		}
		if err := k.Launch(m, b, groups, arguments); err != nil {
			return fmt.Errorf("launch: %w", err)
		}
		if t.beforeWait != nil {
			t.beforeWait(b)
		}
		if err := k.Wait(); err != nil {
			return fmt.Errorf("wait: %w", err)
		}
		return checkContents(m, b, 0, t.after, "its output is wrong")
	})
}

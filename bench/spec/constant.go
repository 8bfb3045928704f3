//go:build linux && cgo

// Package spec holds the family Spec: specialization constants.
//
// Its API is no promise, and may change in any release.
package spec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/kernels/spirv"
	"github.com/accelbench/accelbench/report/record"
)

// Family is for the list in package families.
var Family = family.Family{Name: "Spec"}

func init() {
	family.RegisterConcurrent("Spec/constant", "passing constants to a kernel", "whether specialization constants arrive as set, and what unknown and shared IDs do",
		grid.UnlessOffline(specConstantPoints))
}

// A readback is a kernel that stores its constants, with their defaults in the order of their IDs.
type readback struct {
	program  *kernels.Program
	defaults []uint64
}

var (
	readbackCommon  = readback{catalog.Readback, []uint64{7, uint64(math.Float32bits(7)), 12, 13, 14, 15, 0}}
	readbackSmall   = readback{catalog.ReadbackSmall, []uint64{7, 7}}
	readbackFloat64 = readback{catalog.ReadbackFloat64, []uint64{math.Float64bits(7)}}
)

// The checks on colliding IDs use three 32-bit constants of readbackCommon. These are their original IDs.
const (
	usersAtFixedID   = 3
	usersAtHighestID = 4
	ourConstant      = 5

	// fixedID is an ID that a tool might choose in the hope that no user's constant has it.
	fixedID = 99
)

func specConstantPoints(plan bench.Plan) (points []bench.Point) {
	add := func(keys string, unsupported error, check func(bench.Env) (record.Finding, error)) {
		points = append(points, bench.Point{Keys: keys, Unsupported: unsupported, Check: check})
	}
	boolSize := 1
	if plan.Device.SPIRV == kernels.VulkanSPIRV {
		boolSize = 4
	}
	// Each number has its top bit set and no two bytes alike, to show lost bytes and extended signs.
	for _, t := range []struct {
		name     string
		kernel   readback
		constant driver.Constant
	}{
		{"bool", readbackCommon, driver.Constant{ID: 6, Size: boolSize, Bits: 1}},
		{"uint8", readbackSmall, driver.Constant{ID: 0, Size: 1, Bits: 0xc1}},
		{"uint16", readbackSmall, driver.Constant{ID: 1, Size: 2, Bits: 0xc1d2}},
		{"uint32", readbackCommon, driver.Constant{ID: 2, Size: 4, Bits: 0xc1d2e3f4}},
		{"uint64", readbackCommon, driver.Constant{ID: 0, Size: 8, Bits: 0xc1d2e3f405162738}},
		{"float32", readbackCommon, driver.Constant{ID: 1, Size: 4, Bits: 0xc1d2e3f4}},
		{"float64", readbackFloat64, driver.Constant{ID: 0, Size: 8, Bits: 0xc1d2e3f405162738}},
	} {
		add("check=readback/type="+t.name, plan.Device.CanRun(t.kernel.program), func(env bench.Env) (record.Finding, error) {
			want := slices.Clone(t.kernel.defaults)
			want[t.constant.ID] = t.constant.Bits
			return t.kernel.expect(env, driver.BuildOptions{Constants: []driver.Constant{t.constant}}, want, "reads back as set")
		})
	}

	unsupported := plan.Device.CanRun(catalog.Readback)
	add("check=unset", unsupported, func(env bench.Env) (record.Finding, error) {
		return readbackCommon.expect(env, driver.BuildOptions{}, readbackCommon.defaults, "keeps its default")
	})
	if unsupported == nil && plan.Device.SPIRV == "" {
		unsupported = driver.Unsupported("the backend takes no SPIR-V, so its driver never sees an ID")
	}
	add("check=unknown-id", unsupported, checkUnknownID)
	add("check=shared-id", unsupported, checkSharedID)
	add("check=free-id", unsupported, checkFreeID)
	return points
}

// values runs a build of the kernel and returns the bits of its constants.
func (r readback) values(env bench.Env, kernel driver.Kernel) ([]uint64, error) {
	output := workload.Output{Size: 8 * len(r.defaults)}
	s, err := dispatch.NewBuffer(env, bytes.Repeat([]byte{0xff}, output.Size))
	if err != nil {
		return nil, err
	}
	if _, err := s.Run(kernel, r.program, []workload.Step{{Items: 1}}); err != nil {
		return nil, err
	}
	data, err := s.Read(output)
	if err != nil {
		return nil, err
	}
	values := make([]uint64, len(r.defaults))
	_, err = binary.Decode(data, binary.LittleEndian, values)
	return values, err
}

func (r readback) expect(env bench.Env, options driver.BuildOptions, want []uint64, passed string) (record.Finding, error) {
	kernel, err := dispatch.Build(env, r.program, options)
	if err != nil {
		return record.Finding{}, err
	}
	got, err := r.values(env, kernel)
	if !slices.Equal(got, want) {
		return wrongConstants(got, want), err
	}
	return record.Finding{Status: record.Pass, Value: passed}, nil
}

func wrongConstants(got, want []uint64) record.Finding {
	return record.Finding{Status: record.Fail, Value: "wrong values", Detail: fmt.Sprintf("the constants read %#x, expected %#x", got, want)}
}

// An answerToID is one thing that a driver may do with an odd ID, and the constants that show it.
type answerToID struct {
	value, detail string
	constants     []uint64
}

// observeID builds readbackCommon with options that a driver may refuse, and says which answer it gave.
func observeID(env bench.Env, options driver.BuildOptions, answers ...answerToID) (record.Finding, error) {
	// A refusal says something about the ID only if the plain program builds.
	if _, err := env.Kernel(catalog.Readback); err != nil {
		return record.Finding{}, err
	}
	kernel, err := dispatch.Build(env, catalog.Readback, options)
	if err != nil {
		return record.Finding{Status: record.Info, Value: "refused", Detail: err.Error()}, nil
	}
	got, err := readbackCommon.values(env, kernel)
	for _, answer := range answers {
		if slices.Equal(got, answer.constants) {
			return record.Finding{Status: record.Info, Value: answer.value, Detail: answer.detail}, nil
		}
	}
	return wrongConstants(got, answers[0].constants), err
}

// ourValue is what our constant is set to.
const ourValue = uint64(workload.PVC)

func settingOurs(id uint32) driver.Constant { return driver.Constant{ID: id, Size: 4, Bits: ourValue} }

// defaultsBut returns readbackCommon's defaults with our value in the given places.
func defaultsBut(places ...int) []uint64 {
	values := slices.Clone(readbackCommon.defaults)
	for _, place := range places {
		values[place] = ourValue
	}
	return values
}

func checkUnknownID(env bench.Env) (record.Finding, error) {
	return observeID(env, driver.BuildOptions{Constants: []driver.Constant{settingOurs(fixedID)}},
		answerToID{value: "ignored", constants: readbackCommon.defaults})
}

// usersModule returns readbackCommon with the IDs that are hardest to avoid in use: 0, 99 and the highest.
func usersModule(env bench.Env) ([]byte, error) {
	module, err := catalog.Readback.Compiled(env.Device().Info().SPIRV)
	if err != nil {
		return nil, err
	}
	if module, err = spirv.Renumber(module, usersAtFixedID, fixedID); err != nil {
		return nil, err
	}
	return spirv.Renumber(module, usersAtHighestID, math.MaxUint32)
}

// checkSharedID shows what a tool with a fixed ID does to a user who has the same.
func checkSharedID(env bench.Env) (record.Finding, error) {
	module, err := usersModule(env)
	if err == nil {
		module, err = spirv.Renumber(module, ourConstant, fixedID)
	}
	if err != nil {
		return record.Finding{}, err
	}
	overwritten := fmt.Sprintf("with our constant fixed at ID %d and set to %d, the user's constant with that ID lost its default of %d",
		fixedID, ourValue, readbackCommon.defaults[usersAtFixedID])
	return observeID(env, driver.BuildOptions{Module: module, Constants: []driver.Constant{settingOurs(fixedID)}},
		answerToID{"sets both constants", overwritten, defaultsBut(usersAtFixedID, ourConstant)},
		answerToID{"sets only the first constant", overwritten, defaultsBut(usersAtFixedID)},
		answerToID{value: "sets only the second constant", constants: defaultsBut(ourConstant)},
		answerToID{value: "sets neither constant", constants: defaultsBut()})
}

func checkFreeID(env bench.Env) (record.Finding, error) {
	module, err := usersModule(env)
	if err != nil {
		return record.Finding{}, err
	}
	module, id, err := moveToFreeID(module, ourConstant)
	if err != nil {
		return record.Finding{}, err
	}
	// The user sets two constants by the IDs they always had, and leaves the one at 99 alone.
	want := defaultsBut(ourConstant)
	want[0], want[usersAtHighestID] = 100, 101
	constants := []driver.Constant{settingOurs(id), {ID: 0, Size: 8, Bits: want[0]}, {ID: math.MaxUint32, Size: 4, Bits: want[usersAtHighestID]}}
	return readbackCommon.expect(env, driver.BuildOptions{Module: module, Constants: constants}, want, "leaves the user's constants alone")
}

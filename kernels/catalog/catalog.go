// Package catalog defines the device programs that accelbench's cases and its conformance
// suite run. Importing it registers them with package kernels.
//
// Its names are no promise: no user documentation shows them.
package catalog

import (
	"fmt"

	"github.com/accelbench/accelbench/kernels"
)

// Conformance holds the programs that show a backend to run the vocabulary rightly.
var Conformance = struct{ Plain, Atomics32, Atomics64, Float64, SmallIntegers, Constants, Groups *kernels.Program }{
	conformance("plain"),
	conformance("atomics32", kernels.Atomics32),
	conformance("atomics64", kernels.Atomics64),
	conformance("float64", kernels.Float64),
	conformance("small", kernels.SmallIntegers),
	conformance("constant", kernels.Constants),
	conformance("groups"),
}

func conformance(part string, needs ...kernels.Feature) *kernels.Program {
	return kernels.Register(kernels.Program{Name: "conform_" + part, File: "conform.h", Defines: []string{"PART_" + part + "=1"}, GroupSize: 32, Needs: needs})
}

// The device's side of the timed atomics cases.
var (
	PingPong  = kernels.Register(kernels.Program{Name: "pingpong", File: "pingpong.h", GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32}})
	Contended = kernels.Register(kernels.Program{Name: "contended", File: "contended.h", GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32}})
)

// The device's side of the checks on atomics and shared memory.
var (
	Lost32    = kernels.Register(kernels.Program{Name: "lost32", File: "lost.h", Defines: []string{"WIDTH=32"}, GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32}})
	Lost64    = kernels.Register(kernels.Program{Name: "lost64", File: "lost.h", Defines: []string{"WIDTH=64"}, GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32, kernels.Atomics64}})
	OddBytes  = kernels.Register(kernels.Program{Name: "odd_bytes", File: "odd_bytes.h", GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32, kernels.SmallIntegers}})
	HashTable = kernels.Register(kernels.Program{Name: "hash_table", File: "hash_table.h", GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32}})
	Publish   = kernels.Register(kernels.Program{Name: "publish", File: "publish.h", GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32}})
	Message   = kernels.Register(kernels.Program{Name: "message", File: "message.h", GroupSize: 1, Needs: []kernels.Feature{kernels.Atomics32}})
	Lists     = kernels.Register(kernels.Program{Name: "lists", File: "lists.h", GroupSize: 32})
)

// ShadowConstantID is the ID that ShadowConstant declares its device type with.
const ShadowConstantID = 99

// The sanitizer-style kernel, with the device type given in each of three ways.
var (
	ShadowArgument  = shadow("argument", nil)
	ShadowConstant  = shadow("constant", []kernels.Feature{kernels.Constants}, fmt.Sprintf("SHADOW_CONSTANT=%d", ShadowConstantID))
	ShadowDefineCPU = shadow("define_cpu", nil, "SHADOW_DEFINE=SHADOW_CPU")
	ShadowDefinePVC = shadow("define_pvc", nil, "SHADOW_DEFINE=SHADOW_PVC")
)

func shadow(name string, needs []kernels.Feature, defines ...string) *kernels.Program {
	return kernels.Register(kernels.Program{Name: "shadow_" + name, File: "shadow.h", Defines: defines, GroupSize: 64, Needs: needs, FromSPIRV: true})
}

// Kernels that store the values of their specialization constants.
var (
	Readback        = readback("readback", []kernels.Feature{kernels.Constants})
	ReadbackSmall   = readback("readback_small", []kernels.Feature{kernels.Constants, kernels.SmallIntegers}, "READBACK_SMALL=1")
	ReadbackFloat64 = readback("readback_float64", []kernels.Feature{kernels.Constants, kernels.Float64}, "READBACK_FLOAT64=1")
)

func readback(name string, needs []kernels.Feature, defines ...string) *kernels.Program {
	return kernels.Register(kernels.Program{Name: name, File: "readback.h", Defines: defines, GroupSize: 1, Needs: needs, FromSPIRV: true})
}

// Reals is one source built for each floating-point type.
type Reals struct{ Float32, Float64 *kernels.Program }

// The reproducibility workloads. Each program holds several, since drivers take long to build one.
var (
	Arithmetic        = reals(kernels.Program{Name: "arithmetic", File: "arithmetic.h"}, nil, nil)
	ArithmeticFast    = reals(kernels.Program{Name: "arithmetic_fast", File: "arithmetic.h", FastMath: true}, nil, nil)
	ArithmeticUnfused = reals(kernels.Program{Name: "arithmetic_unfused", File: "arithmetic.h", NoContraction: true}, nil, nil)
	Elementary        = reals(kernels.Program{Name: "elementary", File: "elementary.h"}, nil, []kernels.Feature{kernels.Float64Math})
	ElementaryFast    = reals(kernels.Program{Name: "elementary_fast", File: "elementary.h", FastMath: true}, nil, []kernels.Feature{kernels.Float64Math})
	Scatter           = reals(kernels.Program{Name: "scatter", File: "scatter.h", Defines: []string{"AB_RELAXED_CAS=1"}}, []kernels.Feature{kernels.RelaxedCAS32}, []kernels.Feature{kernels.RelaxedCAS64})
)

func reals(base kernels.Program, needs32, needs64 []kernels.Feature) Reals {
	withBits := func(bits int, needs []kernels.Feature) *kernels.Program {
		p := base
		p.Name = fmt.Sprintf("%s%d", base.Name, bits)
		p.Defines = append([]string{fmt.Sprintf("REAL_BITS=%d", bits)}, base.Defines...)
		p.GroupSize = 64
		p.Needs = needs
		return kernels.Register(p)
	}
	return Reals{withBits(32, needs32), withBits(64, append([]kernels.Feature{kernels.Float64}, needs64...))}
}

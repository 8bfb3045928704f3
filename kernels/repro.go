package kernels

import "fmt"

// Reals is one source built for each floating-point type.
type Reals struct{ Float32, Float64 *Program }

// The reproducibility workloads. Each program holds several, since drivers take long to build one.
var (
	Arithmetic        = reals(Program{Name: "arithmetic", File: "arithmetic.h"}, nil, nil)
	ArithmeticFast    = reals(Program{Name: "arithmetic_fast", File: "arithmetic.h", FastMath: true}, nil, nil)
	ArithmeticUnfused = reals(Program{Name: "arithmetic_unfused", File: "arithmetic.h", NoContraction: true}, nil, nil)
	Elementary        = reals(Program{Name: "elementary", File: "elementary.h"}, nil, []Feature{Float64Math})
	ElementaryFast    = reals(Program{Name: "elementary_fast", File: "elementary.h", FastMath: true}, nil, []Feature{Float64Math})
	Scatter           = reals(Program{Name: "scatter", File: "scatter.h", Defines: []string{"AB_RELAXED_CAS=1"}}, []Feature{Atomics32}, []Feature{Atomics64})
)

func reals(base Program, needs32, needs64 []Feature) Reals {
	withBits := func(bits int, needs []Feature) *Program {
		p := base
		p.Name = fmt.Sprintf("%s%d", base.Name, bits)
		p.Defines = append([]string{fmt.Sprintf("REAL_BITS=%d", bits)}, base.Defines...)
		p.GroupSize = 64
		p.Needs = needs
		return define(p)
	}
	return Reals{withBits(32, needs32), withBits(64, append([]Feature{Float64}, needs64...))}
}

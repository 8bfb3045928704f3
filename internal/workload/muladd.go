package workload

import (
	"fmt"
	"math"

	"github.com/accelbench/accelbench/report/record"
)

// elements is the length of each element-wise workload.
const elements = 16384

// newElementwise returns a problem that applies op to operands from the domains, and those operands.
func newElementwise(real Real, name string, op uint32, stream uint64, domains ...domain) (*Problem, [][]float64) {
	p, random := newProblem(real), newSource(stream)
	var operands [][]float64
	for i, from := range domains {
		operands = append(operands, random.draw(real, elements, from))
		p.putReals(atA+i, operands[i])
	}
	p.putResult(name, elements, unwritten)
	p.addStep(op, elements, 0, 0)
	return p, operands
}

// A Fusion says whether a product is rounded before something is added to it.
type Fusion string

// The fusions that a language may promise.
const (
	Fused     Fusion = "fused"
	Unfused   Fusion = "not fused"
	AnyFusion Fusion = ""
)

// MultiplyAdd computes a*b+c as an expression.
func MultiplyAdd(real Real, promised Fusion) *Problem {
	return multiplyAdd(real, "multiply-add", opMultiplyAdd, promised)
}

// FMA computes the same by calling fma.
func FMA(real Real, promised Fusion) *Problem { return multiplyAdd(real, "fma", opFMA, promised) }

func multiplyAdd(real Real, name string, op uint32, promised Fusion) *Problem {
	// The sums cancel, which lays bare the product's rounding. They are also exact
	// in float64 for float32 operands, so the fused reference is rounded only once.
	p, operands := newElementwise(real, name, op, opMultiplyAdd, uniform(1, 2), uniform(1, 2), uniform(-4, -1))
	a, b, c := operands[0], operands[1], operands[2]
	p.Judge = func(result []byte) (record.Finding, error) {
		got := real.decode(result)
		want := make([]expectation, elements)
		fused, unfused := 0, 0
		for i := range got {
			product := exactProduct(a[i], b[i])
			want[i].add(product)
			want[i].add(widen(c[i]))
			if got[i] == real.round(math.FMA(a[i], b[i], c[i])) {
				fused++
			}
			if got[i] == real.round(real.round(product.high)+c[i]) {
				unfused++
			}
		}
		if finding, err := judgeSums(real, got, want); err != nil || finding.Status == record.Fail {
			return finding, err
		}
		return judgeFusion(fused, unfused, promised), nil
	}
	return p
}

func judgeFusion(fused, unfused int, promised Fusion) record.Finding {
	finding := record.Finding{Status: record.Pass, Value: "neither always fused nor always unfused"}
	finding.Detail = fmt.Sprintf("of %d results, %d equal the fused one and %d the twice-rounded one", elements, fused, unfused)
	switch elements {
	case fused:
		finding.Value = string(Fused)
	case unfused:
		finding.Value = string(Unfused)
	}
	if promised == AnyFusion {
		finding.Status = record.Info
	} else if finding.Value != string(promised) {
		finding.Status = record.Fail
		finding.Detail = fmt.Sprintf("expected %s, but %s", promised, finding.Detail)
	}
	return finding
}

//go:build linux && cgo

package explain

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/report/evidence"
)

func TestAnArgumentsTypeTellsRoundingFromGarbage(t *testing.T) {
	f := func(all ...float32) []byte {
		data, _ := binary.Append(nil, binary.NativeEndian, all)
		return data
	}
	nan := float32(math.NaN())
	real, integer := intercept.Parameter{Element: intercept.Float32}, intercept.Parameter{Element: intercept.Integer}
	for name, c := range map[string]struct {
		parameter               intercept.Parameter
		input, expected, actual []byte
		want                    evidence.Output
	}{
		"last bits":                    {real, f(0, 0), f(100, 1), f(100.00001, 1), evidence.Rounding},
		"the same bits as integers":    {integer, f(0, 0), f(100, 1), f(100.00001, 1), evidence.Differs},
		"the same bits in a struct":    {intercept.Parameter{}, f(0, 0), f(100, 1), f(100.00001, 1), evidence.Unknown},
		"garbage in a struct":          {intercept.Parameter{}, f(0, 0), f(100, 1), f(100, -7), evidence.Differs},
		"a NaN":                        {real, f(0, 0), f(100, 1), f(100, nan), evidence.Differs},
		"nothing written":              {real, f(0, 0), f(100, 1), f(0, 0), evidence.Differs},
		"beside memory never written":  {real, f(1e30, 0), f(1e30, 1), f(1e30, 2), evidence.Differs},
		"the fourth of three":          {intercept.Parameter{Element: intercept.Float32, Padded: 4}, f(0, 0, 0, 0), f(1, 2, 3, 0), f(1, 2, 3, nan), evidence.Same},
		"the third of three, and more": {intercept.Parameter{Element: intercept.Float32, Padded: 4}, f(0, 0, 0, 0), f(1, 2, 3, 0), f(1, 2, 4, nan), evidence.Differs},
	} {
		l := typedLaunch{Launch: &intercept.Launch{Launch: reproducer.Launch{Arguments: []reproducer.Argument{{Kind: reproducer.Buffer}}}}, parameters: []intercept.Parameter{c.parameter}}
		if d := l.compareRegion(0, reproducer.Contents{Input: c.input, Expected: c.expected, Actual: c.actual}); d.output != c.want {
			t.Errorf("%s: got %+v, want %s", name, d, c.want)
		}
	}
}

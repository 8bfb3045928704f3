package kernelgen

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"testing"
)

// Stored results name kernels by their seeds, so a seed must keep its meaning within a version.
func TestSeedsKeepTheirMeaning(t *testing.T) {
	digests := map[int]string{1: "9e24f55f5131a097"}
	sum := sha256.New()
	for _, k := range Series(0, len(Kinds)*BlockSize) {
		fmt.Fprint(sum, k.Text(), k.GroupSize, k.Args, k.Want)
	}
	if got := fmt.Sprintf("%.8x", sum.Sum(nil)); got != digests[Version] {
		t.Errorf("the fixed set has the digest %s; raise Version, record the digest, and run make kernels", got)
	}
	for _, kind := range Kinds {
		if stored, err := os.ReadFile("../src/" + kind.Embedded().File); err != nil || string(stored) != kind.EmbeddedSource() {
			t.Errorf("%s is stale (%v); run make kernels", kind.Embedded().File, err)
		}
	}
}

func TestInterpreterRefusesKernelsWithoutOneAnswer(t *testing.T) {
	var (
		id, one   = read(localID), constant(1)
		array     = &variable{name: "shared", typ: u32, storage: local, length: 4}
		counter   = &variable{name: "i", typ: u32}
		neighbour = call(xor, id, one)
		first     = call(equal, id, constant(0))
		wait      = &statement{form: barrier}
		named     = func(format string, result *valueType) *operator {
			return operators[slices.IndexFunc(operators, func(op *operator) bool { return op.format == format && op.result == result })]
		}
		store = func(e *expression) *statement {
			return &statement{form: assign, variable: outputs[0], values: []*expression{e}}
		}
		share = func(how form, index *expression) *statement {
			return &statement{form: how, variable: array, values: []*expression{id, index}}
		}
		when = func(condition *expression, body ...*statement) *statement {
			return &statement{form: branch, values: []*expression{condition}, body: body}
		}
		repeat = func(bound *expression, body ...*statement) *statement {
			return &statement{form: loop, variable: counter, step: 1, values: []*expression{constant(0), bound}, body: body}
		}
		power = func(squarings int) *expression {
			e := call(conversion(u32, f32), constant(7))
			for range squarings {
				e = call(named("(%s * %s)", f32), e, e)
			}
			return call(conversion(f32, u32), e)
		}
	)
	for name, c := range map[string]struct {
		want rule
		body []*statement
	}{
		"exchange":                   {"", []*statement{share(assign, id), wait, store(read(array, neighbour))}},
		"atomic adds":                {"", []*statement{share(assign, id), wait, share(addLocal, one), wait, store(read(array, one))}},
		"exact product":              {"", []*statement{store(power(3))}},
		"read after write":           {race, []*statement{share(assign, id), store(read(array, neighbour))}},
		"write after read":           {race, []*statement{share(assign, id), wait, store(read(array, neighbour)), share(assign, id)}},
		"two writes":                 {race, []*statement{share(assign, one)}},
		"read beside an add":         {race, []*statement{share(assign, id), wait, share(addLocal, one), store(read(array, one))}},
		"race across iterations":     {race, []*statement{repeat(constant(2), share(assign, id), wait, store(read(array, neighbour)))}},
		"never written":              {unset, []*statement{store(read(array, id))}},
		"barrier in a branch":        {divergent, []*statement{when(first, wait)}},
		"barrier in a loop":          {divergent, []*statement{repeat(call(add, id, one), wait)}},
		"barrier after a return":     {divergent, []*statement{when(first, &statement{form: exit}), wait}},
		"continue beside a barrier":  {divergent, []*statement{repeat(one, wait, when(first, &statement{form: continueLoop}))}},
		"shuffle in a branch":        {divergent, []*statement{when(first, store(call(shuffleOperators[1], id)))}},
		"division by zero":           {undefined, []*statement{store(call(remainder, one, id))}},
		"long shift":                 {undefined, []*statement{store(call(named("(%s << %s)", u32), id, constant(32)))}},
		"index past the end":         {undefined, []*statement{share(assign, call(add, id, one))}},
		"rounded product":            {inexact, []*statement{store(power(4))}},
		"long loop":                  {endless, []*statement{repeat(constant(1 << 20))}},
		"counter outside its loop":   {undeclared, []*statement{when(call(less, one, one), store(read(counter)))}},
		"break outside of any loops": {undeclared, []*statement{{form: breakLoop}}},
	} {
		var got rule
		if v := (&Kernel{GroupSize: 4, body: c.body}).interpret(); v != nil {
			got = v.rule
		}
		if got != c.want {
			t.Errorf("%s: the interpreter says %q, want %q", name, got, c.want)
		}
	}
}

func TestReduceKeepsTheFaultAndLittleElse(t *testing.T) {
	faulty := func(k *Kernel) (found bool) {
		walk(k.body, func(s *statement) { found = found || s.form == loop && s.synchronizes() })
		return found
	}
	test := func(candidates []*Kernel) iter.Seq[int] {
		return func(yield func(int) bool) {
			for i, k := range candidates {
				if k.Want == nil {
					t.Fatalf("a candidate was not interpreted:\n%s", k.Text())
				}
				if faulty(k) && !yield(i) {
					return
				}
			}
		}
	}
	all := slices.DeleteFunc(Series(Kinds[1].FirstSeed(), BlockSize), func(k *Kernel) bool { return !faulty(k) })
	for _, k := range all[:4] {
		for k = range Reduce(t.Context(), k, test) {
		}
		if k.Shape() != "for{barrier}" || k.Lines() > 4 || strings.Contains(k.Text(), "W32") {
			t.Errorf("seed %d reduced to the shape %q:\n%s", k.Seed, k.Shape(), k.Text())
		}
	}
}

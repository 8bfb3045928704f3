package kernelgen

import "slices"

// edgeValues are where arithmetic tends to go wrong.
var edgeValues = []uint32{0, 1, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x7fffffff, 0x80000001, 0xfffffffe, 0xffffffff}

// expression makes an expression of a type. A uniform one has one value throughout the group.
func (g *generator) expression(t *valueType, depth int, uniform bool) *expression {
	if depth <= 0 && t != boolean {
		return g.leaf(t, uniform)
	}
	if !uniform && g.chance(20) {
		if again := slices.DeleteFunc(slices.Clone(g.earlier), func(e *expression) bool { return e.typ() != t }); len(again) > 0 {
			return pick(g, again)
		}
	}
	op := pick(g, g.operators)
	for op.result != t || depth <= 0 && op.operands[0] == boolean {
		op = pick(g, g.operators)
	}
	e := g.apply(op, depth, uniform)
	// A loop's counter and a local array are not at hand everywhere.
	reusable := true
	e.walk(func(e *expression) {
		reusable = reusable && (e.variable == nil || e.variable.storage == given || assignable(e.variable))
	})
	if reusable {
		g.earlier = append(g.earlier, e)
	}
	return e
}

func (g *generator) apply(op *operator, depth int, uniform bool) *expression {
	var operands []*expression
	for _, t := range op.operands {
		operands = append(operands, g.expression(t, depth-1-g.IntN(4)/3, uniform))
	}
	return g.legal(op, operands)
}

// legal applies an operator, with a guard on its last operand where it needs one.
func (g *generator) legal(op *operator, operands []*expression) *expression {
	switch last := &operands[len(operands)-1]; {
	case op.divides && ((*last).isConstant() || g.chance(50)):
		*last = &expression{constant: 1 + g.Uint32N(20), guard: true}
	case op.divides:
		*last = guarded(or, guarded(and, *last, 0xffff), 1)
	case op.mask != 0 && (*last).isConstant():
		*last = &expression{constant: (*last).constant & op.mask, guard: true}
	case op.mask != 0:
		*last = guarded(and, *last, op.mask)
	}
	return call(op, operands...)
}

func (g *generator) leaf(t *valueType, uniform bool) *expression {
	if !uniform && g.chance(30) {
		for _, array := range g.arrays {
			if array.typ == t && !slices.Contains(g.written, array) {
				g.read = append(g.read, array)
				return g.element(array, false)
			}
		}
	}
	candidates := g.inScope(func(v *variable) bool { return v.typ == t && (v.uniform || !uniform) })
	switch n := g.IntN(100); {
	case len(candidates) == 0:
		return g.convert(g.leaf(u32, uniform), t)
	case t != u32 || n < 78:
		return g.element(pick(g, candidates), uniform)
	case n < 92:
		return constant(g.Uint32N(12))
	case n < 96:
		return constant(pick(g, edgeValues))
	}
	return constant(g.Uint32())
}

// element reads a variable, at some index if it is an array.
func (g *generator) element(v *variable, uniform bool) *expression {
	if v.length == 0 {
		return read(v)
	}
	index := read(pick(g, g.inScope(func(v *variable) bool { return v.typ == u32 && v.length == 0 && (v.uniform || !uniform) })))
	if v.storage == local && g.chance(50) {
		index = read(localID)
	}
	if g.chance(50) {
		index = call(add, index, constant(1+g.Uint32N(7)))
	}
	return read(v, guarded(remainder, index, uint32(v.length)))
}

// convert turns a u32 into another type, or another type into a u32.
func (g *generator) convert(e *expression, to *valueType) *expression {
	if e.typ() == to {
		return e
	}
	op := conversion(e.typ(), to)
	operands := []*expression{e}
	for i := range uint32(len(op.operands) - 1) {
		operands = append(operands, call(multiply, e, constant(2*i+3)))
	}
	return g.legal(op, operands)
}

// condition favours tests that hold about half the time, which two random words seldom give.
func (g *generator) condition(uniform bool) *expression {
	switch n := g.IntN(100); {
	case n < 35:
		return call(pick(g, []*operator{equal, unequal}), call(and, g.leaf(u32, uniform), constant(1<<g.IntN(3))), constant(0))
	case n < 50 && !uniform:
		return call(pick(g, []*operator{less, less, equal}), read(localID), constant(g.Uint32N(g.groupSize)))
	case n < 50:
		return call(less, read(pick(g, arguments[:2])), constant(1+g.Uint32N(4)))
	case n < 58 && !uniform:
		return g.never()
	}
	return g.expression(boolean, 1, uniform)
}

// never returns a condition that is false, for a reason that no compiler can know.
func (g *generator) never() *expression {
	return call(pick(g, []*operator{less, equal}), read(arguments[2]), read(pick(g, []*variable{localID, globalID, arguments[0], arguments[1]})))
}

package kernelgen

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// The variables that every kernel has.
var (
	localID  = &variable{name: "AB_LOCAL_ID", typ: u32, storage: given}
	globalID = &variable{name: "AB_ID", typ: u32, storage: given}
	groupID  = &variable{name: "AB_GROUP_ID", typ: u32, storage: given, uniform: true}
	// The arguments a0 and a1 are small enough to bound a loop, a2 is above every index, and a3 is any number.
	arguments = numbered(4, func(i int) variable {
		return variable{name: fmt.Sprintf("a%d", i), typ: u32, storage: given, uniform: true}
	})
	outputs = numbered(rows, func(row int) variable {
		return variable{name: fmt.Sprintf("W32(%du + AB_ID)", atOutputs+row*rowLength), typ: u32, storage: output, row: row}
	})
)

func numbered(count int, define func(int) variable) (all []*variable) {
	for i := range count {
		all = append(all, new(define(i)))
	}
	return all
}

// Generate returns the kernel of a seed. The generator aims at a legal kernel, and then
// drops each statement that the interpreter objects to.
func Generate(seed uint64) *Kernel {
	k := &Kernel{Seed: seed}
	k.Kind, k.GroupSize = BlockOf(seed)
	g := &generator{Rand: rand.New(rand.NewPCG(seed, Version)), kind: k.Kind, groupSize: k.GroupSize}
	k.Args = [4]uint32{g.Uint32N(3), 2 + g.Uint32N(3), rowLength + g.Uint32N(900), g.Uint32()}
	k.body = g.kernel()
	for v := k.interpret(); v != nil; v = k.interpret() {
		k = k.with([]edit{{statement: v.at}})
	}
	return k
}

// Trivial returns a kernel of one statement, which any working driver gets right.
func Trivial() *Kernel {
	k := &Kernel{Kind: Kinds[0], GroupSize: groupSizes[0], body: []*statement{{form: assign, variable: outputs[0], values: []*expression{read(globalID)}}}}
	k.interpret()
	return k
}

type generator struct {
	*rand.Rand
	kind      *Kind
	groupSize uint32
	// operators are those that this kernel may use, each as often as its weight says.
	operators []*operator
	// variables are those in scope, apart from outputs and local arrays.
	variables []*variable
	arrays    []*variable
	// written and read hold the local arrays that may have been since the last barrier.
	written, read []*variable
	// earlier holds expressions to use again, so that compilers find common subexpressions.
	earlier []*expression
	// left is the number of statements still to make, and loops the number of loops made.
	left, loops int
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) kernel() (body []*statement) {
	// Each kernel uses two of its kind's types at most, so that their values meet often.
	types := []*valueType{u32, boolean}
	for range min(len(g.kind.types), 2) {
		types = append(types, pick(g, g.kind.types))
	}
	for _, op := range operators {
		if slices.Contains(types, op.result) && !slices.ContainsFunc(op.operands, func(t *valueType) bool { return !slices.Contains(types, t) }) {
			g.operators = append(g.operators, slices.Repeat([]*operator{op}, op.weight)...)
		}
	}
	g.variables = append([]*variable{localID, localID, globalID, groupID}, arguments...)

	body = append(body, g.declare(variable{typ: u32, uniform: true}))
	for range 2 + g.IntN(2) {
		body = append(body, g.declare(variable{typ: u32}))
	}
	for _, t := range types[2:] {
		for range 3 / len(types[2:]) {
			body = append(body, g.declare(variable{typ: t}))
		}
	}
	if g.chance(25) {
		body = append(body, g.declare(variable{typ: u32, length: 4}))
	}
	if g.kind.barriers && g.chance(85) {
		for _, t := range slices.Compact([]*valueType{u32, pick(g, append(types[2:], u32))}) {
			array := &variable{name: "shared_" + t.name, typ: t, storage: local, length: int(g.groupSize)}
			body = append(body, &statement{form: assign, variable: array, values: []*expression{g.expression(t, 1, false), read(localID)}})
			g.arrays, g.written = append(g.arrays, array), append(g.written, array)
		}
	}
	for g.left = 10 + g.IntN(10); g.left > 0; {
		body = append(body, g.statements(position{uniform: true})...)
	}
	return append(body, g.results()...)
}

func (g *generator) declare(v variable) *statement {
	v.name = fmt.Sprintf("v%d", len(slices.Compact(g.inScope(assignable))))
	s := &statement{form: declare, variable: &v}
	for range max(v.length, 1) {
		// A declaration cannot be dropped, so it uses only operations that are always legal.
		source := call(load, guarded(and, call(add, read(globalID), constant(g.Uint32N(inputs))), inputs-1))
		if v.uniform || g.chance(30) {
			source = g.leaf(u32, v.uniform)
		}
		s.values = append(s.values, g.convert(source, v.typ))
	}
	g.variables = append(g.variables, &v, &v)
	return s
}

// results stores every private variable. The first row is left to the stores that other statements make.
func (g *generator) results() (body []*statement) {
	sums := make([]*expression, rows-1)
	next := 0
	for _, v := range slices.Compact(slices.Clone(g.variables)) {
		if v.storage != private {
			continue
		}
		e := g.convert(g.element(v, false), u32)
		if sum := sums[next%len(sums)]; sum != nil {
			e = call(xor, sum, e)
		}
		sums[next%len(sums)] = e
		next++
	}
	for i, sum := range sums[:min(next, len(sums))] {
		body = append(body, &statement{form: assign, variable: outputs[i+1], values: []*expression{sum}})
	}
	return body
}

// A position describes the place of a statement.
type position struct {
	depth int
	// uniform is set if the whole group gets here together.
	uniform bool
	// inLoop is set inside a loop, and uniformLoop if the group must stay together in the innermost one.
	inLoop, uniformLoop bool
}

const maxDepth = 3

func (g *generator) block(at position) (body []*statement) {
	at.depth++
	for range 1 + g.IntN(4) {
		if body = append(body, g.statements(at)...); g.left <= 0 {
			break
		}
	}
	return body
}

// statements makes one statement, with any barrier that it needs.
func (g *generator) statements(at position) []*statement {
	g.left--
	synchronizing, nesting := at.uniform && g.kind.barriers, at.depth < maxDepth
	switch n := g.IntN(100); {
	case n < 12 && synchronizing:
		return []*statement{g.barrier()}
	case n < 28 && synchronizing && len(g.arrays) > 0:
		return g.share()
	case n >= 28 && n < 44 && nesting:
		return []*statement{g.branch(at)}
	case n >= 44 && n < 60 && nesting:
		return []*statement{g.loop(at)}
	case n >= 60 && n < 68 && (at.inLoop || g.chance(50)):
		return []*statement{g.leave(at)}
	case n >= 68 && n < 73:
		return []*statement{{form: assign, variable: outputs[0], values: []*expression{call(add, read(outputs[0]), g.expression(u32, 1, false))}}}
	case n >= 73 && n < 85 && at.uniform && g.kind.shuffles:
		op := pick(g, shuffleOperators)
		v := pick(g, g.inScope(func(v *variable) bool { return assignable(v) && !v.uniform && v.length == 0 }))
		return []*statement{{form: assign, variable: v, values: []*expression{g.apply(op, 1, false)}}}
	}
	return []*statement{g.assignment(at)}
}

func assignable(v *variable) bool { return v.storage == private && v.name[0] == 'v' }

func (g *generator) inScope(wanted func(*variable) bool) []*variable {
	return slices.DeleteFunc(slices.Clone(g.variables), func(v *variable) bool { return !wanted(v) })
}

func (g *generator) assignment(at position) *statement {
	v := pick(g, g.inScope(func(v *variable) bool { return assignable(v) && (at.uniform || !v.uniform) }))
	target, value := g.element(v, false), g.expression(v.typ, 1+g.IntN(4)/3, v.uniform)
	if v.typ == u32 && g.chance(60) {
		// Keeping the old value lets an earlier error reach the results.
		value = call(pick(g, []*operator{add, xor}), target, value)
	}
	return &statement{form: assign, variable: v, values: append([]*expression{value}, target.operands...)}
}

func (g *generator) barrier() *statement {
	g.written, g.read = nil, nil
	return &statement{form: barrier}
}

// share writes to a local array, and mostly follows that with a barrier and a read.
func (g *generator) share() (body []*statement) {
	array := pick(g, g.arrays)
	hidden := g.arrays
	g.arrays = slices.DeleteFunc(slices.Clone(hidden), func(v *variable) bool { return v == array })
	if slices.Contains(g.written, array) || slices.Contains(g.read, array) {
		body = append(body, g.barrier())
	}
	s := &statement{form: assign, variable: array, values: []*expression{g.expression(array.typ, 1, false), read(localID)}}
	switch n := g.IntN(100); {
	case n < 30:
		s.values[1] = guarded(remainder, call(add, read(localID), guarded(and, g.leaf(u32, true), 0xff)), g.groupSize)
	case n < 45 && array.typ == u32:
		s.form, s.values[1] = addLocal, guarded(remainder, g.leaf(u32, false), g.groupSize)
	case n < 60:
		s.values[1] = guarded(remainder, g.leaf(u32, true), g.groupSize)
		s = &statement{form: branch, values: []*expression{call(equal, read(localID), constant(g.Uint32N(g.groupSize)))}, body: []*statement{s}}
	}
	body, g.arrays, g.written = append(body, s), hidden, append(g.written, array)
	if g.chance(20) {
		return body
	}
	body = append(body, g.barrier())
	if targets := g.inScope(func(v *variable) bool { return assignable(v) && v.typ == array.typ && !v.uniform && v.length == 0 }); g.chance(75) {
		g.read = append(g.read, array)
		body = append(body, &statement{form: assign, variable: pick(g, targets), values: []*expression{g.element(array, false)}})
	}
	return body
}

func (g *generator) branch(at position) *statement {
	at.uniform = at.uniform && g.chance(65)
	s := &statement{form: branch, values: []*expression{g.condition(at.uniform)}}
	s.body = g.optional(at)
	if g.chance(35) {
		s.otherwise = g.optional(at)
	}
	return s
}

// optional makes a block that may not run, whose barriers therefore protect nothing after it.
func (g *generator) optional(at position) []*statement {
	written, read := slices.Clone(g.written), slices.Clone(g.read)
	body := g.block(at)
	g.written, g.read = append(g.written, written...), append(g.read, read...)
	return body
}

func (g *generator) loop(at position) *statement {
	uniformBound := g.chance(70)
	at.uniform = at.uniform && uniformBound && g.chance(90)
	at.inLoop, at.uniformLoop = true, at.uniform
	s := &statement{form: loop, step: 1, variable: &variable{name: fmt.Sprintf("i%d", g.loops), typ: u32, uniform: at.uniform}}
	g.loops++
	switch n := g.IntN(100); {
	case !uniformBound && n < 20:
		s.values, s.step = []*expression{read(localID), constant(g.groupSize + g.Uint32N(g.groupSize))}, g.groupSize
	case uniformBound && n < 30:
		s.values = []*expression{constant(0), constant(1 + g.Uint32N(4))}
	case uniformBound && n < 70:
		s.values = []*expression{constant(0), read(arguments[min(g.IntN(4), 1)])}
	default:
		s.values = []*expression{constant(0), guarded(and, g.expression(u32, g.IntN(2), uniformBound), 3)}
	}
	outside := g.variables
	g.variables = append(slices.Clip(outside), s.variable, s.variable)
	s.body = g.optional(at)
	g.variables = outside
	return s
}

// leave makes a conditional break, continue or return. Where taking it would split a group
// that must stay together, or would skip the results, its condition never holds.
func (g *generator) leave(at position) *statement {
	how, condition := exit, g.never()
	if at.inLoop && g.chance(80) {
		how = pick(g, []form{breakLoop, continueLoop})
		if at.uniform || !at.uniformLoop {
			condition = g.condition(at.uniformLoop)
		}
	}
	var body []*statement
	if g.chance(30) {
		body = append(body, g.assignment(position{}))
	}
	return &statement{form: branch, values: []*expression{condition}, body: append(body, &statement{form: how})}
}

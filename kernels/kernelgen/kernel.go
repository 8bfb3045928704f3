// Package kernelgen makes random kernels that have exactly one right answer, to test drivers' compilers.
//
// [Generate] turns a seed into a kernel, and [Reduce] shrinks one that a driver gets wrong. Every
// [Kernel] that either returns has been through the interpreter, which computes the answer and refuses
// a race, a divergent barrier, undefined behaviour and any floating-point result that could be rounded.
//
// The package loads no driver. Package fuzz runs the kernels.
//
// Its names are no promise: no user documentation shows them.
package kernelgen

import "slices"

// A Kernel is a program in the vocabulary of kernels/src/README.md, with its arguments and its answer.
// It runs as Groups work-groups on a buffer that starts as Input.
type Kernel struct {
	// Seed is the seed that the kernel was generated from, before any reduction.
	Seed      uint64
	Kind      *Kind
	GroupSize uint32
	Args      [4]uint32
	// Want is the whole buffer after the launch.
	Want []uint32

	body []*statement
}

// A valueType is a type of the vocabulary.
type valueType struct {
	name string
	// bits is the width of an integer, or of a vector's lane.
	bits          int
	float, vector bool
}

var (
	boolean = &valueType{name: "bool"}
	u8      = &valueType{name: "u8", bits: 8}
	i8      = &valueType{name: "i8", bits: 8}
	u16     = &valueType{name: "u16", bits: 16}
	i16     = &valueType{name: "i16", bits: 16}
	u32     = &valueType{name: "u32", bits: 32}
	u64     = &valueType{name: "u64", bits: 64}
	f32     = &valueType{name: "f32", float: true}
	f64     = &valueType{name: "f64", float: true}
	u8x4    = &valueType{name: "u8x4", bits: 8, vector: true}
	u16x4   = &valueType{name: "u16x4", bits: 16, vector: true}
	u32x4   = &valueType{name: "u32x4", bits: 32, vector: true}
)

// A storage says where a variable lives.
type storage int

const (
	private storage = iota // declared by a statement, or a loop's counter
	local                  // an array that the work-group shares
	output                 // this work-item's word in one row of the buffer
	given                  // an argument or an index, which is only read
)

type variable struct {
	name    string
	typ     *valueType
	storage storage
	// length is 0 unless the variable is an array.
	length int
	// row is an output's row of the buffer.
	row int
	// uniform is set if the generator keeps the value the same throughout a work-group.
	// The interpreter does not rely on it.
	uniform bool
}

// An expression is an operator with its operands, a variable with an optional index, or a u32 constant.
// It has no side effects, is never changed, and may appear in several places.
type expression struct {
	op       *operator
	variable *variable
	operands []*expression
	constant uint32
	// guard marks an expression that keeps an operand, an index or a loop's bound in its range.
	guard bool
}

func (e *expression) typ() *valueType {
	switch {
	case e.op != nil:
		return e.op.result
	case e.variable != nil:
		return e.variable.typ
	}
	return u32
}

func (e *expression) isConstant() bool { return e.op == nil && e.variable == nil }

func constant(n uint32) *expression { return &expression{constant: n} }

func read(v *variable, index ...*expression) *expression {
	return &expression{variable: v, operands: index}
}

func call(op *operator, operands ...*expression) *expression {
	return &expression{op: op, operands: operands}
}

// guarded returns the guard "e op n".
func guarded(op *operator, e *expression, n uint32) *expression {
	return &expression{op: op, operands: []*expression{e, constant(n)}, guard: true}
}

// A form is a kind of statement. The comments name the fields of statement that it uses.
type form int

const (
	declare  form = iota // variable = values, one for each element
	assign               // variable[values[1]] = values[0]
	addLocal             // variable[values[1]] += values[0], atomically
	branch               // if (values[0]) body else otherwise
	loop                 // for (variable = values[0]; variable < values[1]; variable += step) body
	barrier
	breakLoop
	continueLoop
	exit
)

// A statement is never changed once it is part of a Kernel.
type statement struct {
	form            form
	variable        *variable
	values          []*expression
	step            uint32
	body, otherwise []*statement
}

// walk visits every statement, each before those inside it.
func walk(body []*statement, visit func(*statement)) {
	for _, s := range body {
		visit(s)
		walk(s.body, visit)
		walk(s.otherwise, visit)
	}
}

// walk visits e and every expression inside it.
func (e *expression) walk(visit func(*expression)) {
	visit(e)
	for _, operand := range e.operands {
		operand.walk(visit)
	}
}

// shuffles reports whether the statement itself, apart from any inside it, holds a shuffle.
func (s *statement) shuffles() (found bool) {
	for _, value := range s.values {
		value.walk(func(e *expression) { found = found || e.op != nil && e.op.shuffle })
	}
	return found
}

// synchronizes reports whether the statement is or holds one that the whole group must reach together.
func (s *statement) synchronizes() bool {
	return s.form == barrier || s.shuffles() ||
		slices.ContainsFunc(s.body, (*statement).synchronizes) || slices.ContainsFunc(s.otherwise, (*statement).synchronizes)
}

// usedVariables returns the variables that are read or assigned, in the order of their first use.
func usedVariables(body []*statement) (used []*variable) {
	add := func(v *variable) {
		if v != nil && !slices.Contains(used, v) {
			used = append(used, v)
		}
	}
	walk(body, func(s *statement) {
		if s.form != declare {
			add(s.variable)
		}
		for _, value := range s.values {
			value.walk(func(e *expression) { add(e.variable) })
		}
	})
	return used
}

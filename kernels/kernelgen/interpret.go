package kernelgen

import (
	"iter"
	"math/bits"
	"slices"
)

// A violation says why a kernel has no single right answer, and which statement is to blame.
type violation struct {
	at   *statement
	rule rule
}

type rule string

const (
	undeclared rule = "a name is used outside its scope"
	undefined  rule = "an operand or an index is out of range"
	unset      rule = "local memory is read before it is written"
	race       rule = "two work-items race on local memory"
	divergent  rule = "only part of the group reaches a barrier or a shuffle"
	inexact    rule = "a float could be rounded"
	endless    rule = "a loop runs too long"
)

// maxIterations limits all loops of a work-group together, far below the point where some drivers end a loop early.
const maxIterations = 400

// interpret sets k.Want, or returns the first violation.
func (k *Kernel) interpret() *violation {
	if at := checkScopes(k.body, nil, false); at != nil {
		return &violation{at, undeclared}
	}
	want := Input()
	for id := range Groups {
		g := newGroup(k, id)
		g.run(k.body, g.all, nil)
		if g.violation != nil {
			return g.violation
		}
		for _, v := range outputs {
			for item, c := range g.cells[v] {
				want[atOutputs+v.row*rowLength+id*g.size+item] = uint32(c.n)
			}
		}
	}
	k.Want = want
	return nil
}

// checkScopes returns a statement that would not compile, whether or not it runs.
func checkScopes(body []*statement, declared []*variable, inLoop bool) *statement {
	for _, s := range body {
		legal := inLoop || s.form != breakLoop && s.form != continueLoop
		use := func(v *variable) { legal = legal && (v == nil || v.storage != private || slices.Contains(declared, v)) }
		for _, value := range s.values {
			value.walk(func(e *expression) { use(e.variable) })
		}
		inside := declared
		switch s.form {
		case declare:
			declared = append(slices.Clip(declared), s.variable)
		case loop:
			inside = append(slices.Clip(declared), s.variable)
		default:
			use(s.variable)
		}
		if !legal {
			return s
		}
		for _, block := range [][]*statement{s.body, s.otherwise} {
			if at := checkScopes(block, inside, inLoop || s.form == loop); at != nil {
				return at
			}
		}
	}
	return nil
}

// An itemSet has a bit for each work-item of a group.
type itemSet uint64

func (set itemSet) each() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(set); rest != 0 && yield(bits.TrailingZeros64(rest)); rest &= rest - 1 {
		}
	}
}

// A cell holds one value. The sets are for local memory, and cover the time since the last barrier.
type cell struct {
	value
	set                      bool
	readers, writers, adders itemSet
}

// A group runs its work-items in lock-step. That is only one of the legal orders, but if no two
// work-items touch a cell in conflicting ways between two barriers, every order gives the same result.
type group struct {
	size int
	all  itemSet
	// cells holds a local array's elements, or a private variable's for one work-item after another.
	cells      map[*variable][]cell
	operands   []value
	iterations int
	current    *statement
	violation  *violation
}

func newGroup(k *Kernel, id int) *group {
	g := &group{size: int(k.GroupSize), all: 1<<k.GroupSize - 1, cells: map[*variable][]cell{}}
	for item := range g.size {
		g.cell(localID, item, 0).value = word(uint32(item))
		g.cell(groupID, item, 0).value = word(uint32(id))
		g.cell(globalID, item, 0).value = word(uint32(id*g.size + item))
		for i, v := range arguments {
			g.cell(v, item, 0).value = word(k.Args[i])
		}
		for _, v := range outputs {
			g.cell(v, item, 0).value = word(unwritten)
		}
	}
	return g
}

func (g *group) require(holds bool, r rule) bool {
	if !holds && g.violation == nil {
		g.violation = &violation{g.current, r}
	}
	return holds
}

func (g *group) cell(v *variable, item int, index uint64) *cell {
	length, copies := max(v.length, 1), g.size
	if v.storage == local {
		item, copies = 0, 1
	}
	cells := g.cells[v]
	if cells == nil {
		cells = make([]cell, length*copies)
		g.cells[v] = cells
	}
	if !g.require(index < uint64(length), undefined) {
		index = 0
	}
	return &cells[item*length+int(index)]
}

// evaluate computes both arms of a choice, and both sides of && and ||. That is stricter than any language.
func (g *group) evaluate(e *expression, item int) value {
	if e.isConstant() {
		return word(e.constant)
	}
	if e.op == nil {
		c := g.element(e.variable, e.operands, item)
		if e.variable.storage == local {
			g.require(c.set, unset)
			g.require(c.writers&^(1<<item) == 0 && c.adders&^(1<<item) == 0, race)
			c.readers |= 1 << item
		}
		return c.value
	}
	base := len(g.operands)
	for _, operand := range e.operands {
		v := g.evaluate(operand, item)
		g.operands = append(g.operands, v)
	}
	x := g.operands[base:]
	g.operands = g.operands[:base]
	if !g.require(e.op.defined == nil || e.op.defined(x), undefined) {
		return value{}
	}
	result := e.op.apply(x)
	g.require(result.size <= maxFloatSize, inexact)
	return result
}

// element returns the cell that a variable and its index, if it has one, stand for.
func (g *group) element(v *variable, index []*expression, item int) *cell {
	if len(index) == 0 {
		return g.cell(v, item, 0)
	}
	return g.cell(v, item, g.evaluate(index[0], item).n)
}

// An iteration collects the work-items that leave a loop's body early.
type iteration struct {
	broke, continued itemSet
	// together is set if the loop holds a barrier or a shuffle, so that the group must not split up in it.
	together bool
}

// run runs a block for the active work-items, and returns those that reach its end.
func (g *group) run(body []*statement, active itemSet, in *iteration) itemSet {
	for _, s := range body {
		if active == 0 || g.violation != nil {
			return 0
		}
		g.current = s
		g.require(active == g.all || !s.synchronizes(), divergent)
		switch s.form {
		case declare:
			for item := range active.each() {
				for i, value := range s.values {
					g.cell(s.variable, item, uint64(i)).value = g.evaluate(value, item)
				}
			}
		case assign, addLocal:
			for item := range active.each() {
				g.store(s, item)
			}
		case branch:
			var taken itemSet
			for item := range active.each() {
				taken |= itemSet(g.evaluate(s.values[0], item).n) << item
			}
			g.require(taken == 0 || taken == active || !s.synchronizes(), divergent)
			active = g.run(s.body, taken, in) | g.run(s.otherwise, active&^taken, in)
		case loop:
			active = g.repeat(s, active)
		case barrier:
			g.synchronize()
		case breakLoop:
			g.require(active == g.all || !in.together, divergent)
			in.broke, active = in.broke|active, 0
		case continueLoop:
			g.require(active == g.all || !in.together, divergent)
			in.continued, active = in.continued|active, 0
		case exit:
			active = 0
		}
	}
	return active
}

func (g *group) store(s *statement, item int) {
	v := g.evaluate(s.values[0], item)
	c, others := g.element(s.variable, s.values[1:], item), ^itemSet(1<<item)
	if s.form == addLocal {
		g.require(c.set, unset)
		g.require((c.readers|c.writers)&others == 0, race)
		c.value, c.adders = word(uint32(c.n+v.n)), c.adders|1<<item
		return
	}
	g.require(s.variable.storage != local || (c.readers|c.writers|c.adders)&others == 0, race)
	c.value, c.set, c.writers = v, true, c.writers|1<<item
}

func (g *group) synchronize() {
	for v, cells := range g.cells {
		if v.storage == local {
			for i, c := range cells {
				cells[i] = cell{value: c.value, set: c.set}
			}
		}
	}
}

// repeat runs a loop, and returns the work-items that go on after it.
func (g *group) repeat(s *statement, active itemSet) (finished itemSet) {
	together := s.synchronizes()
	for item := range active.each() {
		g.cell(s.variable, item, 0).value = g.evaluate(s.values[0], item)
	}
	for active != 0 && g.violation == nil {
		g.current = s
		var entering itemSet
		for item := range active.each() {
			entering |= itemSet(truth(g.cell(s.variable, item, 0).n < g.evaluate(s.values[1], item).n).n) << item
		}
		g.require(!together || entering == 0 || entering == g.all, divergent)
		g.iterations++
		g.require(g.iterations <= maxIterations, endless)
		in := iteration{together: together}
		reached := g.run(s.body, entering, &in)
		finished |= active&^entering | in.broke
		active = reached | in.continued
		for item := range active.each() {
			counter := g.cell(s.variable, item, 0)
			counter.value = word(uint32(counter.n) + s.step)
		}
	}
	return finished
}

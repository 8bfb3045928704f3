package kernelgen

import (
	"context"
	"iter"
	"slices"
)

// An edit replaces a statement by others, which may be none, or an expression by another.
// It names the part by its address, so that edits of one kernel can be combined freely.
type edit struct {
	statement  *statement
	statements []*statement

	expression, replacement *expression
}

// with returns the kernel after the edits, without declarations that are no longer used.
// The result has no answer until it is interpreted. Of two edits to one part, the first counts.
func (k *Kernel) with(edits []edit) *Kernel {
	edited := *k
	edited.body, edited.Want = editBlock(k.body, edits), nil
	for before := -1; before != len(edited.body); {
		before = len(edited.body)
		used := usedVariables(edited.body)
		edited.body = slices.DeleteFunc(edited.body, func(s *statement) bool { return s.form == declare && !slices.Contains(used, s.variable) })
	}
	return &edited
}

func editBlock(body []*statement, edits []edit) (edited []*statement) {
	for _, s := range body {
		if at := slices.IndexFunc(edits, func(e edit) bool { return e.statement == s }); at >= 0 {
			edited = append(edited, editBlock(edits[at].statements, edits)...)
			continue
		}
		changed := *s
		changed.values = editExpressions(s.values, edits)
		changed.body, changed.otherwise = editBlock(s.body, edits), editBlock(s.otherwise, edits)
		edited = append(edited, &changed)
	}
	return edited
}

// editExpressions keeps the address of an expression that does not change.
func editExpressions(all []*expression, edits []edit) (edited []*expression) {
	for _, e := range all {
		if at := slices.IndexFunc(edits, func(edit edit) bool { return edit.expression == e }); at >= 0 {
			e = editExpressions([]*expression{edits[at].replacement}, edits)[0]
		} else if operands := editExpressions(e.operands, edits); !slices.Equal(operands, e.operands) {
			changed := *e
			changed.operands, e = operands, &changed
		}
		edited = append(edited, e)
	}
	return edited
}

// statementEdits lists deletions, the outermost and last statements first, and then ways to unwrap a block.
func statementEdits(k *Kernel) (edits []edit) {
	var unwrapping []edit
	for level := k.body; len(level) > 0; {
		var inner []*statement
		for _, s := range slices.Backward(level) {
			if s.form != declare {
				edits = append(edits, edit{statement: s})
			}
			for _, block := range [][]*statement{s.otherwise, s.body} {
				if len(block) > 0 {
					inner, unwrapping = slices.Concat(block, inner), append(unwrapping, edit{statement: s, statements: block})
				}
			}
		}
		level = inner
	}
	return append(edits, unwrapping...)
}

// expressionEdits lists simpler forms of each expression, the outermost first. A guard gives way only to 1,
// which is legal wherever a guard stands, so that even code that never runs is free of undefined behaviour.
func expressionEdits(k *Kernel) (edits []edit) {
	var level []*expression
	walk(k.body, func(s *statement) { level = append(level, s.values...) })
	for len(level) > 0 {
		var inner []*expression
		for _, e := range level {
			for _, simpler := range e.simplifications() {
				edits = append(edits, edit{expression: e, replacement: simpler})
			}
			if e.guard && e.op != nil {
				inner = append(inner, e.operands[0])
			} else {
				inner = append(inner, e.operands...)
			}
		}
		level = inner
	}
	return edits
}

func (e *expression) simplifications() (simpler []*expression) {
	switch {
	case e.isConstant() || e.variable != nil && e.variable.storage == given:
		return nil
	case e.guard:
		return []*expression{{constant: 1, guard: true}}
	case e.typ() == u32:
		simpler = append(simpler, constant(1), read(localID))
	}
	for _, operand := range e.operands {
		if operand.typ() == e.typ() && !operand.isConstant() && !operand.guard {
			simpler = append(simpler, operand)
		}
	}
	return simpler
}

// A Test tries kernels in order, and yields the index of each that still fails. Drivers build
// several kernels far faster together than apart, so it gets as many at once as the reducer can offer.
type Test func(candidates []*Kernel) iter.Seq[int]

// candidatesAtOnce balances the cost of a build against that of candidates which an earlier success makes needless.
const candidatesAtOnce = 12

// Reduce yields ever smaller kernels that fail the test, until no edit gives another or ctx ends.
func Reduce(ctx context.Context, k *Kernel, fails Test) iter.Seq[*Kernel] {
	return func(yield func(*Kernel) bool) {
		r := &reducer{ctx: ctx, fails: fails, yield: yield, smallest: k, passed: map[string]bool{}}
		for !r.stopped && (r.pass(statementEdits) || r.pass(expressionEdits)) {
		}
	}
}

type reducer struct {
	ctx     context.Context
	fails   Test
	yield   func(*Kernel) bool
	stopped bool
	// smallest is base after the accepted edits.
	smallest, base *Kernel
	accepted       []edit
	// passed holds the texts of the candidates that did not fail.
	passed map[string]bool
}

// pass tries each edit on its own, several at a time, and reports whether it accepted any.
func (r *reducer) pass(list func(*Kernel) []edit) bool {
	r.base, r.accepted = r.smallest, nil
	for queue := list(r.base); len(queue) > 0 && !r.stopped && r.ctx.Err() == nil; {
		var tried, good []edit
		var candidates []*Kernel
		for ; len(queue) > 0 && len(candidates) < candidatesAtOnce; queue = queue[1:] {
			if k := r.candidate(queue[0]); k != nil {
				tried, candidates = append(tried, queue[0]), append(candidates, k)
				r.passed[k.Text()] = true
			}
		}
		if len(candidates) == 0 {
			break
		}
		var first *Kernel
		for i := range r.fails(candidates) {
			if good = append(good, tried[i]); first == nil {
				first = candidates[i]
			}
			delete(r.passed, candidates[i].Text())
		}
		if first != nil {
			queue = slices.Concat(r.combine(good, first), queue)
		}
	}
	return len(r.accepted) > 0
}

// candidate returns the smallest kernel after further edits, or nil if that is illegal or nothing new.
func (r *reducer) candidate(more ...edit) *Kernel {
	k := r.base.with(slices.Concat(r.accepted, more))
	if text := k.Text(); r.passed[text] || text == r.smallest.Text() || k.interpret() != nil {
		return nil
	}
	return k
}

// combine accepts as many as it can of some edits that each keep the failure, and returns the rest.
// The kernel first has only the first of them.
func (r *reducer) combine(good []edit, first *Kernel) []edit {
	var candidates []*Kernel
	var counts []int
	for count := len(good); count > 1; count = count * 2 / 3 {
		if k := r.candidate(good[:count]...); k != nil {
			candidates, counts = append(candidates, k), append(counts, count)
		}
	}
	smallest, count := first, 1
	if len(candidates) > 0 {
		for i := range r.fails(candidates) {
			smallest, count = candidates[i], counts[i]
			break
		}
	}
	r.smallest, r.accepted = smallest, append(r.accepted, good[:count]...)
	r.stopped = !r.yield(smallest)
	return good[count:]
}

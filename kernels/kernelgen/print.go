package kernelgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/kernels"
)

// Text returns the kernel's source, without a prelude.
func (k *Kernel) Text() string {
	return enclose(strings.Join(blockLines(k.body), ""), k)
}

// Lines returns the length of Text.
func (k *Kernel) Lines() int { return strings.Count(k.Text(), "\n") }

// Program returns a program with one entry point for each kernel, and their names. The kernels must come
// from one block. Only a backend that can take several kernels from one build accepts more than one.
func Program(all ...*Kernel) (p *kernels.Program, entries []string) {
	p = &kernels.Program{Name: "generated", Text: all[0].Text(), GroupSize: all[0].GroupSize, Needs: all[0].Kind.Needs}
	entries = []string{p.Entry()}
	for i, k := range all[1:] {
		entry := fmt.Sprintf("%s%d", p.Entry(), i+1)
		p.Text += fmt.Sprintf("#undef AB_ENTRY\n#define AB_ENTRY %s\n%s", entry, k.Text())
		entries = append(entries, entry)
	}
	return p, entries
}

// Switch returns the source of one kernel that acts as all[i] when a condition holds. That is a format,
// which is given i and the argument a3 of all[i]. The kernels must come from one block.
func Switch(condition string, all []*Kernel) string {
	text := ""
	for i, k := range all {
		text += fmt.Sprintf("if (%s) { // seed %d\n%s}\n", fmt.Sprintf(condition, i, k.Args[3]), k.Seed, strings.Join(blockLines(k.body), ""))
	}
	return enclose(text, all...)
}

// enclose makes a kernel of a body, with the local arrays of all. In a block, an array's name decides its type.
func enclose(body string, all ...*Kernel) string {
	var arrays []string
	for _, k := range all {
		for _, v := range usedVariables(k.body) {
			if v.storage == local {
				arrays = append(arrays, fmt.Sprintf("AB_LOCAL(%s, %s, %d)", v.typ.name, v.name, v.length))
			}
		}
	}
	if len(arrays) == 0 {
		return "AB_KERNEL {\n" + body + "}\n"
	}
	slices.Sort(arrays)
	return "AB_BEGIN(" + strings.Join(slices.Compact(arrays), " ") + ")\n" + body + "AB_END\n"
}

// blockLines returns the indented lines of a block, each with its line break.
func blockLines(body []*statement) (lines []string) {
	for _, s := range body {
		for _, line := range s.lines() {
			lines = append(lines, "\t"+line)
		}
	}
	return lines
}

var keywords = map[form]string{barrier: "ab_barrier()", breakLoop: "break", continueLoop: "continue", exit: "return"}

func (s *statement) lines() []string {
	var text string
	switch v := s.variable; s.form {
	case declare:
		text = fmt.Sprintf("%s %s = %s", v.typ.name, v.name, s.values[0].bare())
		if v.length > 0 {
			var values []string
			for _, value := range s.values {
				values = append(values, value.bare())
			}
			text = fmt.Sprintf("%s %s[%d] = {%s}", v.typ.name, v.name, v.length, strings.Join(values, ", "))
		}
	case assign:
		text = fmt.Sprintf("%s = %s", read(v, s.values[1:]...), s.values[0].bare())
	case addLocal:
		text = fmt.Sprintf("ab_local_add(%s, %s)", read(v, s.values[1]), s.values[0].bare())
	case branch:
		return s.compound(fmt.Sprintf("if (%s)", s.values[0].bare()))
	case loop:
		return s.compound(fmt.Sprintf("for (u32 %[1]s = %[2]s; %[1]s < %[3]s; %[1]s += %[4]du)", v.name, s.values[0].bare(), s.values[1], s.step))
	default:
		text = keywords[s.form]
	}
	return []string{text + ";\n"}
}

func (s *statement) compound(head string) []string {
	if len(s.otherwise) == 0 && len(s.body) == 0 {
		return []string{head + " {}\n"}
	}
	if len(s.otherwise) == 0 && len(s.body) == 1 && s.body[0].form != branch && s.body[0].form != loop {
		return []string{head + " " + s.body[0].lines()[0]}
	}
	lines := append([]string{head + " {\n"}, blockLines(s.body)...)
	if len(s.otherwise) > 0 {
		lines = append(append(lines, "} else {\n"), blockLines(s.otherwise)...)
	}
	return append(lines, "}\n")
}

func (e *expression) String() string {
	switch {
	case e.op != nil:
		var operands []any
		for _, operand := range e.operands {
			operands = append(operands, operand.String())
		}
		return fmt.Sprintf(e.op.format, operands...)
	case e.variable != nil && len(e.operands) > 0:
		return e.variable.name + "[" + e.operands[0].bare() + "]"
	case e.variable != nil:
		return e.variable.name
	case e.constant > 9999:
		return fmt.Sprintf("%#xu", e.constant)
	}
	return fmt.Sprintf("%du", e.constant)
}

// bare leaves out the outer parentheses. A format that starts with one ends with its partner.
func (e *expression) bare() string {
	text := e.String()
	if text[0] == '(' {
		return text[1 : len(text)-1]
	}
	return text
}

// Shape outlines the kernel's control flow and barriers, as in "for{barrier if{break}}", after the
// types other than u32 that it declares. Reduced kernels of one shape are likely to show one fault.
func (k *Kernel) Shape() string {
	var types []string
	for _, v := range usedVariables(k.body) {
		if v.typ != u32 {
			types = append(types, v.typ.name)
		}
	}
	slices.Sort(types)
	return strings.Join(append(slices.Compact(types), outline(k.body)...), " ")
}

func outline(body []*statement) (parts []string) {
	for _, s := range body {
		inside := "{" + strings.Join(append(outline(s.body), outline(s.otherwise)...), " ") + "}"
		inside = strings.TrimSuffix(inside, "{}")
		switch {
		case s.form == branch:
			parts = append(parts, "if"+inside)
		case s.form == loop:
			parts = append(parts, "for"+inside)
		case s.form == barrier:
			parts = append(parts, "barrier")
		case s.shuffles():
			parts = append(parts, "shuffle")
		case keywords[s.form] != "":
			parts = append(parts, keywords[s.form])
		}
	}
	return slices.Compact(parts)
}

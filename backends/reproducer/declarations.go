//go:build linux && cgo

package reproducer

import (
	"regexp"
	"slices"
	"strings"
)

// A declaration is one top-level item of a C file, with the comment above it.
type declaration struct {
	// name is what it defines, or "" for a directive that every program keeps, such as an #include.
	name string
	text string
	// mentions are the identifiers in it, in order, without the names of fields.
	mentions []string
}

type declarations []declaration

var (
	notCode     = regexp.MustCompile(`//.*|"(?:\\.|[^"\\])*"|(?:\.|->)\w+`)
	identifier  = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	definedName = regexp.MustCompile(`(?s)^\s*(?:#define ([A-Z]\w*)[ (]|typedef .*\b(\w+);\s*$|(?:static|int) [^(\[=;]*?(\w+)(?:[(\[;]| =))`)
)

// splitC splits C in which each declaration defines one name, and has only its first and last lines unindented.
// Of two declarations of one name, it keeps the first.
func splitC(source string) (all declarations) {
	text := ""
	for line := range strings.Lines(source) {
		if text == "" && line == "\n" {
			continue
		}
		text += line
		if strings.ContainsAny(line[:1], "\t\n/") || strings.HasSuffix(line, "{\n") || strings.HasSuffix(line, "\\\n") {
			continue
		}
		code := notCode.ReplaceAllString(text, " ")
		d := declaration{text: text, mentions: identifier.FindAllString(code, -1)}
		if match := definedName.FindStringSubmatch(code); match != nil {
			d.name = match[1] + match[2] + match[3]
		}
		if d.name == "" || !all.define(d.name) {
			all = append(all, d)
		}
		text = ""
	}
	return all
}

func (all declarations) define(name string) bool {
	return slices.ContainsFunc(all, func(d declaration) bool { return d.name == name })
}

func (all declarations) mention(name string) bool {
	return slices.ContainsFunc(all, func(d declaration) bool { return slices.Contains(d.mentions, name) })
}

// reachable keeps the directives, the roots, and all that the roots need. C declares a name before its use, so one pass from the end finds them.
func (all declarations) reachable(isRoot func(name string) bool) (kept declarations) {
	var needed declarations
	for _, d := range slices.Backward(all) {
		if d.name == "" {
			kept = append(kept, d)
		} else if isRoot(d.name) || needed.mention(d.name) {
			kept, needed = append(kept, d), append(needed, d)
		}
	}
	slices.Reverse(kept)
	return kept
}

// calls lists the names that match, each once. Macros are left out, since they only check and look up calls.
func (all declarations) calls(api *regexp.Regexp) (names []string) {
	for _, d := range all {
		if d.name == "" || d.name == strings.ToUpper(d.name) {
			continue
		}
		for _, name := range d.mentions {
			if api.MatchString(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// String puts the directives first, and a blank line around each declaration of several lines.
func (all declarations) String() string {
	var directives, body strings.Builder
	wasLong := true
	for _, d := range all {
		if d.name == "" {
			if !strings.Contains(directives.String(), d.text) {
				directives.WriteString(d.text)
			}
			continue
		}
		long := strings.Count(d.text, "\n") > 1
		if long || wasLong {
			body.WriteString("\n")
		}
		body.WriteString(d.text)
		wasLong = long
	}
	return directives.String() + body.String()
}

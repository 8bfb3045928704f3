package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// A parameter is one part of a name after its case: "size=4KiB", or "4096" with no key.
type parameter struct{ key, value, text string }

func familyName(name string) string {
	family, _, _ := strings.Cut(name, "/")
	return family
}

// caseName is "Family/case" for our own names, and for others all that precedes a key or else the first part.
func caseName(name string) string {
	if before := record.CaseOf(name); before != name {
		return before
	}
	return cmp.Or(familyName(name), name)
}

// parameters returns all that follows the case in a name, but for the backend and the omitted keys.
func parameters(name string, omit ...string) []parameter {
	var all []parameter
	for i, part := range strings.Split(strings.TrimPrefix(name, caseName(name)), "/")[1:] {
		p := parameter{fmt.Sprint("argument ", i+1), part, part}
		if at := strings.IndexAny(part, "=:"); at > 0 {
			p.key, p.value = part[:at], part[at+1:]
		}
		if p.key != "backend" && !slices.Contains(omit, p.key) {
			all = append(all, p)
		}
	}
	return all
}

// parameterText reads "touch=no size=4KiB".
func parameterText(name string, omit ...string) string {
	var texts []string
	for _, p := range parameters(name, omit...) {
		texts = append(texts, p.text)
	}
	return strings.Join(texts, " ")
}

func withoutKey(name, key string) string {
	return strings.Replace(name, "/"+key+"="+record.Key(name, key), "", 1)
}

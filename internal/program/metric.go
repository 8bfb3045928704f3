//go:build linux && cgo

package program

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// A Metric takes numbers from a program's output.
type Metric struct {
	// Name is also the number's unit.
	Name string
	// Better is "higher", "lower", or empty to go by the name.
	Better string
	// Text is what the user typed.
	Text    string
	pattern *regexp.Regexp
	// number is the group that has the number, or 0 for the whole match. The other groups are keys.
	number int
}

var metricName = regexp.MustCompile(`^([\pL%][\pL\d_.%/+-]*)(?::(higher|lower))?$`)

// ParseMetric reads NAME=REGEXP, NAME:higher=REGEXP or NAME:lower=REGEXP.
func ParseMetric(text string) (Metric, error) {
	name, expression, _ := strings.Cut(text, "=")
	parts := metricName.FindStringSubmatch(name)
	if parts == nil || expression == "" {
		return Metric{}, fmt.Errorf(`%q is not NAME=REGEXP or NAME:higher=REGEXP, as in 'steps:higher=(\d+) steps'; a name is one word`, text)
	}
	if _, err := regexp.Compile(expression); err != nil {
		return Metric{}, err
	}
	pattern := regexp.MustCompile("(?m)" + expression)
	groups := pattern.SubexpNames()[1:]
	number := slices.Index(groups, "")
	if number >= 0 && slices.Contains(groups[number+1:], "") {
		return Metric{}, fmt.Errorf("%q has several groups with no name; put only the number in plain parentheses, name those that tell benchmarks apart, as in (?P<size>...), and write the others as (?:...)", expression)
	}
	if number < 0 {
		if number = slices.Index(groups, "value"); number < 0 {
			number = len(groups) - 1
		}
	}
	return Metric{parts[1], parts[2], text, pattern, number + 1}, nil
}

// keyed reports whether the metric has a benchmark for each match.
func (m Metric) keyed() bool { return m.pattern.NumSubexp() > 1 }

// A Match is one number of a metric.
type Match struct {
	// Keys holds "/name=text" for each named group.
	Keys string
	// Step is what the last digit of Value is worth.
	Value, Step float64
}

// maxMatches stops a pattern that matches every step of a long job from making a benchmark of each.
const maxMatches = 10_000

// Find returns the matches in standard output, or else those in standard error.
func (m Metric) Find(r *Result) ([]Match, error) {
	for _, output := range []*Output{r.Stdout, r.Stderr} {
		text := string(record.PlainText(output.Text()))
		if found := m.pattern.FindAllStringSubmatchIndex(text, maxMatches+1); found != nil {
			return m.read(text, found)
		}
	}
	return nil, fmt.Errorf("--metric %s matches nothing in the program's output", m.Name)
}

// blank puts the metric's name in place of each word of text that holds its number.
func (m Metric) blank(text []byte) (rest []byte) {
	const separators = " \t\n;|"
	done := 0
	for _, at := range m.pattern.FindAllSubmatchIndex(text, maxMatches) {
		if start, end := at[2*m.number], at[2*m.number+1]; start >= done {
			rest = append(append(rest, text[done:done+bytes.LastIndexAny(text[done:start], separators)+1]...), m.Name...)
			if done = end + bytes.IndexAny(text[end:], separators); done < end {
				done = len(text)
			}
		}
	}
	return append(rest, text[done:]...)
}

func (m Metric) read(text string, found [][]int) ([]Match, error) {
	const remedy = `tell them apart with a named group, as in '(?P<size>\d+) +([\d.]+)', or start the pattern with (?s:.*) to take the last`
	switch {
	case len(found) > maxMatches:
		return nil, fmt.Errorf("--metric %s has more than %d matches; narrow the pattern, or start it with (?s:.*) to take the last", m.Name, maxMatches)
	case len(found) > 1 && !m.keyed():
		return nil, fmt.Errorf("--metric %s has %d matches (%s)", m.Name, len(found), remedy)
	}
	matches, counts := make([]Match, len(found)), map[string]int{}
	for i, at := range found {
		for group, name := range m.pattern.SubexpNames() {
			if start := at[2*group]; name != "" && group != m.number && start >= 0 {
				matches[i].Keys += "/" + name + "=" + namePart(strings.Join(strings.Fields(text[start:at[2*group+1]]), "_"))
			}
		}
		counts[matches[i].Keys]++
		start, end := max(at[2*m.number], 0), max(at[2*m.number+1], 0)
		// A pattern that spells out a comma next to its number reads a list of fields.
		inList := strings.Contains(m.pattern.String(), ",") && (start > at[0] && text[start-1] == ',' || end < at[1] && text[end] == ',')
		var err error
		if matches[i].Value, matches[i].Step, err = wholeNumber(text, start, end, inList); err != nil {
			return nil, fmt.Errorf("--metric %s matched %w", m.Name, err)
		}
	}
	for _, match := range matches {
		if count := counts[match.Keys]; count > 1 {
			return nil, fmt.Errorf("--metric %s has %d matches for %.80q (%s)", m.Name, count, strings.TrimPrefix(match.Keys, "/"), remedy)
		}
	}
	return matches, nil
}

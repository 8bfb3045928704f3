//go:build linux && cgo

package program

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Metric takes a number from a program's output.
type Metric struct {
	// Name is also the number's unit.
	Name string
	// Better is "higher", "lower", or empty to go by the name.
	Better string
	// Text is what the user typed.
	Text    string
	pattern *regexp.Regexp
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
	if pattern.NumSubexp() > 1 {
		return Metric{}, fmt.Errorf("%q has several groups; put only the number in parentheses, and write the others as (?:...)", expression)
	}
	return Metric{parts[1], parts[2], text, pattern}, nil
}

// Find returns the number of the first match in standard output, or else in standard error.
func (m Metric) Find(r *Result) (float64, error) {
	for _, output := range []*Output{r.Stdout, r.Stderr} {
		match := m.pattern.FindSubmatch(output.Text())
		if match == nil {
			continue
		}
		text := strings.TrimSpace(string(match[len(match)-1]))
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return 0, fmt.Errorf("--metric %s matched %.40q, which is not a plain number", m.Name, text)
		}
		return value, nil
	}
	return 0, fmt.Errorf("--metric %s matches nothing in the program's output", m.Name)
}

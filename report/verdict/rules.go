package verdict

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/accelbench/accelbench/report/internal/stats"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// Rules set thresholds by pattern and waive known changes. The zero value has none.
type Rules struct {
	thresholds []thresholdRule
	waivers    []waiverRule
}

// A selector is the part of a rule that says which rows and findings it is for.
type selector struct {
	pattern pattern.Pattern
	// where is the rule's file and line, and text is its pattern as written.
	where, text string
}

type thresholdRule struct {
	selector
	threshold float64
}

type waiverRule struct {
	selector
	// ceiling is the largest slowdown that is waived, as a fraction. It is infinite for a waiver without one.
	ceiling float64
	lastDay time.Time
	reason  string
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// ParseRules reads the text of a rules file, which errors call source. Its lines are
//
//	threshold PATTERN PERCENT
//	waive PATTERN [up to PERCENT] until YYYY-MM-DD REASON
//
// and comments that start with "#". Patterns match as "go test -bench" does.
// The text may be UTF-16 with a byte order mark.
func ParseRules(source, text string) (Rules, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err != nil || strings.Contains(text, "\x00") {
		return Rules{}, fmt.Errorf("%s is not text in UTF-8, or in UTF-16 with a byte order mark", source)
	}
	var rules Rules
	for i, line := range lineEnd.Split(text, -1) {
		words := strings.Fields(line)
		if comment := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' }); comment == 0 || comment > 0 && words[0] != "waive" {
			words = words[:comment] // a waiver's reason may cite "#123"
		}
		if len(words) == 0 {
			continue
		}
		where := fmt.Sprintf("%s:%d", source, i+1)
		if err := rules.add(where, words); err != nil {
			return Rules{}, fmt.Errorf("%s: %w", where, err)
		}
	}
	return rules, nil
}

func (r *Rules) add(where string, words []string) (err error) {
	ceiling := math.Inf(1)
	if words[0] == "waive" && len(words) > 4 && words[2] == "up" && words[3] == "to" {
		if ceiling, err = ParseThreshold(words[4]); err != nil {
			return err
		}
		words = slices.Delete(words, 2, 5)
	}
	isThreshold := words[0] == "threshold" && len(words) == 3
	isWaiver := words[0] == "waive" && len(words) >= 5 && words[2] == "until"
	if !isThreshold && !isWaiver {
		return errors.New(`want "threshold PATTERN PERCENT" or "waive PATTERN [up to PERCENT] until YYYY-MM-DD REASON"`)
	}
	p, err := pattern.Compile(words[1])
	if err != nil {
		return err
	}
	if isThreshold {
		threshold, err := ParseThreshold(words[2])
		r.thresholds = append(r.thresholds, thresholdRule{selector{p, where, words[1]}, threshold})
		return err
	}
	lastDay, err := time.Parse(time.DateOnly, words[3])
	if err != nil {
		return fmt.Errorf("%q is not a date such as 2030-01-31", words[3])
	}
	r.waivers = append(r.waivers, waiverRule{selector{p, where, words[1]}, ceiling, lastDay, strings.Join(words[4:], " ")})
	return nil
}

// ParseThreshold turns a percentage, such as "5" or "2.5%", into a fraction.
func ParseThreshold(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || !(value >= 0) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%q is not a percentage of 0 or more, such as 5 or 2.5%%", text)
	}
	return value / 100, nil
}

// threshold returns that of the last rule that matches name.
func (r Rules) threshold(name string, otherwise float64) float64 {
	for _, rule := range slices.Backward(r.thresholds) {
		if rule.pattern.Match(name) {
			return rule.threshold
		}
	}
	return otherwise
}

// waiver returns the reason and terms of a waiver in force for name, or "". If only a ceiling
// stands in the way, it says so in exceeded. worsening is NaN for what has no ratio, which no ceiling holds.
func (r Rules) waiver(name string, worsening float64, now time.Time) (waiver, exceeded string) {
	for _, rule := range r.waivers {
		switch lastDay := rule.lastDay.Format(time.DateOnly); {
		case !rule.inForce(now) || !rule.pattern.Match(name):
		case math.IsInf(rule.ceiling, 1):
			return fmt.Sprintf("%s (until %s)", rule.reason, lastDay), ""
		case worsening <= stats.Limit(rule.ceiling):
			return fmt.Sprintf("%s (up to %.6g%%, until %s)", rule.reason, 100*rule.ceiling, lastDay), ""
		default:
			exceeded = fmt.Sprintf("%s waives only a slowdown of up to %.6g%%", rule.where, 100*rule.ceiling)
		}
	}
	return "", exceeded
}

// Unmatched returns a warning for each rule that matches no benchmark or finding of the runs.
func (r Rules) Unmatched(runs []*record.Run) []string {
	var unmatched []selector
	for _, rule := range r.thresholds {
		unmatched = append(unmatched, rule.selector)
	}
	for _, rule := range r.waivers {
		unmatched = append(unmatched, rule.selector)
	}
	seen := map[string]bool{}
	try := func(name string) {
		if len(unmatched) > 0 && !seen[name] {
			seen[name], unmatched = true, slices.DeleteFunc(unmatched, func(s selector) bool { return s.pattern.Match(name) })
		}
	}
	for _, run := range runs {
		for i := range run.Results {
			try(run.Results[i].Name)
		}
		for i := range run.Findings {
			try(run.Findings[i].Name)
		}
		for _, d := range run.Devices {
			try(harness.LoadRow(d.Backend))
		}
	}
	var warnings []string
	for _, s := range unmatched {
		warnings = append(warnings, fmt.Sprintf("%s: %q matches nothing", s.where, s.text))
	}
	return warnings
}

func (r Rules) expired(now time.Time) []string {
	var warnings []string
	for _, rule := range r.waivers {
		if !rule.inForce(now) {
			warnings = append(warnings, fmt.Sprintf("%s: the waiver expired on %s: %s", rule.where, rule.lastDay.Format(time.DateOnly), rule.reason))
		}
	}
	return warnings
}

func (w waiverRule) inForce(now time.Time) bool { return now.Before(w.lastDay.AddDate(0, 0, 1)) }

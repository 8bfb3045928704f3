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

	"github.com/accelbench/accelbench/internal/pattern"
)

// Rules set thresholds by pattern and waive known changes. The zero value has none.
type Rules struct {
	thresholds []thresholdRule
	waivers    []waiverRule
}

type thresholdRule struct {
	pattern   pattern.Pattern
	threshold float64
}

type waiverRule struct {
	pattern pattern.Pattern
	// where is the rule's file and line.
	where   string
	lastDay time.Time
	reason  string
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// ParseRules reads the text of a rules file, which errors call source. Its lines are
//
//	threshold PATTERN PERCENT
//	waive PATTERN until YYYY-MM-DD REASON
//
// and comments that start with "#". Patterns match as "go test -bench" does.
func ParseRules(source, text string) (Rules, error) {
	var rules Rules
	for i, line := range lineEnd.Split(strings.TrimPrefix(text, "\ufeff"), -1) {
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

func (r *Rules) add(where string, words []string) error {
	isThreshold := words[0] == "threshold" && len(words) == 3
	isWaiver := words[0] == "waive" && len(words) >= 5 && words[2] == "until"
	if !isThreshold && !isWaiver {
		return errors.New(`want "threshold PATTERN PERCENT" or "waive PATTERN until YYYY-MM-DD REASON"`)
	}
	p, err := pattern.Compile(words[1])
	if err != nil {
		return err
	}
	if isThreshold {
		threshold, err := ParseThreshold(words[2])
		r.thresholds = append(r.thresholds, thresholdRule{p, threshold})
		return err
	}
	lastDay, err := time.Parse(time.DateOnly, words[3])
	if err != nil {
		return fmt.Errorf("%q is not a date such as 2030-01-31", words[3])
	}
	r.waivers = append(r.waivers, waiverRule{p, where, lastDay, strings.Join(words[4:], " ")})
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

// waiver returns the reason and term of a waiver in force for name, or "".
func (r Rules) waiver(name string, now time.Time) string {
	for _, rule := range r.waivers {
		if rule.inForce(now) && rule.pattern.Match(name) {
			return fmt.Sprintf("%s (until %s)", rule.reason, rule.lastDay.Format(time.DateOnly))
		}
	}
	return ""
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

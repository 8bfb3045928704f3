package verdict

import (
	"strings"
	"testing"
	"time"
)

func TestRules(t *testing.T) {
	rules, err := ParseRules("rules.txt", `
# The last threshold that matches counts.
threshold Alloc 1
threshold Alloc/crowded 30%  # noisy
waive IPC/open until 2030-01-31 vendor ticket #12
`)
	if err != nil {
		t.Fatal(err)
	}
	old := runOf(steady("Alloc/aligned", 1), steady("Alloc/crowded", 1), steady("IPC/open", 1))
	new := runOf(steady("Alloc/aligned", 0.97), steady("Alloc/crowded", 1.2), steady("IPC/open", 2))
	options := Options{Threshold: DefaultThreshold, Rules: rules, Now: time.Date(2030, 1, 31, 23, 0, 0, 0, time.UTC)}
	c := mustCompare(t, old, new, options)
	expect(t, c, Pass, "faster same slower")
	expectReason(t, c.Rows[2].Waiver, "vendor ticket #12 (until 2030-01-31)")

	options.Now = options.Now.Add(time.Hour)
	c = mustCompare(t, old, new, options)
	expect(t, c, Fail, "faster same slower")
	expectReason(t, strings.Join(c.Warnings, "\n"), "rules.txt:5: the waiver expired on 2030-01-31")
}

func TestBadRules(t *testing.T) {
	for line, want := range map[string]string{
		"allow A":                      `want "threshold`,
		"threshold A":                  `want "threshold`,
		"waive A until 2030-01-31":     `want "threshold`,
		"waive A until tomorrow known": "is not a date",
		"threshold A -1":               "is not a percentage",
		"threshold A NaN":              "is not a percentage",
		"threshold ( 5":                "bad pattern",
	} {
		for _, first := range []string{"\r\n", "# a comment ends with its line\r"} {
			_, err := ParseRules("r", first+line)
			if err == nil || !strings.HasPrefix(err.Error(), "r:2: ") || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %s", first+line, err, want)
			}
		}
	}
}

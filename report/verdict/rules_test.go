package verdict

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/accelbench/accelbench/report/record"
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
		"allow A":                                   `want "threshold`,
		"threshold A":                               `want "threshold`,
		"waive A until 2030-01-31":                  `want "threshold`,
		"waive A until tomorrow known":              "is not a date",
		"waive A up to much until 2030-01-31 known": "is not a percentage",
		"threshold A -1":                            "is not a percentage",
		"threshold A NaN":                           "is not a percentage",
		"threshold ( 5":                             "bad pattern",
	} {
		for _, first := range []string{"\r\n", "# a comment ends with its line\r"} {
			_, err := ParseRules("r", first+line)
			if err == nil || !strings.HasPrefix(err.Error(), "r:2: ") || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %s", first+line, err, want)
			}
		}
	}
}

func withRules(t *testing.T, text string) Options {
	t.Helper()
	rules, err := ParseRules("rules.txt", text)
	if err != nil {
		t.Fatal(err)
	}
	return Options{Threshold: DefaultThreshold, Rules: rules}
}

func TestWaiverCeiling(t *testing.T) {
	options, old := withRules(t, "waive A up to 25% until 2999-01-01 known"), runOf(steady("A", 1))
	within := mustCompare(t, old, runOf(steady("A", 1.2)), options)
	expect(t, within, Pass, "slower")
	expectReason(t, within.Rows[0].Waiver, "known (up to 25%, until 2999-01-01)")
	beyond := mustCompare(t, old, runOf(steady("A", 5)), options)
	expect(t, beyond, Fail, "slower")
	expectReason(t, beyond.Rows[0].Reason, "rules.txt:1 waives only a slowdown of up to 25%")
	expect(t, mustCompare(t, old, runOf(ended("A", record.Crashed)), options), Fail, "broke")
}

func TestRulesAsUsersWriteThem(t *testing.T) {
	const waiver = "waive Decode until 2999-01-01 known\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(waiver)
	old, new := runOf(steady("Decode", 1), steady("Encode", 1)), runOf(steady("Decode", 2), steady("Encode", 1))
	for text, warning := range map[string]string{
		"waive BenchmarkDecode until 2999-01-01 known": "",
		"\ufeff" + waiver:             "",
		utf16:                         "",
		waiver + "threshold Encdoe 1": `rules.txt:2: "Encdoe" matches nothing`,
	} {
		c := mustCompare(t, old, new, withRules(t, text))
		expect(t, c, Pass, "slower same")
		if got := strings.Join(c.Warnings[:len(c.Warnings)-1], "\n"); got != warning {
			t.Errorf("%q warns %q, want %q", text, got, warning)
		}
	}
	if _, err := ParseRules("r", utf16[2:]); err == nil || !strings.Contains(err.Error(), "UTF-16") {
		t.Errorf("UTF-16 without a mark gives %v", err)
	}
}

package verdict

import (
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

// checked returns a run with one quiet row and the finding f, unless that is zero.
func checked(f record.Finding) *record.Run {
	run := runOf(steady("A", 1))
	if f.Name = "IPC/check"; f.Status != "" {
		run.Findings = []record.Finding{f}
	}
	return run
}

func digest(sum string, varies bool) record.Finding {
	return record.Finding{Status: record.Info, Value: "stable", Varies: varies, Objects: []record.Object{{Name: "y", Size: 4, SHA256: sum}}}
}

func TestFindings(t *testing.T) {
	var (
		absent       record.Finding
		pass         = record.Finding{Status: record.Pass, Value: "yes"}
		fail         = record.Finding{Status: record.Fail, Value: "no"}
		unsupported  = record.Finding{Status: record.NotChecked}
		inconclusive = record.Finding{Status: record.NotChecked, Inconclusive: true}
	)
	for name, c := range map[string]struct {
		old, new record.Finding
		gate     Gate
		verdict  string
	}{
		"broke":              {pass, fail, Fail, "broke"},
		"fixed":              {fail, pass, Pass, "fixed"},
		"fails on both":      {fail, fail, Pass, "same"},
		"other evidence":     {pass, record.Finding{Status: record.Pass, Value: "yes", Detail: "other"}, Pass, "same"},
		"other value":        {pass, record.Finding{Status: record.Pass, Value: "twice"}, Pass, "changed"},
		"other bits":         {digest("a", false), digest("b", false), Pass, "changed"},
		"bits that vary":     {digest("a", false), digest("b", true), Pass, "same"},
		"refused now":        {pass, unsupported, Fail, "missing"},
		"absent now":         {pass, absent, Fail, "missing"},
		"checked now":        {unsupported, pass, Pass, "new"},
		"inconclusive now":   {pass, inconclusive, Pass, "undecided"},
		"inconclusive then":  {inconclusive, fail, Inconclusive, "undecided"},
		"wrong, not refused": {unsupported, fail, Fail, "broke"},
		"failure is unasked": {fail, absent, Pass, "undecided"},
	} {
		t.Run(name, func(t *testing.T) {
			old, new := checked(c.old), checked(c.new)
			expect(t, mustCompare(t, old, new, defaults), c.gate, "same "+c.verdict)
			harsh := map[string]Gate{"changed": Fail, "undecided": Inconclusive}[c.verdict]
			if harsh == "" {
				harsh = c.gate
			}
			expect(t, mustCompare(t, old, new, Options{Threshold: DefaultThreshold, Strict: true, FailOnChanged: true}), harsh, "same "+c.verdict)
		})
	}
}

func TestFindingsOfSeveralRuns(t *testing.T) {
	a, b, c := checked(digest("a", false)), checked(digest("b", false)), checked(digest("c", false))
	expect(t, mustCompareSides(t, side{a, a}, side{c}, defaults), Pass, "same changed")
	expect(t, mustCompareSides(t, side{a, b}, side{c}, defaults), Pass, "same same")
	expect(t, mustCompareSides(t, side{a}, side{a, checked(record.Finding{Status: record.Fail}), a}, defaults), Fail, "same broke")
}

func TestPartialSideMissesNoFinding(t *testing.T) {
	short := checked(record.Finding{})
	short.Partial = true
	expect(t, mustCompare(t, checked(digest("a", false)), short, defaults), Inconclusive, "same undecided")
}

func TestCheckThatDidNotFinish(t *testing.T) {
	crashed := checked(record.Finding{Status: record.NotChecked, Detail: "why"})
	crashed.Results = append(crashed.Results, ended("IPC/check", record.Crashed))
	absent, refused := checked(record.Finding{}), checked(record.Finding{Status: record.NotChecked})
	pass, fail := checked(record.Finding{Status: record.Pass}), checked(record.Finding{Status: record.Fail})
	for name, c := range map[string]struct {
		old, new side
		gate     Gate
		verdict  string
	}{
		"passed before":        {side{pass}, side{crashed}, Fail, "broke"},
		"was refused before":   {side{refused}, side{crashed}, Fail, "broke"},
		"in one run of three":  {side{pass}, side{pass, crashed, pass}, Fail, "broke"},
		"passes now":           {side{crashed}, side{pass}, Pass, "fixed"},
		"fails now":            {side{crashed}, side{fail}, Pass, "undecided"},
		"failed before":        {side{fail}, side{crashed}, Pass, "undecided"},
		"on both sides":        {side{crashed}, side{crashed}, Pass, "undecided"},
		"is no longer checked": {side{crashed}, side{absent}, Pass, "undecided"},
		"was not checked":      {side{absent}, side{crashed}, Pass, "new"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, mustCompareSides(t, c.old, c.new, defaults), c.gate, "same "+c.verdict)
		})
	}
}

func TestCrashedCheckIsNotUnsupported(t *testing.T) {
	crashed := checked(record.Finding{Status: record.NotChecked})
	crashed.Results = append(crashed.Results, ended("IPC/check", record.Crashed))
	if got := mustCompare(t, checked(record.Finding{Status: record.Pass}), crashed, defaults).Findings[0].New.Status; got != "crashed" {
		t.Errorf("its status is %q", got)
	}
}

func TestFailedItems(t *testing.T) {
	failing := func(names ...string) *record.Run {
		f := record.Finding{Status: record.Fail}
		for _, name := range names {
			f.Failed = append(f.Failed, record.FailedItem{Name: name, Reason: "wrong"})
		}
		return checked(f)
	}
	c := mustCompare(t, failing("a"), failing("b", "c"), defaults)
	expect(t, c, Fail, "same broke")
	expectReason(t, c.Findings[0].Reason, "b: wrong (and 1 more)")
	expect(t, mustCompare(t, failing("a", "b"), failing("a"), defaults), Pass, "same fixed")
	expect(t, mustCompareSides(t, side{failing("a")}, side{failing("a", "b"), failing("a")}, defaults), Pass, "same same")
}

func TestADeviceErrorDuringAPairedRunBlamesNeitherDriver(t *testing.T) {
	errors := func(status record.Status) *record.Run {
		run := checked(record.Finding{Status: status, Value: string(status)})
		run.Findings[0].Name = "Node/errors/backend=cuda"
		return run
	}
	expect(t, mustCompare(t, errors(record.Pass), errors(record.Fail), Options{Threshold: DefaultThreshold}), Fail, "same broke")
	old, new := lockStep(errors(record.Pass), errors(record.Fail))
	expect(t, mustCompare(t, old, new, Options{Threshold: DefaultThreshold}), Inconclusive, "same undecided")
}

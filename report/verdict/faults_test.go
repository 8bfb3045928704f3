package verdict

import (
	"errors"
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func TestDriverThatDidNotLoad(t *testing.T) {
	working := runOf(steady("Alloc/aligned/backend=opencl", 1))
	working.Findings = []record.Finding{{Name: "IPC/check/backend=opencl", Status: record.Pass}}
	broken := runOf(ended("Harness/load/backend=opencl", record.Crashed))
	broken.Source = "broken.txt"
	const warning = "broken.txt: opencl did not load: why"

	c := mustCompare(t, working, broken, defaults)
	expect(t, c, Fail, "broke broke")
	expectReason(t, c.Rows[0].Reason, "crashed: the driver did not load: why")
	expectReason(t, c.Findings[0].Reason, "the driver did not load: why")
	expectReason(t, c.Warnings[0], warning)
	expect(t, mustCompare(t, broken, working, defaults), Pass, "fixed fixed")

	_, err := Compare(side{broken}, side{broken}, defaults)
	if !errors.Is(err, ErrNothingInCommon) {
		t.Fatal(err)
	}
	expectReason(t, err.Error(), warning)

	host := steady("Alloc/aligned/backend=host", 1)
	working.Results, broken.Results = append(working.Results, host), append(broken.Results, host)
	expect(t, mustCompare(t, working, broken, defaults), Fail, "broke same broke")
}

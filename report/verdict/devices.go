package verdict

import (
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// lostDevices returns a finding for each device that the new side has lost. The rows cannot be relied on
// to show that: the selection may have none on that backend, and a small call can be faster in software.
func (c *matching) lostDevices() (findings []*Finding) {
	for _, loss := range pool.Losses(c.old, c.new) {
		name := harness.LoadRow(loss.Backend)
		f := &Finding{Subject: Subject{Name: name}, Judgement: Judgement{Verdict: Missing, Reason: loss.String()}}
		f.Old = Answer{Finding: record.Finding{Name: name, Status: record.Pass, Value: loss.Was}, Run: loss.Old}
		switch {
		case loss.Is != "":
			f.Verdict = Broke
			f.New = Answer{Finding: record.Finding{Name: name, Status: record.Fail, Value: loss.Is}, Run: loss.New}
		case c.table.Failure(newSide, pool.Subject{Name: name}).Outcome.Bad():
			continue // A driver that crashed as it loaded has a row that says so.
		}
		findings = append(findings, f)
	}
	return findings
}

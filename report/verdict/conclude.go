package verdict

import (
	"time"

	"github.com/accelbench/accelbench/report/record"
)

// ThresholdOf returns the threshold that applies to the named row.
func (o Options) ThresholdOf(name string) float64 { return o.Rules.threshold(name, o.Threshold) }

// Conclude applies the gate's policy to rows and findings of old and new that
// were judged by other statistics, such as a fleet's, and sets the overall verdict.
func (result *Comparison) Conclude(old, new []*record.Run, options Options) {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	c := &comparer{Options: options, old: old, new: new}
	for i := range result.Rows {
		c.settle(&result.Rows[i].Judgement, result.Rows[i].Name)
	}
	for i := range result.Findings {
		c.settle(&result.Findings[i].Judgement, result.Findings[i].Name)
	}
	result.Warnings = append(result.Warnings, c.Rules.expired(c.Now)...)
	c.decide(result)
}

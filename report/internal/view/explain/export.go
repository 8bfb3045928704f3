package explain

import (
	"cmp"
	"encoding/json"

	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

type reportJSON struct {
	Old         string       `json:"old"`
	New         string       `json:"new"`
	Results     []resultJSON `json:"results"`
	NotExamined []string     `json:"not_examined"`
	Warnings    []string     `json:"warnings,omitempty"`
}

type resultJSON struct {
	Name       string          `json:"name"`
	Verdict    verdict.Verdict `json:"verdict"`
	Ratio      view.Nullable   `json:"ratio"`
	Summary    []string        `json:"summary"`
	Reproducer string          `json:"reproducer"`
	// Unit is that of Functions and Libraries.
	Unit      string         `json:"unit,omitempty"`
	Functions []functionJSON `json:"functions"`
	Libraries []changeJSON   `json:"libraries"`
	Sampled   []functionJSON `json:"sampled"`
	Syscalls  []changeJSON   `json:"syscalls"`
	Totals    []changeJSON   `json:"totals"`
	Notes     []string       `json:"notes,omitempty"`
}

type functionJSON struct {
	Library string  `json:"library"`
	Symbol  string  `json:"symbol"`
	Old     float64 `json:"old"`
	New     float64 `json:"new"`
}

type changeJSON struct {
	Name string  `json:"name"`
	Unit string  `json:"unit,omitempty"`
	Old  float64 `json:"old"`
	New  float64 `json:"new"`
}

func (c change) asFunction() functionJSON { return functionJSON{c.library, c.name, c.old, c.new} }
func (c change) asChange() changeJSON     { return changeJSON{c.name, c.unit, c.old, c.new} }

func (e *explanation) writeJSON(encoder *json.Encoder) error {
	results := view.Map(e.results, func(r *result) resultJSON {
		j := resultJSON{
			Name: r.name, Verdict: r.judgement().Verdict, Ratio: view.Nullable(r.ratio()),
			Summary:   append([]string{e.headline(r) + "."}, e.causes(r)...),
			Unit:      r.unit,
			Functions: view.Map(r.functions, change.asFunction),
			Libraries: view.Map(r.libraries, change.asChange),
			Sampled:   view.Map(r.sampled, change.asFunction),
			Syscalls:  view.Map(r.syscalls, change.asChange),
			Totals:    view.Map(r.totals, change.asChange),
			Notes:     append(e.reproducedRow(r), e.notes(r)...),
		}
		if r.Reproducer != nil {
			j.Reproducer = r.Reproducer.Dir
		}
		return j
	})
	others := view.Map(e.others, func(r *result) string { return r.name })
	return encoder.Encode(reportJSON{e.Old.Label, e.New.Label, results, others, e.comparison.Warnings})
}

func (e *explanation) csv() *page.Table {
	t := page.NewTable("name", "verdict", "kind", "item", "library", "unit", "old", "new")
	for _, r := range e.results {
		start := view.Map([]string{r.name, string(r.judgement().Verdict)}, page.TextCell)
		add := func(kind, unit string, changes ...change) {
			for _, c := range changes {
				t.Add(start[0], start[1], page.TextCell(kind), page.TextCell(c.name), page.TextCell(c.library), page.TextCell(cmp.Or(c.unit, unit)), page.NumberCell(c.old, ""), page.NumberCell(c.new, ""))
			}
		}
		if !r.timed() {
			for _, answer := range e.answers(r) {
				t.Add(append(start[:2:2], view.Map([]string{"answer", answer, "", "", "", ""}, page.TextCell)...)...)
			}
		}
		add("total", "", r.totals...)
		if r.unit == instructions {
			add("function", instructions, r.functions...)
		}
		add("function", record.Seconds, r.sampled...)
		add("syscall", "syscalls/op", r.syscalls...)
	}
	return t
}

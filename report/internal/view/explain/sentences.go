package explain

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/internal/view/group"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// headline says what became of a result. It has no full stop.
func (e *explanation) headline(r *result) string {
	if !r.timed() {
		what := "is unchanged"
		if r.finding != nil {
			what = cmp.Or(group.OfFinding(r.finding).What, what)
		} else if v := r.judgement().Verdict; v == verdict.Slower || v == verdict.Faster {
			what = map[verdict.Verdict]string{verdict.Slower: "is worse", verdict.Faster: "is better"}[v]
		} else {
			what = cmp.Or(group.OfOutcome(r.rows[0]).What, what)
		}
		if r.judgement().Verdict == verdict.Undecided {
			what = "could not be decided"
		}
		return fmt.Sprintf("%s %s under %s", r.name, what, e.New.Label)
	}
	row := r.rows[0]
	return e.timeHeadline(r.name, row.Verdict, row.Old.Median, row.New.Median, row.Threshold)
}

func (s Sides) timeHeadline(name string, v verdict.Verdict, old, new, threshold float64) string {
	factor, direction := max(new/old, old/new), "slower"
	if new < old {
		direction = "faster"
	}
	how := fmt.Sprintf("%.0f%% %s", 100*(factor-1), direction)
	if factor >= 2 {
		how = fmt.Sprintf("%.1f times %s", factor, direction)
	}
	times := fmt.Sprintf("(%s → %s)", amount(old, record.Seconds), amount(new, record.Seconds))
	switch v {
	case verdict.Same:
		return fmt.Sprintf("%s takes the same time under %s as under %s %s", name, s.New.Label, s.Old.Label, times)
	case verdict.Undecided:
		if factor < 1+threshold {
			return fmt.Sprintf("%s looks as fast under %s as under %s %s, but that is not confirmed", name, s.New.Label, s.Old.Label, times)
		}
		return fmt.Sprintf("%s looks %s under %s than under %s %s, but that is not confirmed", name, how, s.New.Label, s.Old.Label, times)
	}
	return fmt.Sprintf("%s is %s under %s than under %s %s", name, how, s.New.Label, s.Old.Label, times)
}

// causes returns the sentences that say why, the most telling first.
func (e *explanation) causes(r *result) (all []string) {
	if k := r.Kernel; k != nil && k.Output != evidence.Same {
		defer func() { all = slices.Concat(all, []string{sentenceOf(*k)}, k.Exhibit.Remarks) }()
	}
	if !r.timed() {
		return e.answers(r)
	}
	say := func(holds bool, format string, args ...any) {
		if holds {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	// A large change is explained even if it is not confirmed, as the headline then says.
	const large = 1.25
	moved := r.rows[0].Verdict == verdict.Slower || r.rows[0].Verdict == verdict.Faster || r.size() > math.Log(large)
	// most reports whether a part of the time accounts for most of its change.
	most := func(part change) bool { return moved && part.growth()/r.time.growth() > 0.5 }
	which := "extra time is spent"
	if r.time.growth() < 0 {
		which = "time is saved"
	}
	switch {
	case most(r.device):
		say(true, "The %s on the device: %s by its own timer.", which, r.device.text(record.Seconds))
	case most(r.waiting) && len(r.code) > 0 && r.device.name == "":
		say(true, "The %s on the device: the calling thread waits for it for %s, where it waited for %s.", which, amount(r.waiting.new, record.Seconds), amount(r.waiting.old, record.Seconds))
	case most(r.waiting):
		say(true, "The %s waiting, not working: the calling thread sleeps for %s, where it slept for %s.", which, amount(r.waiting.new, record.Seconds), amount(r.waiting.old, record.Seconds))
		say(most(r.others), "The CPU time of the driver's other threads: %s.", r.others.text(record.Seconds))
	}
	elsewhere := len(all) > 0
	say(len(r.code) > 0, "The kernel's code: %s.", strings.Join(view.Map(r.code, func(t change) string { return t.unit + " " + t.text(t.unit) }), ", "))

	if r.steps.differs(1) && !(elsewhere && r.varies()) {
		say(true, "Each operation runs %s instructions, where it ran %s.%s", amount(r.steps.new, ""), amount(r.steps.old, ""), blame(r.functions, r.steps, "the difference"))
	}
	if moved && !elsewhere {
		where := blame(r.sampled, r.time, "the change in time")
		// Samples are the rougher measure, and are worth a sentence only if they tell something else.
		say(where != "" && (!r.steps.differs(1) || leader(r.sampled, r.time).name != leader(r.functions, r.steps).name), "By sampling, %s", strings.TrimSpace(where))
	}
	calls := view.Filter(r.syscalls, func(c change) bool { return c.differs(max(0.1, 0.1*c.old)) })
	say(len(calls) > 0, "System calls in each operation: %s.", strings.Join(view.Map(view.First(calls, 4), func(c change) string { return c.name + " " + c.text("") }), ", "))
	say(r.faults.differs(0.1), "Page faults in each operation: %s.", r.faults.text(""))
	if r.unit == instructions && r.calls.name != "" && !r.steps.differs(1) && len(calls) == 0 && !r.faults.differs(0.1) {
		say(true, "The calling thread has about the same instructions, system calls and page faults under both.")
		say(moved && !elsewhere, "So the same work takes another time, as happens with caches, locks or the kernel's own code.")
	}
	for _, row := range r.rows[1:] {
		say(row.Fails && !moved, "Its %s is worse all the same: %s.", row.Unit, change{old: row.Old.Median, new: row.New.Median}.text(row.Unit))
	}
	return all
}

// inShort returns the headline with the one sentence that says most.
func (e *explanation) inShort(r *result) string {
	causes := e.causes(r)
	if !r.timed() {
		causes = view.Filter(causes, func(text string) bool { return strings.HasPrefix(text, "Under "+e.New.Label+":") })
	}
	return view.Join(" ", append([]string{e.headline(r) + "."}, view.First(causes, 1)...)...)
}

func (r *result) varies() bool { return r.Profiles[0].Varies || r.Profiles[1].Varies }

func (c change) text(unit string) string { return amount(c.old, unit) + " → " + amount(c.new, unit) }

// differs reports whether an amount moved by at least least, and by a few percent.
func (c change) differs(least float64) bool {
	return math.Abs(c.growth()) >= max(least, 0.02*c.old)
}

// leader returns the part that moved furthest in the direction of the whole.
func leader(parts []change, whole change) change {
	switch {
	case len(parts) == 0:
		return change{}
	case whole.growth() < 0:
		return parts[len(parts)-1]
	}
	return parts[0]
}

// blame returns a sentence, after a space, that names the library and the function with the largest part in a change.
func blame(functions []change, whole change, what string) string {
	if len(functions) == 0 {
		return ""
	}
	share := func(part change) string { return fmt.Sprintf("%.0f%%", 100*min(part.growth()/whole.growth(), 1)) }
	library := leader(byLibrary(functions), whole)
	f := leader(view.Filter(functions, func(f change) bool { return f.library == library.name }), whole)
	switch {
	case unmatched(f, functions):
		return fmt.Sprintf(" %s of %s is in %s.", share(library), what, library.name)
	case share(f) == share(library):
		return fmt.Sprintf(" %s of %s is in %s, in %s.", share(f), what, f.name, library.name)
	}
	return fmt.Sprintf(" %s of %s is in %s, and %s in its function %s.", share(library), what, library.name, share(f), f.name)
}

// answers says what each driver answered to a check, or to a benchmark that not both of them timed.
func (e *explanation) answers(r *result) (all []string) {
	for side, run := range []*record.Run{e.Old, e.New} {
		var parts []string
		if r.finding != nil {
			a := evidence.Pair[verdict.Answer]{r.finding.Old, r.finding.New}[side]
			parts = view.Distinct([]string{view.AnswerText(a), a.Detail})
		} else {
			for _, row := range r.rows {
				switch m := (evidence.Pair[verdict.Measurement]{row.Old, row.New})[side]; {
				case m.Outcome == record.OK && row.Exact:
					parts = append(parts, row.Unit+" "+amount(m.Median, row.Unit))
				case m.Outcome == record.OK && row == r.rows[0]:
					parts = append(parts, "ran, in "+amount(m.Median, row.Unit))
				case row == r.rows[0]:
					parts = append(parts, cmp.Or(string(m.Outcome), "absent"), m.Reason)
				}
			}
		}
		all = append(all, fmt.Sprintf("Under %s: %s.", run.Label, strings.TrimSuffix(view.Join("; ", parts...), ".")))
		if at := slices.IndexFunc(run.Results, func(row record.Result) bool { return row.Name == r.name && row.Log != "" }); at >= 0 {
			lines := strings.Split(strings.TrimSpace(run.Results[at].Log), "\n")
			all = append(all, fmt.Sprintf("The last that %s printed: %s", run.Label, lines[len(lines)-1]))
		}
	}
	if r.finding != nil && r.finding.Reason != "" && !strings.Contains(strings.Join(all, ""), r.finding.Reason) {
		all = append(all, "The difference: "+r.finding.Reason+".")
	}
	return all
}

// notes returns what limits the explanation of a result.
func (e *explanation) notes(r *result) []string {
	notes := slices.Clone(r.Gaps)
	if r.unit == instructions && r.varies() {
		notes = append(notes, "A second count of the instructions gave another total, as happens when a thread waits for another.")
	}
	shown := view.First(r.functions, shownOnScreen)
	if at := slices.IndexFunc(shown, func(f change) bool { return unmatched(f, r.functions) }); at >= 0 {
		notes = append(notes, shown[at].library+" has no symbol table, and its functions lie at other offsets in each build. Compare its total, not its functions.")
	} else if slices.ContainsFunc(shown, func(f change) bool { return f.unnamed }) {
		notes = append(notes, "NAME+0x… is a function without a symbol, which lies that far after the exported NAME.")
	}
	if d := deviceOf(e.New, r.name); d.Software && d.Backend != "host" {
		notes = append(notes, "This is a software device: the CPU does its work.")
	}
	return notes
}

func deviceOf(run *record.Run, name string) record.Device {
	return *cmp.Or(run.Device(name), new(record.Device))
}

func (e *explanation) reproducedRow(r *result) []string {
	return e.reproduced(r.Reproducer, r.timed() && r.rows[0].Verdict == verdict.Slower, r.ratio())
}

// reproduced says whether there is a reproducer, whether it was run, and what it showed. One for what is slower should show that ratio.
func (s Sides) reproduced(p *evidence.Reproducer, slower bool, wanted float64) []string {
	switch {
	case p == nil:
		return nil
	case p.Dir == "":
		return []string{"There is no standalone reproducer: " + p.Missing + "."}
	case p.Missing != "":
		return []string{fmt.Sprintf("The C program in %s/ was not run on either driver: %s.", filepath.Base(p.Dir), p.Missing)}
	}
	old, new := p.Runs[0], p.Runs[1]
	program := fmt.Sprintf("The C program in %s/ was built", filepath.Base(p.Dir))
	if old.Seconds == 0 || new.Seconds == 0 {
		return []string{fmt.Sprintf("%s and tried on both drivers. Under %s: %s. Under %s: %s.", program, s.Old.Label, old.Ended, s.New.Label, new.Ended)}
	}
	ratio := new.Seconds / old.Seconds
	text := fmt.Sprintf("%s and run on both drivers: %s (%s).", program, change{old: old.Seconds, new: new.Seconds}.text(record.Seconds), view.FormatRatio(ratio))
	// It must show at least a third of the change, on a logarithmic scale.
	if slower && math.Log(ratio) < math.Log(wanted)/3 {
		text += " That run did not show the slowdown."
	}
	return []string{text}
}

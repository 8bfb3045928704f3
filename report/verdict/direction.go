package verdict

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// doubtGuess withdraws a gain that rests on a guess at which way is better, since it may as well be a loss.
func (r *Row) doubtGuess() {
	if r.GuessedDirection && (r.Verdict == Faster || r.NoWorse && -r.worsening() > r.limit()) {
		r.Verdict, r.Suspect, r.NoWorse, r.Reason = Undecided, true, false, "it fell, and "+r.guess()
	}
}

func (r *Row) guess() string {
	remedy := fmt.Sprintf(`add a line "Unit %s better=higher" or "better=lower"`, r.Unit)
	if r.New.Run != nil && len(r.New.Run.Command) > 0 && record.Key(r.Name, "metric") != "" {
		remedy = fmt.Sprintf("write --metric %s:higher=... or %[1]s:lower=...", r.Unit)
	}
	return fmt.Sprintf("it is not known whether more %s is better; %s", r.Unit, remedy)
}

// GuessWarnings has one for each unit of unknown direction in which a row changed. It is no promise.
func GuessWarnings(rows []Row) (warnings []string) {
	for _, r := range rows {
		if r.GuessedDirection && (r.Verdict == Slower || r.Suspect) && !slices.Contains(warnings, r.guess()) {
			warnings = append(warnings, r.guess())
		}
	}
	return warnings
}

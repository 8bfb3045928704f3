package verdict

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/report/record"
)

// doubtGuesses withdraws each gain that rests on a guess at which way is better, since it may as well be a loss.
// It returns a warning for each unit of unknown direction in which a row changed.
func (c *matching) doubtGuesses() (warnings []string) {
	for _, m := range c.rows {
		gained := m.Verdict == Faster || m.NoWorse && -m.worsening() > m.limit()
		if !m.series.GuessedDirection || !gained && m.Verdict != Slower && !m.Suspect {
			continue
		}
		remedy := fmt.Sprintf(`add a line "Unit %s better=higher" or "better=lower"`, m.Unit)
		if m.New.Run != nil && len(m.New.Run.Command) > 0 && record.Key(m.Name, "metric") != "" {
			remedy = fmt.Sprintf("write --metric %s:higher=... or %[1]s:lower=...", m.Unit)
		}
		doubt := fmt.Sprintf("it is not known whether more %s is better; %s", m.Unit, remedy)
		if gained {
			m.Verdict, m.Suspect, m.NoWorse, m.Reason = Undecided, true, false, "it fell, and "+doubt
		}
		if !slices.Contains(warnings, doubt) {
			warnings = append(warnings, doubt)
		}
	}
	return warnings
}

package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/verdict"
)

// limitChanges puts new extensions last, since they break nothing and may be many.
func (v *View) limitChanges() []verdict.Difference {
	all := view.Map(pool.LimitChanges(v.old, v.new), func(d pool.Difference) verdict.Difference { return verdict.Difference(d) })
	return slices.Concat(view.Filter(all, func(d verdict.Difference) bool { return !isNewExtension(d) }), view.Filter(all, isNewExtension))
}

func isNewExtension(d verdict.Difference) bool { return d.Old == "" && d.New == pool.Listed }

// limitsText sums up the changed limits and extensions in one line, or returns "".
func (v *View) limitsText() string {
	const named = 3
	var texts []string
	added := 0
	for _, d := range v.limitChanges() {
		switch {
		case isNewExtension(d):
			added++
		case d.New == "":
			texts = append(texts, d.What+" is gone")
		default:
			texts = append(texts, fmt.Sprintf("%s is %s (was %s)", d.What, d.New, cmp.Or(d.Old, "not told")))
		}
	}
	if texts = view.FirstLines(texts, named); added > 0 {
		texts = append(texts, view.Plural(added, "new extension"))
	}
	return strings.Join(texts, "; ")
}

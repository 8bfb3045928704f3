package trend

import (
	"fmt"
	"slices"
	"time"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
)

// orderPoints sorts the points of a key. Versions keep their natural order whatever their dates. Hashes and
// words have none, and go by date. Without dates, hashes stay as the files list them, and words are sorted.
func orderPoints(points []Point) {
	type entry struct {
		Point
		date time.Time
	}
	entries := make([]entry, len(points))
	hashes, dated := false, true
	for i, p := range points {
		entries[i] = entry{p, slices.MinFunc(p.Runs, byDate).Date}
		hashes = hashes || pool.IsHash(p.Label)
		dated = dated && !entries[i].date.IsZero()
	}
	natural := func(a, b entry) int { return pool.NaturalOrder(a.Label, b.Label) }
	isVersion := func(e entry) bool { return pool.IsVersion(e.Label, hashes) }
	if !hashes {
		slices.SortStableFunc(entries, natural)
	}
	if dated {
		slices.SortStableFunc(entries, func(a, b entry) int { return a.date.Compare(b.date) })
	}
	versions := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !isVersion(e) })
	slices.SortStableFunc(versions, natural)
	for i, e := range entries {
		if isVersion(e) {
			e, versions = versions[0], versions[1:]
		}
		points[i] = e.Point
	}
}

func byDate(a, b *record.Run) int { return a.Date.Compare(b.Date) }

// splitBuilds returns a point for each build of the driver among the runs of one version, in the order of their dates.
func splitBuilds(version Point) []Point {
	var builds []Point
	// exact finds a run's build by its libraries. A run that loaded only some of them may still agree with the last build.
	exact := map[string]int{}
	for _, run := range slices.SortedStableFunc(slices.Values(version.Runs), byDate) {
		libraries := ""
		for _, d := range run.Devices {
			libraries += fmt.Sprint(d.Libraries)
		}
		at, known := exact[libraries]
		if !known {
			const recent = 8
			first := max(len(builds)-recent, 0)
			at = first + slices.IndexFunc(builds[first:], func(p Point) bool { return !pool.DriverChanged(p.Runs[:1], pool.Runs{run}) })
			if at < first {
				at, builds = len(builds), append(builds, Point{Label: version.Label})
			}
			exact[libraries] = at
		}
		builds[at].Runs = append(builds[at].Runs, run)
	}
	if len(builds) == 1 {
		return builds
	}
	for i := range builds {
		other := builds[(i+1)%len(builds)]
		mark, _ := pool.DriverMark(builds[i].Runs[0], other.Runs[0])
		builds[i].Label += fmt.Sprintf(" (build %.8s)", mark)
	}
	return builds
}

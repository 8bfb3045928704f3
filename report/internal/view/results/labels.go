package results

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
)

func rowCaveat(row *pool.Row) string {
	if row.Measured() && (row.Source.Device.Type == "offline" || record.Key(row.Name, "target") != "") {
		return view.NotRun
	}
	return ""
}

// sourceName returns the backend's name. It adds the driver's label if the report has several drivers for that backend.
func (v resultsView) sourceName(s *pool.Source) string {
	several := slices.ContainsFunc(v.Sources, func(other *pool.Source) bool {
		return other != s && other.Device.Backend == s.Device.Backend && (s.ControlsOnly || !other.ControlsOnly)
	})
	if several && s.ControlsOnly {
		return view.Join(" beside ", s.Device.Backend, s.Label)
	}
	if several || s.Device.Backend == "" {
		return view.Join(" ", s.Device.Backend, s.Label)
	}
	return s.Device.Backend
}

// sourceTitle returns a heading such as "opencl, PoCL 7.1 (software device)".
func (v resultsView) sourceTitle(s *pool.Source) string {
	driver := pool.DriverName(s.Device.Driver, s.Device.Version)
	return view.Join(" ", view.Join(", ", v.sourceName(s), driver), view.Parenthesised(view.DeviceCaveat(s.Device)))
}

// captions names the device, driver and date of each source.
func (v resultsView) captions(sources []*pool.Source) []string {
	var lines []string
	for _, s := range sources {
		dates := view.Map(s.Runs, func(run *record.Run) time.Time { return run.Date.UTC() })
		dates = slices.DeleteFunc(dates, time.Time.IsZero)
		var when, pooled, partial string
		if len(dates) > 0 {
			first, last := slices.MinFunc(dates, time.Time.Compare), slices.MaxFunc(dates, time.Time.Compare)
			when = strings.Join(slices.Compact([]string{first.Format(time.DateOnly), last.Format(time.DateOnly)}), " to ")
		}
		if len(s.Runs) > 1 {
			pooled = fmt.Sprint(len(s.Runs), " runs pooled")
		}
		if s.Runs.Partial() {
			partial = "partial"
		}
		what := cmp.Or(view.Join(" on ", v.sourceTitle(s), s.Device.Name), filepath.Base(s.Runs[0].Source))
		lines = append(lines, view.Join(", ", what, when, pooled, partial))
	}
	return lines
}

// frame returns the frame for a picture of rows, with a caption for each of their sources.
func (v resultsView) frame(title, subtitle string, rows []*pool.Row) chart.Frame {
	shown := view.Filter(v.Sources, func(s *pool.Source) bool {
		return slices.ContainsFunc(rows, func(r *pool.Row) bool { return r.Source == s })
	})
	if len(rows) > 0 && title == view.CaseName(rows[0].Name) {
		title = view.Join(": ", view.Distinct([]string{title, view.Topic(rows[0].Name, v.runs)})...)
	}
	return chart.Frame{Title: title, Subtitle: subtitle, Caption: v.captions(shown)}
}

// qualified puts the row's package before name, where equal names could otherwise be confused.
func (v resultsView) qualified(row *pool.Row, name string) string {
	if v.manyPackages {
		return view.Join(": ", row.Package, name)
	}
	return name
}

// shortName names a row's source in a picture. It leaves out the driver to save room, but keeps the caveat.
func (v resultsView) shortName(row *pool.Row) string {
	caveat := cmp.Or(rowCaveat(row), strings.TrimSuffix(view.DeviceCaveat(row.Source.Device), " device"))
	if row.Source.Device.Backend == "host" {
		caveat = ""
	}
	return view.Join(" ", v.sourceName(row.Source), view.Parenthesised(caveat))
}

// sourceStyle gives each driver of the report a colour. The drivers of one backend take neighbouring colours, and
// so differ even when the colours run out. The controls that were timed beside other drivers share one.
func (v resultsView) sourceStyle(s *pool.Source) chart.Style {
	byBackend := slices.Concat(pool.GroupBy(v.Sources, func(s *pool.Source) string { return s.Device.Backend })...)
	owner := func(s *pool.Source) *pool.Source {
		if s.ControlsOnly {
			return nil
		}
		return s
	}
	style := chart.Style{Color: chart.Color(slices.Index(view.Distinct(view.Map(byBackend, owner)), owner(s))), Marker: s.Sibling}
	if s.Device.Backend != "" {
		style.Dash = s.Sibling
	}
	return style
}

// metricAxis returns the axis for a row's unit. The axis of an exact metric starts at 0, since its values lie close together.
func metricAxis(row *pool.Row) chart.Axis {
	axis := view.ValueAxis(row.Unit)
	if row.Exact {
		axis.Include = []float64{0}
	}
	if row.HigherIsBetter {
		axis.Label += " (more is better)"
	}
	return axis
}

package trend

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/report/internal/pool"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A backendRun is the part of a run that one backend measured.
type backendRun struct {
	*record.Run
	// device is zero for another tool's run.
	device record.Device
	// label is the position in the order, which arrange sets.
	label string
}

// split gives each backend a run of its own, with the controls, since each has its own driver.
func split(run *record.Run) []backendRun {
	if len(run.Devices) == 0 {
		return []backendRun{{Run: run}}
	}
	var parts []backendRun
	for _, device := range append(slices.Clip(run.Devices), record.Device{}) {
		foreign := func(name string) bool {
			if owner := run.Device(name); owner != nil {
				return owner.Backend != device.Backend
			}
			return device.Backend != ""
		}
		part := *run
		part.Devices = slices.DeleteFunc(slices.Clone(run.Devices), func(d record.Device) bool { return d.Backend != device.Backend })
		part.Results = slices.DeleteFunc(slices.Clone(run.Results), func(r record.Result) bool { return foreign(r.Name) && !harness.IsControl(r.Name) })
		part.Findings = slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool { return foreign(f.Name) })
		// A backend that found no device has nothing but refusals to show.
		hasResults := slices.ContainsFunc(part.Results, func(r record.Result) bool {
			return !harness.Owns(r.Name) && (device.Backend != "" || r.Outcome != record.Unsupported)
		})
		hasFindings := slices.ContainsFunc(part.Findings, func(f record.Finding) bool {
			return device.Backend != "" || f.Status != record.NotChecked && !harness.Owns(f.Name)
		})
		if hasResults || hasFindings {
			parts = append(parts, backendRun{Run: &part, device: device})
		}
	}
	return parts
}

type trackKey struct{ machine, backend, device, driver string }

func (s backendRun) track(options Options) trackKey {
	key := trackKey{backend: s.device.Backend}
	if options.By != "label" {
		key.driver, _ = pool.DriverOf(s.Run, &s.device)
	}
	if options.Merge || options.By == "node" || options.By == "cpu" || options.By == "gpu" {
		return key
	}
	key.device = cmp.Or(pool.DeviceKind(&s.device), pool.GPUOf(s.Run))
	key.machine = s.Machine["cpu"]
	if s.device.Backend == "host" {
		key.machine = cmp.Or(key.machine, s.device.ID)
	}
	if s.Node != "" {
		key.machine = strings.TrimSuffix(s.Node+", "+key.machine, ", ")
	}
	return key
}

// position returns what places the run in the order, or "" if it has none.
func (s backendRun) position(by string) string {
	switch by {
	case ByDriver:
		_, version := pool.DriverOf(s.Run, &s.device)
		return version
	case ByTime:
		if s.Date.IsZero() {
			return ""
		}
		return s.Date.UTC().Format("2006-01-02 15:04:05.000000000")
	case ByFile:
		return cmp.Or(s.Source, "-")
	}
	header := map[string]string{"label": s.Label, "node": s.Node}
	return cmp.Or(s.Config[by], s.Machine[by], s.Env[by], s.device.Details[by], header[by])
}

// arrange sorts each backend's part of the runs into tracks and points.
// It also returns the sources of the runs that have a part with no position.
func arrange(runs []*record.Run, options Options) (tracks []*Track, unplaced []string) {
	var placed []backendRun
	if options.By == ByDriver {
		if labelled := driversFromFolders(runs, options.Merge); labelled != nil {
			runs, options.By = labelled, "label"
		}
	}
	for _, run := range runs {
		for _, s := range split(run) {
			if s.label = s.position(options.By); s.label == "" {
				unplaced = append(unplaced, run.Source)
			} else {
				placed = append(placed, s)
			}
		}
	}
	for _, parts := range pool.GroupBy(placed, func(s backendRun) trackKey { return s.track(options) }) {
		key := parts[0].track(options)
		t := &Track{Machine: key.machine, Backend: key.backend, Device: key.device, Driver: key.driver}
		t.Points = pointsOf(parts, options.By)
		switch options.By {
		case ByTime:
			t.shorten(dateOnly, toTheMinute, toTheSecond)
		case ByFile:
			t.shorten(filepath.Base, filepath.ToSlash)
		}
		tracks = append(tracks, t)
	}
	slices.SortStableFunc(tracks, func(a, b *Track) int {
		return cmp.Or(pool.NaturalOrder(a.Machine, b.Machine), strings.Compare(a.Backend, b.Backend), strings.Compare(a.Driver, b.Driver))
	})
	return tracks, slices.Compact(unplaced)
}

// driversFromFolders labels other tools' runs with the names of their folders, which then stand for the drivers.
// It returns nil if the runs tell the versions apart themselves, or the folders do not.
func driversFromFolders(runs []*record.Run, merge bool) []*record.Run {
	folder := func(run *record.Run) string { return filepath.Dir(run.Source) }
	folders := pool.GroupBy(runs, folder)
	allNamed := func(runs []*record.Run) bool {
		return !slices.ContainsFunc(runs, func(run *record.Run) bool { return run.Config["driver"] == "" })
	}
	if len(folders) < 2 || slices.ContainsFunc(runs, func(run *record.Run) bool { return run.Format > 0 }) ||
		slices.ContainsFunc(folders, allNamed) && defaultOrder(runs, merge) == ByDriver {
		return nil
	}
	short := len(pool.GroupBy(runs, func(run *record.Run) string { return filepath.Base(folder(run)) })) == len(folders)
	var placed []*record.Run
	for _, run := range runs {
		renamed := *run
		if renamed.Label = folder(run); short {
			renamed.Label = filepath.Base(renamed.Label)
		}
		placed = append(placed, &renamed)
	}
	return placed
}

// pointsOf puts a track's runs in order. By time or file, each run is a point. By any other order, equal positions are pooled.
func pointsOf(parts []backendRun, by string) (points []Point) {
	if by == ByTime || by == ByFile {
		order := pool.NaturalOrder
		if by == ByTime {
			order = strings.Compare // The dates have a fixed width.
		}
		slices.SortStableFunc(parts, func(a, b backendRun) int { return order(a.label, b.label) })
		for _, s := range parts {
			points = append(points, Point{Label: s.label, Runs: pool.Runs{s.Run}})
		}
		return points
	}
	for _, same := range pool.GroupBy(parts, func(s backendRun) string { return s.label }) {
		p := Point{Label: same[0].label}
		for _, s := range same {
			p.Runs = append(p.Runs, s.Run)
		}
		points = append(points, p)
	}
	orderPoints(points)
	if by != ByDriver {
		return points
	}
	var builds []Point
	for _, version := range points {
		builds = append(builds, splitBuilds(version)...)
	}
	return builds
}

func dateOnly(position string) string    { return position[:len(time.DateOnly)] }
func toTheMinute(position string) string { return position[:len("2006-01-02 15:04")] }
func toTheSecond(position string) string { return position[:len(time.DateTime)] }

// shorten relabels the points with the first form that confuses no two of them, or else the last.
func (t *Track) shorten(forms ...func(string) string) {
	form := forms[len(forms)-1]
	for _, candidate := range slices.Backward(forms) {
		long, short := map[string]bool{}, map[string]bool{}
		for _, p := range t.Points {
			long[p.Label], short[candidate(p.Label)] = true, true
		}
		if len(short) == len(long) {
			form = candidate
		}
	}
	for i := range t.Points {
		t.Points[i].Label = form(t.Points[i].Label)
	}
}

func defaultOrder(runs []*record.Run, merge bool) string {
	versions, several := map[trackKey]string{}, false
	for _, run := range runs {
		for _, s := range split(run) {
			if key, version := s.track(Options{By: ByDriver, Merge: merge}), s.position(ByDriver); version != "" {
				several, versions[key] = several || cmp.Or(versions[key], version) != version, version
			}
		}
	}
	switch {
	case several:
		return ByDriver
	case slices.ContainsFunc(runs, func(run *record.Run) bool { return run.Date.IsZero() }):
		return ByFile
	}
	return ByTime
}

// usableOrders lists the orders and keys that at least one run has.
func usableOrders(runs []*record.Run) []string {
	orders := map[string]bool{}
	for _, run := range runs {
		candidates := slices.Concat([]string{ByDriver, ByTime, ByFile, "label", "node"},
			slices.Collect(maps.Keys(run.Config)), slices.Collect(maps.Keys(run.Machine)), slices.Collect(maps.Keys(run.Env)))
		for _, s := range split(run) {
			for _, by := range candidates {
				if s.position(by) != "" {
					orders[by] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(orders))
}

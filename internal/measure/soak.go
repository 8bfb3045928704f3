//go:build linux && cgo

package measure

import (
	"errors"
	"slices"
	"time"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/record/pattern"
)

// An aspect is one of the things that a soak looks at. Each has a finding.
type aspect string

const (
	costAspect        aspect = "cost"
	memoryAspect      aspect = "memory"
	descriptorsAspect aspect = "descriptors"
	idleAspect        aspect = "idle"
	exitAspect        aspect = "exit"
)

// The soaks share 1/soakShare of the budget, but each has between minSoakTime and maxSoakTime.
const (
	soakShare   = 10
	minSoakTime = 50 * time.Millisecond
	maxSoakTime = 500 * time.Millisecond
)

// A soak keeps one worker on one benchmark of a case for many calls, to show what a young process hides.
type soak struct {
	// benchmark is the name of the point that is soaked.
	benchmark string
	twoSided  bool
	// exit is the row that takes the blame when any of the case's workers does not exit normally.
	exit       servedRow
	exitFailed bool

	// Once the soak has run, either findings or err is set.
	findings map[aspect]record.Finding
	err      error
	// lengthened is set if the soak had its longer form.
	lengthened bool
}

// soakRows returns the rows of a case's soaks. A backend has a soak if any of the chosen rows
// is its own, or if the pattern selects the soak itself. all lists the case's points.
func soakRows(c bench.Case, all []*measurement, chosen []*row, selected pattern.Pattern) (rows []*row) {
	aspects := []aspect{costAspect, memoryAspect, descriptorsAspect, idleAspect, exitAspect}
	if c.TwoSided {
		// Such a time follows the cores that host and device happen to get.
		aspects = aspects[1:]
	}
	soaks := map[*device]*soak{}
	for _, m := range all {
		// The first benchmark is soaked whatever is selected, so that a finding always means the same.
		if p := m.point; soaks[m.device] != nil || p.Time == nil || p.Unsupported != nil || p.Once || p.Rounds > 0 {
			continue
		}
		backend := m.device.session.Backend
		nameOf := func(a aspect) string { return harness.SoakName(c.Name, backend, string(a)) }
		if !slices.ContainsFunc(chosen, func(r *row) bool { return record.Key(r.name, "backend") == backend }) &&
			!slices.ContainsFunc(aspects, func(a aspect) bool { return selected.Match(nameOf(a)) }) {
			continue
		}
		s := &soak{benchmark: worker.PointName(c, backend, m.point), twoSided: c.TwoSided}
		soaks[m.device] = s
		for _, a := range aspects {
			at := slices.IndexFunc(rows, func(r *row) bool { return r.name == nameOf(a) })
			if at < 0 {
				at, rows = len(rows), append(rows, &row{name: nameOf(a), aspect: a, point: soakPoint, group: nameOf("")})
			}
			own := &measurement{run: m.run, device: m.device, point: soakPoint, soak: s}
			rows[at].measurements = append(rows[at].measurements, own)
			if a == exitAspect {
				s.exit = servedRow{rows[at], own}
			}
		}
	}
	for _, m := range all {
		m.soak = soaks[m.device]
	}
	return rows
}

// soakPoint makes a soak's row count as a check. No worker calls it.
var soakPoint = bench.Point{Check: func(bench.Env) (record.Finding, error) { return record.Finding{}, errors.ErrUnsupported }}

// soakTime returns the time for each soak among rows, in a run with the given budget.
func soakTime(budget time.Duration, rows []*row) time.Duration {
	soaks := 0
	for _, r := range rows {
		if r.aspect == exitAspect {
			soaks += len(r.measurements)
		}
	}
	return min(max(budget/soakShare/time.Duration(max(soaks, 1)), minSoakTime), maxSoakTime)
}

// soakRow writes one finding of a soak for each driver. The first row of a soak runs it.
func soakRow(pool *workerPool, r *row, length time.Duration) {
	active := r.active()
	for _, m := range active {
		if m.soak.findings == nil && m.soak.err == nil && pool.err() == nil {
			m.runSoak(pool, length, false)
		}
	}
	// A short soak can miss what a longer one shows. A driver must not look better than another for that reason alone.
	someFailed := slices.ContainsFunc(active, func(m *measurement) bool { return failsToLast(m.soak.findings) })
	for _, m := range active {
		if s := m.soak; someFailed && s.err == nil && !s.lengthened && !failsToLast(s.findings) && pool.err() == nil {
			m.runSoak(pool, length, true)
		}
	}
	for _, m := range active {
		if pool.err() != nil {
			return
		}
		m.done = true
		if err := m.writeSoakFinding(r.aspect, pool, length); !pool.succeeded(r, m, err) && !m.done {
			m.soak.err = nil // The row is to be repeated.
		}
	}
}

// writeSoakFinding runs the soak if it has not run, and writes one of its findings or returns its fault.
func (m *measurement) writeSoakFinding(a aspect, pool *workerPool, length time.Duration) error {
	s := m.soak
	if s.findings == nil && s.err == nil {
		m.runSoak(pool, length, false)
	}
	if s.err != nil {
		return s.err
	}
	if a == exitAspect && s.exitFailed {
		return nil
	}
	finding := s.findings[a]
	finding.Name = s.exit.row.group + string(a)
	m.run.out.finding(finding)
	return nil
}

// runSoak sets the soak's findings or its error. Growth counts only if a second worker shows it
// too, since one process can fall into a slow mode, and another job can fill the device.
func (m *measurement) runSoak(pool *workerPool, length time.Duration, lengthen bool) {
	s := m.soak
	first := &soaker{pool: pool, measurement: m}
	s.findings, s.err = first.run(length, lengthen, true)
	s.lengthened = lengthen || first.lengthened
	if s.err != nil || !failsToLast(s.findings) {
		return
	}
	var again map[aspect]record.Finding
	again, s.err = (&soaker{pool: pool, measurement: m}).run(length, s.lengthened, false)
	for a, finding := range again {
		if s.findings[a].Status == record.Fail {
			s.findings[a] = finding
		}
	}
}

// failsToLast reports whether cost, memory or descriptors grew.
func failsToLast(findings map[aspect]record.Finding) bool {
	return slices.ContainsFunc([]aspect{costAspect, memoryAspect, descriptorsAspect}, func(a aspect) bool { return findings[a].Status == record.Fail })
}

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

// A soak keeps one worker on one benchmark of a case for many calls, to show what a young process hides.
type soak struct {
	// benchmark is the name of the point that is soaked.
	benchmark string
	twoSided  bool
	// exit is the task that takes the blame when any of the case's workers does not exit normally.
	exit       servedTask
	exitFailed bool

	// Once the soak has run, either findings or err is set.
	findings map[aspect]record.Finding
	err      error
	// lengthened is set if the soak had its longer form.
	lengthened bool
}

// soakTasks returns the tasks of a case's soaks. A backend has a soak if the pattern selects
// any of its points, or the soak itself. all lists the case's points.
func soakTasks(c bench.Case, all []*Measurement, selected pattern.Pattern) (tasks []*Task) {
	aspects := []aspect{costAspect, memoryAspect, descriptorsAspect, idleAspect, exitAspect}
	if c.TwoSided {
		// Such a time follows the cores that host and device happen to get.
		aspects = aspects[1:]
	}
	soaks := map[*Device]*soak{}
	for _, m := range all {
		// The first benchmark is soaked whatever is selected, so that a finding always means the same.
		if p := m.Point; soaks[m.Device] != nil || p.Time == nil || p.Unsupported != nil || p.Once || p.NoSoak {
			continue
		}
		backend := m.Device.Session.Backend
		nameOf := func(a aspect) string { return harness.SoakName(c.Name, backend, string(a)) }
		chosen := func(other *Measurement) bool {
			return other.Device.Session.Backend == backend && selected.Match(worker.PointName(c, backend, other.Point))
		}
		if !slices.ContainsFunc(all, chosen) &&
			!slices.ContainsFunc(aspects, func(a aspect) bool { return selected.Match(nameOf(a)) }) {
			continue
		}
		s := &soak{benchmark: worker.PointName(c, backend, m.Point), twoSided: c.TwoSided}
		soaks[m.Device] = s
		for _, a := range aspects {
			at := slices.IndexFunc(tasks, func(t *Task) bool { return t.Name == nameOf(a) })
			if at < 0 {
				at, tasks = len(tasks), append(tasks, &Task{Name: nameOf(a), aspect: a, Point: soakPoint, group: nameOf("")})
			}
			own := &Measurement{Side: m.Side, Device: m.Device, Point: soakPoint, soak: s}
			tasks[at].Measurements = append(tasks[at].Measurements, own)
			if a == exitAspect {
				s.exit = servedTask{tasks[at], own}
			}
		}
	}
	for _, m := range all {
		m.soak = soaks[m.Device]
	}
	return tasks
}

// soakPoint makes a soak's task count as a check. No worker calls it.
var soakPoint = bench.Point{Check: func(bench.Env) (record.Finding, error) { return record.Finding{}, errors.ErrUnsupported }}

// soakTask writes one finding of a soak for each driver. The first task of a soak runs it.
func soakTask(workers *workerSet, t *Task, length time.Duration) {
	active := t.Active()
	for _, m := range active {
		if m.soak.findings == nil && m.soak.err == nil && workers.err() == nil {
			m.runSoak(workers, length, false)
		}
	}
	// A short soak can miss what a longer one shows. A driver must not look better than another for that reason alone.
	someFailed := slices.ContainsFunc(active, func(m *Measurement) bool { return failsToLast(m.soak.findings) })
	for _, m := range active {
		if s := m.soak; someFailed && s.err == nil && !s.lengthened && !failsToLast(s.findings) && workers.err() == nil {
			m.runSoak(workers, length, true)
		}
	}
	for _, m := range active {
		if workers.err() != nil {
			return
		}
		m.done = true
		if err := m.writeSoakFinding(t.aspect, workers, length); !workers.succeeded(t, m, err) && !m.done {
			m.soak.err = nil // The task is to be repeated.
		}
	}
}

// writeSoakFinding runs the soak if it has not run, and writes one of its findings or returns its fault.
func (m *Measurement) writeSoakFinding(a aspect, workers *workerSet, length time.Duration) error {
	s := m.soak
	if s.findings == nil && s.err == nil {
		m.runSoak(workers, length, false)
	}
	if s.err != nil {
		return s.err
	}
	if a == exitAspect && s.exitFailed {
		return nil
	}
	finding := s.findings[a]
	finding.Name = s.exit.task.group + string(a)
	m.Side.Out.Finding(finding)
	return nil
}

// runSoak sets the soak's findings or its error. Growth counts only if a second worker shows it
// too, since one process can fall into a slow mode, and another job can fill the device.
func (m *Measurement) runSoak(workers *workerSet, length time.Duration, lengthen bool) {
	s := m.soak
	first := &soaker{workers: workers, Measurement: m}
	s.findings, s.err = first.run(length, lengthen, true)
	s.lengthened = lengthen || first.lengthened
	if s.err != nil || !failsToLast(s.findings) {
		return
	}
	var again map[aspect]record.Finding
	again, s.err = (&soaker{workers: workers, Measurement: m}).run(length, s.lengthened, false)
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

package verdict

import (
	"github.com/accelbench/accelbench/internal/harness"
	"github.com/accelbench/accelbench/report/record"
)

// endings holds the worst outcome of each benchmark or check of a side that did not work.
type endings map[Subject]Measurement

func (d distinction) endingsOf(s side) endings {
	all := endings{}
	for _, run := range s {
		for i := range run.Results {
			if r := &run.Results[i]; r.Outcome != record.OK {
				if subject := d.subject(run, r.Name, r.Package); !faulty(all[subject]) {
					all[subject] = Measurement{Run: run, Outcome: r.Outcome, Reason: r.Reason}
				}
			}
		}
	}
	return all
}

// of returns how a subject ended, or zero. A driver that did not load is the fault of all that it would have run.
func (e endings) of(s Subject) Measurement {
	if len(e) > 0 && !faulty(e[s]) {
		if load := e[Subject{Name: harness.LoadRow(record.Key(s.Name, "backend")), Driver: s.Driver}]; faulty(load) {
			load.Reason = "the driver did not load: " + load.Reason
			return load
		}
	}
	return e[s]
}

func faulty(m Measurement) bool    { return m.Outcome.Bad() }
func attempted(m Measurement) bool { return m.Run != nil && m.Outcome != record.Unsupported }

package record

import (
	"slices"
	"strings"
)

// A table collects one run's rows in the order of their first appearance.
type table struct {
	byPackage map[string]map[string]*benchmark
	ordered   []*benchmark
}

type benchmark struct {
	name, pkg string
	metrics   []metric
	outcome   *outcomeRecord
}

type metric struct {
	unit    string
	samples []float64
	step    float64
}

// lookup does not allocate for a name that it has seen.
func (t *table) lookup(pkg string, name []byte, names interner) *benchmark {
	byName := t.byPackage[pkg]
	if b := byName[string(name)]; b != nil {
		return b
	}
	if byName == nil {
		if t.byPackage == nil {
			t.byPackage = map[string]map[string]*benchmark{}
		}
		byName = map[string]*benchmark{}
		t.byPackage[pkg] = byName
	}
	b := &benchmark{name: names.intern(name), pkg: pkg}
	byName[b.name] = b
	t.ordered = append(t.ordered, b)
	return b
}

func (b *benchmark) add(unit string, value float64) { b.addRounded(unit, value, 0) }

func (b *benchmark) addRounded(unit string, value, step float64) {
	for i := range b.metrics {
		if m := &b.metrics[i]; m.unit == unit {
			m.samples, m.step = append(m.samples, value), max(m.step, step)
			return
		}
	}
	b.metrics = append(b.metrics, metric{unit, []float64{value}, step})
}

// end records an outcome. The first fault is kept, because it is the cause of any
// later one, and a fault replaces "unsupported". The last tally is kept.
func (b *benchmark) end(o outcomeRecord) {
	if b.outcome == nil || o.Outcome.Bad() && !b.outcome.Outcome.Bad() {
		b.outcome = &o
	} else if o.Runs > 0 {
		b.outcome.Tally = o.Tally
	}
}

// results turns the table into rows, without the suffix on their names.
func (t *table) results(facts unitMetadata, directions unitDirections, suffix string) []Result {
	count := 0
	for _, b := range t.ordered {
		if b.outcome != nil && len(b.metrics) == 0 {
			b.metrics = []metric{{unit: Seconds}}
		}
		count += len(b.metrics)
	}
	if count == 0 {
		return nil
	}
	rows := make([]Result, 0, count)
	for _, b := range t.ordered {
		name := strings.TrimSuffix(b.name, suffix)
		if name == "" {
			name = resultPrefix // all that "func Benchmark" is called
		}
		for _, m := range b.metrics {
			meaning := facts.meaning(m.unit, directions)
			row := Result{
				Name: name, Package: b.pkg, Unit: m.unit, Outcome: OK,
				HigherIsBetter: meaning.higherIsBetter, GuessedDirection: meaning.guessed, Exact: meaning.exact, Advisory: meaning.advisory,
			}
			if o := b.outcome; o != nil {
				row.Outcome, row.Reason, row.Log, row.Tally = o.Outcome, o.Reason, o.Log, o.Tally
			} else {
				row.Samples, row.Step = trimmed(m.samples), m.step
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// trimmed gives back the spare room of a slice where that is much, since it adds up over a fleet.
// Copying every slice would make a large input take twice its memory for a moment.
func trimmed(samples []float64) []float64 {
	if 4*len(samples) < 3*cap(samples) {
		samples = slices.Clone(samples)
	}
	return slices.Clip(samples)
}

// An interner lets the thousands of runs of a fleet share one copy of each name.
type interner map[string]string

// maxInterned stops names that never repeat from being indexed twice over.
const maxInterned = 1 << 16

func (in interner) intern(text []byte) string {
	s, ok := in[string(text)]
	if !ok {
		s = string(text)
		if len(in) < maxInterned {
			in[s] = s
		}
	}
	return s
}

// procsSuffix returns the "-8" of "Open-8", or "".
func procsSuffix(name string) string {
	stem := strings.TrimRight(name, "0123456789")
	if len(stem) == len(name) || !strings.HasSuffix(stem, "-") || name[len(stem)] == '0' {
		return ""
	}
	return name[len(stem)-1:]
}

// sharedSuffix returns the GOMAXPROCS suffix if every measured name has the same one.
func sharedSuffix(builders []*builder) string {
	shared := ""
	for _, d := range builders {
		for _, b := range d.ordered {
			if len(b.metrics) == 0 {
				continue
			}
			suffix := procsSuffix(b.name)
			if suffix == "" || shared != "" && suffix != shared {
				return ""
			}
			shared = suffix
		}
	}
	return shared
}

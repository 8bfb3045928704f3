package pool

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// A Source is one driver on one kind of device. The results of its runs are pooled.
type Source struct {
	// Label is the user's name for the driver, extended until it tells this
	// source from every other of its backend. It may be empty.
	Label string
	// Device has only its Backend and the CPU's Name where the run described none.
	Device record.Device
	Runs   Runs
	// Rows and Findings are the source's part of those of the Summary.
	Rows     []*Row
	Findings []*Finding
	// Sibling is the source's place among those of its backend.
	Sibling int
	// ControlsOnly is set for a host that did nothing but time the controls beside another backend's driver.
	ControlsOnly bool
	traits       traits
}

// A trait is a fact on which two runs must not disagree if they are to pool.
// A run that lacks a trait, for example because it never loaded some library, agrees with any value.
type trait struct{ key, value string }

type traits []trait

// steeringVariables names the environment variables that any run recorded. It leaves out those
// that only say where to find a device or a library, since what was found is already a trait.
func steeringVariables(runs []*record.Run) []string {
	names := map[string]bool{}
	for _, run := range runs {
		for name := range run.Env {
			if !locating.MatchString(name) && !hidesDevices.MatchString(name) {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

var (
	locating     = regexp.MustCompile(`_(PATH|DIR|HOME|ROOT)$`)
	hidesDevices = regexp.MustCompile(`VISIBLE_DEVICES$|^ZE_AFFINITY_MASK$|^GPU_DEVICE_ORDINAL$`)
)

// traitsOf lists first the traits that best tell sources apart for a reader.
func traitsOf(run *record.Run, device record.Device, variables []string) traits {
	driver := driverTraits(device)
	traits := slices.Concat(driver[:2], traits{{"type", device.Type}, {"device", device.ID}})
	if run.Format == 0 {
		traits = append(traits, trait{"cpu", run.Machine["cpu"]}, trait{"gpu", GPUOf(run)}, trait{"gomaxprocs", run.Machine["gomaxprocs"]})
		for _, key := range slices.Sorted(maps.Keys(run.Config)) {
			if !slices.Contains([]string{"date", "node", "pkg", "driver", "cpu"}, key) {
				traits = append(traits, trait{key + ":", run.Config[key]})
			}
		}
	}
	// Ranks that shared one log are different processes' output, not repeats.
	if strings.HasSuffix(run.Source, "(rank "+run.Rank+")") {
		traits = append(traits, trait{"rank", run.Rank})
	}
	for _, name := range variables {
		traits = append(traits, trait{name, run.Env[name]})
	}
	traits = append(traits, driver[2:]...)
	for _, c := range run.Cases {
		traits = append(traits, trait{c.Name + " version", fmt.Sprint(c.Version)})
	}
	return traits
}

func (own traits) find(key string) int {
	return slices.IndexFunc(own, func(t trait) bool { return t.key == key })
}

// conflict returns the index of the first trait that other contradicts, or -1.
func (own traits) conflict(other traits) int {
	for _, t := range other {
		if at := own.find(t.key); at >= 0 && own[at].value != t.value {
			return at
		}
	}
	return -1
}

// A sourceGroup holds the sources that share a backend and a label. It is indexed by
// trait, so that finding a run's source does not take longer with every source.
type sourceGroup struct {
	sources []*Source
	// having lists the sources that have a trait. lacking lists, for each key, those that
	// began without it. Both hold indexes of sources.
	having  map[trait][]int
	lacking map[string][]int
	// keys are those of all the traits, in the order first seen.
	keys []string
}

// candidates returns, in no order, some sources that include all those that agree with traits.
func (g *sourceGroup) candidates(all traits) []int {
	count := func(t trait) int { return len(g.having[t]) + len(g.lacking[t.key]) }
	rarest := slices.MinFunc(all, func(a, b trait) int { return cmp.Compare(count(a), count(b)) })
	return slices.Concat(g.having[rarest], g.lacking[rarest.key])
}

// add returns the first source that agrees with traits, or else adds fresh as a new one.
func (g *sourceGroup) add(all traits, fresh *Source) *Source {
	for _, t := range all {
		if _, known := g.lacking[t.key]; !known {
			g.keys, g.lacking[t.key] = append(g.keys, t.key), make([]int, len(g.sources))
			for i := range g.sources {
				g.lacking[t.key][i] = i
			}
		}
	}
	at := len(g.sources)
	for _, i := range g.candidates(all) {
		if i < at && g.sources[i].traits.conflict(all) < 0 {
			at = i
		}
	}
	if at == len(g.sources) {
		g.sources = append(g.sources, fresh)
		for _, key := range g.keys {
			if all.find(key) < 0 {
				g.lacking[key] = append(g.lacking[key], at)
			}
		}
	}
	source := g.sources[at]
	for _, t := range all {
		if source.traits.find(t.key) < 0 {
			source.traits, g.having[t] = append(source.traits, t), append(g.having[t], at)
		}
	}
	return source
}

// A sourceFinder sorts runs into sources.
type sourceFinder struct {
	variables []string
	groups    map[[2]string]*sourceGroup
	sources   []*Source
}

// add returns the source, new or known, of the named row or finding of run.
func (f *sourceFinder) add(run *record.Run, name string) *Source {
	device := record.Device{Backend: record.Key(name, "backend"), Name: run.Machine["cpu"]}
	if described := run.Device(name); described != nil {
		device = *described
	}
	key := [2]string{device.Backend, run.Label}
	if f.groups[key] == nil {
		f.groups[key] = &sourceGroup{having: map[trait][]int{}, lacking: map[string][]int{}}
	}
	source := f.groups[key].add(traitsOf(run, device, f.variables), &Source{Label: run.Label, Device: device, ControlsOnly: true})
	if source.Runs = append(source.Runs, run); len(source.Runs) == 1 {
		f.sources = append(f.sources, source)
	}
	return source
}

// finish labels and numbers the sources, and returns them with those that hold only controls last.
func (f *sourceFinder) finish() []*Source {
	for _, g := range f.groups {
		distinguish(g.sources, g.keys)
	}
	rank := map[bool]int{false: 0, true: 1}
	slices.SortStableFunc(f.sources, func(a, b *Source) int { return rank[a.ControlsOnly] - rank[b.ControlsOnly] })
	for _, siblings := range GroupBy(f.sources, func(s *Source) string { return s.Device.Backend }) {
		for i, s := range siblings {
			s.Sibling = i
		}
	}
	return f.sources
}

// distinguish extends the labels by each of the keys in turn, until no two sources look alike.
func distinguish(sources []*Source, keys []string) {
	if len(sources) < 2 || len(keys) == 0 {
		return
	}
	key := keys[0]
	holders := slices.DeleteFunc(slices.Clone(sources), func(s *Source) bool { return s.traits.find(key) < 0 })
	value := func(s *Source) string { return s.traits[s.traits.find(key)].value }
	groups := GroupBy(holders, value)
	if len(groups) > 1 {
		for _, s := range holders {
			s.Label = strings.TrimPrefix(s.Label+", "+key+" "+cmp.Or(value(s), "none"), ", ")
		}
	}
	// A source that lacks the key agrees with every value, and is still to be told from all the others.
	if len(holders) < len(sources) {
		groups = [][]*Source{sources}
	}
	for _, group := range groups {
		distinguish(group, keys[1:])
	}
}

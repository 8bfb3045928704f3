//go:build linux && cgo

package measure

import (
	"cmp"
	"crypto/rand"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/internal/private"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// AnonymousLabels takes private names out of the drivers' labels, and numbers those that are then alike.
func AnonymousLabels(drivers []Driver) []Driver {
	drivers = slices.Clone(drivers)
	for i, d := range drivers {
		drivers[i].Label = private.AnonymousLabel(d.Label, ThisLaunch().Node)
	}
	return DistinctLabels(drivers)
}

// newHeaders returns each side's header as it is stored, and the filter for the rest of the files.
func (j *Job) newHeaders() (*private.Filter, []record.Header) {
	var headers []record.Header
	launch := ThisLaunch()
	shared := record.Header{
		Method:  harness.Method,
		Tool:    j.Config.Version,
		Date:    time.Now().UTC().Truncate(time.Second),
		Node:    launch.Node,
		Rank:    launch.Rank,
		Machine: machine.Describe(),
	}
	if len(j.Sides) > 1 {
		shared.Pair, shared.Interleaved = rand.Text(), !j.Config.Paired
	}
	if j.Config.Program == nil {
		shared.Counter = trace.Counter()
	}
	if j.Config.Paired {
		shared.Budget = j.Config.Budget.Seconds()
	}
	for _, side := range j.Sides {
		h := shared
		h.Label, h.Driver = side.Label, cmp.Or(side.Path, system)
		h.Flags, h.Env = j.Config.flags(), recordedEnv(os.Environ(), side.Env)
		if j.Config.Program != nil {
			j.Config.Program.Describe(&h)
		}
		headers = append(headers, h)
	}
	return private.New(private.Options{Anonymize: j.Config.Anonymize, KeepValues: j.Config.KeepValues, Steers: affectsDrivers}, headers)
}

// recordedEnv returns the inherited variables that affect drivers, and those that the user set. The whole
// environment is never recorded, because it holds credentials and result files get shared.
func recordedEnv(inherited, set []string) map[string]string {
	env := map[string]string{}
	for i, entry := range slices.Concat(inherited, set) {
		key, value, _ := strings.Cut(entry, "=")
		if i >= len(inherited) || affectsDrivers(key) && !private.IsSecret(key) {
			env[key] = value
		}
	}
	return env
}

// affectsDrivers reports whether the dynamic loader, or the drivers of any backend, read a variable.
func affectsDrivers(key string) bool {
	prefixes := []string{"LD_PRELOAD=", "LD_LIBRARY_PATH=", "GLIBC_TUNABLES="}
	for _, b := range backends.All() {
		if reader, ok := b.(driver.EnvReader); ok {
			prefixes = append(prefixes, reader.EnvPrefixes()...)
		}
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key+"=", prefix) })
}

// flags returns the command-line flags that decide which tasks exist and what they measure.
func (c *Config) flags() (flags []string) {
	add := func(wanted bool, flag string) {
		if wanted {
			flags = append(flags, flag)
		}
	}
	for _, backend := range c.Backends {
		flags = append(flags, "--backend="+backend)
	}
	add(c.Only != "", "--only="+string(c.Only))
	add(c.Plan.Full, "--full")
	add(c.Managed, "--managed")
	add(c.Device != "", "--device="+c.Device)
	add(c.Plan.Matrix != "", "--matrix="+c.Plan.Matrix)
	add(c.Plan.Repeats != DefaultRepeats, "--repeats="+strconv.Itoa(c.Plan.Repeats))
	for _, path := range c.Plan.Kernels {
		flags = append(flags, "--kernel="+path)
	}
	for _, target := range c.Targets {
		flags = append(flags, "--target="+target)
	}
	return flags
}

//go:build linux && cgo

package measure

import (
	"cmp"
	"crypto/rand"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/internal/explain/trace"
	"github.com/accelbench/accelbench/report/record"
)

var secret = regexp.MustCompile(`TOKEN|SECRET|PASS(WORD|WD|PHRASE|CODE|KEY|_?\d*$)|CREDENTIAL|_KEY|APIKEY|AUTH`)

// isSecret reports whether a variable's name suggests a credential. Compilers
// have passes and caches have bypasses, so not every "pass" is a password.
func isSecret(key string) bool {
	return secret.MatchString(strings.ReplaceAll(strings.ToUpper(key), "BYPASS", ""))
}

func (j *Job) headers() (headers []record.Header) {
	launch := ThisLaunch()
	shared := record.Header{
		Tool:    j.config.Version,
		Date:    time.Now().UTC().Truncate(time.Second),
		Node:    launch.Node,
		Rank:    launch.Rank,
		Machine: machine.Describe(),
	}
	if len(j.runs) > 1 {
		shared.Pair, shared.Interleaved = rand.Text(), !j.config.Paired
	}
	if j.config.Command == nil {
		shared.Counter = trace.Counter()
	}
	if j.config.Paired && j.config.Rounds == 0 {
		shared.Budget = j.longestPairedBudget().Seconds()
	}
	for _, run := range j.runs {
		h := shared
		h.Label, h.Driver = run.Label, cmp.Or(run.Path, system)
		h.Flags, h.Env = j.config.flags(), recordedEnv(os.Environ(), run.Env)
		for _, entry := range run.Env {
			if key, _, _ := strings.Cut(entry, "="); isSecret(key) {
				j.config.warn(run.Label + ": " + key + " looks like a secret, so the result file and the command that reproduces a row leave it out")
			}
		}
		if j.config.Command != nil {
			j.config.describeCommand(&h)
		}
		headers = append(headers, h)
	}
	return headers
}

// recordedEnv returns the inherited variables that affect drivers, and those that the user set. The whole
// environment is never recorded, because it holds credentials and result files get shared.
func recordedEnv(inherited, set []string) map[string]string {
	env := map[string]string{}
	for i, entry := range slices.Concat(inherited, set) {
		key, value, _ := strings.Cut(entry, "=")
		if (i >= len(inherited) || affectsDrivers(key)) && !isSecret(key) {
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

// flags returns the command-line flags that decide which rows exist and what they measure.
func (c *Config) flags() (flags []string) {
	add := func(wanted bool, flag string) {
		if wanted {
			flags = append(flags, flag)
		}
	}
	for _, backend := range c.Backends {
		flags = append(flags, "--backend="+backend)
	}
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

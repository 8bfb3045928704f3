//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/montanaflynn/stats"
	"golang.org/x/sys/unix"
)

// harness times the same calls with accelbench and with Google Benchmark, in fresh processes that take
// turns on one CPU. Each gives its process's fastest of about ten batches of 0.25 ms.
// The lower decile of the processes counts, since a neighbour can slow most of them.
func harness(l *lab, _ []string) {
	const empty = "Harness/empty/backend=host"
	// The rules are the very source that accelbench links, compiled as cgo compiles it.
	rules, reference := l.compile("rules.o", "-fPIC", "-c", "backends/driver/rules.c"), l.path("reference")
	l.run("g++", "-O2", "-Wall", "-Wextra", "-Ibackends/driver", "-o", reference, "scripts/study/testdata/harness.cc", rules, "-lbenchmark", "-pthread")
	names := strings.Fields(string(l.run(reference, "--benchmark_list_tests").stdout))

	var allowed unix.CPUSet
	check(unix.SchedGetaffinity(0, &allowed))
	cpu := 0
	for i := range 64 * len(allowed) {
		if allowed.IsSet(i) {
			cpu = i // the last one, since the first takes most interrupts
		}
	}
	pinned := func(argv ...string) []byte {
		return l.run(append([]string{"taskset", "-c", strconv.Itoa(cpu)}, argv...)...).stdout
	}

	ours, theirs := map[string][]float64{}, map[string][]float64{}
	for range l.trials {
		pinned(l.path("accelbench"), "run", "--backend", "host", "--bench", strings.Join(names, "$|")+"$|"+empty, "--rounds", "1", "--force", "-o", l.path("ours.txt"))
		pinned(reference, "--benchmark_min_time=0.0002", "--benchmark_repetitions=10", "--benchmark_out="+l.path("theirs.json"))
		for name, samples := range times(load(l.path("ours.txt"))) {
			ours[name] = append(ours[name], 1e9*samples[0])
		}
		for name, samples := range times(load(l.path("theirs.json"))) {
			theirs[name] = append(theirs[name], 1e9*slices.Min(samples))
		}
	}
	undisturbed := func(times []float64) float64 { return must(stats.Percentile(times, 10)) }
	fmt.Printf("%-78s %13s %9s %6s\n", "benchmark", "accelbench ns", "Google ns", "ratio")
	fmt.Printf("%-78s %13.2f %16s  %s\n", empty, undisturbed(ours[empty]), "", l.require(undisturbed(ours[empty]) <= 2.5))
	for _, name := range names {
		a, b := undisturbed(ours[name]), undisturbed(theirs[name])
		fmt.Printf("%-78s %13.2f %9.2f %6.2f  %s\n", name, a, b, a/b, l.require(math.Abs(a-b) <= max(1, b/10)))
	}
}

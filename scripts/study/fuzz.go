//go:build linux

package main

import (
	"fmt"
	"slices"
	"strconv"
)

const debianPoCL = "/etc/OpenCL/vendors/pocl.icd"

// fuzz searches drivers with known faults for a minute, with each trial's number as the seed. Each search must
// find a failure, of at most 30 lines, whose reproducer fails on that driver and passes on another.
func fuzz(l *lab, drivers []string) {
	type failure struct {
		Lines      int
		Reproducer string
	}
	judges := []string{".drivers/intel-2026.2.0", ".drivers/pocl-7.1", ".drivers/pocl-6.0", debianPoCL}
	for _, driver := range orElse(drivers, debianPoCL, ".drivers/pocl-5.0", ".drivers/pocl-6.0", ".drivers/pocl-7.1", ".drivers/intel-2024.2.1") {
		for seed := 1; seed <= l.trials; seed++ {
			search := l.accelbench("fuzz", "--driver", driver, "--backend", "opencl", "--seed", strconv.Itoa(seed), "--budget", "60s", "-o", l.dir, "--format", "json")
			failures := decode[struct{ Failures []failure }](search.stdout).Failures
			fmt.Printf("%s, seed %d: %d failures  %s\n", driver, seed, len(failures), l.require(len(failures) > 0))
			for _, f := range failures {
				l.run("make", "-C", f.Reproducer)
				status := func(on string) int {
					return l.try(append(underOpenCL(on), "XDG_CACHE_HOME="+l.dir, f.Reproducer+"/repro")...).ExitCode()
				}
				exited, right := status(driver), "no other driver"
				at := slices.IndexFunc(judges, func(other string) bool { return other != driver && status(other) == 0 })
				if at >= 0 {
					right = judges[at]
				}
				fmt.Printf("  %d lines, exit status %d, right on %s  %s\n", f.Lines, exited, right, l.require(f.Lines <= 30 && exited == 1 && at >= 0))
			}
		}
	}
}

//go:build linux

package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
)

// double measures accelbench on the CUDA test double, with a GPU's start-up costs.
func double(l *lab, _ []string) {
	l.run("go", "test", "./backends/internal/gpu", "-count=1", "-run", "^TestDoublesConform$/^cuda-pcie$", "-keep", l.dir)
	driver, log := l.path("cuda-pcie"), l.path("starts")
	check(os.Setenv("DOUBLE_START_LOG", log))
	timed := func(what string, args ...string) {
		check(os.WriteFile(log, nil, 0o666))
		// The double's first GPU plays one that another job has filled, and has no room for spare workers.
		o := l.accelbench(append(args, "--backend", "cuda", "--device", "1", "--force")...)
		fmt.Printf("%s: exit %d after %.0f s, with %d contexts\n", what, o.ExitCode(), o.seconds, bytes.Count(must(os.ReadFile(log)), []byte("context")))
	}
	for range l.trials {
		timed("default run", "run", "--driver", driver, "-o", l.path("run.txt"))
		rows := times(load(l.path("run.txt")))
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			if len(rows[name]) < 16 {
				fmt.Printf("  %2d rounds: %s\n", len(rows[name]), name)
				delete(rows, name)
			}
		}
		fmt.Printf("  16 rounds or more: the other %d timed rows\n", len(rows))
		for _, percent := range []string{"10", "0"} {
			timed("ab, "+percent+"% slower", "ab", driver, driver, "--new-env", "DOUBLE_SLOWDOWN="+percent,
				"--bench", "Alloc/aligned//memory=device/touch=no", "-o", l.path("ab"))
		}
	}
}

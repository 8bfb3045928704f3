//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
)

// programs judges a program of 50 ms against itself and against 10% more work, with ab and with hyperfine.
func programs(l *lab, _ []string) {
	work := l.compile("work", "scripts/study/testdata/work.c")
	steps := 5e8 * 0.05 / l.run("env", "STEPS=500000000", work).seconds
	for _, percent := range []float64{10, 0} {
		old, new := fmt.Sprintf("STEPS=%.0f", steps), fmt.Sprintf("STEPS=%.0f", steps*(1+percent/100))
		exits, seconds := map[int]int{}, 0.0
		var ratios []float64
		for range l.trials {
			o := l.accelbench("ab", "system", "system", "--backend", "host", "--budget", "30s", "--old-env", old, "--new-env", new, "--force", "-o", l.path("ab"), "--", work)
			exits[o.ExitCode()]++
			seconds += o.seconds / float64(l.trials)
			l.run("hyperfine", "--shell", "none", "--warmup", "1", "--export-json", l.path("times.json"), "env "+old+" "+work, "env "+new+" "+work)
			sides := decode[struct{ Results [2]struct{ Mean float64 } }](must(os.ReadFile(l.path("times.json")))).Results
			ratios = append(ratios, sides[1].Mean/sides[0].Mean)
		}
		fmt.Printf("ab, %g%% more work: %d fail, %d pass, %d undecided; %.0f s a trial\n", percent, exits[1], exits[0], exits[3], seconds)
		fmt.Printf("hyperfine, %g%% more work: ratios from %.3f to %.3f\n", percent, slices.Min(ratios), slices.Max(ratios))
	}
}

// bisect searches 32 allocators, of which those from a random one on do 30% more work, and 32 that are alike.
func bisect(l *lab, _ []string) {
	const count = 32
	allocator := func(extra string) []byte {
		return must(os.ReadFile(l.compile("slowalloc.so", "-shared", "-fPIC", "-DEXTRA_ALLOCS="+extra, "scripts/study/testdata/slowalloc.c", "-ldl")))
	}
	good, bad := allocator("0"), allocator("300")
	name := func(i int) string { return fmt.Sprintf("v%02d.so", i) }
	type change struct {
		FirstBad string `json:"first_bad"`
	}
	type answer struct {
		Changes     []change
		Comparisons int
	}
	search := func(step int) answer {
		args := []string{"bisect", "--bench", "Alloc/aligned//memory=posix_memalign/touch=no/align=64B/size=4KiB", "--format", "json"}
		library := good
		for i := range count {
			if i == step {
				library = bad
			}
			check(os.WriteFile(l.path(name(i)), library, 0o777))
			args = append(args, l.path(name(i)))
		}
		return decode[answer](l.accelbench(args...).stdout)
	}
	right, most, blamed := 0, 0, 0
	for range l.trials {
		step := 1 + rand.N(count-1)
		found := search(step)
		if slices.Equal(slices.Compact(found.Changes), []change{{name(step)}}) {
			right++
		}
		most = max(most, found.Comparisons)
		blamed += min(1, len(search(count).Changes))
	}
	fmt.Printf("right in %d of %d, with at most %d comparisons; with no step, a driver was blamed in %d\n", right, l.trials, most, blamed)
}

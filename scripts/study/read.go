//go:build linux

package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"syscall"
)

// read times compare and benchstat on generated results. A deep input grows by more
// samples of 1,000 benchmarks, and a wide one by more benchmarks of 20 samples.
func read(l *lab, _ []string) {
	l.run("go", "build", "-o", l.dir, "golang.org/x/perf/cmd/benchstat")
	compare, benchstat := []string{l.path("accelbench"), "compare"}, []string{l.path("benchstat")}
	for _, shape := range []string{"deep", "wide"} {
		small, large := l.generate(shape, 10), l.generate(shape, 100)
		fmt.Printf("%s, 10 MB: compare %s; benchstat %s\n", shape, l.best(compare, small), l.best(benchstat, small))
		fmt.Printf("%s, 100 MB: compare %s; benchstat %s\n", shape, l.best(compare, large), l.best(benchstat, large))
		// The sizes take turns and equal time, since the best of a few short runs would find a quieter moment than a long one can.
		var ratios []float64
		for range 3 * l.trials {
			mean := 0.0
			for range 10 {
				mean += l.accelbench("compare", small[0], small[1]).seconds / 10
			}
			ratios = append(ratios, l.accelbench("compare", large[0], large[1]).seconds/mean)
		}
		fmt.Printf("%s: 100 MB take %.1f times as long as 10 MB\n", shape, median(ratios))
	}
}

// best gives the time and peak memory of the quickest trial.
func (l *lab) best(command []string, files [2]string) string {
	best := outcome{seconds: math.Inf(1)}
	for range l.trials {
		if o := l.expect(answers, append(command, files[:]...)...); o.seconds < best.seconds {
			best = o
		}
	}
	return fmt.Sprintf("%.2f s, %d MiB", best.seconds, best.SysUsage().(*syscall.Rusage).Maxrss>>10)
}

// generate writes an old and a new file of that size together, in lines of 100 bytes.
// It holds neither in memory, since a child's peak memory starts at that of its parent.
func (l *lab) generate(shape string, megabytes int) (paths [2]string) {
	lines, names := megabytes*5000, 1000
	if shape == "wide" {
		names = lines / 20
	}
	for side := range paths {
		paths[side] = l.path(fmt.Sprintf("%d-%d.txt", megabytes, side))
		file, random := must(os.Create(paths[side])), rand.New(rand.NewPCG(uint64(side), 0))
		w := bufio.NewWriter(file)
		fmt.Fprintln(w, "goos: linux\ngoarch: amd64\npkg: example.com/generated")
		for i := range lines {
			n := i % names
			fmt.Fprintf(w, "%-44s\t%8d\t%10.1f ns/op\t%6d B/op\t%6d allocs/op\n",
				fmt.Sprintf("BenchmarkCopy/size=%d-8", n), 1000000, float64(1000+n)*(1+random.Float64()/20), 64*(n%50), n%7)
		}
		check(w.Flush())
		check(file.Close())
	}
	return paths
}

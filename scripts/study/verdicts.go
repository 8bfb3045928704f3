//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/report/record"
	names "github.com/accelbench/accelbench/report/record/harness"
	"github.com/accelbench/accelbench/report/verdict"
)

// subjects are what the study of verdicts measures, with the flags that select each.
var subjects = [][]string{{"host", "--backend", "host"}, {"pocl", "--driver", ".drivers/pocl-7.1"}, {"lavapipe", "--driver", ".drivers/lavapipe-26.2.3"}}

// verdicts collects default runs in a folder, idle and beside a load, and replays them. Runs that
// are there already are kept, so one folder can serve to choose a rule, and another to report on it.
func verdicts(l *lab, args []string) {
	if len(args) != 1 {
		check(errors.New("give the folder that keeps the runs"))
	}
	find := func(pattern string) []string { return must(filepath.Glob(filepath.Join(args[0], pattern))) }
	collect := func(kind string, count int) {
		for i := 1; i <= count; i++ {
			for _, subject := range subjects {
				if name := fmt.Sprintf("%s-%s%d.txt", subject[0], kind, i); find(name+"*") == nil {
					o := l.accelbench(slices.Concat([]string{"run", "-o", filepath.Join(args[0], name)}, subject[1:])...)
					fmt.Printf("%s took %.0f s\n", name, o.seconds)
				}
			}
		}
	}
	collect("", l.trials)
	l.besideLoad(func() { collect("load", l.trials/8) })

	for _, subject := range subjects {
		idle, loaded := loadAll(find(subject[0]+"-[0-9]*.txt*")), loadAll(find(subject[0]+"-load*.txt*"))
		fmt.Printf("\n%s, %d runs%*s%-35s baseline\n", subject[0], len(idle), 23-len(subject[0]), "", "accelbench")
		for _, s := range scenarios {
			a, b, met := s.replay(idle, idle, ours), s.replay(idle, idle, baseline), ""
			if s.met != nil {
				met = l.require(s.met(a, b))
			}
			fmt.Printf("%-29s %v   %v   %s\n", s.title, a, b, met)
		}
		if unchanged := scenarios[0]; loaded != nil {
			fmt.Printf("%-29s %v   %v\n", "unchanged, new beside a load", unchanged.replay(idle, loaded, ours), unchanged.replay(idle, loaded, baseline))
		}
		l.independence(idle)
	}
}

func loadAll(paths []string) (runs []*record.Run) {
	for _, path := range paths {
		runs = append(runs, load(path))
	}
	return runs
}

// besideLoad does work while another process loads a core and the cache in bursts.
func (l *lab) besideLoad(work func()) {
	bursts := exec.Command(l.compile("bursts", "scripts/study/testdata/bursts.c"))
	check(bursts.Start())
	defer bursts.Wait()
	defer bursts.Process.Kill()
	work()
}

// independence holds the scatter of each row's medians, where that is over 2%, to twice the row's spread within a run.
func (l *lab) independence(runs []*record.Run) {
	worst, worstName, full, all := 0.0, "", 0, 0
	for name := range times(runs[0]) {
		var medians, spreads []float64
		for _, run := range runs {
			samples := times(run)[name]
			medians, spreads = append(medians, math.Log(median(samples))), append(spreads, spread(samples))
			if all++; len(samples) >= 16 {
				full++
			}
		}
		if between := must(stats.StandardDeviationSample(medians)); between > 0.02 && between/median(spreads) > worst && !names.Owns(name) {
			worst, worstName = between/median(spreads), name
		}
	}
	fmt.Printf("%.0f%% of rows have 16 samples: %s\n", 100*float64(full)/float64(all), l.require(10*full >= 9*all))
	fmt.Printf("medians scatter by at most %.2f spreads, in %s: %s\n", worst, worstName, l.require(worst <= 2))
}

// someRows are about 20 that cover the host's kinds of work. slowedRows are those whose whole time is in the calls that slowalloc.c slows.
var (
	someRows = strings.Join([]string{
		"IPC/compare//rule=whole/handles=late", "IPC/(export|open)////size=1MiB", "IPC/cache///lookup=hit", "Atomic/op///op=add64", "Atomic/pingpong",
		"Alloc/aligned//memory=(posix_memalign|aligned_alloc)/touch=no/align=64B/size=(64B|4KiB|1MiB)", "Alloc/aligned//memory=mmap/touch=yes",
		"Alloc/crowded//memory=posix_memalign/alive=1000$", "Alloc/lanes///split=rounded/lanes=2", "Spec/run//variant=define", "Repro/sum//type=float32/order=fixed$",
	}, "|")
	slowedRows = regexp.MustCompile(`^Alloc/(aligned|crowded)/.*memory=(posix_memalign|aligned_alloc)/(touch=no|alive)`)
)

// paired measures ab: on unchanged sides, half of them beside a load; against an allocator with 10% more work; and on all of PoCL.
func paired(l *lab, args []string) {
	type answer struct {
		Verdict verdict.Gate
		Results []struct {
			Name, Unit string
			Verdict    verdict.Verdict
			Ratio      float64
		}
	}
	repeat := func(title string, trials int, flags ...string) (answers answerCounts, all []answer) {
		answers, seconds := answerCounts{}, 0.0
		for range trials {
			o := l.accelbench(slices.Concat([]string{"ab", "--format", "json", "--force", "-o", l.path("ab")}, flags)...)
			all, seconds = append(all, decode[answer](o.stdout)), seconds+o.seconds
			answers[all[len(all)-1].Verdict]++
		}
		fmt.Printf("%-26s %v; %.0f s a trial\n", title, answers, seconds/float64(trials))
		return answers, all
	}
	host, few := []string{"system", "system", "--backend", "host", "--bench", someRows}, max(l.trials/4, 1)
	for _, part := range orElse(args, "unchanged", "slower", "pocl") {
		switch part {
		case "unchanged":
			idle, _ := repeat("unchanged", l.trials/2, host...)
			l.besideLoad(func() {
				loaded, _ := repeat("unchanged, beside a load", l.trials-l.trials/2, host...)
				fmt.Println("at most 1 in 40 fails:", l.require(40*(idle[verdict.Fail]+loaded[verdict.Fail]) <= l.trials))
			})
		case "slower":
			preload := "LD_PRELOAD=" + l.compile("slowalloc.so", "-shared", "-fPIC", "scripts/study/testdata/slowalloc.c", "-ldl")
			_, all := repeat("10% more allocations", few, append(host, "--old-env", preload, "--new-env", preload, "--old-env", "EXTRA_ALLOCS=000", "--new-env", "EXTRA_ALLOCS=100")...)
			var ratios []float64
			found := 0
			for _, a := range all {
				for _, row := range a.Results {
					if row.Unit == record.Seconds && slowedRows.MatchString(row.Name) {
						if ratios = append(ratios, row.Ratio); row.Verdict == verdict.Slower {
							found++
						}
					}
				}
			}
			fmt.Printf("slower in %d of %d touched rows, whose median ratio is %.3f: %s\n", found, len(ratios), median(ratios), l.require(10*found >= 9*len(ratios)))
		case "pocl":
			answers, _ := repeat("PoCL 7.1 against itself", few, ".drivers/pocl-7.1", ".drivers/pocl-7.1")
			fmt.Println("9 in 10 pass:", l.require(answers.share(verdict.Pass) >= 0.9))
		default:
			check(fmt.Errorf("no part is named %q", part))
		}
	}
}

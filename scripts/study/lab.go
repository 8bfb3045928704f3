//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench/report/record"
)

// A lab is where one study works. Programs run in the repository's root.
type lab struct {
	ctx    context.Context
	dir    string // removed when the study ends
	trials int
	missed bool
}

// An abort is the panic with which check ends a study.
type abort struct{ error }

// check ends the study if err is set, as testing.T.Fatal ends a test: no figure is worth printing after a broken step.
func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// must is check for a call that also returns a value.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// require notes whether a figure meets its requirement, and returns a word for the table.
func (l *lab) require(met bool) string {
	if met {
		return "pass"
	}
	l.missed = true
	return "FAIL"
}

// path names a file in the work folder.
func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// An outcome is how a program ended.
type outcome struct {
	*os.ProcessState
	stdout, stderr []byte
	seconds        float64
}

// try runs a program, whatever its exit status. To set variables, run it through env.
func (l *lab) try(argv ...string) outcome {
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(l.ctx, argv[0], argv[1:]...)
	command.Stdout, command.Stderr = &stdout, &stderr
	began := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		check(err)
	}
	check(l.ctx.Err())
	return outcome{command.ProcessState, stdout.Bytes(), stderr.Bytes(), time.Since(began).Seconds()}
}

// expect runs a program, and ends the study unless it exits with one of statuses.
func (l *lab) expect(statuses []int, argv ...string) outcome {
	o := l.try(argv...)
	if !slices.Contains(statuses, o.ExitCode()) {
		check(fmt.Errorf("%q: %v\n%s%s", argv, o.ProcessState, o.stdout, o.stderr))
	}
	return o
}

// run runs a program that must succeed.
func (l *lab) run(argv ...string) outcome { return l.expect([]int{0}, argv...) }

// answers are the exit statuses with which accelbench says pass, fail and undecided.
var answers = []int{0, 1, 3}

// accelbench runs a command that must give an answer.
func (l *lab) accelbench(args ...string) outcome {
	return l.expect(answers, append([]string{l.path("accelbench")}, args...)...)
}

// measure runs "accelbench run", and returns what it measured.
func (l *lab) measure(flags ...string) *record.Run {
	l.accelbench(append([]string{"run", "--force", "-o", l.path("run.txt")}, flags...)...)
	return load(l.path("run.txt"))
}

// compile builds a C program or library in the work folder, and returns its path.
func (l *lab) compile(name string, args ...string) string {
	l.run(append([]string{"gcc", "-O2", "-Wall", "-Wextra", "-o", l.path(name)}, args...)...)
	return l.path(name)
}

// load reads a result file of one run.
func load(path string) *record.Run {
	runs, _, err := record.Load(path, nil)
	check(err)
	return runs[0]
}

// times returns the samples of each timed row, by its name.
func times(run *record.Run) map[string][]float64 {
	rows := map[string][]float64{}
	for _, r := range run.Results {
		if r.Unit == record.Seconds && r.Outcome == record.OK {
			rows[r.Name] = r.Samples
		}
	}
	return rows
}

// samples pools the rows in a unit whose names hold every one of parts.
func samples(run *record.Run, unit string, parts ...string) (all []float64) {
	for _, r := range run.Results {
		if r.Unit == unit && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(r.Name, part) }) {
			all = append(all, r.Samples...)
		}
	}
	return all
}

// orElse returns a study's arguments, or their defaults if there are none.
func orElse(args []string, defaults ...string) []string {
	if len(args) == 0 {
		return defaults
	}
	return args
}

// decode reads a program's JSON.
func decode[T any](data []byte) (value T) {
	check(json.Unmarshal(data, &value))
	return value
}

// median is NaN for no values, and so meets no requirement.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return must(stats.Median(values))
}

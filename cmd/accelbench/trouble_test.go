//go:build linux && cgo

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record"
)

// Each limit fails at a different step, and the highest ones may be enough.
func TestTooFewDescriptorsAreNotTheDriversFault(t *testing.T) {
	t.Parallel()
	refused := 0
	for limit := 9; limit <= 21; limit += 2 {
		s := newSession(t, fmt.Sprintf("prlimit --nofile=%d accelbench run --backend host --bench IPC/open///open=again/size=1MiB --rounds 1 -o run.txt", limit))
		var log bytes.Buffer
		s.Stderr = &log
		s.Run()
		switch status := s.ProcessState.ExitCode(); {
		case status == 2 && tooManyFiles.MatchString(log.String()):
			refused++
		case status != 0:
			t.Errorf("with %d descriptors: %v\n%s", limit, s.ProcessState, &log)
		}
	}
	if refused == 0 {
		t.Error("no limit was too low")
	}
}

var tooManyFiles = regexp.MustCompile(`(?i)too many open files`)

// A scheduler suspends every process of a job.
func TestTimeWhileStoppedIsNoTimeout(t *testing.T) {
	t.Parallel()
	const timeout = 3 * time.Second
	s := newSession(t, fmt.Sprintf("accelbench run --backend host --bench Harness/empty --rounds 5 --budget 1m --timeout %v -o run.txt", timeout)).start()
	s.await("round 2")
	parent := []int{s.Process.Pid}
	// await waits until every thread of the processes is in one of the states, or has ended.
	await := func(states string, ids []int) {
		eventually(t, "the threads are in the state "+states, func() bool {
			return !slices.ContainsFunc(ids, func(id int) bool {
				return slices.ContainsFunc(s.glob("/proc", fmt.Sprint(id, "/task/*/stat")), func(path string) bool {
					fields := statFields(path)
					return len(fields) > 0 && !strings.Contains(states+"Z", fields[0])
				})
			})
		})
	}
	signalAll := func(signal syscall.Signal, ids []int) {
		for _, id := range ids {
			syscall.Kill(id, signal)
		}
	}
	// The workers stop first and go on last, so that the parent is waiting for one.
	var workers []int
	eventually(t, "a worker runs beside the cleaner", func() bool {
		workers = slices.DeleteFunc(s.processes(), func(id int) bool { return id == s.Process.Pid })
		return len(workers) > 1
	})
	signalAll(syscall.SIGSTOP, workers)
	await("SD", parent)
	signalAll(syscall.SIGSTOP, parent)
	await("TD", parent)
	time.Sleep(timeout)
	signalAll(syscall.SIGCONT, parent)
	await("SD", parent)
	signalAll(syscall.SIGCONT, workers)
	s.ends(0, "saved run.txt")
	if r := rowOf(t, s.saved("run.txt")[0], emptyRow); r.Outcome != record.OK || len(r.Samples) != 5 {
		t.Errorf("got %+v", r)
	}
}

func TestResultsNeverReplaceAnInput(t *testing.T) {
	t.Parallel()
	const matrix = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1.5\n2 2 2.5\n"
	for _, output := range []string{"m.txt", "link.txt"} {
		s := newSession(t, briefRun+" --matrix m.txt --force -o "+output)
		input := filepath.Join(s.Dir, "m.txt")
		check(t, os.WriteFile(input, []byte(matrix), 0o666))
		check(t, os.Symlink("m.txt", filepath.Join(s.Dir, "link.txt")))
		s.start().ends(2, output+" is an input")
		if after, _ := os.ReadFile(input); string(after) != matrix {
			t.Errorf("-o %s left %q", output, after)
		}
	}
}

//go:build linux && cgo

package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/accelbench/accelbench/report/record"
)

const (
	// briefRun takes two short rounds, and endlessRun takes short rounds until it is stopped.
	briefRun   = "accelbench run --backend host --bench Harness/empty --rounds 2"
	endlessRun = "accelbench run --backend host --bench Harness/empty --rounds 1000000 --budget 10m"
	emptyRow   = "Harness/empty/backend=host"

	// patience only ends a test that has already failed.
	patience = 2 * time.Minute
)

// A session is a command line that runs in a Unix session of its own, by which every process that it starts can be found.
type session struct {
	*exec.Cmd
	t       *testing.T
	scratch string
	out     bytes.Buffer
	// log is what has been read of standard error.
	log   strings.Builder
	lines *bufio.Scanner
	// budget is added to the patience with a command that may rightly take long.
	budget time.Duration
}

// newSession prepares a shell command line to run in an empty folder. The shell gives its process id to the first command.
func newSession(t *testing.T, line string) *session {
	s := &session{Cmd: exec.CommandContext(t.Context(), "sh", "-c", "exec "+line), t: t, scratch: t.TempDir()}
	s.Dir, s.Stdout = t.TempDir(), &s.out
	// The race detector otherwise sleeps for a second before each exit.
	s.Env = append(os.Environ(), "TMPDIR="+s.scratch, "ACCELBENCH_KEY=for tests", "GORACE=atexit_sleep_ms=0")
	s.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return s
}

func (s *session) start() *session {
	s.t.Helper()
	log := io.Reader(strings.NewReader(""))
	if s.Stderr == nil {
		read, write := pipe(s.t)
		defer write.Close()
		read.SetDeadline(time.Now().Add(s.budget + patience))
		s.Stderr, log = write, read
	}
	s.lines = bufio.NewScanner(io.TeeReader(log, &s.log))
	check(s.t, s.Start())
	return s
}

// await reads standard error up to a line that starts with prefix.
func (s *session) await(prefix string) {
	s.t.Helper()
	for s.lines.Scan() {
		if strings.HasPrefix(s.lines.Text(), prefix) {
			return
		}
	}
	s.t.Fatalf("no line starts with %q (%v):\n%s", prefix, s.lines.Err(), &s.log)
}

// ends requires an exit status (-1 for a fatal signal) and a match in standard error, and that nothing is left behind.
func (s *session) ends(status int, pattern string) {
	s.t.Helper()
	for s.lines.Scan() {
	}
	check(s.t, s.lines.Err())
	if err := s.Wait(); !errors.As(err, new(*exec.ExitError)) {
		check(s.t, err)
	}
	if s.ProcessState.ExitCode() != status || !regexp.MustCompile(pattern).MatchString(s.log.String()) {
		s.t.Fatalf("%v, want status %d and %q:\n%s", s.ProcessState, status, pattern, &s.log)
	}
	// Shared memory has no name, so it ends with the last process that holds it.
	eventually(s.t, "every process has ended", func() bool { return len(s.processes()) == 0 })
	if left := s.glob(s.scratch, "*"); len(left) > 0 {
		s.t.Errorf("temporary files were left: %q", left)
	}
}

// processes lists the living members of the session.
func (s *session) processes() (ids []int) {
	for _, path := range s.glob("/proc", "[0-9]*/stat") {
		if fields := statFields(path); len(fields) > 3 && fields[0] != "Z" && fields[3] == strconv.Itoa(s.Process.Pid) {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			ids = append(ids, id)
		}
	}
	return ids
}

// statFields returns what follows the name in a stat file of /proc: state, parent, group, session and more.
func statFields(path string) []string {
	stat, _ := os.ReadFile(path)
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

func (s *session) glob(dir, pattern string) []string {
	matches, err := filepath.Glob(filepath.Join(dir, pattern))
	check(s.t, err)
	return matches
}

// saved reads the runs in a file or folder.
func (s *session) saved(path string) []*record.Run {
	s.t.Helper()
	runs, skipped, err := record.Load(filepath.Join(s.Dir, path), nil)
	if err != nil || len(skipped) > 0 {
		s.t.Fatalf("%v; skipped %q", err, skipped)
	}
	return runs
}

func rowOf(t *testing.T, run *record.Run, prefix string) record.Result {
	t.Helper()
	for _, r := range run.Results {
		if strings.HasPrefix(r.Name, prefix) {
			return r
		}
	}
	t.Fatalf("%s has no row %s", run.Source, prefix)
	return record.Result{}
}

// wantWhole requires the result of briefRun.
func wantWhole(t *testing.T, run *record.Run) {
	t.Helper()
	if samples := rowOf(t, run, emptyRow).Samples; run.Partial || len(run.Warnings) > 0 || len(samples) != 2 {
		t.Errorf("%s: partial %v, warnings %q, samples %v; want a whole run of two rounds", run.Source, run.Partial, run.Warnings, samples)
	}
}

// wantPartial requires that the row has a sample of each round but the last that the log announced.
// A log announces only the first three rounds for sure, so after those there may be more samples.
func (s *session) wantPartial(run *record.Run, row string) {
	s.t.Helper()
	begun := strings.Count("\n"+s.log.String(), "\nround ")
	if kept := len(rowOf(s.t, run, row).Samples); !run.Partial || kept < begun-1 || begun < 3 && kept > begun {
		s.t.Errorf("%s: partial %v, with %d samples after round %d began", run.Source, run.Partial, kept, begun)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func pipe(t *testing.T) (read, write *os.File) {
	read, write, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { read.Close() })
	return read, write
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

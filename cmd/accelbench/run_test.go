//go:build linux && cgo

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

func jemalloc(t *testing.T) string {
	if testenv.Sanitized() {
		t.Skip("a sanitizer brings its own allocator")
	}
	return testenv.SystemFile(t, "/usr/lib/*/libjemalloc.so.2", "libjemalloc2")
}

func TestEachDriverGetsAFile(t *testing.T) {
	t.Parallel()
	s := newSession(t, briefRun+" --driver system --driver je="+jemalloc(t)+" -o run.txt").start()
	s.ends(0, "saved run-system.txt\nsaved run-je.txt")
	for file, isJemalloc := range map[string]bool{"run-system.txt": false, "run-je.txt": true} {
		run := s.saved(file)[0]
		wantWhole(t, run)
		if d := run.Devices[0]; (d.Driver == "jemalloc") != isJemalloc || strings.Contains(fmt.Sprint(d.Libraries), "libjemalloc") != isJemalloc {
			t.Errorf("%s was measured on %+v", file, d)
		}
	}
}

func TestAnonymizeLeavesNoNames(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "private-folder")
	check(t, os.Mkdir(folder, 0o755))
	library, err := os.ReadFile(jemalloc(t))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(folder, "libjemalloc.so.2"), library, 0o644))
	for flag, want := range map[string]bool{"": true, "--anonymize": false} {
		s := newSession(t, briefRun+" --rounds 1 --driver "+folder+"/libjemalloc.so.2 "+flag)
		s.Env = append(s.Env, "SLURMD_NODENAME=private-node", "USER=private-user", "POCL_CACHE_DIR="+folder+"/private-user")
		s.start().ends(0, "saved")
		path := s.saved("results")[0].Source
		text, err := os.ReadFile(path)
		check(t, err)
		for _, name := range []string{"private-folder", "private-node", "private-user", filepath.Dir(folder)} {
			if strings.Contains(filepath.Base(path)+string(text), name) != want {
				t.Errorf("with %q, holding %s is %v:\n%s\n%s", flag, name, !want, path, text)
			}
		}
	}
}

func TestRanksOfANodeTakeTurns(t *testing.T) {
	t.Parallel()
	node := fmt.Sprint("node", os.Getpid())
	rank := func(n int, node, line string) *session {
		s := newSession(t, line)
		s.Env = append(s.Env, fmt.Sprint("SLURM_PROCID=", n), "SLURMD_NODENAME="+node)
		return s.start()
	}
	first := rank(0, node, endlessRun)
	first.await("round 1")
	second := rank(1, node, briefRun)
	second.await("rank 1 waits for another rank on " + node)
	rank(2, node+"-other", briefRun).ends(0, "^round 1")
	if early := second.glob(second.Dir, "results/*"); len(early) > 0 {
		t.Errorf("rank 1 began out of turn: %q", early)
	}

	check(t, first.Process.Kill())
	first.ends(-1, "")
	second.ends(0, "saved results/"+node+"-system-.*-rank1.txt")
	run := second.saved("results")[0]
	wantWhole(t, run)
	if run.Node != node || run.Rank != "1" {
		t.Errorf("the file is from node %q, rank %q", run.Node, run.Rank)
	}
}

func openTerminal(t *testing.T, columns uint16) (screen, terminal *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("this machine has no pseudo-terminals: ", err)
	}
	t.Cleanup(func() { screen.Close() })
	fd := int(screen.Fd())
	check(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	check(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns}))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	check(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(t, err)
	return screen, terminal
}

func TestProgressOnATerminalIsOneLine(t *testing.T) {
	t.Parallel()
	const columns = 44
	screen, terminal := openTerminal(t, columns)
	s := newSession(t, briefRun+" --budget 10m -o run.txt")
	s.Env, s.Stderr = append(s.Env, "TERM=xterm"), terminal
	s.start()
	terminal.Close()
	shown, _ := io.ReadAll(screen) // it ends in an error once the other side has closed
	s.ends(0, "")

	draws := strings.Split(string(shown), "\r\x1b[K")
	if len(draws) < 4 || draws[0] != "" || draws[len(draws)-1] != "saved run.txt\r\n" {
		t.Fatalf("the terminal got %q", shown)
	}
	for _, line := range draws[1 : len(draws)-1] {
		if len(line) >= columns || !regexp.MustCompile(`^round [12], about \w+ left: Harness/\S+$`).MatchString(line) {
			t.Errorf("drew %q", line)
		}
	}
}

func TestEachFailureCountsOnce(t *testing.T) {
	run := &record.Run{
		Results: []record.Result{
			{Name: "Copy/a", Unit: "sec/op", Outcome: record.Crashed},
			{Name: "Copy/a", Unit: "B/s", Outcome: record.Crashed},
			{Name: "Kernel/crashes", Outcome: record.Crashed},
		},
		Findings: []record.Finding{{Name: "Kernel/crashes"}, {Name: "Kernel/wrong", Status: record.Fail}, {Name: "Kernel/bits", Status: record.Info}},
	}
	if faults, findings := countFailures(run); faults != 1 || findings != 2 {
		t.Errorf("got %d faults and %d failed findings, want 1 and 2", faults, findings)
	}
}

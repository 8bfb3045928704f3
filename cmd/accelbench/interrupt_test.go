//go:build linux && cgo

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

// stuckAt returns an allocator that, when a condition holds and until the file "stuck" exists, makes that file and hangs.
func stuckAt(t *testing.T, condition string) string {
	return libraryOf(t, "libstuck.so", `int posix_memalign(void **out, size_t align, size_t size) {
		if ((`+condition+`) && open(getenv("STUCK"), O_CREAT | O_EXCL, 0600) >= 0)
			for (;;)
				pause();
		return !(*out = memalign(align, size));
	}`)
}

// in runs a line in the folder dir, where stuckAt's file goes too.
func in(t *testing.T, dir, line string) *session {
	s := newSession(t, line)
	s.Dir, s.Env = dir, append(s.Env, "STUCK="+filepath.Join(dir, "stuck"), "DIR="+dir)
	return s.start()
}

func (s *session) interruptWhenStuck(pattern string) {
	s.t.Helper()
	eventually(s.t, "the allocator hangs", func() bool { return len(s.glob(s.Dir, "stuck")) > 0 })
	check(s.t, s.Process.Signal(unix.SIGINT))
	s.ends(130, pattern)
}

func (s *session) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.Dir, name))
	check(s.t, err)
	return string(text)
}

func TestForceKeepsTheOldFileUntilThereIsARound(t *testing.T) {
	t.Parallel()
	first := in(t, t.TempDir(), briefRun+" -o run.txt")
	first.ends(0, "saved")
	old := first.read("run.txt")
	const force = "accelbench run --backend host -o run.txt --force "
	in(t, first.Dir, force+"-- ./absent").ends(2, "absent")
	in(t, first.Dir, force+`--metric 'a=typo(\d+)' -- echo hi`).ends(2, "matches nothing")
	in(t, first.Dir, force+"--bench Alloc/aligned//posix_memalign/touch=no --driver "+stuckAt(t, "size == 1 << 20")).interruptWhenStuck(`interrupt\)(\n|; the earlier results stay)`)
	if got := first.read("run.txt"); got != old {
		t.Errorf("the old results became:\n%s", got)
	}
}

func TestAnInterruptedRunKeepsItsFindingsAndRunsAgain(t *testing.T) {
	t.Parallel()
	// Only the second case asks for an alignment that is no power of two.
	line := "accelbench run --only checks --rounds 1 --bench 'Alloc/(alignment|edge)//posix_memalign' -o run.txt --driver " + stuckAt(t, "align == 48")
	first := in(t, t.TempDir(), line)
	eventually(t, "the allocator hangs", func() bool { return len(first.glob(first.Dir, "stuck")) > 0 })
	in(t, first.Dir, line).ends(2, "run.txt already exists")
	first.interruptWhenStuck("marked as partial")
	wantFindings := func(path string) {
		if run := first.saved(path)[0]; !slices.ContainsFunc(run.Findings, func(f record.Finding) bool { return record.CaseOf(f.Name) == "Alloc/alignment" }) {
			t.Errorf("%s: the finished findings are not among %+v", path, run.Findings)
		}
	}
	wantFindings("run.txt")
	partial := first.read("run.txt")

	in(t, first.Dir, line).ends(0, "saved run.txt")
	if first.saved("run.txt")[0].Partial || first.read("run.txt.~1~") != partial {
		t.Errorf("want a whole run beside the interrupted one, and got:\n%s", first.read("run.txt"))
	}
	in(t, first.Dir, line).ends(2, "run.txt already exists")

	whole := first.read("run.txt")
	check(t, os.Remove(filepath.Join(first.Dir, "stuck")))
	in(t, first.Dir, line+" --force").interruptWhenStuck(`what was finished is in\s+run.txt.~2~`)
	if wantFindings("run.txt.~2~"); first.read("run.txt") != whole {
		t.Errorf("the whole run became:\n%s", first.read("run.txt"))
	}
}

func TestARunThatWasInterruptedBeforeAnyResultRunsAgain(t *testing.T) {
	t.Parallel()
	first := in(t, t.TempDir(), briefRun+" -o run.txt")
	first.ends(0, "saved")
	const round = "#accelbench round\n"
	header, _, _ := strings.Cut(first.read("run.txt"), round)
	check(t, os.WriteFile(filepath.Join(first.Dir, "run.txt"), []byte(header+round), 0o600))
	in(t, first.Dir, briefRun+" -o run.txt").ends(0, "saved run.txt")
}

func TestAnInterruptedBisectKeepsItsStepsAndRunsAgain(t *testing.T) {
	t.Parallel()
	// The last driver misaligns, and the one in the middle hangs in the second step.
	line := "accelbench bisect --only checks --bench Alloc/alignment//posix_memalign -o out first=system middle=" + stuckAt(t, "align == 1 << 20") + " last=" + allocator(t, "malloc(size)")
	first := in(t, t.TempDir(), line)
	first.interruptWhenStuck("step 2")
	step := first.read("out/01-first-last/new.txt")
	again := in(t, first.Dir, line)
	again.ends(1, "saved every step in out")
	if !strings.Contains(again.out.String(), "The first bad driver is last") || first.read("out/01-first-last/new.txt") != step || first.saved("out/01-first-last/new.txt")[0].Partial {
		t.Errorf("want the first try's step whole beside the answer, and got:\n%s\n%s", step, &again.out)
	}
}

func TestAnInterruptedFuzzReportsWhatItTried(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// The first build is of the simplest kernel, and the second of the first that are searched.
	const compiler = "#!/bin/sh\necho >>builds\n[ $(wc -l <builds) -lt 3 ] || { touch stuck; exec sleep 120; }\nexec gcc \"$@\"\n"
	check(t, os.WriteFile(filepath.Join(dir, "cc"), []byte(compiler), 0o700))
	s := in(t, dir, "env CC=./cc accelbench fuzz --backend host --seed 1 --budget 10m --format json")
	s.interruptWhenStuck("interrupt")
	var report struct{ Seed, Kernels int }
	if err := json.Unmarshal(s.out.Bytes(), &report); err != nil || report.Seed != 1 || report.Kernels == 0 {
		t.Errorf("%v:\n%s", err, &s.out)
	}
}

func TestAnInterruptedExplainKeepsWhatItExaminedAndRunsAgain(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "make", "make")
	// The first benchmark's reproducer is written once it has been examined.
	stuck := stuckAt(t, `chdir(getenv("DIR")) == 0 && access("out/reproducer", F_OK) == 0`)
	line := "accelbench explain system " + stuck + " --rounds 1 --bench 'Alloc/aligned//posix_memalign/touch=no/align=64B/size=(64B|4KiB)$' --format json -o out"
	first := in(t, t.TempDir(), line)
	first.interruptWhenStuck("saved out/ticket-partial.md")
	if out := first.out.String(); !strings.Contains(out, `"reproducer": "out/reproducer"`) || strings.Count(out, "It was not examined") != 1 {
		t.Errorf("want one benchmark examined and one not, and got:\n%s", out)
	}
	in(t, first.Dir, line+" --bench Alloc/alignment//posix_memalign").ends(0, "saved out/ticket.md")
	if !strings.Contains(first.read("out/ticket.md"), "cd reproducer-2 ") {
		t.Errorf("the ticket does not name its own reproducer:\n%s", first.read("out/ticket.md"))
	}
}

func TestExplainEndsAHangingReproducerAndItsChildren(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "make", "make")
	// Only a reproducer runs with LD_DEBUG.
	hanging := libraryOf(t, "libhanging.so", `#include <stdio.h>
	int posix_memalign(void **out, size_t align, size_t size) {
		if (!getenv("LD_DEBUG"))
			return !(*out = memalign(align, size));
		if (fork() == 0)
			dprintf(open(getenv("STUCK"), O_CREAT | O_WRONLY, 0600), "%d", setsid());
		sleep(120);
		abort();
	}`)
	s := in(t, t.TempDir(), "accelbench explain system "+hanging+" --bench Alloc/alignment//posix_memalign --rounds 1 --timeout 2s -o out")
	s.ends(0, "saved out/ticket.md")
	if ticket := s.read("out/ticket.md"); !strings.Contains(ticket, "timed out after 2s") {
		t.Errorf("the ticket is:\n%s", ticket)
	}
	child, err := strconv.Atoi(s.read("stuck"))
	check(t, err)
	if err := unix.Kill(child, 0); err != unix.ESRCH {
		t.Errorf("the driver's child %d outlived explain: %v", child, err)
	}
}

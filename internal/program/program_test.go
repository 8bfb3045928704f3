//go:build linux && cgo

package program

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

func shell(t *testing.T, script string, limit time.Duration, env ...string) *Result {
	t.Helper()
	result, err := Command{Argv: []string{"sh", "-c", script}, Env: os.Environ(), Limit: limit}.Run(t.Context(), env...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOutcomes(t *testing.T) {
	for script, want := range map[string]struct {
		outcome     record.Outcome
		reason, log string
	}{
		`echo "$WORD"`:                  {record.OK, "", "a b"},
		"echo out; echo err >&2;exit 7": {record.Failed, "the program ended: exit status 7", "out\nerr"},
		"kill -SEGV $$":                 {record.Crashed, "the program ended: signal: segmentation fault", ""},
		"kill -TERM 0":                  {record.Crashed, "the program ended: signal: terminated", ""},
	} {
		r := shell(t, script, time.Minute, "WORD=first", "WORD=a b")
		if r.Outcome != want.outcome || r.Reason != want.reason || r.Log() != want.log {
			t.Errorf("%s: got %s, %q and %q", script, r.Outcome, r.Reason, r.Log())
		}
	}
	if r := shell(t, "sleep 600", 50*time.Millisecond); r.Outcome != record.Timeout {
		t.Errorf("a program that hangs is %s", r.Outcome)
	}
	if _, err := (Command{Argv: []string{"no-such-program"}, Limit: time.Minute}).Run(t.Context()); !errors.Is(err, syscall.ENOENT) {
		t.Errorf("a missing program gives %v", err)
	}
}

func TestCostsAreTheProgramsOwn(t *testing.T) {
	const size = 40 << 20
	small := shell(t, "sleep 0.2", time.Minute)
	large := shell(t, "dd if=/dev/zero of=/dev/null count=1 bs="+strconv.Itoa(size), time.Minute)
	if small.Wall < 200*time.Millisecond || small.CPU >= small.Wall || large.CPU == 0 {
		t.Errorf("sleeping took %v with %v of CPU, and working %v of CPU", small.Wall, small.CPU, large.CPU)
	}
	if large.PeakBytes < size || small.PeakBytes > 5<<20 && !testenv.Race() && !testenv.Sanitized() {
		t.Errorf("the peaks are %d and %d bytes", small.PeakBytes, large.PeakBytes)
	}
}

func TestDescendantsEnd(t *testing.T) {
	// The sleeper has a session of its own, and holds the output open.
	const daemon = `setsid sh -c 'echo $$ >"$PID.new"; mv "$PID.new" "$PID"; exec sleep 600' & until [ -e "$PID" ]; do sleep 0.01; done; `
	for _, cancelled := range []bool{false, true} {
		file := filepath.Join(t.TempDir(), "pid")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		script := daemon
		if cancelled {
			script += "sleep 600"
			go func() {
				for _, err := os.Stat(file); err != nil && ctx.Err() == nil; _, err = os.Stat(file) {
					time.Sleep(10 * time.Millisecond)
				}
				cancel()
			}()
		}
		if _, err := (Command{Argv: []string{"sh", "-c", script}, Env: os.Environ(), Limit: time.Minute}).Run(ctx, "PID="+file); cancelled != (err != nil) {
			t.Fatalf("cancelled: %v; error: %v", cancelled, err)
		}
		pid, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat("/proc/" + strings.TrimSpace(string(pid))); err == nil {
			t.Errorf("cancelled: %v; process %s is still there", cancelled, pid)
		}
	}
}

func TestBackgroundWorkCounts(t *testing.T) {
	if r := shell(t, "(sleep 0.2; echo late) & echo early", time.Minute); r.Outcome != record.OK || r.Wall < 200*time.Millisecond || r.Log() != "early\nlate" {
		t.Errorf("%s after %v, with %q", r.Outcome, r.Wall, r.Log())
	}
	if r := shell(t, "setsid sleep 600 &", time.Minute); r.Outcome != record.OK || r.Daemon == "" {
		t.Errorf("%s, with the daemon %q", r.Outcome, r.Daemon)
	}
	testenv.NeedFull(t)
	if r := shell(t, "sleep 600 &", time.Minute); r.Outcome != record.Failed || r.Unfinished != "sleep" {
		t.Errorf("%s, with %q unfinished", r.Outcome, r.Unfinished)
	}
}

func TestASideStaysOneWordInAShellCommand(t *testing.T) {
	d := measure.Driver{Label: "a/b", Path: `/x 'y' "z" $(exit 1) \`}
	script := expandInShell(`label=kept; printf '%s\n' {driver} "<{driver}>" '<{driver}>' \'{label} ${label}`, d)
	want := d.Path + "\n<" + d.Path + ">\n<" + d.Path + ">\n'a_b\nkept"
	if r := shell(t, script, time.Minute); r.Log() != want {
		t.Errorf("%s printed\n%s", script, r.Log())
	}
}

func TestAFloodKeepsItsStartAndEnd(t *testing.T) {
	const flood = "echo first 1; yes 0123456789 | head -n 4000000; echo last 2; echo "
	r, other := shell(t, flood+"a", time.Minute), shell(t, "echo first 1; yes 0123456789 | head -n 4000001; echo last 2; echo a", time.Minute)
	if text := r.Stdout.Text(); !r.Stdout.Cut() || len(text) > 3*keptBytes || r.Stdout.Size != 44000017 {
		t.Errorf("kept %d of %d bytes", len(text), r.Stdout.Size)
	}
	if r.Stdout.Digest() == other.Stdout.Digest() {
		t.Error("the digest misses the middle")
	}
	for text, want := range map[string]float64{`a=first (\d)`: 1, `b=last (\d)`: 2} {
		m, _ := ParseMetric(text)
		if got, err := m.Find(r); !slices.Equal(got, []Match{{Value: want}}) {
			t.Errorf("%s found %v, %v", text, got, err)
		}
	}
}

func TestAFileLeftByAnEarlierRunIsNotThisOnes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	digestAfter := func(script string) (string, error) {
		watch := WatchFile(path)
		shell(t, script, time.Minute, "OUT="+path)
		data, err := watch.Read()
		return digestOf(data), err
	}
	first, err := digestAfter(`echo a >"$OUT"`)
	again, _ := digestAfter(`echo a >"$OUT"`)
	other, _ := digestAfter(`echo b >"$OUT"`)
	if err != nil || first != again || first == other {
		t.Errorf("the digests are %s, %s and %s; %v", first, again, other, err)
	}
	if _, err := digestAfter("true"); err == nil {
		t.Error("a file that was not written has a digest")
	}
}

func TestTracingSeesADescendantsLibraries(t *testing.T) {
	library := testenv.SystemFile(t, "/usr/lib/*/libjemalloc.so.2", "libjemalloc2")
	for script, want := range map[string]bool{"LD_PRELOAD=" + library + " /bin/true; exit 0": true, "/bin/true": false} {
		_, loaded, err := Command{Argv: []string{"sh", "-c", script}, Env: os.Environ(), Limit: time.Minute}.trace(t.Context(), t.TempDir(), nil)
		if err != nil || len(loaded.Libraries) == 0 || slices.Contains(loaded.Libraries, library) != want {
			t.Errorf("%s loaded %q; %v", script, loaded, err)
		}
	}
}

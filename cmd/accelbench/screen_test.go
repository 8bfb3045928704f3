package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/wrap"
)

// onScreen runs a command line, checks that both streams together fit the screen, and returns them.
func onScreen(t *testing.T, args ...string) string {
	t.Helper()
	var screen strings.Builder
	err := execute(args, streams{out: &screen, err: &screen})
	if _, status := err.(exitStatus); err != nil && !status {
		t.Fatal(err)
	}
	lines := strings.Split(screen.String(), "\n")
	for _, line := range lines {
		if len(lines) > 40 || wrap.Width(line) > 100 {
			t.Fatalf("%s does not fit the screen:\n%s", args, &screen)
		}
	}
	return screen.String()
}

func TestStoredRunsFitTheScreen(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(referenceDir, "software")
	old, new := filepath.Join(dir, "pocl-5.0.txt"), filepath.Join(dir, "pocl-7.1.txt")
	for _, args := range [][]string{{"report", dir}, {"history", dir}, {"compare", old, new}} {
		if screen := onScreen(t, args...); !strings.Contains(screen, "Alloc") {
			t.Errorf("%s says nothing of allocation:\n%s", args, screen)
		}
	}
	var out, warnings strings.Builder
	if err := execute([]string{"compare", old, new, "--format", "json"}, streams{out: &out, err: &warnings}); err != exitFailed {
		t.Fatal(err)
	}
	var got struct {
		Groups []struct{ Title, Verdict string }
	}
	if err := json.Unmarshal([]byte(out.String()), &got); err != nil {
		t.Fatal(err)
	}
	slowdowns := 0
	for _, g := range got.Groups {
		if g.Verdict == "slower" && strings.HasPrefix(g.Title, "Alloc") {
			slowdowns++
		}
	}
	if slowdowns < 1 || slowdowns > 2 {
		t.Errorf("the allocation slowdown is in %d groups: %q", slowdowns, got.Groups)
	}
}

func TestWarningsAndManyChangesShareTheScreen(t *testing.T) {
	t.Parallel()
	write := func(level int) string {
		var text strings.Builder
		for i := range 300 * 10 {
			fmt.Fprintf(&text, "BenchmarkN%d 1 %d ns/op\nBenchmarkBad 1 NaN ns/op\n", i%300, 1000+level*(i%3/2)+i/300)
		}
		path := filepath.Join(t.TempDir(), "run.txt")
		if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	screen := onScreen(t, "compare", write(0), write(2000))
	shown := strings.Count(screen, "times slower")
	for _, want := range []string{"more; --all lists them", "FAIL: 100 slower", fmt.Sprintf("… and %d more\n", 100-shown)} {
		if shown == 0 || !strings.Contains(screen, want) {
			t.Errorf("the screen lacks %q:\n%s", want, screen)
		}
	}
}

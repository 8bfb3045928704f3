package suggest

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/wrap"
)

// stored returns the run that a file with this header reads as.
func stored(t *testing.T, h record.Header) *record.Run {
	t.Helper()
	var file bytes.Buffer
	w := record.NewWriter(&file, h)
	w.Sample("Some/row", 1, record.Value{Value: 1, Unit: record.Seconds})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	runs, err := record.Read(&file, "file")
	if err != nil {
		t.Fatal(err)
	}
	return runs[0]
}

var (
	showable = []string{"a", "word", "/", " ", "  ", "'", `"`, `\`, "$HOME", "`id`", "$(id)", "*", "?", "[a]", "{a,b}", "~", "#", "!", "=", "-", ";", "&", "|", "<", ">", "(", ")", "%s", "é", "世", strings.Repeat("it's ", 9)}
	hidden   = []string{"\n", "\t", "\r", "\x1b[2J", "\u00a0", "\u202e", "\xff"}
)

func TestAShellGivesTheSameArgumentsAndVariables(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "accelbench"), []byte("#!/bin/sh\nprintf '%s\\0' \"$KNOB\" \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := func() (s string) {
			for range r.IntN(8) {
				s += showable[r.IntN(len(showable))]
			}
			return s
		}
		parts := []string{"/" + text(), text(), "--kernel=" + text(), text(), text()}
		canShow := seed%3 != 0
		if !canShow {
			parts[r.IntN(len(parts))] += hidden[r.IntN(len(hidden))] + text()
		}
		driver, knob, flag, program := parts[0], parts[1], parts[2], parts[3:]
		run := stored(t, record.Header{Tool: "v1", Node: "n", Driver: driver, Env: map[string]string{"KNOB": knob}, Flags: []string{flag}, Command: program})
		setup, end := Recorded(run, run), slices.Concat([]string{flag, "--"}, program)
		for _, c := range []struct{ command, want []string }{
			{setup.Single("run"), slices.Concat([]string{knob, "run", "--driver", driver}, end)},
			{setup.Pair("ab"), slices.Concat([]string{"", "ab", driver, driver, "--old-env", "KNOB=" + knob, "--new-env", "KNOB=" + knob}, end)},
		} {
			width := 20 + r.IntN(80)
			lines := wrap.ShellLines(c.command, width)
			if slices.ContainsFunc(lines, func(line string) bool { return wrap.Width(line) > width }) {
				t.Errorf("seed %d: wider than %d: %q", seed, width, lines)
			}
			for _, script := range []string{wrap.ShellLine(c.command), strings.Join(lines, "\n")} {
				if (script != "") != canShow {
					t.Fatalf("seed %d: %q is shown as %q", seed, c.want, script)
				} else if script == "" {
					continue
				}
				sh := exec.Command("sh", "-c", script)
				sh.Dir, sh.Env = dir, []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
				if got, err := sh.Output(); err != nil || string(got) != strings.Join(c.want, "\x00")+"\x00" {
					t.Fatalf("seed %d: %s\ngave %q (%v), want %q", seed, script, got, err, c.want)
				}
			}
		}
	}
}

func TestNoCommandUnlessTheFileHoldsAllOfIt(t *testing.T) {
	for name, h := range map[string]record.Header{
		"a hidden argument":         {Node: "n", Command: []string{"job", record.Hidden("12")}},
		"one of an earlier release": {Node: "n", Command: []string{"job", "--token=(hidden)"}},
		"a hidden variable":         {Node: "n", Env: map[string]string{"A": record.Hidden("12")}},
		"a hidden flag":             {Node: "n", Flags: []string{"--metric=" + record.Hidden("12")}},
		"an anonymized run":         {Driver: "liba.so"},
		"a variable like a flag":    {Node: "n", Env: map[string]string{"-S": "x"}},
		"a driver like a flag":      {Node: "n", Driver: "--force"},
	} {
		h.Tool = "v1"
		run := stored(t, h)
		if setup := Recorded(run, run); setup.Pair("ab") != nil || setup.Single("run") != nil {
			t.Errorf("%s: got %q and %q", name, setup.Pair("ab"), setup.Single("run"))
		}
	}
}

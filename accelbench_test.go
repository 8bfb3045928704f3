//go:build linux && cgo

package accelbench

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

func TestMain(m *testing.M) {
	ServeIfWorker()
	os.Exit(m.Run())
}

// As a module of its own, the example can import nothing internal.
func TestExampleIsAnOutsideProgram(t *testing.T) {
	const module = "github.com/accelbench/accelbench"
	root, err := os.Getwd()
	dir := t.TempDir()
	if err := errors.Join(err, os.CopyFS(dir, os.DirFS("examples/owncase"))); err != nil {
		t.Fatal(err)
	}
	run := func(program string, args ...string) []byte {
		t.Helper()
		command := exec.CommandContext(t.Context(), program, args...)
		command.Dir = dir
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, output)
		}
		return output
	}
	// Our own requirements and sums spare the test a download.
	run("cp", filepath.Join(root, "go.mod"), filepath.Join(root, "go.sum"), ".")
	run("go", "mod", "edit", "-module=example.com/owncase", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	run("go", "build", "-o", "owncase")
	output := run("./owncase", "host")
	if !regexp.MustCompile(`(?m)^Copy/upload/backend=host/memory=shm/size=1MiB: [1-9][\d.]* µs, the median of 3$`).Match(output) {
		t.Errorf("the example printed:\n%s", output)
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"unknown backend":  {Backends: []string{"opengl"}},
		"matches nothing":  {Backends: []string{"host"}, Bench: "Nothing"},
		"no such file":     {Driver: "absent"},
		"negative":         {Rounds: -1},
		"two points named": {Backends: []string{"host"}, Bench: "Twice"},
	} {
		if err := Run(t.Context(), io.Discard, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}

func init() {
	bench.Register(bench.Case{Case: record.Case{Name: "Twice/named", Version: 1}, Points: func(bench.Plan) []bench.Point {
		return slices.Repeat([]bench.Point{{Unsupported: errors.ErrUnsupported}}, 2)
	}})
}

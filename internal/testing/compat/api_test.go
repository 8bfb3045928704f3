//go:build linux && cgo

package compat

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

const module = "github.com/accelbench/accelbench"

func TestReleasedProgramsCompile(t *testing.T) {
	folders, err := filepath.Glob(filepath.Join(testenv.Root(), "internal/testing/compat/testdata/released/*"))
	if err != nil || len(folders) == 0 {
		t.Fatalf("no released programs: %v", err)
	}
	// -export compiles each package, and links none.
	goList(t, testenv.Root(), append([]string{"-export"}, folders...)...)
}

// goList returns the lines that "go list" prints in dir.
func goList(t *testing.T, dir string, args ...string) []string {
	t.Helper()
	// go test reruns a cached test only if something that the test itself read has changed.
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != dir && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		return err
	}))
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "go", append([]string{"list", "-buildvcs=false"}, args...)...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

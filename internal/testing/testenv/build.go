package testenv

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/kernels"
	_ "github.com/accelbench/accelbench/kernels/catalog" // registers the programs
)

// CC runs the C compiler with warnings as errors, and returns its output. Sources can
// include the headers of kernels/src, such as "run_c.h", and of backends/driver.
func CC(args ...string) (string, error) {
	command := strings.Fields(cmp.Or(os.Getenv("CC"), "gcc"))
	command = append(command, "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter",
		"-I"+filepath.Join(Root(), "kernels", "src"), "-I"+filepath.Join(Root(), "backends", "driver"))
	output, err := exec.Command(command[0], append(command[1:], args...)...).CombinedOutput()
	return string(output), err
}

// SharedLibrary builds a library from the compiler's arguments, under a file name in a folder that ends with the test.
func SharedLibrary(t testing.TB, name string, args ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), name)
	link(t, library, args)
	return library
}

func link(t testing.TB, library string, args []string) {
	t.Helper()
	args = append([]string{"-shared", "-fPIC", "-pthread", "-o", library}, args...)
	if !required() {
		args = append(args, "-Wno-error") // Another compiler has other warnings.
	}
	if output, err := CC(append(args, "-lm", "-ldl")...); err != nil {
		t.Fatalf("building %s: %v\n%s", filepath.Base(library), err, output)
	}
}

// Programs returns a shared library of every kernel compiled as C, in which Program.Entry
// names an ab_entry of launch_c.h. It is kept in the user's cache until a source changes.
func Programs(t testing.TB) string {
	t.Helper()
	digest := sha256.New()
	fmt.Fprintln(digest, os.Getenv("CC"))
	for _, p := range kernels.All() {
		fmt.Fprint(digest, p.Source(kernels.C))
	}
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "accelbench-tests"); err != nil || os.MkdirAll(cache, 0o755) != nil {
		cache = t.TempDir()
	}
	library := filepath.Join(cache, fmt.Sprintf("libprograms-%x.so", digest.Sum(nil)[:8]))
	if _, err := os.Stat(library); err == nil {
		return library
	}
	removeOld(cache)
	// Other packages' tests may be building it too, so it appears by a rename.
	scratch, err := os.MkdirTemp(cache, "build")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	var sources []string
	for _, p := range kernels.All() {
		source := filepath.Join(scratch, p.Name+".c")
		if err := os.WriteFile(source, []byte(p.Source(kernels.C)), 0o644); err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	built := filepath.Join(scratch, "programs.so")
	link(t, built, sources)
	if err := os.Rename(built, library); err != nil {
		t.Fatal(err)
	}
	return library
}

// removeOld removes the libraries of earlier sources. Recent ones stay, since another checkout may be using them.
func removeOld(cache string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 7*24*time.Hour {
			os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}

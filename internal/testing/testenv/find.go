// Package testenv finds the drivers that tests need, builds test doubles, and gives a test a process of its own.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/accelbench/accelbench/backends/drivertest/testproc"
)

// Full reports whether the slow checks are wanted.
func Full() bool { return os.Getenv("ACCELBENCH_FULL") == "1" }

// NeedFull skips a test that is too slow for `make test`.
func NeedFull(t testing.TB) {
	t.Helper()
	if !Full() {
		t.Skip("slow; make check-full runs it")
	}
}

// Sanitized reports whether the test binary has a sanitizer, which replaces the C allocator.
func Sanitized() bool { return testproc.Sanitized() }

// Race reports whether the test binary has the race detector, which maps far more memory than the program.
func Race() bool { return testproc.BuiltWith("-race") }

// required reports whether this is a machine on which everything is installed at known versions, as in CI.
func required() bool { return os.Getenv("ACCELBENCH_REQUIRE_DRIVERS") == "1" }

// Missing skips the test for want of something, or fails it where everything should be installed.
func Missing(t testing.TB, what, remedy string) {
	t.Helper()
	if required() {
		t.Fatalf("%s is required but missing: %s", what, remedy)
	}
	t.Skipf("%s is missing: %s", what, remedy)
}

// Root returns the repository's root, or the working folder for a test binary that runs outside it.
func Root() string {
	start, _ := os.Getwd()
	for folder := start; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return start
}

// Prefix returns the absolute path of .drivers/name, such as "pocl-7.1".
func Prefix(t testing.TB, name string) string {
	t.Helper()
	prefix := filepath.Join(Root(), ".drivers", name)
	if _, err := os.Stat(filepath.Join(prefix, ".installed")); err != nil {
		Missing(t, name, "run scripts/install-drivers "+name)
	}
	return prefix
}

// SystemFile returns the first match of a pattern, such as "/usr/lib/*/libjemalloc.so.2", that a Debian package installs.
func SystemFile(t testing.TB, pattern, debianPackage string) string {
	t.Helper()
	matches, _ := filepath.Glob(pattern)
	if len(matches) == 0 {
		Missing(t, pattern, "install "+debianPackage)
	}
	return matches[0]
}

// Tool returns the path of a program that a Debian package installs.
func Tool(t testing.TB, name, debianPackage string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name, "install "+debianPackage)
	}
	return path
}

package testenv

import (
	"path/filepath"
	"testing"
)

// CLFFT builds the job of testdata/clfft.c, whose 1,024 points come out wrong on PoCL 7.1 and right on 5.0 and 6.0.
func CLFFT(t testing.TB) string {
	t.Helper()
	SystemFile(t, "/usr/include/clFFT.h", "libclfft-dev")
	job := filepath.Join(t.TempDir(), "clfft")
	if output, err := CC("-o", job, filepath.Join(Root(), "internal/testing/testenv/testdata/clfft.c"), "-lclFFT", "-l:libOpenCL.so.1"); err != nil {
		t.Fatalf("building the clFFT job: %v\n%s", err, output)
	}
	return job
}

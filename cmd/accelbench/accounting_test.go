//go:build linux && cgo

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record/harness"
)

// allocator returns a library whose posix_memalign gives the value of a C expression.
func allocator(t *testing.T, pointer string) string {
	if testenv.Sanitized() {
		t.Skip("a sanitizer brings its own allocator")
	}
	source := filepath.Join(t.TempDir(), "allocator.c")
	const text = "#include <malloc.h>\nint posix_memalign(void **out, size_t align, size_t size) { (void)align; return (*out = %s) ? 0 : 12; }\n"
	check(t, os.WriteFile(source, fmt.Appendf(nil, text, pointer), 0o600))
	return testenv.SharedLibrary(t, "libjemalloc.so", source)
}

func TestALostBackendFails(t *testing.T) {
	t.Parallel()
	host, cuda := allocator(t, "memalign(align, size)"), gpudouble.Double{}.Build(t)
	prefixes := t.TempDir()
	for link, library := range map[string]string{"both/lib": host, "both/lib64": cuda, "lost/lib": host} {
		check(t, os.MkdirAll(filepath.Join(prefixes, filepath.Dir(link)), 0o755))
		check(t, os.Symlink(filepath.Dir(library), filepath.Join(prefixes, link)))
	}
	const hostRow, cudaRow = " --rounds 1 --bench Atomic/op/backend=host//op=add64", " --rounds 1 --only timings --bench Launch/stream/backend=cuda/alive=0"
	const lost = "Harness/load on cuda: no longer runs"
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"ab @both @lost" + hostRow, 1, lost},
		{"ab @both @lost" + cudaRow, 1, "Launch/stream"},
		{"ab @both @lost --backend host" + hostRow, 3, "UNDECIDED"},
		{"ab @lost @both" + hostRow, 3, "cuda is left out, since only both serves it"},
		{"bisect @both again=@both @lost later=@lost" + hostRow, 1, "The first bad driver is lost"},
		{"bisect @both again=@both @lost" + cudaRow, 1, "The first bad driver is lost"},
	} {
		s := newSession(t, "accelbench "+strings.ReplaceAll(c.line, "@", prefixes+"/")).start()
		s.ends(c.status, "")
		if screen := s.log.String() + s.out.String(); !strings.Contains(screen, c.want) {
			t.Errorf("%s: want %q in:\n%s", c.line, c.want, screen)
		}
		if c.status == 1 {
			_, suggested, _ := strings.Cut(s.out.String(), "\n  accelbench ")
			suggested, _, _ = strings.Cut(suggested, "\n\n")
			next := newSession(t, "accelbench "+suggested).start()
			if next.ends(0, ""); !strings.Contains(next.out.String(), "lost holds no driver") {
				t.Errorf("%s suggests %s, which prints:\n%s", c.line, suggested, &next.out)
			}
		}
	}
}

func TestARunCountsTheDevicesThatItDoesNotMeasure(t *testing.T) {
	t.Parallel()
	s := newSession(t, "accelbench run --only timings --rounds 1 --bench Launch/stream//alive=0 -o run.txt --driver "+gpudouble.Double{}.Build(t)).start()
	s.ends(0, "saved")
	if d := s.saved("run.txt")[0].Device("Launch/stream/backend=cuda"); d.Details[harness.DeviceCount] != "2" {
		t.Errorf("the double has two GPUs, and the file has %+v", d)
	}
}

func TestAFailedCheckFailsRun(t *testing.T) {
	t.Parallel()
	const line = "accelbench run --only checks --bench Alloc/alignment//memory=posix_memalign --driver "
	newSession(t, line+allocator(t, "malloc(size)")).start().ends(1, "with a fault: 0; failed findings: 1")
	newSession(t, line+allocator(t, "memalign(align, size)")).start().ends(0, "saved")
}

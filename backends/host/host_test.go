//go:build linux && cgo

package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/drivertest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	_ "github.com/accelbench/accelbench/kernels/catalog" // registers the programs
)

func must[T *driver.Buffer | *driver.Handle | []byte](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, options driver.Options) driver.Device {
	t.Helper()
	d, err := New().Open(0, options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func memory(t *testing.T, name string) *driver.Memory {
	t.Helper()
	m, err := open(t, driver.Options{}).Memory(name)
	if err != nil && name == "thp" {
		t.Skip("huge pages are off: ", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestConformance(t *testing.T) { drivertest.Run(t, New(), driver.Options{}) }

func TestEveryProgramIsCompiledIn(t *testing.T) {
	d := open(t, driver.Options{})
	for _, p := range kernels.All() {
		if k, err := d.Build(p, driver.BuildOptions{}); err == nil {
			k.Close()
		} else if d.Info().CanRun(p) == nil {
			t.Error(err)
		}
	}
}

func TestAllocators(t *testing.T) {
	if testenv.Sanitized() {
		t.Skip("a sanitizer brings its own allocator")
	}
	for _, c := range []struct{ name, file, debian string }{
		{"jemalloc", "libjemalloc.so.2", "libjemalloc2"},
		{"mimalloc", "libmimalloc.so.2", "libmimalloc2.0"},
		{"tcmalloc", "libtcmalloc_minimal.so.4", "libtcmalloc-minimal4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			library := testenv.SystemFile(t, "/usr/lib/*/"+c.file, c.debian)
			selection, _ := New().Locate(library)
			if !testenv.InChild(t, selection.Env...) {
				return
			}
			options := driver.Options{Library: selection.Library}
			if info := open(t, options).Info(); info.Driver != c.name || !regexp.MustCompile(`^\d+(\.\d+)+$`).MatchString(info.Version) {
				t.Errorf("the driver is %q, version %q", info.Driver, info.Version)
			}
			drivertest.Run(t, New(), options)
		})
	}
}

func TestUnknownAllocatorInAPrefixWithASpace(t *testing.T) {
	if testenv.Sanitized() {
		t.Skip("a sanitizer brings its own allocator")
	}
	prefix := filepath.Join(t.TempDir(), "my prefix")
	library := filepath.Join(prefix, "lib", "libjemalloc.so.9")
	built := testenv.SharedLibrary(t, "forward.so", "testdata/forward.c")
	if err := errors.Join(os.MkdirAll(filepath.Dir(library), 0o755), os.Rename(built, library)); err != nil {
		t.Fatal(err)
	}
	selection, _ := New().Locate(prefix)
	if selection.Library != library {
		t.Fatalf("located %+v", selection)
	}
	if _, err := New().Open(0, driver.Options{Library: library}); err == nil {
		t.Error("an allocator that is not loaded was accepted")
	}
	if testenv.InChild(t, selection.Env...) {
		if info := open(t, driver.Options{}).Info(); info.Driver != "libjemalloc.so.9" || info.Version != "unknown" {
			t.Errorf("the driver is %q, version %q", info.Driver, info.Version)
		}
	}
}

func TestMimallocVersion(t *testing.T) {
	for n, want := range map[int]string{209: "2.0.9", 3210: "3.2.10", 30401: "3.4.1"} {
		if got := mimallocVersion(n); got != want {
			t.Errorf("%d is spelled %s, want %s", n, got, want)
		}
	}
}

func TestMappingsRefuseIllegalArguments(t *testing.T) {
	for _, name := range []string{"mmap", "shm", "thp"} {
		for _, c := range [][2]uint64{{0, 0}, {4096, 48}, {4096, 3 << 20}} {
			if _, err := memory(t, name).Alloc(c[0], c[1]); !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%s, size and alignment %v: got %v, want a refusal", name, c, err)
			}
		}
		if _, err := memory(t, name).Alloc(^uint64(0)-100, 2<<20); err == nil {
			t.Errorf("%s: a size that overflows was accepted", name)
		}
	}
}

func TestAFailedFreeIsNoRefusal(t *testing.T) {
	m := memory(t, "mmap")
	b := must(m.Alloc(4096, 0))
	defer m.Free(b)
	if err := m.Free(&driver.Buffer{Host: b.Host}); err == nil || errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "EINVAL") {
		t.Errorf("unmapping no bytes gave %v, want a failure", err)
	}
}

func TestAlignedMappingsReturnTheirSlack(t *testing.T) {
	mappings := func() int { return strings.Count(string(must(os.ReadFile("/proc/self/maps"))), "\n") }
	for _, name := range []string{"mmap", "shm", "thp"} {
		m, before := memory(t, name), mappings()
		for range 300 {
			if err := m.Free(must(m.Alloc(5000, 4<<20))); err != nil {
				t.Fatal(err)
			}
		}
		if left := mappings() - before; left > 100 {
			t.Errorf("%s left %d mappings", name, left)
		}
	}
}

func TestHugePagesAreAdvised(t *testing.T) {
	m := memory(t, "thp")
	b := must(m.Alloc(4<<20, 0))
	defer m.Free(b)
	_, mapping, _ := strings.Cut(string(must(os.ReadFile("/proc/self/smaps"))), fmt.Sprintf("\n%x-", b.Address))
	if flags := regexp.MustCompile(`VmFlags:.*`).FindString(mapping); !strings.Contains(flags, " hg") {
		t.Errorf("the mapping has %q", flags)
	}
}

func TestBadHandlesAreRefused(t *testing.T) {
	m := memory(t, "shm")
	b := must(m.Alloc(4096, 0))
	h := must(m.Export(b, 0))
	if _, err := m.Export(b, 4096); err == nil {
		t.Error("an offset past the end was exported")
	}
	m.Free(b)
	if known, _ := m.Query(b.Address); known {
		t.Error("a freed buffer is still known")
	}
	defer m.Free(must(m.Alloc(4096, 0)))
	for want, h := range map[string]*driver.Handle{"was freed": h, "not a handle": {}} {
		if _, err := m.Open(h); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// As root, neither /proc's access rules nor RLIMIT_MEMLOCK apply.
func TestAsAnOrdinaryUser(t *testing.T) {
	if !testenv.InChild(t) {
		return
	}
	err := unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{})
	if os.Getuid() == 0 {
		const nobody = 65534
		err = errors.Join(err, unix.Setuid(nobody), unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0))
	}
	if err != nil {
		t.Skip("cannot become an ordinary user: ", err)
	}
	m := memory(t, "shm")
	b := must(m.Alloc(4096, 0))
	*(*byte)(b.Host) = 42
	if got := *(*byte)(must(m.Open(must(m.Export(b, 0)))).Host); got != 42 {
		t.Errorf("the opened buffer holds %d", got)
	}
	if testenv.Sanitized() {
		return // it makes mlock do nothing
	}
	if _, err := memory(t, "mmap").Pin(b.Host, 4096); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "ulimit -l") {
		t.Errorf("pinning past the limit gave %v", err)
	}
}

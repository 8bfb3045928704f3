//go:build linux && cgo

package host

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

static const char *file_of(void *symbol) {
	Dl_info found;
	return symbol && dladdr(symbol, &found) ? found.dli_fname : NULL;
}
static const char *serving_file(void) { return file_of(dlsym(RTLD_DEFAULT, "posix_memalign")); }

static const char *jemalloc_version(void *mallctl) {
	const char *version = NULL;
	size_t size = sizeof version;
	((int (*)(const char *, void *, size_t *, void *, size_t))mallctl)("version", &version, &size, NULL, 0);
	return version;
}
static int mimalloc_version(void *f) { return ((int (*)(void))f)(); }
static const char *tcmalloc_version(void *f) { return ((const char *(*)(int *, int *, const char **))f)(NULL, NULL, NULL); }
static const char *glibc_version(void *f) { return ((const char *(*)(void))f)(); }
*/
import "C"

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/internal/dl"
)

// An allocator is the library that serves posix_memalign in this process.
type allocator struct{ file, name, version string }

var knownAllocators = []struct {
	name, symbol string
	version      func(symbol unsafe.Pointer) string
}{
	{"jemalloc", "mallctl", func(f unsafe.Pointer) string {
		release, _, _ := strings.Cut(C.GoString(C.jemalloc_version(f)), "-0-g") // no commits past the release
		return release
	}},
	{"mimalloc", "mi_version", func(f unsafe.Pointer) string { return mimallocVersion(int(C.mimalloc_version(f))) }},
	{"tcmalloc", "tc_version", func(f unsafe.Pointer) string {
		return strings.TrimPrefix(C.GoString(C.tcmalloc_version(f)), "gperftools ")
	}},
	{"glibc", "gnu_get_libc_version", func(f unsafe.Pointer) string { return C.GoString(C.glibc_version(f)) }},
}

// mimallocVersion spells out 209 as 2.0.9. Later releases give the patch, and then the minor version, two digits.
func mimallocVersion(n int) string {
	switch {
	case n < 1000:
		return fmt.Sprintf("%d.%d.%d", n/100, n/10%10, n%10)
	case n < 10000:
		return fmt.Sprintf("%d.%d.%d", n/1000, n/100%10, n%100)
	}
	return fmt.Sprintf("%d.%d.%d", n/10000, n/100%100, n%100)
}

func servingAllocator() allocator {
	file := C.GoString(C.serving_file())
	if library, err := dl.Open(file); err == nil {
		for _, known := range knownAllocators {
			// A look-up also searches the library's dependencies, glibc among them.
			if f := library.Lookup(known.symbol); C.GoString(C.file_of(f)) == file && f != nil {
				return allocator{file, known.name, cmp.Or(known.version(f), "unknown")}
			}
		}
	}
	return allocator{file, filepath.Base(cmp.Or(file, "libc")), "unknown"}
}

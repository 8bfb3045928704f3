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
)

// These tests are of trouble that is not the driver's. It must give exit status 2, and name its cause.

const crowdedRow = "Alloc/crowded//memory=posix_memalign/alive=0"

// libraryOf builds a shared library from C source, for a worker to preload.
func libraryOf(t *testing.T, name, source string) string {
	if testenv.Sanitized() {
		t.Skip("a sanitizer must be the first library")
	}
	path := filepath.Join(t.TempDir(), "source.c")
	const headers = "#include <fcntl.h>\n#include <malloc.h>\n#include <stdlib.h>\n#include <sys/file.h>\n#include <unistd.h>\n"
	check(t, os.WriteFile(path, []byte(headers+source), 0o600))
	return testenv.SharedLibrary(t, name, path)
}

// withTempMount runs a script whose TMPDIR is "tmp", a file system of its own with those options.
func withTempMount(t *testing.T, options, script string) *session {
	const private = "unshare --map-root-user --mount sh script"
	prepare := func(script string) *session {
		s := newSession(t, private)
		script = fmt.Sprintf("mkdir tmp && mount -t tmpfs -o %s tmpfs tmp || exit 99\nexport TMPDIR=$PWD/tmp\n%s\n", options, script)
		check(t, os.WriteFile(filepath.Join(s.Dir, "script"), []byte(script), 0o600))
		return s
	}
	if err := prepare("true").Run(); err != nil {
		t.Skip("this machine allows no private mounts: ", err)
	}
	return prepare(script).start()
}

func TestABadTemporaryFolderIsNotTheDriversFault(t *testing.T) {
	t.Parallel()
	const full, noexec = `the folder \S+/tmp is full \(no space left on device\); set TMPDIR`, `the folder \S+/tmp is mounted noexec.*; set TMPDIR`
	const fill = `cat /dev/zero >$TMPDIR/fill`
	// The compiler builds the first kernel, and then finds the folder full.
	const compiler = "cat >cc <<'END'\n#!/bin/sh\n[ -e built ] && " + fill + "\ntouch built\nexec gcc \"$@\"\nEND\nchmod +x cc\n"
	filling := libraryOf(t, "libfilling.so", `int posix_memalign(void **out, size_t align, size_t size) {
		if (size == 64 && system("`+fill+`"))
			abort();
		return !(*out = memalign(align, size));
	}`)
	for name, c := range map[string]struct{ options, script, want string }{
		"full at the start": {"size=4k", briefRun, full},
		"out of inodes":     {"nr_inodes=1", briefRun, full},
		"full in a run":     {"size=16m", "accelbench ab system " + filling + " --rounds 1 --bench " + crowdedRow, full},
		"full in a search":  {"size=16m", compiler + "CC=./cc accelbench fuzz --backend host -o out; status=$?; ls out >&2; exit $status", full + `.*\n$`},
		"full in a program": {"size=16m", "accelbench run --backend host -- sh -c '" + fill + "'", full},
		"a full cache":      {"size=4k", "export XDG_CACHE_HOME=$TMPDIR TMPDIR=$PWD\naccelbench run --backend host -- false", `the folder \S+/tmp is full .*; set XDG_CACHE_HOME`},
		"noexec search":     {"noexec", "accelbench fuzz --backend host -o out", noexec},
		"noexec program":    {"noexec", "accelbench run --backend host -- sh -c 'cp /bin/true $TMPDIR && $TMPDIR/true'", noexec},
	} {
		t.Run(name, func(t *testing.T) { withTempMount(t, c.options, c.script).ends(2, c.want) })
	}
	t.Run("noexec and not needed", func(t *testing.T) { withTempMount(t, "noexec", briefRun).ends(0, "saved") })
}

func TestAPathThatTheLoaderCannotTakeIsRefused(t *testing.T) {
	t.Parallel()
	library, err := os.ReadFile(libraryOf(t, "lib.so", "int posix_memalign(void **out, size_t align, size_t size) { return !(*out = memalign(align, size)); }"))
	check(t, err)
	for path, misread := range map[string]string{
		"good (1).so": " ", "build 03:04/good.so": ":", "a:b/good.so": ":", "a b;c/good.so": ";", "$LIB/good.so": `\$LIB`,
		"my build/good.so": "", "a;b/good.so": "",
	} {
		s := newSession(t, briefRun+" --rounds 1 --driver './"+path+"'")
		check(t, os.MkdirAll(filepath.Join(s.Dir, filepath.Dir(path)), 0o777))
		check(t, os.WriteFile(filepath.Join(s.Dir, path), library, 0o666))
		if misread == "" {
			s.start().ends(0, "saved")
		} else {
			s.start().ends(2, `the loader cannot take the "`+misread+`" in .*symbolic link`)
		}
	}
}

func TestADeviceThatTheOtherSideHoldsIsRefused(t *testing.T) {
	t.Parallel()
	exclusive := libraryOf(t, "libexclusive.so", `__attribute__((constructor)) static void take(void) {
		if (flock(open("lock", O_CREAT | O_RDWR, 0600), LOCK_EX | LOCK_NB) != 0)
			_exit(1);
	}`)
	cuda := gpudouble.Double{}.Build(t)
	s := newSession(t, fmt.Sprintf("accelbench ab old=%s new=%[1]s --old-env LD_PRELOAD=%s --new-env LD_PRELOAD=%[2]s --bench IPC/query --rounds 1", cuda, exclusive))
	s.start().ends(2, `new cannot open CUDA test double 0 while another driver has it open.*"run" each driver by itself`)
}

func TestAMistakeInAKernelsDescriptionIsOneMessage(t *testing.T) {
	t.Parallel()
	const description = `{"source": "k.cl", "kernel": "scale", "global": [8], "args": [{"type": "float", "count": 8, "output": true}, {"type": "int", "value": 2}]}`
	s := newSession(t, "accelbench run --bench Kernel/user --kernel k.json -o old.txt --force --driver "+testenv.Prefix(t, "pocl-7.1"))
	for name, text := range map[string]string{"k.json": description, "k.cl": "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }", "old.txt": "earlier"} {
		check(t, os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o666))
	}
	s.start().ends(2, `^accelbench: --kernel: \S+k.json: argument 1 of the kernel, a, has the type float, and is described as int\n$`)
	if text, _ := os.ReadFile(filepath.Join(s.Dir, "old.txt")); !strings.HasPrefix(string(text), "earlier") {
		t.Errorf("the earlier results became %q", text)
	}
}

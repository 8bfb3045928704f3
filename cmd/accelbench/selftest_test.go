//go:build linux && cgo

package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/accelbench/accelbench/internal/testing/gpudouble"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

const selftestTo = "accelbench selftest -o node.tar.gz "

// unpacked returns the text of each file in the session's archive, or nil if there is none yet.
func (s *session) unpacked() map[string]string {
	s.t.Helper()
	file, err := os.Open(filepath.Join(s.Dir, "node.tar.gz"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	check(s.t, err)
	defer file.Close()
	plain, err := gzip.NewReader(file)
	check(s.t, err)
	files, archive := map[string]string{}, tar.NewReader(plain)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return files
		}
		check(s.t, err)
		text, err := io.ReadAll(archive)
		check(s.t, err)
		files[strings.TrimPrefix(header.Name, "node/")] = string(text)
	}
}

// summarizes requires an exit status, and a match in the archive's summary, which is also what was printed.
func (s *session) summarizes(status int, pattern string) map[string]string {
	s.t.Helper()
	s.start().ends(status, "saved node.tar.gz")
	files := s.unpacked()
	if summary := files["summary.txt"]; !regexp.MustCompile(pattern).MatchString(summary) || summary != s.out.String() {
		s.t.Errorf("want %q in the summary:\n%s\nIt printed:\n%s", pattern, summary, &s.out)
	}
	return files
}

func TestSelftestRefusesBadUsage(t *testing.T) {
	for flags, want := range map[string]string{
		"--budget 5s": "at least 10s", "--backend gpu": "unknown backend", "--driver /absent": "no such file", "host": "takes no operand",
		"-o out": "takes a file such as", "-o kept.tar.gz": "overwrites nothing", "-o kept.tar.gz/a.tar.gz": "not a directory",
	} {
		s := newSession(t, selftestTo+flags)
		check(t, os.WriteFile(filepath.Join(s.Dir, "kept.tar.gz"), nil, 0o666))
		s.start().ends(2, want)
	}
}

func TestSelftestFailsOnADriverThatDoesNotStart(t *testing.T) {
	line := "env DOUBLE_INIT_RESULT=803 " + selftestTo + "--driver " + gpudouble.Double{}.Build(t)
	newSession(t, line).summarizes(1, `FAIL cuda start\n +cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH.*\nEND FAILED`)
}

func TestSelftestLeavesAWholeArchiveWhenKilled(t *testing.T) {
	s := newSession(t, selftestTo+"--backend host").start()
	for limit := time.Now().Add(patience); !strings.Contains(s.unpacked()["summary.txt"], "conformance") && time.Now().Before(limit); {
		time.Sleep(10 * time.Millisecond)
	}
	check(t, s.Process.Kill())
	s.ends(-1, "")
	if summary := s.unpacked()["summary.txt"]; !strings.Contains(summary, "PASS host conformance") || strings.Contains(summary, "\nEND") {
		t.Errorf("the summary is:\n%s", summary)
	}
}

func TestSelftest(t *testing.T) {
	testenv.NeedFull(t)
	cuda := "--driver " + gpudouble.Double{}.Build(t)
	swiftShader := "--driver " + testenv.SystemFile(t, "/usr/lib/chromium/vk_swiftshader_icd.json", "chromium")
	for backend, flags := range map[string]string{"host": "--backend host", "vulkan": swiftShader, "cuda": cuda} {
		t.Run(backend, func(t *testing.T) {
			s := newSession(t, selftestTo+flags)
			s.budget = 8 * time.Minute
			files := s.summarizes(0, "\nEND passed")
			for _, file := range []string{"checks.txt", "timings.txt", "ab/new.txt", "compare.log", "explain/ticket.md"} {
				if files[backend+"-"+file] == "" {
					t.Errorf("the archive has no %s", file)
				}
			}
		})
	}
	t.Run("planted fault", func(t *testing.T) {
		newSession(t, "env DOUBLE_FAULT=one-id "+selftestTo+cuda+" --budget 45s").summarizes(1, `FAIL cuda conformance.*(\n  .*)+that of an earlier buffer`)
	})
	t.Run("slow contexts", func(t *testing.T) {
		began := time.Now()
		newSession(t, "env DOUBLE_START_LOG=starts "+selftestTo+cuda+" --budget 15s").summarizes(4, "\nCUT +cuda")
		if took := time.Since(began); took > 16*time.Second {
			t.Errorf("it took %v", took)
		}
	})
}

//go:build linux && cgo

package worker

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// loadedLibraries lists the files whose code is mapped into this process.
func loadedLibraries() (libraries []record.Library, err error) {
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	self, _ := executable()
	paths := map[string]bool{}
	for line := range strings.Lines(string(mappings)) {
		fields := strings.Fields(line)
		at := strings.IndexByte(line, '/')
		if at < 0 || !strings.Contains(fields[1], "x") {
			continue
		}
		if path := strings.TrimSuffix(line[at:], "\n"); path != self && !strings.HasPrefix(path, "/memfd:") && !strings.HasPrefix(path, "/dev/") {
			paths[path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		libraries = append(libraries, record.Library{Path: path, Build: BuildOf(path)})
	}
	return libraries, nil
}

// BuildOf returns the start of a library's GNU build id or, without one, of a digest of its code.
func BuildOf(path string) string {
	const idBytes, noteHeader = 8, 16
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if section := file.Section(".note.gnu.build-id"); section != nil {
		if note, _ := section.Data(); len(note) >= noteHeader+idBytes {
			return hex.EncodeToString(note[noteHeader:][:idBytes])
		}
	}
	digest := sha256.New()
	for _, segment := range file.Progs {
		if segment.Flags&elf.PF_X != 0 {
			io.Copy(digest, segment.Open())
		}
	}
	return hex.EncodeToString(digest.Sum(nil)[:idBytes])
}

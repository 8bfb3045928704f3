//go:build linux && cgo

// Package reproducer writes a folder that shows a fault to someone who does not have accelbench.
// It holds repro.c and a Makefile, and "make" builds ./repro with a C compiler and the API's own headers and loader.
//
// Its API is no promise, and may change in any release.
package reproducer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Flags are what make needs to compile and link against a backend's API.
type Flags struct{ Preprocessor, Libraries string }

// write creates dir, which must not exist yet, with source as its repro.c and a Makefile.
func write(dir string, flags Flags, source string) error {
	makefile := fmt.Sprintf(`CFLAGS ?= -O2

repro: repro.c
	$(CC) $(CFLAGS) $(CPPFLAGS) %s -o $@ repro.c $(LDFLAGS) %s
`, flags.Preprocessor, flags.Libraries)
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "repro.c"), []byte(source), 0o666)
}

// Comment turns any text into C comment lines.
func Comment(text string) string {
	// A backslash at the end of a line would join the next to it.
	text = strings.NewReplacer("\r", " ", "\\", "/", "??/", "?/").Replace(strings.TrimSpace(text))
	return strings.ReplaceAll("// "+strings.ReplaceAll(text, "\n", "\n// "), "// \n", "//\n")
}

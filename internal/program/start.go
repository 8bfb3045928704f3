//go:build linux && cgo

package program

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/measure"
)

// This file says why a program cannot be started, which the kernel's error seldom does.

// path returns the file that the command's name stands for, or "" if its PATH has none.
func (c Command) path() string {
	if strings.Contains(c.Argv[0], "/") {
		return c.Argv[0]
	}
	for _, folder := range filepath.SplitList(measure.Lookup(c.Env, "PATH")) {
		if path := filepath.Join(folder, c.Argv[0]); isFile(path) && unix.Access(path, unix.X_OK) == nil {
			return path
		}
	}
	return ""
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

var assignment = regexp.MustCompile(`^[a-zA-Z_]\w*=`)

func (c Command) cannotStart(err error) error {
	name, path := c.Argv[0], c.path()
	info, missing := os.Stat(path)
	var cause string
	switch {
	case missing == nil && info.IsDir():
		cause = "it is a folder"
	case missing == nil && errors.Is(err, fs.ErrPermission) && info.Mode()&0o111 == 0:
		cause = `it is not executable; run "chmod +x" on it`
	case hasWindowsLineEnds(path):
		cause = "its lines end in CRLF, so the carriage return counts as part of its interpreter's name; convert it with dos2unix"
	case missing == nil && errors.Is(err, fs.ErrNotExist):
		cause = fmt.Sprintf("it exists, but its interpreter %s does not; correct its first line, or build it for this machine", interpreterOf(path))
	case missing != nil && assignment.MatchString(name) && !strings.Contains(name, " "):
		cause = `no shell runs the command, so this sets no variable; put "env" before it`
	case missing != nil && strings.ContainsAny(name, " \t\n|;&<>"):
		cause = `no shell runs the command, so all of that is taken for the program's name; leave the quotes out, or put "sh -c" before it`
	case missing != nil && isFile(name):
		cause = "it is not on the PATH; type ./" + name
	default:
		return fmt.Errorf("cannot start %s: %w", name, err)
	}
	return fmt.Errorf("cannot start %s: %s", name, cause)
}

// shebang returns what follows #! in the first line of a script.
func shebang(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	line, _, _ := bytes.Cut(start, []byte("\n"))
	if text, ok := bytes.CutPrefix(line, []byte("#!")); ok {
		return string(text)
	}
	return ""
}

func hasWindowsLineEnds(path string) bool {
	return isFile(path) && strings.HasSuffix(shebang(path), "\r")
}

// interpreterOf returns the program that runs a script, or the loader of a binary.
func interpreterOf(path string) string {
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		if section := file.Section(".interp"); section != nil {
			name, _ := section.Data()
			return unix.ByteSliceToString(name)
		}
	}
	name, _, _ := strings.Cut(strings.TrimSpace(shebang(path)), " ")
	return name
}

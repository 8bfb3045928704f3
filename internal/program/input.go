//go:build linux && cgo

package program

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// openInput opens what a run reads, which must be the same each time.
func openInput(path string) (*os.File, error) {
	path = cmp.Or(path, os.DevNull)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
		return nil, fmt.Errorf("--input: %s is not a regular file, so it cannot be read again for each run", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--input: %w", err)
	}
	return file, nil
}

// RedirectedInput returns the path of the file that a shell's "<" opened as stdin, or "".
func RedirectedInput(stdin io.Reader) string {
	file, ok := stdin.(*os.File)
	if !ok || !holdsInput(file) {
		return ""
	}
	path, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}

// holdsInput reports whether there is data for this process. A file that is partly read is
// the list of a loop or the text of a script, and what is typed ahead at a terminal is the shell's.
func holdsInput(stdin io.Reader) bool {
	file, ok := stdin.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	if offset, _ := file.Seek(0, io.SeekCurrent); err != nil || offset > 0 || info.Mode()&os.ModeCharDevice != 0 {
		return false
	}
	waiting, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCINQ)
	return err == nil && waiting != 0
}

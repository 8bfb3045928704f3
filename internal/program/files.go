//go:build linux && cgo

package program

import (
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A Watch tells what a program wrote to a file. The file is the user's, and is never removed,
// so one that is left from an earlier run must not pass for the output of this one.
type Watch struct {
	path   string
	before unix.Stat_t
}

// WatchFile is called before the program runs.
func WatchFile(path string) Watch {
	w := Watch{path: path}
	if unix.Stat(path, &w.before) == nil {
		// A file's times are coarse. Waiting makes sure that the next write changes them.
		grain := 20 * time.Millisecond
		if w.before.Ctim.Nsec == 0 {
			grain += time.Second
		}
		time.Sleep(min(grain, grain-time.Since(time.Unix(w.before.Ctim.Unix()))))
	}
	return w
}

// Read returns the file's content, or says why the run left none.
func (w Watch) Read() ([]byte, error) {
	var after unix.Stat_t
	switch err := unix.Stat(w.path, &after); {
	case err != nil || after.Ctim == w.before.Ctim && after.Ino == w.before.Ino:
		return nil, fmt.Errorf("the program did not write %s", w.path)
	case after.Mode&unix.S_IFMT != unix.S_IFREG:
		return nil, fmt.Errorf("%s is not a regular file", w.path)
	}
	return os.ReadFile(w.path)
}

func digestOf(data []byte) string {
	h := sha256.New()
	h.Write(data)
	return shortDigest(h)
}

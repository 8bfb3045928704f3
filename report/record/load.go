package record

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// Load reads a result file, every result file in a folder in the order of their
// names, or stdin if path is "-". For each entry of a folder that is not a result
// file, skipped has a line with its path and the reason. A result file that
// cannot be read is an error, and so is a folder that has none. Unlike [Read], it also
// reads the sample files that lie beside nvbench's JSON.
func Load(path string, stdin io.Reader) (runs []*Run, skipped []string, err error) {
	if path == "-" {
		runs, err = Read(stdin, "standard input")
		return runs, nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	if info.IsDir() {
		return loadFolder(path)
	}
	runs, err = newReader().readFile(path)
	return runs, nil, err
}

func (rd *reader) readFile(path string) ([]*Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return rd.read(file, path, path)
}

// readEntry opens only regular files: a named pipe would block for ever.
func (rd *reader) readEntry(path string) ([]*Run, error) {
	why := ""
	switch info, err := os.Stat(path); {
	case strings.HasPrefix(filepath.Base(path), ".") || strings.HasSuffix(path, "~"):
		why = "it is hidden or an editor's backup"
	case errors.Is(err, os.ErrNotExist):
		why = "it is a link to nothing"
	case err != nil:
		return nil, err
	case info.IsDir() && isSampleFolder(path):
		return nil, nil
	case info.IsDir():
		why = "it is a folder"
	case !info.Mode().IsRegular():
		why = "it is not a regular file"
	default:
		return rd.readFile(path)
	}
	return nil, strayError(path + ": " + why)
}

// A strayError says why an entry of a folder was not opened.
type strayError string

func (e strayError) Error() string        { return string(e) }
func (e strayError) Is(target error) bool { return target == errNoResults }

func loadFolder(folder string) (runs []*Run, skipped []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, nil, err
	}
	found, errs := make([][]*Run, len(entries)), make([]error, len(entries))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(entries)) {
		workers.Go(func() {
			rd := newReader()
			for i := next.Add(1) - 1; i < int64(len(entries)); i = next.Add(1) - 1 {
				found[i], errs[i] = rd.readEntry(filepath.Join(folder, entries[i].Name()))
			}
		})
	}
	workers.Wait()
	for i, err := range errs {
		switch {
		case errors.Is(err, errNoResults):
			skipped = append(skipped, err.Error())
		case err != nil:
			return nil, skipped, err
		}
		runs = append(runs, found[i]...)
	}
	if len(runs) == 0 {
		return nil, skipped, fmt.Errorf("%s: %w in this folder", folder, errNoResults)
	}
	return runs, skipped, nil
}

//go:build linux && cgo

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report/record"
)

// A resultFile receives one driver's results. It keeps a copy, because a pipe cannot be read back.
type resultFile struct {
	path string
	file *os.File
	// created is set when the file did not exist before this run.
	created bool
	copy    bytes.Buffer
	// held counts the writes that only the copy gets. A file that has results keeps them until a round is there to take their place.
	held int
	// written is how much of the copy the file has.
	written int
}

func (f *resultFile) Write(p []byte) (int, error) {
	f.copy.Write(p)
	if f.held > 0 {
		f.held--
		return len(p), nil
	}
	n, err := f.file.Write(f.copy.Bytes()[f.written:])
	if err == nil && f.written == 0 && holdsData(f.path) {
		err = f.file.Truncate(int64(n))
	}
	if f.written += n; err != nil {
		return 0, err
	}
	return len(p), nil
}

type resultFiles []*resultFile

// discard closes files that hold no measurement, and removes those that this run created.
func (files resultFiles) discard() {
	for _, f := range files {
		f.file.Close()
		if f.created {
			os.Remove(f.path)
		}
	}
}

// finish closes the files and returns their runs. If measuring ended in the error err,
// finish returns it with the names of the files that hold the finished rounds.
func (files resultFiles) finish(err error) ([]*record.Run, error) {
	// A file that was not written to has nothing of this run.
	if err != nil && slices.ContainsFunc(files, func(f *resultFile) bool { return f.written == 0 }) {
		files.discard()
		if errors.As(err, new(*fs.PathError)) {
			err = unwritable(err)
		}
		return nil, err
	}
	var saved []string
	for _, f := range files {
		err, saved = errors.Join(err, f.file.Close()), append(saved, f.path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; the finished rounds are in %s, marked as partial", err, strings.Join(saved, " and "))
	}
	var all []*record.Run
	for _, f := range files {
		runs, err := record.Read(&f.copy, f.path)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return all, nil
}

// createFiles opens every path or none.
func createFiles(paths []string, force bool) (resultFiles, error) {
	var files resultFiles
	for _, path := range paths {
		f, err := openFile(path, force)
		if err != nil {
			files.discard()
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// resumeFiles has the job continue the comparison in two files, and opens them for its rounds.
func resumeFiles(paths []string, job *measure.Job) (resultFiles, error) {
	var saved []*record.Saved
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("--resume needs a folder that ab saved: %w", err)
		}
		side, err := record.ReadSaved(text, path)
		if err != nil {
			return nil, fmt.Errorf("--resume: %w", err)
		}
		saved = append(saved, side)
	}
	if err := job.Resume(saved[0], saved[1]); err != nil {
		return nil, fmt.Errorf("--resume: %w", err)
	}
	files, err := createFiles(paths, true)
	for i, f := range files {
		f.held = 0
		f.copy.Write(saved[i].Text)
	}
	return files, err
}

func openFile(path string, force bool) (*resultFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, unwritable(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	created := err == nil
	if errors.Is(err, fs.ErrExist) {
		if !force && holdsData(path) {
			return nil, existsError(path)
		}
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return nil, unwritable(err)
	}
	f := &resultFile{path: path, file: file, created: created}
	if !created && holdsData(path) {
		f.held = 1 // the header
	}
	return f, nil
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write the results: %w; choose another place with -o", err)
}

// holdsData reports whether writing to path could destroy data. It cannot for a device or a pipe.
func holdsData(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular()
}

type existsError string

func (path existsError) Error() string {
	return string(path) + " already exists; add --force to overwrite it, or choose another -o"
}

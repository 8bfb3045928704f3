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

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/harness"
)

// A resultFile receives one driver's results. It keeps a copy, because a pipe cannot be read back.
type resultFile struct {
	path string
	file *os.File
	// created is set when the file did not exist before this run.
	created bool
	copy    bytes.Buffer
	// held is set while the file still has earlier results, and only the copy is written to.
	held bool
	// interrupted is the text of such results, if they are to be kept beside the file.
	interrupted []byte
	// written is how much of the copy the file has.
	written int
}

func (f *resultFile) Write(p []byte) (int, error) {
	f.copy.Write(p)
	if f.held {
		return len(p), nil
	}
	if err := f.catchUp(); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Replace makes the file a [measure.Replacer].
func (f *resultFile) Replace() error {
	if !f.held {
		return nil
	}
	if f.interrupted != nil {
		if _, err := f.keepBeside(f.interrupted); err != nil {
			return err
		}
	}
	// A full disk must show before the first byte is overwritten. Not every file system can reserve space.
	if err := unix.Fallocate(int(f.file.Fd()), unix.FALLOC_FL_KEEP_SIZE, 0, int64(f.copy.Len())); err == unix.ENOSPC || err == unix.EDQUOT {
		return &fs.PathError{Op: "write", Path: f.path, Err: err}
	}
	f.held = false
	return f.catchUp()
}

// keepBeside saves an interrupted run under a name like a backup's, which a folder's readers skip.
func (f *resultFile) keepBeside(text []byte) (path string, err error) {
	path = unusedPath(func(n int) string { return fmt.Sprintf("%s.~%d~", f.path, n) })
	return path, os.WriteFile(path, text, 0o666)
}

// holdsWork reports whether the copy has a result or a finding other than the controls'.
func (f *resultFile) holdsWork() bool {
	saved, err := record.ReadSaved(f.copy.Bytes(), f.path)
	return err == nil && (slices.ContainsFunc(saved.Run.Results, func(r record.Result) bool { return !harness.Owns(r.Name) }) ||
		slices.ContainsFunc(saved.Run.Findings, func(f record.Finding) bool { return !harness.Owns(f.Name) }))
}

func (f *resultFile) catchUp() error {
	n, err := f.file.Write(f.copy.Bytes()[f.written:])
	if err == nil && f.written == 0 && holdsData(f.path) {
		err = f.file.Truncate(int64(n))
	}
	f.written += n
	return err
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
			return nil, unwritable(err)
		}
		return nil, files.keepUnfinished(err)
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

// keepUnfinished saves what a run had finished when it ended in err, too soon to replace the earlier results.
func (files resultFiles) keepUnfinished(err error) error {
	if !slices.ContainsFunc(files, (*resultFile).holdsWork) {
		return err
	}
	var kept []string
	for _, f := range files {
		path, unsaved := f.keepBeside(f.copy.Bytes())
		if unsaved != nil {
			return errors.Join(err, unsaved)
		}
		kept = append(kept, path)
	}
	return fmt.Errorf("%w; the earlier results stay, and what was finished is in %s", err, strings.Join(kept, " and "))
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
		f.held = false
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
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil && !force && holdsData(path) {
			return nil, existsError(path)
		}
	}
	if err != nil {
		return nil, unwritable(err)
	}
	f := &resultFile{path: path, file: file, created: created, held: !created && holdsData(path)}
	// The lock tells a run that was interrupted from one that is still going on.
	locked := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
	if f.held && !force {
		// An interrupted run does not stand in the way of trying again.
		if f.interrupted, _ = os.ReadFile(path); !locked || !record.Unfinished(f.interrupted) {
			file.Close()
			return nil, existsError(path)
		}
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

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

	"github.com/accelbench/accelbench/report/record"
)

// A resultFile is one side's output. It keeps a copy, since the file may be a pipe or a device.
type resultFile struct {
	path string
	file *os.File
	// made is set when the file did not exist before this run.
	made bool
	copy bytes.Buffer
}

func (f *resultFile) Write(p []byte) (int, error) {
	if _, err := f.file.Write(p); err != nil {
		return 0, err
	}
	return f.copy.Write(p)
}

type resultFiles []*resultFile

// discard closes files that hold no measurement, and removes those that this run made.
func (files resultFiles) discard() {
	for _, f := range files {
		f.file.Close()
		if f.made {
			os.Remove(f.path)
		}
	}
}

// finish closes the files and returns their runs. It adds to an error from measuring what was kept.
func (files resultFiles) finish(err error) ([]*record.Run, error) {
	// The headers are written before anything is measured.
	if err != nil && slices.ContainsFunc(files, func(f *resultFile) bool { return f.copy.Len() == 0 }) {
		files.discard()
		return nil, unwritable(err)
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

// createFiles opens every path or none. Nothing is emptied before all have opened.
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
	for _, f := range files {
		if holdsData(f.path) {
			if err := f.file.Truncate(0); err != nil {
				files.discard()
				return nil, unwritable(err)
			}
		}
	}
	return files, nil
}

func openFile(path string, force bool) (*resultFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, unwritable(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	made := err == nil
	if errors.Is(err, fs.ErrExist) {
		if !force && holdsData(path) {
			return nil, existsError(path)
		}
		file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return nil, unwritable(err)
	}
	return &resultFile{path: path, file: file, made: made}, nil
}

func unwritable(err error) error {
	return fmt.Errorf("cannot write the results: %w; choose another place with -o", err)
}

// holdsData tells a file that writing would destroy from a device or a pipe.
func holdsData(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Mode().IsRegular()
}

type existsError string

func (path existsError) Error() string {
	return string(path) + " already exists; add --force to overwrite it, or choose another -o"
}

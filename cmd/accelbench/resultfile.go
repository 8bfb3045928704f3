//go:build linux && cgo

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/internal/runner"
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

var unsafeInName = regexp.MustCompile(`[^\w.+-]+|^[.-]+`)

func fileWord(text string) string { return unsafeInName.ReplaceAllString(text, "_") }

func timeWord() string { return time.Now().UTC().Format("20060102-150405") }

// newFolder makes a folder in parent that did not exist before.
func newFolder(parent, name string) (string, error) {
	stem := filepath.Join(parent, name+"-"+timeWord())
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", unwritable(err)
	}
	for dir, n := stem, 2; ; dir, n = fmt.Sprintf("%s-%d", stem, n), n+1 {
		if err := os.Mkdir(dir, 0o777); err == nil {
			return dir, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", unwritable(err)
		}
	}
}

// createRunFiles opens a file for each label, as run's -o asks.
func createRunFiles(output string, labels []string, m *measurement) (resultFiles, error) {
	launch := runner.ThisLaunch()
	info, err := os.Stat(output)
	isFile := err == nil && !info.IsDir() || err != nil && filepath.Ext(output) == ".txt"
	if isFile {
		paths := []string{output}
		if len(labels) > 1 {
			paths = nil
			for _, label := range labels {
				paths = append(paths, strings.TrimSuffix(output, ".txt")+"-"+fileWord(label)+".txt")
			}
		}
		if sorted := slices.Sorted(slices.Values(paths)); len(slices.Compact(sorted)) < len(paths) {
			return nil, errors.New("two drivers' labels give one file name; set others with --driver LABEL=DRIVER")
		}
		return createFiles(paths, m.force)
	}

	prefix, suffix := "", "-"+timeWord()
	if !m.Anonymize {
		prefix = fileWord(launch.Node) + "-"
	}
	if launch.Rank != "" {
		suffix += "-rank" + fileWord(launch.Rank)
	}
	var files resultFiles
	for _, label := range labels {
		stem := filepath.Join(output, prefix+fileWord(label)+suffix)
		// Creating is the test for a free name, so two runs into one folder cannot both win.
		created, err := createFiles([]string{stem + ".txt"}, false)
		for n := 2; errors.As(err, new(existsError)); n++ {
			created, err = createFiles([]string{fmt.Sprintf("%s-%d.txt", stem, n)}, false)
		}
		if err != nil {
			files.discard()
			return nil, err
		}
		files = append(files, created...)
	}
	return files, nil
}

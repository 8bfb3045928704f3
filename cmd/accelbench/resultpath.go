//go:build linux && cgo

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/accelbench/accelbench/internal/measure"
)

var unsafeInName = regexp.MustCompile(`[^\w.+-]+|^[.-]+`)

func safeName(text string) string { return unsafeInName.ReplaceAllString(text, "_") }

func timestamp() string { return time.Now().UTC().Format("20060102-150405") }

// resultFolder returns the folder that -o named, or else a new one in results.
func resultFolder(chosen, name string) (string, error) {
	if chosen != "" {
		return chosen, nil
	}
	return newFolder("results", name)
}

// newFolder makes a folder in parent that did not exist before.
func newFolder(parent, name string) (string, error) {
	stem := filepath.Join(parent, name+"-"+timestamp())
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

// makeWritable makes a folder if it is absent, and refuses one that cannot be written.
func makeWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return unwritable(err)
	}
	probe, err := os.MkdirTemp(dir, ".")
	if err != nil {
		return unwritable(err)
	}
	return os.Remove(probe)
}

// unusedPath returns the first of name(1), name(2) and so on that does not exist.
func unusedPath(name func(n int) string) string {
	for n := 1; ; n++ {
		if _, err := os.Lstat(name(n)); err != nil {
			return name(n)
		}
	}
}

// numbered returns stem+ext, or else the first of stem-2+ext, stem-3+ext and so on that does not exist.
func numbered(stem, ext string) string {
	return unusedPath(func(n int) string {
		if n == 1 {
			return stem + ext
		}
		return fmt.Sprint(stem, "-", n, ext)
	})
}

// createRunFiles opens a file for each label, as run's -o asks.
func createRunFiles(output string, labels []string, m *measurement) (resultFiles, error) {
	launch := measure.ThisLaunch()
	info, err := os.Stat(output)
	isFile := err == nil && !info.IsDir() || err != nil && filepath.Ext(output) == ".txt"
	if isFile {
		paths := []string{output}
		if len(labels) > 1 {
			paths = nil
			for _, label := range labels {
				paths = append(paths, strings.TrimSuffix(output, ".txt")+"-"+safeName(label)+".txt")
			}
		}
		if sorted := slices.Sorted(slices.Values(paths)); len(slices.Compact(sorted)) < len(paths) {
			return nil, errors.New("two drivers' labels give one file name; set others with --driver LABEL=DRIVER")
		}
		if err := refuseInputs(paths, m.inputs()); err != nil {
			return nil, err
		}
		return createFiles(paths, m.force)
	}

	prefix, suffix := "", "-"+timestamp()
	if !m.Anonymize {
		prefix = safeName(launch.Node) + "-"
	}
	if launch.Rank != "" {
		suffix += "-rank" + safeName(launch.Rank)
	}
	var files resultFiles
	for _, label := range labels {
		stem := filepath.Join(output, prefix+safeName(label)+suffix)
		// A name is claimed by creating the file, so two runs into one folder cannot take the same one.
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

// inputs returns the files that a measurement reads.
func (m *measurement) inputs() []string {
	files := append([]string{m.Plan.Matrix}, m.kernelFiles...)
	if m.program != nil {
		files = append(files, m.program.Paths(m.Drivers)...)
	}
	for _, d := range m.Drivers {
		files = append(files, d.Path)
	}
	return files
}

// refuseInputs returns an error if a result would replace an input, under whatever name. --force does not allow that.
func refuseInputs(results, inputs []string) error {
	for _, result := range results {
		target, err := os.Stat(result)
		if err != nil || !target.Mode().IsRegular() {
			continue
		}
		for _, input := range inputs {
			if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
				return fmt.Errorf("%s is an input of this run, and would be overwritten; choose another -o", result)
			}
		}
	}
	return nil
}

//go:build linux && cgo

package measure

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
)

const system = "system"

// A Driver says which libraries the workers load, and with which environment.
type Driver struct {
	Label string
	// Path is absolute, or "" for the system's drivers.
	Path string
	// Env holds the user's KEY=VALUE entries for this driver's workers.
	Env []string
	// Prefix is set for an install prefix under which a user's program runs. Its programs and libraries
	// come first, and the system serves the backends for which it holds no driver.
	Prefix bool
}

// System stands for the drivers that the machine's own loaders find.
var System = Driver{Label: system}

// ErrNoDriver is the error of a path that exists, but that no backend can use.
var ErrNoDriver = errors.New("holds no driver that accelbench knows")

// ParseDriver reads [LABEL=]DRIVER and checks that some backend can use it.
func ParseDriver(text string) (Driver, error) {
	label, path := "", text
	if _, err := os.Stat(text); err != nil {
		if before, after, ok := strings.Cut(text, "="); ok && !strings.Contains(before, "/") {
			label, path = before, after
		}
	}
	if path == system {
		return Driver{Label: cmp.Or(label, system)}, nil
	}
	const hint = `a driver is "system", an install prefix, an ICD file or a shared library`
	if _, err := os.Stat(path); err != nil {
		return Driver{}, fmt.Errorf("driver %q: %w; %s", path, errors.Unwrap(err), hint)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Driver{}, err
	}
	d := Driver{Label: cmp.Or(label, filepath.Base(absolute)), Path: absolute}
	if len(d.Backends()) == 0 {
		return d, fmt.Errorf("%s %w; %s", path, ErrNoDriver, hint)
	}
	for _, b := range backends.All() {
		if selection, _ := d.Locate(b); selection.Err != nil {
			return Driver{}, fmt.Errorf("driver %q: %w", path, selection.Err)
		}
	}
	return d, nil
}

// ParseProgramDriver is ParseDriver for a user's program, to which any install prefix is a driver.
func ParseProgramDriver(text string) (Driver, error) {
	d, err := ParseDriver(text)
	if d.Path == "" {
		return d, err
	}
	if d.Prefix = true; len(d.ProgramFolders())+len(d.LibraryFolders()) == 0 {
		d.Prefix = false
		return d, err
	}
	if at := strings.IndexAny(d.Path, ":;$"); at >= 0 {
		return Driver{}, fmt.Errorf("driver %q: the loader cannot take the %q in its path; rename it, or give a symbolic link to it", text, d.Path[at:at+1])
	}
	return d, nil
}

// ProgramFolders returns those of a Prefix.
func (d Driver) ProgramFolders() []string { return d.folders("bin") }

// LibraryFolders returns those of a Prefix.
func (d Driver) LibraryFolders() []string { return d.folders("lib64", "lib", "lib/*-linux-gnu") }

func (d Driver) folders(patterns ...string) (folders []string) {
	for _, pattern := range patterns {
		if matches, _ := fs.Glob(os.DirFS(d.Path), pattern); d.Prefix {
			for _, match := range matches {
				folders = append(folders, filepath.Join(d.Path, match))
			}
		}
	}
	return folders
}

// Backends returns the names of the backends that the driver serves.
func (d Driver) Backends() (names []string) {
	for _, b := range backends.All() {
		if _, ok := d.Locate(b); ok {
			names = append(names, b.Name())
		}
	}
	return names
}

// Locate returns what steers a backend to this driver, or false if the driver does not serve it.
func (d Driver) Locate(b driver.Backend) (driver.Selection, bool) {
	if d.Path == "" {
		return driver.Selection{}, true
	}
	selection, held := b.Locate(d.Path)
	return selection, held || d.Prefix
}

// Environ returns a worker's whole environment. Later entries win.
func (d Driver) Environ(selection driver.Selection) []string {
	return Extend(slices.Concat(os.Environ(), d.Env), selection.Env...)
}

// Extend returns the environment with more entries. One for a search path goes in front of what that already has.
func Extend(env []string, entries ...string) []string {
	env = slices.Clone(env)
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry, "=")
		if inherited := Lookup(env, key); inherited != "" && (key == "LD_PRELOAD" || key == "LD_LIBRARY_PATH" || key == "PATH") {
			entry += ":" + inherited
		}
		env = append(env, entry)
	}
	return env
}

// Lookup returns the value of a variable in an environment.
func Lookup(env []string, key string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// DistinctLabels numbers repeated labels, since reports tell drivers apart by them.
func DistinctLabels(drivers []Driver) []Driver {
	drivers = slices.Clone(drivers)
	taken := map[string]bool{}
	for i, d := range drivers {
		for n := 2; taken[drivers[i].Label]; n++ {
			drivers[i].Label = fmt.Sprintf("%s-%d", d.Label, n)
		}
		taken[drivers[i].Label] = true
	}
	return drivers
}

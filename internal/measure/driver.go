//go:build linux && cgo

package measure

import (
	"cmp"
	"errors"
	"fmt"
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
	return b.Locate(d.Path)
}

// Environ returns a worker's whole environment. Later entries win.
func (d Driver) Environ(selection driver.Selection) []string {
	env := slices.Concat(os.Environ(), d.Env)
	for _, entry := range selection.Env {
		key, _, _ := strings.Cut(entry, "=")
		if inherited := lookup(env, key); inherited != "" && (key == "LD_PRELOAD" || key == "LD_LIBRARY_PATH") {
			entry += ":" + inherited
		}
		env = append(env, entry)
	}
	return env
}

func lookup(env []string, key string) string {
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

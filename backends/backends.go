//go:build linux && cgo

// Package backends lists the backends that accelbench can run on.
package backends

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends/cuda"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/hip"
	"github.com/accelbench/accelbench/backends/host"
	"github.com/accelbench/accelbench/backends/levelzero"
	"github.com/accelbench/accelbench/backends/opencl"
	"github.com/accelbench/accelbench/backends/vulkan"
)

var all = []driver.Backend{
	host.New(),
	opencl.New(),
	cuda.New(),
	hip.New(),
	vulkan.New(),
	levelzero.New(),
}

// All returns the backends in the order that reports show them.
func All() []driver.Backend { return slices.Clone(all) }

// Register adds an outside program's backend. Call it from an init function,
// so that workers have it too. It panics if the name is taken, or cannot be part of a benchmark's name.
func Register(b driver.Backend) {
	name := b.Name()
	if name == "" || strings.ContainsAny(name, "/=, \t\n") {
		panic(fmt.Sprintf("backends: %q cannot name a backend", name))
	}
	if _, err := Named(name); err == nil {
		panic(fmt.Sprintf("backends: there is already a backend named %q", name))
	}
	all = append(all, b)
}

// Named returns the backend with that name, or an error that lists the names.
func Named(name string) (driver.Backend, error) {
	var names []string
	for _, b := range all {
		if b.Name() == name {
			return b, nil
		}
		names = append(names, b.Name())
	}
	return nil, fmt.Errorf("unknown backend %q; choose from %s", name, strings.Join(names, ", "))
}

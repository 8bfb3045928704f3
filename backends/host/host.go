//go:build linux && cgo

// Package host is the backend that needs no driver: the C library's allocators,
// Linux shared memory, and kernels that run as C on other threads.
//
// Its names are no promise: other programs reach it through backends.Named.
package host

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/host/internal/programs"
	"github.com/accelbench/accelbench/backends/internal/accuracy"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/backends/machine"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// New returns the backend named "host". Its driver is the allocator.
func New() driver.Backend { return backend{} }

type backend struct{}

func (backend) Name() string { return "host" }

func (backend) EnvPrefixes() []string { return strings.Fields("MALLOC_ MIMALLOC_ TCMALLOC_") }

// Locate accepts a library that defines posix_memalign, or a prefix with a well-known one.
func (backend) Locate(path string) (driver.Selection, bool) {
	library, ok := dl.Find(path, "posix_memalign", "lib*/libjemalloc.so*", "lib*/libmimalloc.so*", "lib*/libtcmalloc_minimal.so*", "lib*/libtcmalloc.so*")
	if !ok {
		return driver.Selection{}, false
	}
	if folder, name := filepath.Dir(library), filepath.Base(library); strings.Contains(folder, " ") {
		// A space separates LD_PRELOAD's entries, but not LD_LIBRARY_PATH's.
		err := cmp.Or(dl.Listable(dl.PreloadSeparators, name), dl.Listable(dl.FolderSeparators, folder))
		return driver.Selection{Env: []string{"LD_PRELOAD=" + name, "LD_LIBRARY_PATH=" + folder}, Library: library, Err: err}, true
	}
	return driver.Selection{Env: []string{"LD_PRELOAD=" + library}, Library: library, Err: dl.Listable(dl.PreloadSeparators, library)}, true
}

// Devices lists the one device, the CPU.
func (b backend) Devices(options driver.Options) ([]driver.Info, error) {
	d, err := b.Open(0, options)
	if err != nil {
		return nil, err
	}
	return []driver.Info{d.Info()}, nil
}

// Open fails if options name an allocator that does not serve this process.
func (b backend) Open(index int, options driver.Options) (driver.Device, error) {
	if options.Target != "" {
		return nil, driver.Unsupported("the host backend has no offline compiler")
	}
	if index != 0 {
		return nil, fmt.Errorf("there is no host device %d; the only one is 0", index)
	}
	allocator := servingAllocator()
	if options.Library != "" && !sameFile(options.Library, allocator.file) {
		return nil, fmt.Errorf("posix_memalign comes from %s, not from %s", allocator.file, options.Library)
	}
	model, hugePages := machine.CPUModel(), cmp.Or(machine.HugePageMode(), "never")
	d := &device{memories: memories(hugePages), info: driver.Info{
		Device: record.Device{
			Backend: b.Name(), Name: model, Type: "cpu", ID: model, Software: true,
			Driver: allocator.name, Version: allocator.version, Details: map[string]string{"thp": hugePages},
			Limits: map[string]uint64{"page size": uint64(os.Getpagesize())},
		},
		Features:   []kernels.Feature{kernels.Atomics32, kernels.Atomics64, kernels.Float64, kernels.Float64Math, kernels.SmallIntegers, kernels.SubGroups},
		FreeMemory: machine.FreeMemory(),
		Accuracy:   accuracy.IEEE754,
	}}
	for _, m := range d.memories {
		d.info.Memories = append(d.info.Memories, m.MemoryInfo)
	}
	return d, nil
}

func sameFile(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

type device struct {
	info     driver.Info
	memories []*driver.Memory
}

func (d *device) Info() driver.Info { return d.info }
func (d *device) Close() error      { return nil }

func (d *device) Memory(name string) (*driver.Memory, error) {
	for _, m := range d.memories {
		if m.Name == name {
			return m, nil
		}
	}
	return nil, driver.NoSuchMemory(name)
}

const precompiled = "the host's kernels are compiled with accelbench, not by a driver"

func (d *device) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	if err := d.info.CanRun(p); err != nil {
		return nil, err
	}
	if len(options.Constants) > 0 || options.Module != nil || options.Scope != "" {
		return nil, driver.Unsupported(precompiled)
	}
	runner, err := programs.New(p, options.Flags)
	if err != nil {
		return nil, err
	}
	return kernel{runner}, nil
}

type kernel struct{ *programs.Runner }

func (k kernel) Launch(_ *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	return k.Start(buffer.Host, groups, args)
}

func (kernel) Binary() ([]byte, error) { return nil, driver.Unsupported(precompiled) }

//go:build linux && cgo

// Package gpu implements the part of a backend that CUDA and HIP share. Packages cuda and hip each
// supply a Vendor with the libraries, calls and device properties in which the two differ.
package gpu

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/backends/internal/offline"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/kernels"
)

// The vendors' packages include declare.h. Embedding it makes an edit rebuild them.
//
//go:embed declare.h
var _ string

// An API chooses a column of api.h's lists. Its value is the backend's name.
type API string

const (
	CUDA API = "cuda"
	HIP  API = "hip"
)

// A Vendor is the driver.Backend of one API.
type Vendor struct {
	API API
	// Runtime drives devices. Compiler is its run-time compiler.
	Runtime, Compiler Search
	// Stubs are patterns for stub libraries, which exist only for linking. Locate tries them last.
	Stubs []string
	// Env holds the prefixes of the environment variables that configure the driver.
	Env []string
	// Remedy says what to install for a device.
	Remedy string
	// Repairs gives the usual remedy for some of the results with which the runtime refuses to start.
	Repairs map[uint32]string
	// StubResult is what a stub library answers, or 0. Without a kernel driver, a stub counts as no library.
	StubResult uint32
	Kernel     KernelDriver
	// Targets are the prefixes of the architectures that Compiler takes.
	Targets []string
	// Accuracy and CacheVariables go into each device's driver.Info.
	Accuracy       map[string]driver.Accuracy
	CacheVariables []string
	// Limits lists the device attributes to record, each as its name and its number.
	Limits string
	// Resources reads a kernel's registers and bytes of private memory from the ELF section ResourceSection.
	// Either may be driver.Untold.
	Resources       func(section []byte) (registers, private int)
	ResourceSection string
	// ReproducerFlags build a reproducer against the API.
	ReproducerFlags reproducer.Flags
	// Start initializes a loaded runtime.
	Start func(*Runtime) (Platform, error)
	// Offline returns a function that compiles for the target, or an unsupported error.
	Offline func(c *Compiler, target string) (offline.Compile, error)

	// started holds a *Runtime for each library, so that opening a device again costs and leaves nothing more.
	started sync.Map
}

// A Platform holds the vendor-specific operations of an initialized runtime.
type Platform interface {
	// Describe completes the card's Info and sets its Traits. See driver.Options for brief.
	Describe(card *Card, brief bool) error
	// Clock reads the card's present clock.
	Clock(*Card) driver.Clock
	// Fabric names the vendor's own link between two cards, or returns "" if they have none.
	Fabric(from, to *Card) string
	// Errors returns the counts that the driver keeps of the card.
	Errors(*Card) []driver.ErrorCount
	// Enter makes the card current on this thread.
	Enter(*Card) (Context, error)
	// Image returns what the runtime loads as a module.
	Image(*Card, *kernels.Program, driver.BuildOptions) ([]byte, error)
	// Binary returns the machine code of an image, on the current card.
	Binary(image []byte) ([]byte, error)
}

// A Context is a card that the process has entered.
type Context interface {
	// Use makes it current again.
	Use() error
	// Reach gives it direct access to the other's memory. It must be current.
	Reach(other Context) error
	// Leave gives it up, and makes current what was so before Enter.
	Leave() error
}

func (v *Vendor) Name() string { return string(v.API) }

func (v *Vendor) EnvPrefixes() []string { return slices.Clone(v.Env) }

func (v *Vendor) Locate(path string) (driver.Selection, bool) {
	for _, s := range []Search{v.Runtime, v.Compiler, {Symbol: v.Runtime.Symbol, Patterns: v.Stubs}} {
		if file, ok := dl.Find(path, s.Symbol, s.Patterns...); ok {
			// These libraries load their JIT compiler, built-ins and code object manager by name.
			folder := filepath.Dir(file)
			return driver.Selection{Library: file, Env: []string{"LD_LIBRARY_PATH=" + folder}, Err: dl.Listable(dl.FolderSeparators, folder)}, true
		}
	}
	return driver.Selection{}, false
}

func (v *Vendor) Devices(options driver.Options) ([]driver.Info, error) {
	if options.Target != "" {
		compiler, err := v.openOffline(options)
		if err != nil {
			return nil, err
		}
		return []driver.Info{compiler.Info()}, nil
	}
	r, err := v.start(options)
	if err != nil {
		return nil, err
	}
	cards, err := r.cards(options)
	if err != nil {
		return nil, err
	}
	infos := make([]driver.Info, len(cards))
	for index, card := range cards {
		infos[index] = card.Info
		infos[index].Links = r.linksOf(card, cards)
	}
	return infos, nil
}

func (v *Vendor) Open(index int, options driver.Options) (driver.Device, error) {
	if options.Target != "" {
		compiler, err := v.openOffline(options)
		if err != nil {
			return nil, err
		}
		if index != 0 {
			return nil, v.noSuchDevice(index, 1)
		}
		return compiler, nil
	}
	r, err := v.start(options)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= r.count {
		return nil, v.noSuchDevice(index, r.count)
	}
	d, err := r.open(index, options)
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (v *Vendor) noSuchDevice(index, count int) error {
	return fmt.Errorf("%s has no device %d: it has %d, counted from 0", v.API, index, count)
}

func (v *Vendor) takes(target string) bool {
	return slices.ContainsFunc(v.Targets, func(prefix string) bool { return strings.HasPrefix(target, prefix) })
}

package kernels

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	programs = map[string]*Program{}

	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	define     = regexp.MustCompile(`^[A-Za-z_]\w*(=.*)?$`)
)

// Register adds a program to the catalog, and returns the pointer to build it with. Call it while
// packages are initialized, so that worker processes have the program too. It panics if the
// name is taken or the program is malformed. Errors in the source show when a driver compiles it.
func Register(p Program) *Program {
	if err := p.validate(); err != nil {
		panic(fmt.Sprintf("kernels: cannot register the program %q: %v", p.Name, err))
	}
	programs[p.Name] = &p
	return &p
}

func (p *Program) validate() error {
	switch {
	case !identifier.MatchString(p.Name):
		return errors.New("its Name must be a C identifier")
	case Named(p.Name) != nil:
		return errors.New("another program has that name")
	case (p.File == "") == (p.Text == ""):
		return errors.New("it needs exactly one of Text and File")
	case p.GroupSize == 0:
		return errors.New("its GroupSize must be at least 1")
	case p.FromSPIRV && p.Text != "" && p.Forms[OpenCLSPIRV] == nil:
		return errors.New("it sets FromSPIRV, and Forms holds no OpenCLSPIRV")
	}
	for _, d := range p.Defines {
		if !define.MatchString(d) {
			return fmt.Errorf("%q in Defines is not NAME=VALUE", d)
		}
	}
	for format, code := range p.Forms {
		if !slices.Contains([]Format{PTX, OpenCLSPIRV, VulkanSPIRV}, format) || len(code) == 0 {
			return fmt.Errorf("the entry %q of Forms is empty, or is not PTX, OpenCLSPIRV or VulkanSPIRV", format)
		}
	}
	// Every worker registers the whole catalog as it starts, and has no time to read it.
	if _, err := fs.Stat(files, "src/"+p.File); p.File != "" && err == nil {
		return nil
	}
	_, err := expand(p.body())
	return err
}

// All returns every registered program, sorted by name. Importing package bench registers accelbench's own.
func All() []*Program {
	return slices.SortedFunc(maps.Values(programs), func(a, b *Program) int { return strings.Compare(a.Name, b.Name) })
}

// Named returns the registered program with that name, or nil.
func Named(name string) *Program { return programs[name] }

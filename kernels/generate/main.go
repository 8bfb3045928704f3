// Generate writes the compiled forms of the kernels. Run it from the repository's root:
//
//	go run ./kernels/generate [-check] [PROGRAM...]
//
// With -check it writes nothing, and fails if a file is stale, missing or orphaned.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/kernels"
	_ "github.com/accelbench/accelbench/kernels/catalog" // registers the programs
)

// A format is one kind of generated file, named folder/PROGRAM+suffix.
type format struct {
	folder, suffix string
	// compile may use the scratch folder. It returns no bytes for a program that has no such form.
	compile func(p *kernels.Program, scratch string) ([]byte, error)
}

const embedded = "kernels/generated"

var formats = []format{
	{"backends/host/internal/programs", ".gen.c", hostC},
	{embedded, string(kernels.OpenCLSPIRV), openCLSPIRV},
	{embedded, string(kernels.VulkanSPIRV), vulkanSPIRV},
	{embedded, string(kernels.PTX), ptx},
}

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if a file is stale, missing or orphaned")
	flag.Parse()
	if err := generate(formats, flag.Args(), *check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// generate brings the files of the named programs, or of all, up to date, and reports every problem.
func generate(formats []format, names []string, check bool) error {
	programs, err := choose(names)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "kernels")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var problems []error
	for _, f := range formats {
		if _, err := os.Stat(f.folder); err != nil {
			return fmt.Errorf("run this from the repository's root: %w", err)
		}
		for _, p := range programs {
			file := filepath.Join(f.folder, p.Name+f.suffix)
			if want, err := f.compile(p, scratch); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", file, err))
			} else {
				problems = append(problems, update(file, want, check))
			}
		}
		if len(names) == 0 {
			for _, file := range f.orphans() {
				problems = append(problems, update(file, nil, check))
			}
		}
	}
	return errors.Join(problems...)
}

func choose(names []string) ([]*kernels.Program, error) {
	if len(names) == 0 {
		return kernels.All(), nil
	}
	var programs []*kernels.Program
	for _, name := range names {
		p := kernels.Named(name)
		if p == nil {
			return nil, fmt.Errorf("no program is named %q", name)
		}
		programs = append(programs, p)
	}
	return programs, nil
}

// orphans lists the format's files that belong to no program.
func (f format) orphans() []string {
	files, _ := filepath.Glob(filepath.Join(f.folder, "*"+f.suffix))
	return slices.DeleteFunc(files, func(file string) bool {
		return kernels.Named(strings.TrimSuffix(filepath.Base(file), f.suffix)) != nil
	})
}

// update makes the file hold want, or be absent if want is empty.
func update(file string, want []byte, check bool) error {
	have, err := os.ReadFile(file)
	switch {
	case bytes.Equal(have, want):
		return nil
	case check && len(want) == 0:
		return fmt.Errorf("%s is orphaned; run make kernels", file)
	case check && err != nil:
		return fmt.Errorf("%s is missing; run make kernels", file)
	case check:
		return fmt.Errorf("%s is stale; run make kernels", file)
	case len(want) == 0:
		return os.Remove(file)
	}
	return os.WriteFile(file, want, 0o644)
}

// pipe runs a compiler on input and returns its standard output.
func pipe(input []byte, tool string, args ...string) ([]byte, error) {
	command := exec.Command(tool, args...)
	var log bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(input), &log
	output, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%w; scripts/install-debian installs it", err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", tool, err, &log)
	}
	return output, nil
}

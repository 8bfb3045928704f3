//go:build linux && cgo

package reproducer

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
)

// A Backend is a driver.Backend that can write its operations as plain C. It is optional.
type Backend interface {
	Operations() Operations
}

// Operations is a backend's part of a reproducer.
type Operations struct {
	// Template gives the C of the types and functions that operations.txt lists, for a Subject's kind of memory.
	// Each function makes the calls that the backend's own table makes.
	Template string
	// Calls matches the names of the API's functions.
	Calls *regexp.Regexp
	Flags Flags
	// ByName is set if open_device takes a device's name, and not its index.
	ByName bool
	// Code returns a program in the form that the backend builds.
	Code func(*kernels.Program, driver.Info) (Code, error)
}

// Code is a kernel's file in the folder, and the options to build it with.
type Code struct {
	File    string
	Data    []byte
	Options []string
	// Libraries are what building it needs beside the backend's Flags.
	Libraries string
}

// A Subject is a case's part of a reproducer. Both templates are executed on it.
type Subject struct {
	Name   string
	Device driver.Info
	Memory driver.MemoryInfo
	// Template gives the C of main, which composes the operations. What is timed lies in functions whose names start with "operation",
	// apart from those that start with "expect_".
	Template string
	// Constants become macros.
	Constants map[string]uint64
	// Kernel is what build_kernel builds, or nil. Compose sets Code from it.
	Kernel *kernels.Program
	Code   Code
	// Launch is what build_recorded builds and run_recorded launches, or nil.
	Launch *Launch
	// Files lie beside the program, which reads them.
	Files map[string][]byte
}

// Case returns the name of the subject's case.
func (r Subject) Case() string {
	name, _, _ := strings.Cut(r.Name, "/backend=")
	return name
}

// Key returns the value of a key in the subject's name.
func (r Subject) Key(key string) string { return record.Key(r.Name, key) }

// Is reports whether the subject's name has the key with that value.
func (r Subject) Is(key, value string) bool { return r.Key(key) == value }

// In reports whether the subject's memory is of one of the kinds.
func (r Subject) In(kinds ...string) bool { return slices.Contains(kinds, r.Memory.Name) }

// A Program is a whole reproducer of one subject.
type Program struct {
	Source string
	// Calls are the API's functions that the timed part calls, or, for a check, the whole program.
	Calls []string

	flags Flags
	files map[string][]byte
}

var (
	//go:embed subject.c.txt
	sharedC string
	//go:embed operations.txt
	operationsList string
	operationName  = regexp.MustCompile(`(?m)^\w.*?(\w+)\(`)
	// controlLine matches a line that holds only a template's condition, and so should leave no line behind.
	controlLine = regexp.MustCompile(`(?m)^\t*(\{\{(?:if|else|end|range|with)\b[^}]*\}\})\n`)
)

// Compose joins a subject's main with the operations that it uses, and with no others.
// The error wraps errors.ErrUnsupported if the backend lacks one.
func Compose(subject Subject, ops Operations) (p *Program, err error) {
	p = &Program{flags: ops.Flags, files: map[string][]byte{}}
	maps.Copy(p.files, subject.Files)
	if subject.Kernel != nil {
		if subject.Code, err = ops.Code(subject.Kernel, subject.Device); err != nil {
			return nil, err
		}
		p.files[subject.Code.File] = subject.Code.Data
		p.flags.Libraries += subject.Code.Libraries
	}
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(subject.Constants)) {
		fmt.Fprintf(&text, "#define %s %d\n", name, subject.Constants[name])
	}
	before, after, _ := strings.Cut(sharedC, "// BACKEND\n")
	whole, err := template.New(subject.Name).Funcs(template.FuncMap{"join": strings.Join, "string": strconv.Quote, "sizes": sizes}).Parse(controlLine.ReplaceAllString(before+ops.Template+after+subject.Template, "$1"))
	if err != nil {
		return nil, err
	}
	if err := whole.Execute(&text, subject); err != nil {
		return nil, err
	}

	all := splitC(text.String())
	used := all.reachable(func(name string) bool { return name == "main" })
	for _, match := range operationName.FindAllStringSubmatch(operationsList, -1) {
		if name := match[1]; used.mention(name) && !used.define(name) {
			return nil, driver.Unsupported(fmt.Sprintf("the %s backend has no standalone form of %s for %s memory", subject.Device.Backend, name, subject.Memory.Name))
		}
	}
	unchecked := slices.DeleteFunc(slices.Clone(used), func(d declaration) bool { return strings.HasPrefix(d.name, "expect_") })
	timed := unchecked.reachable(func(name string) bool { return strings.HasPrefix(name, "operation") })
	if len(timed.calls(ops.Calls)) == 0 {
		timed = used.reachable(func(name string) bool { return name == "check" })
	}
	p.Calls = timed.calls(ops.Calls)
	p.Source = Comment(subject.Name+"\nBuild with \"make\". It exits with 1 if a result is wrong or a call fails, and with 2 if it finds no device.") + "\n" + used.String()
	return p, nil
}

// Write creates dir, which must not exist yet, and fills it.
func (p *Program) Write(dir string) error {
	if err := write(dir, p.flags, p.Source); err != nil {
		return err
	}
	for name, data := range p.files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

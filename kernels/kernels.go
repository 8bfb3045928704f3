// Package kernels describes device programs and keeps the catalog of them.
//
// A program is written once, in the vocabulary of src/README.md. A short prelude for each language
// defines that vocabulary, so that one source serves every backend. This package only hands out
// source and compiled code: a backend builds and runs it.
//
// An outside program adds a kernel by passing a [Program] with its own Text to [Register].
package kernels

import (
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
)

//go:embed src/*.h src/generated all:generated
var files embed.FS

// A Program is one kernel with the options that it is built with. The kernel takes a buffer
// and four 32-bit arguments. A Program must not be changed once it is registered.
type Program struct {
	// Name is a C identifier.
	Name string
	// File names the source in src, for accelbench's own programs.
	File string
	// Text is the source of an outside program, which leaves File empty. It may include files of src.
	// OpenCL, HIP and NVRTC compile it as it is, and the host backend gives it to the system's C compiler.
	Text string
	// Forms optionally holds Text in compiled form, for the backends that take no source: PTX for
	// CUDA without NVRTC, OpenCLSPIRV for Level Zero and VulkanSPIRV for Vulkan. src/README.md says how to make them.
	Forms map[Format][]byte
	// Defines are preprocessor macros, each written as NAME=VALUE.
	Defines []string
	// GroupSize is the number of work-items in a group.
	GroupSize uint32
	// Needs lists what a device must have to run it.
	Needs []Feature
	// FastMath turns on the compiler's relaxed floating-point mode.
	FastMath bool
	// NoContraction forbids fusing a multiply and an add.
	NoContraction bool
	// FromSPIRV asks a backend that takes both source and SPIR-V to build from SPIR-V
	// when its driver can, since code sizes compare only within one input form.
	FromSPIRV bool
}

// A Feature is something that a program needs of a device.
type Feature string

// The features. Each one's value completes "the device has no …".
const (
	Atomics32 Feature = "32-bit atomics with memory order"
	Atomics64 Feature = "64-bit atomics"
	Float64   Feature = "float64"
	// RelaxedCAS32 and RelaxedCAS64 are ab_peek and ab_cas alone, in a program that defines AB_RELAXED_CAS.
	// A device with Atomics32 or Atomics64 has them too.
	RelaxedCAS32 Feature = "32-bit compare-exchange"
	RelaxedCAS64 Feature = "64-bit compare-exchange"
	// Float64Math is sin, exp, log, pow, tanh and their kin on float64, which GLSL lacks.
	Float64Math Feature = "float64 elementary functions"
	// Constants means that a value declared with AB_CONSTANT can be fixed at build time.
	Constants Feature = "specialization constants"
	// SmallIntegers are the 8- and 16-bit types.
	SmallIntegers Feature = "8- and 16-bit integers"
	// SubGroups are ab_shuffle and the names that go with it.
	SubGroups Feature = "sub-group shuffles"
)

// A Language is a source language that has a prelude in src.
type Language string

// The languages. Each prelude starts by saying what its builder must define.
const (
	C      Language = "c"
	OpenCL Language = "opencl"
	CUDA   Language = "cuda" // and HIP
	GLSL   Language = "glsl"
)

// A Format is a compiled form of a program. Its value is the suffix of the files that `make kernels` writes.
type Format string

// The formats: PTX for NVIDIA's driver, SPIR-V for OpenCL and Level Zero, and SPIR-V for Vulkan.
const (
	PTX         Format = ".ptx"
	OpenCLSPIRV Format = ".cl.spv"
	VulkanSPIRV Format = ".vk.spv"
)

// Entry is the kernel's name in every language but GLSL, where it is main.
func (p *Program) Entry() string { return "ab_" + p.Name }

// UsesAtomics reports whether the program needs atomics of either width.
func (p *Program) UsesAtomics() bool {
	return slices.ContainsFunc(p.Needs, func(f Feature) bool {
		return f == Atomics32 || f == Atomics64 || f == RelaxedCAS32 || f == RelaxedCAS64
	})
}

// Source returns the program in a language as one text, with its prelude and every included
// file in place, because a driver's compiler cannot see those files.
func (p *Program) Source(language Language) string {
	// Register reports an include that cannot be expanded. Here it stays for the compiler to report.
	text, _ := expand(p.Preamble() + include("prelude_"+string(language)+".h") + p.body())
	if language == GLSL {
		return "#version 450\n" + text
	}
	return text
}

// Preamble returns the #define lines that come before the prelude.
func (p *Program) Preamble() string {
	var text strings.Builder
	fmt.Fprintf(&text, "#define AB_ENTRY %s\n#define AB_GROUP_SIZE %d\n", p.Entry(), p.GroupSize)
	if p.FastMath {
		text.WriteString("#define AB_FAST_MATH 1\n")
	}
	if p.NoContraction {
		text.WriteString("#define AB_NO_CONTRACTION 1\n")
	}
	for _, d := range p.Defines {
		fmt.Fprintf(&text, "#define %s\n", strings.Replace(d, "=", " ", 1))
	}
	return text.String()
}

// body returns the program's own source, with its includes not yet expanded.
func (p *Program) body() string {
	if p.Text != "" {
		return p.Text + "\n"
	}
	return include(p.File)
}

func include(name string) string { return fmt.Sprintf("#include %q\n", name) }

// expand replaces each #include "..." line with that file of src. It keeps and reports a line that names no such file.
func expand(source string) (_ string, err error) {
	var text strings.Builder
	for line := range strings.Lines(source) {
		if rest, ok := strings.CutPrefix(line, `#include "`); ok {
			name, _, _ := strings.Cut(rest, `"`)
			if data, missing := files.ReadFile("src/" + name); missing != nil {
				err = fmt.Errorf("accelbench's kernels/src has no file %q", name)
			} else {
				line, _ = expand(string(data))
			}
		}
		text.WriteString(line)
	}
	return text.String(), err
}

// Compiled returns the program in a compiled format. For a program with its own Text, the error
// wraps errors.ErrUnsupported if Forms lacks the format. One of accelbench's own programs has
// no VulkanSPIRV form if it has FastMath or needs Float64Math.
func (p *Program) Compiled(format Format) ([]byte, error) {
	if code := p.Forms[format]; len(code) > 0 {
		return slices.Clone(code), nil
	}
	if p.Text != "" {
		return nil, missingForm{fmt.Errorf("this backend takes compiled kernels, and kernel %s has no %s form", p.Name, format)}
	}
	data, err := files.ReadFile("generated/" + p.Name + string(format))
	if err != nil {
		return nil, fmt.Errorf("kernel %s has no %s form; run make kernels", p.Name, format)
	}
	return data, nil
}

// A missingForm error counts as errors.ErrUnsupported without repeating its text.
type missingForm struct{ error }

func (missingForm) Unwrap() error { return errors.ErrUnsupported }

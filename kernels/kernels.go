// Package kernels holds the device programs. One source, written in the
// vocabulary of src/README.md, serves every backend through a short prelude per language.
package kernels

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed src/*.h all:generated
var files embed.FS

// A Program is one kernel with the options that it is built with. It takes a buffer and four
// 32-bit arguments. Programs come from accelbench: a backend reads them, and never makes or changes one.
type Program struct {
	// Name is a C identifier.
	Name string
	// File is the source in src.
	File string
	// Defines are NAME=VALUE.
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
	// Float64Math is sin, exp, log, pow and tanh on float64, which GLSL lacks.
	Float64Math Feature = "float64 elementary functions"
	// Constants means that a value declared with AB_CONSTANT can be fixed at build time.
	Constants Feature = "specialization constants"
	// SmallIntegers are the 8- and 16-bit types.
	SmallIntegers Feature = "8- and 16-bit integers"
)

// A Language has a prelude in src.
type Language string

// The languages. Each prelude starts by saying what its builder must define.
const (
	C      Language = "c"
	OpenCL Language = "opencl"
	CUDA   Language = "cuda" // and HIP
	GLSL   Language = "glsl"
)

// A Format is a compiled form that `make kernels` keeps in generated. Its value is the file suffix.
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
	return slices.Contains(p.Needs, Atomics32) || slices.Contains(p.Needs, Atomics64)
}

// Source returns the program as one self-contained text.
func (p *Program) Source(language Language) string {
	var text strings.Builder
	if language == GLSL {
		text.WriteString("#version 450\n")
	}
	text.WriteString(p.Preamble())
	text.WriteString(source("prelude_" + string(language) + ".h"))
	text.WriteString(source(p.File))
	return text.String()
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

// source returns a file of src with its #include "..." lines expanded, since drivers' compilers see no files.
func source(name string) string {
	data, err := files.ReadFile("src/" + name)
	if err != nil {
		panic(err) // the names are accelbench's own constants
	}
	var text strings.Builder
	for line := range strings.Lines(string(data)) {
		if included, ok := strings.CutPrefix(line, `#include "`); ok {
			line = source(included[:strings.IndexByte(included, '"')])
		}
		text.WriteString(line)
	}
	return text.String()
}

// Compiled returns the program in a generated format. It has no VulkanSPIRV form if it has FastMath or needs Float64Math.
func (p *Program) Compiled(format Format) ([]byte, error) {
	data, err := files.ReadFile("generated/" + p.Name + string(format))
	if err != nil {
		return nil, fmt.Errorf("kernel %s has no %s form; run make kernels", p.Name, format)
	}
	return data, nil
}

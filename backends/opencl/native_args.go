//go:build linux && cgo

package opencl

// #include "opencl.h"
import "C"

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
)

// This file holds a user's kernel to its description, as far as the driver tells what the kernel declares.

// checkArguments finds what a driver would let pass: it takes any bytes of the right size, and eight for a buffer's handle.
func (n *nativeKernel) checkArguments(p driver.NativeProgram) error {
	handle := n.built.kernel
	count := infoQuery(func(room C.size_t, value unsafe.Pointer, size *C.size_t) C.int32_t {
		return C.clGetKernelInfo(handle, C.CL_KERNEL_NUM_ARGS, room, value, size)
	}).number()
	if count != uint64(len(p.Args)) {
		return fmt.Errorf("the kernel takes %d arguments, and %d are described", count, len(p.Args))
	}
	const buffer, scalar, local = "a buffer", "a scalar", "local memory"
	meanings := map[string]string{}
	for i, arg := range p.Args {
		about := func(what C.uint32_t) infoQuery {
			return func(room C.size_t, value unsafe.Pointer, size *C.size_t) C.int32_t {
				return C.clGetKernelArgInfo(handle, C.uint32_t(i), what, room, value, size)
			}
		}
		given, wanted := buffer, buffer
		if arg.Value != nil {
			given = scalar
		} else if arg.LocalBytes != 0 {
			given = local
		}
		switch about(C.CL_KERNEL_ARG_ADDRESS_QUALIFIER).number() {
		case 0: // The driver does not say.
			continue
		case C.CL_KERNEL_ARG_ADDRESS_PRIVATE:
			wanted = scalar
		case C.CL_KERNEL_ARG_ADDRESS_LOCAL:
			wanted = local
		}
		which := fmt.Sprintf("argument %d of the kernel, %s,", i, about(C.CL_KERNEL_ARG_NAME).text())
		if given != wanted {
			return fmt.Errorf("%s is %s, and is described as %s", which, wanted, given)
		}
		declared := strings.TrimRight(about(C.CL_KERNEL_ARG_TYPE_NAME).text(), "* ")
		if _, known := meanings[declared]; !known {
			meanings[declared] = n.meaningOf(declared, p)
		}
		if meant := meanings[declared]; meant != "" && arg.Type != "" && scalarOf(meant) != scalarOf(arg.Type) {
			if meant != declared {
				declared += ", which is " + meant
			}
			return fmt.Errorf("%s has the type %s, and is described as %s", which, declared, arg.Type)
		}
	}
	return nil
}

var (
	scalars     = strings.Fields("char uchar short ushort int uint long ulong float double")
	builtinType = regexp.MustCompile(`^(?:unsigned |u)?(char|short|int|long|float|double)(?:2|3|4|8|16)?$`)
)

// scalarOf returns the element of a built-in type, or "". It leaves out the sign, which changes no bits.
func scalarOf(name string) string {
	if match := builtinType.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// meaningOf returns the built-in type that a declared name stands for, or "" if there is none or the compiler does not tell.
// A driver gives a typedef by its own name. So the compiler is asked, and answers with the group size of a kernel that never runs.
func (n *nativeKernel) meaningOf(declared string, p driver.NativeProgram) string {
	if declared == "" || scalarOf(declared) != "" {
		return declared
	}
	answer := "1"
	for i, name := range scalars {
		if name == "double" {
			answer += "\n#ifdef cl_khr_fp64\n"
		}
		answer += fmt.Sprintf(" + %d * __builtin_types_compatible_p(%s, %s)", i+1, declared, name)
	}
	probe := &kernel{device: n.built.device}
	defer probe.Close()
	source := fmt.Sprintf("%s\nenum { AB_MEANING = %s\n#endif\n};\nkernel __attribute__((reqd_work_group_size(AB_MEANING, 1, 1))) void ab_meaning(global int *x) {}\n", p.Source, answer)
	if probe.loadSource(source) != nil || probe.compile("ab_meaning", flagsOf(p)+" -w") != nil {
		return ""
	}
	if at := int(probe.groupInfo(C.CL_KERNEL_COMPILE_WORK_GROUP_SIZE)[0]) - 2; at >= 0 && at < len(scalars) {
		return scalars[at]
	}
	return ""
}

// groupInfo returns an answer of up to three sizes. They are 0 if the driver does not say.
func (k *kernel) groupInfo(what C.uint32_t) (answer [3]C.size_t) {
	C.clGetKernelWorkGroupInfo(k.kernel, k.device.about.device, what, C.size_t(unsafe.Sizeof(answer)), unsafe.Pointer(&answer), nil)
	return answer
}

// explainLaunch adds to a launch's error what is wrong with the size of its groups, if anything is.
// It is not asked beforehand, since some drivers take groups that do not divide the range.
func (n *nativeKernel) explainLaunch(err error) error {
	if err == nil || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	group, items, divides := [3]C.size_t{1, 1, 1}, C.size_t(1), true
	for i, size := range n.items.group {
		group[i], items, divides = size, items*size, divides && n.items.all[i]%size == 0
	}
	required, most := n.built.groupInfo(C.CL_KERNEL_COMPILE_WORK_GROUP_SIZE), n.built.groupInfo(C.CL_KERNEL_WORK_GROUP_SIZE)[0]
	switch {
	case !slices.Contains(required[:], 0) && group != required:
		return fmt.Errorf(`the kernel requires groups of %v, and "local" is %v: %w`, required, n.items.group, err)
	case most != 0 && items > most:
		return fmt.Errorf(`"local" makes groups of %d work-items, and the device allows this kernel %d: %w`, items, most, err)
	case !divides:
		return fmt.Errorf(`"local" %v does not divide "global" %v: %w`, n.items.group, n.items.all, err)
	}
	return err
}

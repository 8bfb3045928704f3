//go:build linux && cgo

package levelzero

import (
	"bytes"
	"debug/elf"
	"regexp"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
)

// The section .ze_info describes a binary's kernels in YAML. Ours hold one kernel each. Newer compilers
// give the sizes of spills and private arrays, and older ones only that of the scratch space that holds them.
var (
	registers = regexp.MustCompile(`\bgrf_count: +(\d+)`)
	spills    = regexp.MustCompile(`\bspill_size: +(\d+)`)
	scratch   = regexp.MustCompile(`\btype: +scratch\s+usage: +(?:spill_fill_space|single_space)\s+size: +(\d+)`)
)

// describeCode reads a native binary in Intel's format zebin. It learns nothing from the format that came before.
func describeCode(binary []byte) driver.Code {
	code := driver.Code{Bytes: driver.Untold, Registers: driver.Untold, SpillBytes: driver.Untold}
	file, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return code
	}
	section := file.Section(".ze_info")
	if section == nil {
		return code
	}
	for _, text := range file.Sections {
		// The compiler adds an empty kernel to a program that has global tables, as some math functions do.
		if strings.HasPrefix(text.Name, ".text") && text.Name != ".text.Intel_Symbol_Table_Void_Program" {
			code.Bytes = max(code.Bytes, 0) + int(text.Size)
		}
	}
	info, err := section.Data()
	if err != nil {
		return code
	}
	number := func(field *regexp.Regexp, otherwise int) int {
		if match := field.FindSubmatch(info); match != nil {
			otherwise, _ = strconv.Atoi(string(match[1]))
		}
		return otherwise
	}
	code.Registers, code.SpillBytes = number(registers, driver.Untold), number(spills, 0)
	if code.SpillBytes == 0 && !bytes.Contains(info, []byte("private_size:")) {
		code.SpillBytes = number(scratch, 0)
	}
	return code
}

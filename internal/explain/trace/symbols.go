//go:build linux && cgo

package trace

import (
	"cmp"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/accelbench/accelbench/report/evidence"
)

const vdsoName = "[vdso]"

// A mapping is a range of a process's code, and the place in a file that it comes from.
type mapping struct {
	start, end, offset uint64
	path               string
}

func (m mapping) holds(address uint64) bool { return m.start <= address && address < m.end }

func readMappings(pid int) (all []mapping, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	for line := range strings.Lines(string(text)) {
		// The fields are the range, the permissions, the offset, the device, the inode and the path.
		if fields := strings.SplitN(line, " ", 6); len(fields) == 6 && strings.Contains(fields[1], "x") {
			m := mapping{path: strings.TrimSpace(fields[5])}
			fmt.Sscanf(fields[0]+" "+fields[2], "%x-%x %x", &m.start, &m.end, &m.offset)
			all = append(all, m)
		}
	}
	return all, err
}

// generatedCode stands for all the code that lies in no file.
var generatedCode = evidence.Function{Library: "(no file)", Symbol: "(generated code)"}

func libraryName(path string) string { return filepath.Base(strings.TrimSuffix(path, " (deleted)")) }

// Harness stands for all the code of this program.
var Harness = evidence.Function{Library: "accelbench", Symbol: "(the benchmark's loop)"}

// Symbols names the addresses of one process. It reads a library's tables when it first needs them.
type Symbols struct {
	mappings []mapping
	program  string
	files    map[string]*symbolTable
}

// SymbolsOf returns the symbols of the code that a process has loaded by now.
func SymbolsOf(pid int) (*Symbols, error) {
	mappings, err := readMappings(pid)
	if err != nil {
		return nil, err
	}
	program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return &Symbols{mappings, program, map[string]*symbolTable{}}, err
}

// Lookup returns the function that holds an address, and whether the address is its first.
func (s *Symbols) Lookup(address uint64) (f evidence.Function, first bool) {
	at := slices.IndexFunc(s.mappings, func(m mapping) bool { return m.holds(address) })
	if at < 0 || s.mappings[at].path == "" {
		return generatedCode, false
	}
	m := s.mappings[at]
	switch m.path {
	case s.program:
		return Harness, false
	case vdsoName:
		return evidence.Function{Library: vdsoName, Symbol: "(reading the clock)"}, false
	}
	if s.files[m.path] == nil {
		s.files[m.path] = readSymbolTable(m.path)
	}
	f, first = s.files[m.path].lookup(address - m.start + m.offset)
	f.Library = libraryName(m.path)
	return f, first
}

// ByFunction adds up counts by address.
func (s *Symbols) ByFunction(counts map[uint64]float64) map[evidence.Function]float64 {
	sums := map[evidence.Function]float64{}
	for address, n := range counts {
		f, _ := s.Lookup(address)
		sums[f] += n
	}
	return sums
}

// segments are the parts of a file that are loaded.
type segments []elf.ProgHeader

func segmentsOf(file *elf.File) (all segments) {
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			all = append(all, p.ProgHeader)
		}
	}
	return all
}

// address turns an offset in the file into the address that the file's own tables use.
func (all segments) address(offset uint64) (uint64, bool) {
	for _, p := range all {
		if offset-p.Off < p.Filesz {
			return offset - p.Off + p.Vaddr, true
		}
	}
	return 0, false
}

// A symbolTable holds the functions of one file, in the order of their addresses.
type symbolTable struct {
	segments segments
	named    []elf.Symbol
	// starts comes from the table for unwinding, which a stripped library still has.
	starts []uint64
	// stubs are the sections through which the library calls others.
	stubs []elf.SectionHeader
}

// readSymbolTable returns an empty table for a file that cannot be read.
func readSymbolTable(path string) *symbolTable {
	table := &symbolTable{}
	file, err := elf.Open(path)
	if err != nil {
		return table
	}
	defer file.Close()
	table.segments = segmentsOf(file)
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, ".plt") {
			table.stubs = append(table.stubs, section.SectionHeader)
		}
	}
	exported, _ := file.DynamicSymbols()
	private, err := file.Symbols()
	if err != nil {
		private = detachedSymbols(file)
	}
	byAddress := map[uint64]elf.Symbol{}
	// Of several names for one function, the shortest is the one that people know: malloc, not __libc_malloc.
	for _, s := range slices.Concat(exported, private) {
		other, taken := byAddress[s.Value]
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Section != elf.SHN_UNDEF && (!taken || len(s.Name) < len(other.Name)) {
			byAddress[s.Value] = s
		}
	}
	table.named = slices.SortedFunc(maps.Values(byAddress), func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	table.starts, _ = unwindIndex(file)
	return table
}

// detachedSymbols returns the symbols that a distribution's debug package holds for a stripped library.
func detachedSymbols(file *elf.File) (symbols []elf.Symbol) {
	const noteHeader = 16
	var note []byte
	if section := file.Section(".note.gnu.build-id"); section != nil {
		note, _ = section.Data()
	}
	if len(note) <= noteHeader {
		return nil
	}
	if debug, err := elf.Open(fmt.Sprintf("/usr/lib/debug/.build-id/%02x/%x.debug", note[noteHeader], note[noteHeader+1:])); err == nil {
		defer debug.Close()
		symbols, _ = debug.Symbols()
	}
	return symbols
}

// clones matches what compilers append to the name of a specialised copy or a part of a function.
var clones = regexp.MustCompile(`\.(cold|part|isra|constprop|lto_priv|llvm|localalias)\b.*`)

func (t *symbolTable) lookup(offset uint64) (f evidence.Function, first bool) {
	address, ok := t.segments.address(offset)
	if !ok {
		return evidence.Function{Symbol: "(unreadable file)", Unnamed: true}, false
	}
	if slices.ContainsFunc(t.stubs, func(s elf.SectionHeader) bool { return s.Addr <= address && address < s.Addr+s.Size }) {
		return evidence.Function{Symbol: "(call stubs)"}, false
	}
	var before elf.Symbol
	if after, _ := slices.BinarySearchFunc(t.named, address+1, func(s elf.Symbol, a uint64) int { return cmp.Compare(s.Value, a) }); after > 0 {
		before = t.named[after-1]
	}
	name := demangle.Filter(clones.ReplaceAllString(before.Name, ""), demangle.NoParams, demangle.NoTemplateParams)
	start := before.Value
	if after, _ := slices.BinarySearch(t.starts, address+1); after > 0 {
		start = max(start, t.starts[after-1])
	}
	switch {
	case name == "":
		return evidence.Function{Symbol: fmt.Sprintf("%#x", start), Unnamed: true}, false
	case address < before.Value+before.Size, start == before.Value && before.Size == 0:
		return evidence.Function{Symbol: name}, address == before.Value
	}
	return evidence.Function{Symbol: fmt.Sprintf("%s+%#x", name, max(start-before.Value, before.Size)), Unnamed: true}, false
}

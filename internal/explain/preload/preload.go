//go:build linux && cgo

// Package preload gets C code of this binary into another program, with no compiler at hand. It writes
// a copy of the binary that the dynamic loader takes for a shared library. Go's runtime never starts in it.
//
// The copy is loaded at another address, and only its imports are relocated. So the C code that it exports must
// keep its symbols static or hidden, initialise no variable with an address, and use no thread-local variable,
// no constructor and no variable of the C library.
package preload

/*
#include <sys/auxv.h>

static int sanitized(void) {
#ifdef __SANITIZE_ADDRESS__
	return 1;
#endif
	return 0;
}
*/
import "C"

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
)

// largestPage aligns what is added, whatever the size of this machine's pages.
const largestPage = 64 << 10

// Write creates a library that exports C functions of this binary, each under a name.
func Write(path string, exports map[string]uintptr) error {
	image, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		return err
	}
	self, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return err
	}
	if self.Class != elf.ELFCLASS64 || C.sanitized() != 0 {
		return errors.New("a build for 32 bits, or with a sanitizer, cannot be loaded into another program")
	}
	l := &library{self: self, text: []byte{0}, symbols: []elf.Sym64{{}}}
	l.keepSegments()
	if err := l.keepImports(); err != nil {
		return fmt.Errorf("reading accelbench's own binary: %w", err)
	}
	moved := uint64(C.getauxval(C.AT_ENTRY)) - self.Entry
	for name, address := range exports {
		const anySection = 1
		l.symbols = append(l.symbols, elf.Sym64{Name: l.name(name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: anySection, Value: uint64(address) - moved - l.lowest})
	}
	return os.WriteFile(path, l.finish(image), 0o700)
}

// A library holds the tables of the copy. Its addresses are the binary's, less the lowest.
type library struct {
	self        *elf.File
	lowest      uint64
	segments    []elf.Prog64
	dynamic     []elf.Dyn64
	symbols     []elf.Sym64
	relocations []elf.Rela64
	text        []byte
}

func (l *library) name(name string) uint32 {
	at := len(l.text)
	l.text = append(append(l.text, name...), 0)
	return uint32(at)
}

func (l *library) tag(tag elf.DynTag, value uint64) {
	l.dynamic = append(l.dynamic, elf.Dyn64{Tag: int64(tag), Val: value})
}

func (l *library) keepSegments() {
	for _, p := range l.self.Progs {
		if p.Type != elf.PT_LOAD {
			continue
		}
		if l.segments == nil {
			l.lowest = p.Vaddr - p.Off
		}
		l.segments = append(l.segments, elf.Prog64{Type: uint32(p.Type), Flags: uint32(p.Flags), Off: p.Off, Vaddr: p.Vaddr - l.lowest, Filesz: p.Filesz, Memsz: p.Memsz, Align: p.Align})
	}
}

// keepImports makes each import weak, since those that only Go's runtime needs may be missing.
func (l *library) keepImports() error {
	needed, err := l.self.ImportedLibraries()
	if err != nil {
		return err
	}
	for _, name := range needed {
		l.tag(elf.DT_NEEDED, uint64(l.name(name)))
	}
	symbols, err := l.self.DynamicSymbols()
	if err != nil {
		return err
	}
	for _, section := range l.self.Sections {
		if section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		relocations := make([]elf.Rela64, section.Size/uint64(binary.Size(elf.Rela64{})))
		if err := binary.Read(section.Open(), binary.NativeEndian, relocations); err != nil {
			return err
		}
		for _, r := range relocations {
			if at := elf.R_SYM64(r.Info); at > 0 && symbols[at-1].Section == elf.SHN_UNDEF {
				l.relocations = append(l.relocations, elf.Rela64{Off: r.Off - l.lowest, Info: elf.R_INFO(uint32(len(l.symbols)), elf.R_TYPE64(r.Info)), Addend: r.Addend})
				l.symbols = append(l.symbols, elf.Sym64{Name: l.name(symbols[at-1].Name), Info: elf.ST_INFO(elf.STB_WEAK, elf.STT_NOTYPE)})
			}
		}
	}
	return nil
}

// hashTable has one bucket, whose chain leads through the exports. They come last among the symbols.
func (l *library) hashTable() []uint32 {
	table := []uint32{1, uint32(len(l.symbols)), uint32(len(l.symbols) - 1), 0}
	for before, s := range l.symbols[:len(l.symbols)-1] {
		if s.Shndx == uint16(elf.SHN_UNDEF) {
			before = 0
		}
		table = append(table, uint32(before))
	}
	return table
}

func encode[T elf.Header64 | []elf.Prog64 | []elf.Dyn64 | []elf.Sym64 | []elf.Rela64 | []uint32](value T) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, value)
	return data
}

// finish puts the tables in a segment after the binary's last, and new headers in place of the binary's.
func (l *library) finish(image []byte) []byte {
	roundUp := func(n uint64) uint64 { return (n + largestPage - 1) &^ (largestPage - 1) }
	last := l.segments[len(l.segments)-1]
	offset, address := roundUp(last.Off+last.Filesz), roundUp(last.Vaddr+last.Memsz)
	var added []byte
	place := func(table []byte) uint64 {
		at := address + uint64(len(added))
		added = append(append(added, table...), make([]byte, -len(table)&7)...)
		return at
	}
	l.tag(elf.DT_HASH, place(encode(l.hashTable())))
	l.tag(elf.DT_SYMTAB, place(encode(l.symbols)))
	l.tag(elf.DT_SYMENT, elf.Sym64Size)
	l.tag(elf.DT_STRTAB, place(l.text))
	l.tag(elf.DT_STRSZ, uint64(len(l.text)))
	l.tag(elf.DT_RELA, place(encode(l.relocations)))
	l.tag(elf.DT_RELASZ, uint64(binary.Size(l.relocations)))
	l.tag(elf.DT_RELAENT, uint64(binary.Size(elf.Rela64{})))
	l.tag(elf.DT_NULL, 0)
	dynamic, dynamicSize := place(encode(l.dynamic)), uint64(binary.Size(l.dynamic))

	const writable = uint32(elf.PF_R | elf.PF_W)
	segments := append(l.segments,
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: writable, Off: offset, Vaddr: address, Filesz: uint64(len(added)), Memsz: uint64(len(added)), Align: largestPage},
		elf.Prog64{Type: uint32(elf.PT_DYNAMIC), Flags: writable, Off: offset + dynamic - address, Vaddr: dynamic, Filesz: dynamicSize, Memsz: dynamicSize, Align: 8},
		elf.Prog64{Type: uint32(elf.PT_GNU_STACK), Flags: writable})
	// A C++ exception that a program throws from a callback has to unwind through the copy.
	for _, p := range l.self.Progs {
		if p.Type == elf.PT_GNU_EH_FRAME {
			segments = append(segments, elf.Prog64{Type: uint32(p.Type), Flags: uint32(p.Flags), Off: p.Off, Vaddr: p.Vaddr - l.lowest, Filesz: p.Filesz, Memsz: p.Memsz, Align: p.Align})
		}
	}
	// The new headers fit, since the binary has one for its interpreter that the copy drops.
	var header elf.Header64
	binary.Decode(image, binary.NativeEndian, &header)
	header.Type, header.Entry, header.Phnum, header.Shoff, header.Shnum, header.Shstrndx = uint16(elf.ET_DYN), 0, uint16(len(segments)), 0, 0, 0
	copy(image, encode(header))
	copy(image[header.Phoff:], encode(segments))
	return slices.Concat(image[:last.Off+last.Filesz], make([]byte, offset-last.Off-last.Filesz), added)
}

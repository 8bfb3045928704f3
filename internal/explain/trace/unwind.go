//go:build linux && cgo

package trace

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// This file finds a function's caller from the tables that C++ exceptions use, which a stripped library still has.
// It follows only the stack pointer, the frame pointer and the return address.

// A frame holds the registers of one function. Only the innermost can have a link register.
type frame struct {
	pc, sp, fp, link uint64
	hasFP            bool
}

// A rule says where, at one instruction, the caller's registers are. The caller's stack pointer is base plus offset.
type rule struct {
	valid  bool
	base   uint64
	offset int64
	// These count from the caller's stack pointer. They are 0 for a register that has not been saved.
	savedFP, savedPC int64
	outermost        bool
}

// An unwinder holds the tables of one file.
type unwinder struct {
	file     io.ReaderAt
	segments segments
	// entries has the offset in the file of the description of each function that starts lists.
	starts, entries []uint64
	rules           map[uint64]rule
}

// newUnwinder returns one that knows no rule if the file cannot be read.
func newUnwinder(path string) *unwinder {
	u := &unwinder{file: bytes.NewReader(nil), rules: map[uint64]rule{}}
	if path == vdsoName {
		u.file = bytes.NewReader(ownVDSO())
	} else if strings.HasPrefix(path, "/dev/") {
		return u // Opening a device may have effects.
	} else if file, err := os.Open(path); err == nil {
		u.file = file
	}
	if file, err := elf.NewFile(u.file); err == nil {
		u.segments = segmentsOf(file)
		u.starts, u.entries = unwindIndex(file)
	}
	return u
}

func (u *unwinder) close() {
	if file, ok := u.file.(io.Closer); ok {
		file.Close()
	}
}

// ownVDSO returns the kernel's library, which is the same in every process.
func ownVDSO() []byte {
	mappings, _ := readMappings(os.Getpid())
	for _, m := range mappings {
		if m.path == vdsoName {
			return readMemory(os.Getpid(), m.start, make([]byte, m.end-m.start))
		}
	}
	return nil
}

// unwindIndex reads the sorted table in .eh_frame_hdr, in the one encoding that linkers write.
func unwindIndex(file *elf.File) (starts, entries []uint64) {
	const usualHeader, headerSize, entrySize = "\x01\x1b\x03\x3b", 12, 8
	at := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_GNU_EH_FRAME })
	if at < 0 {
		return nil, nil
	}
	index := file.Progs[at]
	data, _ := io.ReadAll(index.Open())
	if len(data) < headerSize || string(data[:len(usualHeader)]) != usualHeader {
		return nil, nil
	}
	for data = data[headerSize:]; len(data) >= entrySize; data = data[entrySize:] {
		starts = append(starts, index.Vaddr+uint64(int32(file.ByteOrder.Uint32(data))))
		entries = append(entries, index.Off+uint64(int32(file.ByteOrder.Uint32(data[4:]))))
	}
	return starts, entries
}

// A cursor reads DWARF's encodings. Past the end it reads zeros.
type cursor struct{ data []byte }

func (c *cursor) take(n uint64) []byte {
	taken := c.data[:min(n, uint64(len(c.data)))]
	c.data = c.data[len(taken):]
	return taken
}

func (c *cursor) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (c *cursor) unsigned() uint64 {
	value, size := binary.Uvarint(c.data)
	c.take(uint64(max(size, 1)))
	return value
}

func (c *cursor) signed() int64 {
	before := len(c.data)
	value := c.unsigned()
	unused := max(64-7*(before-len(c.data)), 0)
	return int64(value) << unused >> unused
}

func (u *unwinder) record(offset uint64) *cursor {
	const longest = 1 << 20
	read := func(offset, size uint64) *cursor {
		data := make([]byte, min(size, longest))
		n, _ := u.file.ReadAt(data, int64(offset&math.MaxInt64))
		return &cursor{data[:n]}
	}
	return read(offset+4, read(offset, 4).fixed(4))
}

// ruleAt returns the rule for the instruction at an offset in the file.
func (u *unwinder) ruleAt(offset uint64) rule {
	r, known := u.rules[offset]
	if !known {
		r = u.readRule(offset)
		u.rules[offset] = r
	}
	return r
}

func (u *unwinder) readRule(offset uint64) rule {
	address, _ := u.segments.address(offset)
	after, _ := slices.BinarySearch(u.starts, address+1)
	if after == 0 {
		return rule{}
	}
	// A function's entry refers back to a part that many have in common. Linkers that write the index use addresses of four bytes.
	own := u.record(u.entries[after-1])
	common := u.record(u.entries[after-1] + 4 - own.fixed(4))
	own.take(4)
	p := ruleProgram{left: address - u.starts[after-1], rule: rule{valid: true}}
	if p.left >= own.fixed(4) {
		return rule{}
	}
	const idAndVersion = 5
	common.take(idAndVersion)
	augmentation := common.take(uint64(bytes.IndexByte(common.data, 0) + 1))
	p.codeUnit, p.dataUnit, p.returnRegister = common.unsigned(), common.signed(), common.unsigned()
	if !bytes.HasPrefix(augmentation, []byte("z")) {
		return rule{}
	}
	common.take(common.unsigned())
	own.take(own.unsigned())
	p.run(common)
	p.initial = p.rule
	p.run(own)
	return p.rule
}

// A ruleProgram runs DWARF's call frame instructions until left bytes of the function have been passed.
type ruleProgram struct {
	rule
	initial                        rule
	remembered                     []rule
	left, codeUnit, returnRegister uint64
	dataUnit                       int64
}

func (p *ruleProgram) save(register uint64, at int64) {
	switch register {
	case dwarfFP:
		p.savedFP = at
	case p.returnRegister:
		p.savedPC = at
	}
}

func (p *ruleProgram) restore(register uint64) {
	if register == dwarfFP {
		p.savedFP = p.initial.savedFP
	} else {
		p.save(register, p.initial.savedPC)
	}
}

// lose notes that a register is kept in a way that is not followed here.
func (p *ruleProgram) lose(register uint64) {
	p.valid = p.valid && register != dwarfFP && register != p.returnRegister
}

func (p *ruleProgram) run(c *cursor) {
	for len(c.data) > 0 {
		var advance uint64
		switch op := c.fixed(1); {
		case op>>6 == 1: // advance_loc
			advance = op & 63
		case op>>6 == 2: // offset
			p.save(op&63, int64(c.unsigned())*p.dataUnit)
		case op>>6 == 3: // restore
			p.restore(op & 63)
		case op == 0x00, op == 0x2d: // nop, negate_ra_state
		case op >= 0x02 && op <= 0x04: // advance_loc1, 2 and 4
			advance = c.fixed(1 << (op - 2))
		case op == 0x05: // offset_extended
			p.save(c.unsigned(), int64(c.unsigned())*p.dataUnit)
		case op == 0x06: // restore_extended
			p.restore(c.unsigned())
		case op == 0x07: // undefined
			p.outermost = c.unsigned() == p.returnRegister || p.outermost
		case op == 0x08: // same_value
			p.save(c.unsigned(), 0)
		case op == 0x09: // register
			p.lose(c.unsigned())
			c.unsigned()
		case op == 0x0a: // remember_state
			p.remembered = append(p.remembered, p.rule)
		case op == 0x0b && len(p.remembered) > 0: // restore_state
			p.rule, p.remembered = p.remembered[len(p.remembered)-1], p.remembered[:len(p.remembered)-1]
		case op == 0x0c: // def_cfa
			p.base, p.offset = c.unsigned(), int64(c.unsigned())
		case op == 0x0d: // def_cfa_register
			p.base = c.unsigned()
		case op == 0x0e: // def_cfa_offset
			p.offset = int64(c.unsigned())
		case op == 0x10: // expression
			p.lose(c.unsigned())
			c.take(c.unsigned())
		case op == 0x11: // offset_extended_sf
			p.save(c.unsigned(), c.signed()*p.dataUnit)
		case op == 0x2e: // GNU_args_size
			c.unsigned()
		default:
			p.valid = false
			return
		}
		if advance*p.codeUnit > p.left {
			return
		}
		p.left -= advance * p.codeUnit
	}
}

// A stack is a copy of a thread's stack from an address up.
type stack struct {
	start uint64
	data  []byte
}

func (s stack) word(address uint64) (uint64, bool) {
	if at := address - s.start; at < uint64(len(s.data)) && at+8 <= uint64(len(s.data)) {
		return binary.LittleEndian.Uint64(s.data[at:]), true
	}
	return 0, false
}

// lacksRegister reports whether the rule needs a register that only a stopped thread shows.
func (r rule) lacksRegister(f frame) bool {
	return r.valid && !r.outermost && !f.hasFP && (r.base == dwarfFP || r.savedPC == 0)
}

// caller returns the frame of the function that called f, if that can be told.
func (r rule) caller(f frame, s stack) (next frame, ok bool) {
	next = frame{sp: f.sp + uint64(r.offset), pc: f.link, fp: f.fp, hasFP: f.hasFP}
	if r.base == dwarfFP {
		next.sp = f.fp + uint64(r.offset)
	}
	if r.savedPC != 0 {
		next.pc, _ = s.word(next.sp + uint64(r.savedPC))
	}
	if r.savedFP != 0 {
		next.fp, next.hasFP = s.word(next.sp + uint64(r.savedFP))
	}
	if !r.valid {
		// Code without a table, such as arm64's vDSO, may still have its caller in the link register.
		return frame{pc: plainAddress(f.link)}, f.link != 0
	}
	next.pc = plainAddress(next.pc)
	return next, !r.outermost && !r.lacksRegister(f) && next.pc != 0 && (r.base == dwarfSP || r.base == dwarfFP)
}

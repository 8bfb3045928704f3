// Package spirv reads and edits the specialization constants of a SPIR-V module.
// No function changes the module that it is given.
//
// Its names are no promise: no user documentation shows them.
package spirv

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	magic       = 0x07230203
	headerWords = 5
	boundWord   = 3 // every result is numbered below this word of the header

	opMemoryModel       = 14
	opTypeInt           = 21
	opTypeFloat         = 22
	opSpecConstantTrue  = 48
	opSpecConstantFalse = 49
	opSpecConstant      = 50
	opFunction          = 54
	opFunctionEnd       = 56
	opDecorate          = 71

	decorationSpecID = 1
)

// shortest is the least length, in words, of each instruction whose operands are read.
var shortest = map[uint32]int{
	opTypeInt: 4, opTypeFloat: 3, opSpecConstantTrue: 3, opSpecConstantFalse: 3, opSpecConstant: 4, opDecorate: 3,
}

// A module is a private copy of the words, with the places that matter in it.
type module struct {
	words []uint32
	order binary.AppendByteOrder
	// specIDs holds the position of each SpecId decoration.
	specIDs []int
	// types and constants map a result to the position of its instruction.
	types, constants map[uint32]int
}

func parse(data []byte) (*module, error) {
	m, err := decode(data)
	if err == nil {
		err = m.index()
	}
	if err != nil {
		return nil, fmt.Errorf("malformed SPIR-V: %w", err)
	}
	return m, nil
}

func decode(data []byte) (*module, error) {
	if len(data) < 4*headerWords {
		return nil, fmt.Errorf("%d bytes are too few for the header", len(data))
	}
	m := &module{words: make([]uint32, len(data)/4), types: map[uint32]int{}, constants: map[uint32]int{}}
	var word func([]byte) uint32
	switch {
	case binary.LittleEndian.Uint32(data) == magic:
		m.order, word = binary.LittleEndian, binary.LittleEndian.Uint32
	case binary.BigEndian.Uint32(data) == magic:
		m.order, word = binary.BigEndian, binary.BigEndian.Uint32
	default:
		return nil, fmt.Errorf("it starts with % x, not with the magic number", data[:4])
	}
	if len(data)%4 != 0 {
		return nil, fmt.Errorf("%d bytes are not a whole number of words", len(data))
	}
	for i := range m.words {
		m.words[i] = word(data[4*i:])
	}
	return m, nil
}

func (m *module) opcode(at int) uint32 { return m.words[at] & 0xffff }
func (m *module) length(at int) int    { return int(m.words[at] >> 16) }

func (m *module) index() error {
	hasMemoryModel, inFunction := false, false
	for at := headerWords; at < len(m.words); at += m.length(at) {
		opcode, length := m.opcode(at), m.length(at)
		if least := max(1, shortest[opcode]); length < least {
			return fmt.Errorf("byte %d: opcode %d has %d words and needs %d", 4*at, opcode, length, least)
		}
		if left := len(m.words) - at; length > left {
			return fmt.Errorf("byte %d: opcode %d has %d words, but only %d are left", 4*at, opcode, length, left)
		}
		switch opcode {
		case opMemoryModel:
			hasMemoryModel = true
		case opFunction, opFunctionEnd:
			inFunction = opcode == opFunction
		case opTypeInt, opTypeFloat:
			m.types[m.words[at+1]] = at
		case opSpecConstantTrue, opSpecConstantFalse, opSpecConstant:
			m.constants[m.words[at+2]] = at
		case opDecorate:
			if m.words[at+2] != decorationSpecID {
				continue
			}
			if length != 4 {
				return fmt.Errorf("byte %d: a SpecId decoration has %d words, not 4", 4*at, length)
			}
			if target, bound := m.words[at+1], m.words[boundWord]; target >= bound {
				return fmt.Errorf("byte %d: a SpecId decorates result %d, but results end below %d", 4*at, target, bound)
			}
			m.specIDs = append(m.specIDs, at)
		}
	}
	if !hasMemoryModel {
		return errors.New("it has no OpMemoryModel")
	}
	if inFunction {
		return errors.New("it ends inside a function")
	}
	return nil
}

// decorations returns the positions of the decorations that give out id.
func (m *module) decorations(id uint32) ([]int, error) {
	var found []int
	for _, at := range m.specIDs {
		if m.words[at+3] == id {
			found = append(found, at)
		}
	}
	if found == nil {
		return nil, fmt.Errorf("the module has no specialization constant with ID %d", id)
	}
	return found, nil
}

func (m *module) bytes() []byte {
	data := make([]byte, 0, 4*len(m.words))
	for _, word := range m.words {
		data = m.order.AppendUint32(data, word)
	}
	return data
}

package spirv

import (
	"fmt"
	"slices"
)

// IDs returns the ID of each specialization constant in rising order. An ID that
// several constants share appears once for each.
func IDs(data []byte) ([]uint32, error) {
	m, err := parse(data)
	if err != nil {
		return nil, err
	}
	var ids []uint32
	for _, at := range m.specIDs {
		ids = append(ids, m.words[at+3])
	}
	slices.Sort(ids)
	return ids, nil
}

// FreeID returns the lowest ID that the module does not use. One more than the
// highest would wrap round to 0 in a module that uses the last ID.
func FreeID(data []byte) (uint32, error) {
	ids, err := IDs(data)
	var free uint32
	for _, id := range ids {
		if id == free {
			free++
		}
	}
	return free, err
}

// Renumber changes every constant whose ID is from to have the ID to. It does not refuse an
// ID that is in use, since sharing one is legal.
func Renumber(data []byte, from, to uint32) ([]byte, error) {
	m, err := parse(data)
	if err != nil {
		return nil, err
	}
	decorations, err := m.decorations(from)
	if err != nil {
		return nil, err
	}
	for _, at := range decorations {
		m.words[at+3] = to
	}
	return m.bytes(), nil
}

// A Constant is a value for a specialization constant. A driver.Constant converts to it.
type Constant struct {
	ID   uint32
	Size int    // in bytes; a boolean may have any size
	Bits uint64 // the value, in the low bytes
}

// SetDefaults makes values the defaults of the module's constants, for a compiler
// that takes none of its own. An unknown ID or a wrong size is an error.
func SetDefaults(data []byte, values ...Constant) ([]byte, error) {
	m, err := parse(data)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		decorations, err := m.decorations(value.ID)
		if err != nil {
			return nil, err
		}
		for _, at := range decorations {
			if err := m.setDefault(m.words[at+1], value); err != nil {
				return nil, fmt.Errorf("specialization constant %d: %w", value.ID, err)
			}
		}
	}
	return m.bytes(), nil
}

func (m *module) setDefault(result uint32, value Constant) error {
	at, ok := m.constants[result]
	if !ok {
		return fmt.Errorf("result %d has the ID but is no scalar specialization constant", result)
	}
	if m.opcode(at) != opSpecConstant {
		opcode := uint32(opSpecConstantFalse)
		if value.Bits != 0 {
			opcode = opSpecConstantTrue
		}
		m.words[at] = m.words[at]&^0xffff | opcode
		return nil
	}

	typeAt, ok := m.types[m.words[at+1]]
	if !ok {
		return fmt.Errorf("its type, result %d, is not a number", m.words[at+1])
	}
	width := int(m.words[typeAt+2])
	if width != 8*value.Size || width < 8 || width > 64 {
		return fmt.Errorf("it has %d bits, and the value has %d bytes", width, value.Size)
	}
	literal := m.words[at+3 : at+m.length(at)]
	if len(literal) != (width+31)/32 {
		return fmt.Errorf("it has %d bits, and its default has %d words", width, len(literal))
	}
	// A narrow literal fills its word with the sign if it has one, and else with zeros.
	spare := 64 - width
	bits := value.Bits << spare >> spare
	if m.opcode(typeAt) == opTypeInt && m.words[typeAt+3] != 0 {
		bits = uint64(int64(bits<<spare) >> spare)
	}
	for i := range literal {
		literal[i] = uint32(bits >> (32 * i))
	}
	return nil
}

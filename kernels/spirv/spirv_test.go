package spirv

import (
	"bytes"
	"encoding/binary"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func instruction(opcode uint32, operands ...uint32) []uint32 {
	return append([]uint32{uint32(len(operands)+1)<<16 | opcode}, operands...)
}

func assemble(order binary.AppendByteOrder, instructions ...[]uint32) []byte {
	header := []uint32{magic, 0x00010000, 0, 100, 0}
	m := module{order: order, words: slices.Concat(header, instruction(opMemoryModel, 0, 1), slices.Concat(instructions...))}
	return m.bytes()
}

// withIDs returns a module that has one 32-bit constant for each ID.
func withIDs(ids ...uint32) []byte {
	instructions := [][]uint32{instruction(opTypeInt, 1, 32, 0)}
	for i, id := range ids {
		result := uint32(2 + i)
		instructions = append(instructions, instruction(opDecorate, result, decorationSpecID, id), instruction(opSpecConstant, 1, result, 7))
	}
	return assemble(binary.LittleEndian, instructions...)
}

func must[T []byte | []uint32 | uint32](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFreeID(t *testing.T) {
	for _, test := range []struct {
		used []uint32
		want uint32
	}{
		{nil, 0},
		{[]uint32{0}, 1},
		{[]uint32{99}, 0},
		{[]uint32{math.MaxUint32}, 0},
		{[]uint32{math.MaxUint32, 99, 0}, 1},
		{[]uint32{2, 1, 1, 0, 4}, 3},
	} {
		if got := must(FreeID(withIDs(test.used...))); got != test.want {
			t.Errorf("FreeID beside %v = %d, want %d", test.used, got, test.want)
		}
	}
}

func TestFreeIDSparesUsersWhereFixedIDDoesNot(t *testing.T) {
	const ours = 500
	users := []uint32{0, 99, math.MaxUint32}
	original := withIDs(append(users, ours)...)
	defaultsWith := func(id uint32) (defaults []uint32) {
		m, err := parse(must(SetDefaults(must(Renumber(original, ours, id)), Constant{ID: id, Size: 4, Bits: 2})))
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range m.specIDs {
			defaults = append(defaults, m.words[m.constants[m.words[at+1]]+3])
		}
		return defaults
	}
	if got, want := defaultsWith(must(FreeID(original))), []uint32{7, 7, 7, 2}; !slices.Equal(got, want) {
		t.Errorf("with a free ID the constants are %v, want %v", got, want)
	}
	if got, want := defaultsWith(99), []uint32{7, 2, 7, 2}; !slices.Equal(got, want) {
		t.Errorf("with ID 99 the constants are %v, want %v", got, want)
	}
	if !bytes.Equal(original, withIDs(append(users, ours)...)) {
		t.Error("the caller's module was changed")
	}
}

func TestCapabilities(t *testing.T) {
	module := assemble(binary.LittleEndian, instruction(opCapability, 1), instruction(opTypeFloat, 1, 64), instruction(opCapability, 10))
	if got, want := must(Capabilities(module)), []uint32{1, 10}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBigEndianModuleKeepsItsOrder(t *testing.T) {
	with := func(id uint32) []byte {
		return assemble(binary.BigEndian, instruction(opDecorate, 2, decorationSpecID, id))
	}
	if got := must(Renumber(with(5), 5, 6)); !bytes.Equal(got, with(6)) {
		t.Errorf("got % x, want % x", got, with(6))
	}
}

func TestSetDefaultsAgreesWithTheAssembler(t *testing.T) {
	assembler := testenv.Tool(t, "spirv-as", "spirv-tools")
	build := func(typ, constant string) []byte {
		as := exec.Command(assembler, "-o", "-", "-")
		as.Stdin = strings.NewReader("OpMemoryModel Logical GLSL450\nOpDecorate %c SpecId 9\n%t = " + typ + "\n%c = " + constant + "\n")
		return must(as.Output())
	}
	for _, test := range []struct {
		typ, before, after string
		size               int
		bits               uint64
	}{
		{"OpTypeBool", "OpSpecConstantFalse %t", "OpSpecConstantTrue %t", 1, 1},
		{"OpTypeBool", "OpSpecConstantTrue %t", "OpSpecConstantFalse %t", 4, 0},
		{"OpTypeInt 8 0", "OpSpecConstant %t 1", "OpSpecConstant %t 254", 1, 0xfffe},
		{"OpTypeInt 16 1", "OpSpecConstant %t 1", "OpSpecConstant %t -2", 2, 0xfffe},
		{"OpTypeInt 32 0", "OpSpecConstant %t 1", "OpSpecConstant %t 4294967295", 4, math.MaxUint32},
		{"OpTypeInt 64 0", "OpSpecConstant %t 1", "OpSpecConstant %t 0x0102030405060708", 8, 0x0102030405060708},
		{"OpTypeFloat 32", "OpSpecConstant %t 1", "OpSpecConstant %t -1.5", 4, uint64(math.Float32bits(-1.5))},
		{"OpTypeFloat 64", "OpSpecConstant %t 1", "OpSpecConstant %t 0.1", 8, math.Float64bits(0.1)},
	} {
		got := must(SetDefaults(build(test.typ, test.before), Constant{ID: 9, Size: test.size, Bits: test.bits}))
		if want := build(test.typ, test.after); !bytes.Equal(got, want) {
			t.Errorf("%s: got % x, want % x", test.typ, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	good := withIDs(9)
	with := func(instructions ...[]uint32) []byte { return assemble(binary.LittleEndian, instructions...) }
	specID := instruction(opDecorate, 2, decorationSpecID, 9)
	for want, data := range map[string][]byte{
		"0 bytes are too few":                    nil,
		"starts with 23 69 6e 63":                []byte("#include <not a module.h>"),
		"not a whole number of words":            good[:len(good)-1],
		"has 4 words, but only 3 are left":       good[:len(good)-4],
		"no OpMemoryModel":                       good[:4*headerWords],
		"byte 32: opcode 0 has 0 words":          with([]uint32{0}),
		"SpecId decoration has 3 words":          with(instruction(opDecorate, 2, decorationSpecID)),
		"decorates result 100":                   with(instruction(opDecorate, 100, decorationSpecID, 9)),
		"ends inside a function":                 with(instruction(opFunction, 1, 2, 0, 3)),
		"no specialization constant with ID 9":   withIDs(8),
		"is no scalar specialization constant":   with(specID),
		"is not a number":                        with(specID, instruction(opSpecConstant, 1, 2, 0)),
		"has 64 bits, and the value has 4 bytes": with(specID, instruction(opTypeFloat, 1, 64), instruction(opSpecConstant, 1, 2, 0, 0)),
		"its default has 2 words":                with(specID, instruction(opTypeFloat, 1, 32), instruction(opSpecConstant, 1, 2, 0, 0)),
	} {
		if _, err := SetDefaults(data, Constant{ID: 9, Size: 4}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func FuzzModule(f *testing.F) {
	f.Add(withIDs(0, 99, math.MaxUint32), 4)
	f.Add(withIDs(1, 1), 8)
	f.Add(assemble(binary.BigEndian, instruction(opDecorate, 2, decorationSpecID, 0), instruction(opSpecConstantTrue, 1, 2)), 1)
	f.Fuzz(func(t *testing.T, data []byte, size int) {
		ids, err := IDs(data)
		if err != nil || len(ids) == 0 {
			return
		}
		free := must(FreeID(data))
		if slices.Contains(ids, free) {
			t.Fatalf("ID %d is not free among %v", free, ids)
		}
		if back := must(Renumber(must(Renumber(data, ids[0], free)), free, ids[0])); !bytes.Equal(back, data) {
			t.Fatal("renumbering there and back changed the module")
		}
		if set, err := SetDefaults(data, Constant{ID: ids[0], Size: size, Bits: math.MaxUint64}); err == nil && !slices.Equal(must(IDs(set)), ids) {
			t.Fatal("setting a default changed the IDs")
		}
	})
}

package kernelgen

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A value is an integer, a condition, a vector or a float, as the expression's type says.
type value struct {
	// n is an integer or a condition. A narrow integer is extended to 32 bits.
	n     uint64
	lanes [4]uint32
	// A float is always the whole number f. Its size bounds every intermediate result that a
	// compiler could form by regrouping or fusing the operations that led to it.
	f, size float64
}

// maxFloatSize keeps every float exact in single precision, which is all that Vulkan promises of a double.
const maxFloatSize = 1 << 23

func word(n uint32) value { return value{n: uint64(n)} }

func truth(b bool) value {
	if b {
		return word(1)
	}
	return word(0)
}

// whole returns a float that no arithmetic led to. Its size is at least 1, so that a factor of 0 hides no large product.
func whole(f float64) value { return value{f: f, size: max(math.Abs(f), 1)} }

// An operator is a piece of the vocabulary, with its meaning on the host.
type operator struct {
	// format has a %s for each operand.
	format   string
	result   *valueType
	operands []*valueType
	apply    func(x []value) value
	// defined reports whether the operands are legal. If it is nil, all are.
	defined func(x []value) bool
	// mask, if not 0, is the guard that the generator puts on the last operand.
	mask uint32
	// divides is set if the last operand is a divisor.
	divides bool
	// shuffle is set if every work-item of the group must evaluate the operator together.
	shuffle bool
	// weight is how often the generator chooses the operator, relative to others.
	weight int
}

func newOperator(format string, result *valueType, apply func([]value) value, operands ...*valueType) *operator {
	return &operator{format: format, result: result, operands: operands, apply: apply, weight: 1}
}

func (op *operator) times(weight int) *operator {
	op.weight = weight
	return op
}

// upTo makes the operator undefined if its last operand is above mask, which is one less than a power of two.
func (op *operator) upTo(mask uint32) *operator {
	op.mask, op.defined = mask, func(x []value) bool { return x[len(x)-1].n <= uint64(mask) }
	return op
}

// dividing makes the operator undefined unless its divisor is positive.
func (op *operator) dividing() *operator {
	op.divides, op.defined = true, func(x []value) bool { return int32(x[1].n) > 0 }
	return op
}

func unary(format string, f func(a uint32) uint32) *operator {
	return newOperator(format, u32, func(x []value) value { return word(f(uint32(x[0].n))) }, u32)
}

func binary(format string, f func(a, b uint32) uint32) *operator {
	return newOperator(format, u32, func(x []value) value { return word(f(uint32(x[0].n), uint32(x[1].n))) }, u32, u32)
}

func comparison(format string, f func(a, b uint32) bool) *operator {
	return newOperator(format, boolean, func(x []value) value { return truth(f(uint32(x[0].n), uint32(x[1].n))) }, u32, u32)
}

func choice(t *valueType) *operator {
	return newOperator("(%s ? %s : %s)", t, func(x []value) value { return x[2-x[0].n] }, boolean, t, t)
}

// The operators that the generator uses by name.
var (
	add       = binary("(%s + %s)", func(a, b uint32) uint32 { return a + b }).times(8)
	multiply  = binary("(%s * %s)", func(a, b uint32) uint32 { return a * b }).times(4)
	and       = binary("(%s & %s)", func(a, b uint32) uint32 { return a & b }).times(2)
	or        = binary("(%s | %s)", func(a, b uint32) uint32 { return a | b })
	xor       = binary("(%s ^ %s)", func(a, b uint32) uint32 { return a ^ b }).times(6)
	remainder = binary("(%s %% %s)", func(a, b uint32) uint32 { return a % b }).dividing()
	less      = comparison("(%s < %s)", func(a, b uint32) bool { return a < b }).times(3)
	equal     = comparison("(%s == %s)", func(a, b uint32) bool { return a == b })
	unequal   = comparison("(%s != %s)", func(a, b uint32) bool { return a != b })
	load      = unary("W32(%s)", func(i uint32) uint32 { return input()[i] }).upTo(inputs - 1).times(2)
)

// operators lists them all. Their order is part of what a seed means.
var operators = slices.Concat(integerOperators(), narrowOperators(), wideOperators(),
	vectorOperators(u8x4), vectorOperators(u16x4), vectorOperators(u32x4), floatOperators(f32), floatOperators(f64))

func integerOperators() []*operator {
	absolute := unary("ab_iabs(I32(%s))", func(a uint32) uint32 { return uint32(max(int32(a), -int32(a))) })
	absolute.defined = func(x []value) bool { return int32(x[0].n) != math.MinInt32 }
	return []*operator{
		add, multiply, and, or, xor, remainder, less, equal, unequal, load, absolute, choice(u32).times(2),
		binary("(%s - %s)", func(a, b uint32) uint32 { return a - b }).times(4),
		binary("(%s / %s)", func(a, b uint32) uint32 { return a / b }).dividing(),
		binary("U32(I32(%s) / I32(%s))", func(a, b uint32) uint32 { return uint32(int32(a) / int32(b)) }).dividing(),
		binary("(%s << %s)", func(a, b uint32) uint32 { return a << b }).upTo(31),
		binary("(%s >> %s)", func(a, b uint32) uint32 { return a >> b }).upTo(31).times(2),
		binary("U32(I32(%s) >> %s)", func(a, b uint32) uint32 { return uint32(int32(a) >> b) }).upTo(31),
		unary("(~%s)", func(a uint32) uint32 { return ^a }),
		unary("ab_popcount(%s)", func(a uint32) uint32 { return uint32(bits.OnesCount32(a)) }),
		unary("ab_clz(%s)", func(a uint32) uint32 { return uint32(bits.LeadingZeros32(a)) }),
		binary("ab_rotl(%s, %s)", func(a, b uint32) uint32 { return bits.RotateLeft32(a, int(b)) }).upTo(31),
		binary("ab_mulhi(%s, %s)", func(a, b uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) }),
		binary("ab_mul24(%s & 0xffffffu, %s)", func(a, b uint32) uint32 { return (a & 0xffffff) * b }).upTo(0xffffff),
		binary("ab_umin(%s, %s)", func(a, b uint32) uint32 { return min(a, b) }),
		binary("ab_umax(%s, %s)", func(a, b uint32) uint32 { return max(a, b) }),
		binary("ab_add_sat(%s, %s)", func(a, b uint32) uint32 { return a + min(b, ^a) }),
		binary("ab_sub_sat(%s, %s)", func(a, b uint32) uint32 { return a - min(a, b) }),
		binary("ab_hadd(%s, %s)", func(a, b uint32) uint32 { return uint32((uint64(a) + uint64(b)) >> 1) }),
		binary("ab_absdiff(%s, %s)", func(a, b uint32) uint32 { return max(a, b) - min(a, b) }),
		binary("U32(ab_imulhi(I32(%s), I32(%s)))", func(a, b uint32) uint32 { return uint32(int64(int32(a)) * int64(int32(b)) >> 32) }),
		binary("U32(ab_imin(I32(%s), I32(%s)))", func(a, b uint32) uint32 { return uint32(min(int32(a), int32(b))) }),
		binary("U32(ab_imax(I32(%s), I32(%s)))", func(a, b uint32) uint32 { return uint32(max(int32(a), int32(b))) }),
		comparison("(%s >= %s)", func(a, b uint32) bool { return a >= b }),
		comparison("(I32(%s) < I32(%s))", func(a, b uint32) bool { return int32(a) < int32(b) }),
		newOperator("(%s && %s)", boolean, func(x []value) value { return value{n: x[0].n & x[1].n} }, boolean, boolean),
		newOperator("(%s || %s)", boolean, func(x []value) value { return value{n: x[0].n | x[1].n} }, boolean, boolean),
	}
}

func same(x []value) value { return x[0] }

// narrowOperators only convert. C would do the arithmetic in a signed int, which can overflow;
// done in u32 between two conversions, it still ends up in a compiler's narrow instructions.
func narrowOperators() (ops []*operator) {
	for _, narrow := range []struct {
		typ  *valueType
		keep func(a uint64) uint32
	}{
		{u8, func(a uint64) uint32 { return uint32(uint8(a)) }}, {i8, func(a uint64) uint32 { return uint32(int8(a)) }},
		{u16, func(a uint64) uint32 { return uint32(uint16(a)) }}, {i16, func(a uint64) uint32 { return uint32(int16(a)) }},
	} {
		ops = append(ops,
			newOperator(strings.ToUpper(narrow.typ.name)+"(%s)", narrow.typ, func(x []value) value { return word(narrow.keep(x[0].n)) }, u32).times(4),
			newOperator("U32(I32(%s))", u32, same, narrow.typ).times(8))
	}
	return append(ops,
		newOperator("W8(%s)", u8, func(x []value) value { return word(input()[x[0].n/4] >> (x[0].n % 4 * 8) & 0xff) }, u32).upTo(4*inputs-1),
		newOperator("W16(%s)", u16, func(x []value) value { return word(input()[x[0].n/2] >> (x[0].n % 2 * 16) & 0xffff) }, u32).upTo(2*inputs-1))
}

func wideOperators() []*operator {
	wide := func(format string, result *valueType, f func(a, b uint64) uint64, operands ...*valueType) *operator {
		return newOperator(format, result, func(x []value) value { return value{n: f(x[0].n, x[len(x)-1].n)} }, operands...)
	}
	return []*operator{
		wide("U64(%s)", u64, func(a, _ uint64) uint64 { return a }, u32),
		wide("U32(%[1]s ^ (%[1]s >> 32u))", u32, func(a, _ uint64) uint64 { return uint64(uint32(a ^ a>>32)) }, u64).times(8),
		wide("U32(%s)", u32, func(a, _ uint64) uint64 { return uint64(uint32(a)) }, u64).times(2),
		wide("U64(I64(I32(%s)))", u64, func(a, _ uint64) uint64 { return uint64(int32(a)) }, u32),
		wide("W64(%s)", u64, func(i, _ uint64) uint64 { return uint64(input()[2*i]) | uint64(input()[2*i+1])<<32 }, u32).upTo(inputs/2 - 1),
		wide("(%s + %s)", u64, func(a, b uint64) uint64 { return a + b }, u64, u64).times(2),
		wide("(%s - %s)", u64, func(a, b uint64) uint64 { return a - b }, u64, u64),
		wide("(%s * %s)", u64, func(a, b uint64) uint64 { return a * b }, u64, u64).times(2),
		wide("(%s ^ %s)", u64, func(a, b uint64) uint64 { return a ^ b }, u64, u64),
		wide("(%s << %s)", u64, func(a, b uint64) uint64 { return a << b }, u64, u32).upTo(63),
		wide("(%s >> %s)", u64, func(a, b uint64) uint64 { return a >> b }, u64, u32).upTo(63),
		wide("ab_rotl64(%s, %s)", u64, func(a, b uint64) uint64 { return bits.RotateLeft64(a, int(b)) }, u64, u32).upTo(63),
		wide("ab_mulhi64(%s, %s)", u64, func(a, b uint64) uint64 { high, _ := bits.Mul64(a, b); return high }, u64, u64),
		wide("ab_popcount64(%s)", u32, func(a, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) }, u64),
		wide("ab_clz64(%s)", u32, func(a, _ uint64) uint64 { return uint64(bits.LeadingZeros64(a)) }, u64),
		wide("(%s < %s)", boolean, func(a, b uint64) uint64 { return truth(a < b).n }, u64, u64),
		choice(u64),
	}
}

func vectorOperators(t *valueType) []*operator {
	keep := uint32(1<<t.bits - 1)
	byLane := func(format string, lane func(x []value, i int) uint32, operands ...*valueType) *operator {
		return newOperator(format, t, func(x []value) (v value) {
			for i := range v.lanes {
				v.lanes[i] = lane(x, i) & keep
			}
			return v
		}, operands...)
	}
	between := func(format string, f func(a, b uint32) uint32) *operator {
		return byLane(format, func(x []value, i int) uint32 { return f(x[0].lanes[i], x[1].lanes[i]) }, t, t)
	}
	// of writes a vector whose lanes each have the same format.
	of := func(lane string) string {
		return strings.ToUpper(t.name) + "(" + strings.Join(slices.Repeat([]string{fmt.Sprintf("U%d(%s)", t.bits, lane)}, 4), ", ") + ")"
	}
	top := uint32(t.bits - 1)
	distance := "(%s & " + of(fmt.Sprintf("%du", top)) + ")"
	ops := []*operator{
		byLane(of("%s"), func(x []value, i int) uint32 { return uint32(x[i].n) }, u32, u32, u32, u32),
		newOperator("(U32(AB_X(%[1]s)) + 3u * U32(AB_Y(%[1]s)) + 5u * U32(AB_Z(%[1]s)) + 7u * U32(AB_W(%[1]s)))", u32, func(x []value) value {
			return word(x[0].lanes[0] + 3*x[0].lanes[1] + 5*x[0].lanes[2] + 7*x[0].lanes[3])
		}, t),
		between("(%s + %s)", func(a, b uint32) uint32 { return a + b }).times(2),
		between("(%s - %s)", func(a, b uint32) uint32 { return a - b }),
		between("(%s * %s)", func(a, b uint32) uint32 { return a * b }).times(2),
		between("(%s ^ %s)", func(a, b uint32) uint32 { return a ^ b }),
		between("(%s | %s)", func(a, b uint32) uint32 { return a | b }),
		between("(%s << "+distance+")", func(a, b uint32) uint32 { return a << (b & top) }),
		between("(%s >> "+distance+")", func(a, b uint32) uint32 { return a >> (b & top) }),
	}
	for i, lane := range "XYZW" {
		ops = append(ops, newOperator("U32(AB_"+string(lane)+"(%s))", u32, func(x []value) value { return word(x[0].lanes[i]) }, t))
	}
	if t == u32x4 {
		ops = append(ops, byLane("W32X4(%s)", func(x []value, i int) uint32 { return input()[4*int(x[0].n)+i] }, u32).upTo(inputs/4-1))
	}
	return ops
}

func floatOperators(t *valueType) []*operator {
	cast := strings.ToUpper(t.name)
	float := func(format string, operands int, f func(x []value) (result, size float64)) *operator {
		return newOperator(format, t, func(x []value) (v value) {
			v.f, v.size = f(x)
			return v
		}, slices.Repeat([]*valueType{t}, operands)...)
	}
	halved := func(name string, round func(float64) float64) *operator {
		return float(name+"(%s * "+cast+"(0.5))", 1, func(x []value) (float64, float64) { return round(x[0].f / 2), x[0].size })
	}
	loaded := newOperator(fmt.Sprintf("R32(%du + %%s)", atFloat32), t, func(x []value) value {
		return whole(float64(math.Float32frombits(input()[atFloat32+x[0].n])))
	}, u32)
	if t == f64 {
		loaded = newOperator(fmt.Sprintf("R64(%du + %%s)", atFloat64/2), t, func(x []value) value {
			at := atFloat64 + 2*x[0].n
			return whole(math.Float64frombits(uint64(input()[at]) | uint64(input()[at+1])<<32))
		}, u32)
	}
	return []*operator{
		newOperator(cast+"(%s)", t, func(x []value) value { return whole(float64(x[0].n)) }, u32).upTo(7),
		// The conversion to an integer hides the sign of a zero, which Vulkan need not keep.
		newOperator("U32(I32(%s))", u32, func(x []value) value { return word(uint32(int32(x[0].f))) }, t).times(8),
		loaded.upTo(inputs - 1).times(2),
		float("(%s + %s)", 2, func(x []value) (float64, float64) { return x[0].f + x[1].f, x[0].size + x[1].size }).times(4),
		float("(%s - %s)", 2, func(x []value) (float64, float64) { return x[0].f - x[1].f, x[0].size + x[1].size }).times(4),
		float("(%s * %s)", 2, func(x []value) (float64, float64) { return x[0].f * x[1].f, x[0].size * x[1].size }).times(4),
		float("fma(%s, %s, %s)", 3, func(x []value) (float64, float64) { return x[0].f*x[1].f + x[2].f, x[0].size*x[1].size + x[2].size }).times(6),
		float("(-%s)", 1, func(x []value) (float64, float64) { return -x[0].f, x[0].size }).times(6),
		float("fabs(%s)", 1, func(x []value) (float64, float64) { return math.Abs(x[0].f), x[0].size }),
		float("fmin(%s, %s)", 2, func(x []value) (float64, float64) { return min(x[0].f, x[1].f), max(x[0].size, x[1].size) }),
		float("fmax(%s, %s)", 2, func(x []value) (float64, float64) { return max(x[0].f, x[1].f), max(x[0].size, x[1].size) }),
		halved("floor", math.Floor), halved("ceil", math.Ceil), halved("trunc", math.Trunc), halved("rint", math.RoundToEven),
		newOperator("(%s < %s)", boolean, func(x []value) value { return truth(x[0].f < x[1].f) }, t, t).times(2),
		choice(t),
	}
}

// shuffleOperators send values to another lane and back. The size of a sub-group and the
// work-items in it are the driver's choice, and these results depend on neither.
var shuffleOperators = []*operator{
	shuffling(binary("ab_shuffle_xor(ab_shuffle_xor(%s, AB_SUB_SIZE / 2u) + ab_shuffle_xor(%s, AB_SUB_SIZE / 2u), AB_SUB_SIZE / 2u)",
		func(a, b uint32) uint32 { return a + b })),
	shuffling(unary("ab_shuffle(ab_shuffle(%s, (AB_SUB_ID + 1u) %% AB_SUB_SIZE), (AB_SUB_ID + AB_SUB_SIZE - 1u) %% AB_SUB_SIZE)",
		func(a uint32) uint32 { return a })),
	shuffling(unary("ab_shuffle(~ab_shuffle_xor(%s, AB_SUB_SIZE - 1u), AB_SUB_SIZE - 1u - AB_SUB_ID)", func(a uint32) uint32 { return ^a })),
}

func shuffling(op *operator) *operator {
	op.shuffle = true
	return op
}

// conversion returns the first operator that makes a to from nothing but values of the type from.
func conversion(from, to *valueType) *operator {
	return operators[slices.IndexFunc(operators, func(op *operator) bool {
		return op.result == to && !slices.ContainsFunc(op.operands, func(t *valueType) bool { return t != from })
	})]
}

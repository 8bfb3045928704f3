package workload

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"math/cmplx"
	"slices"
)

// This file has the workloads that are mostly arithmetic, and the peaks.

// MatrixProduct multiplies matrices of small integers in float32.
func MatrixProduct(passes int) *Tiled {
	const side, depth = 64, 64
	return newTiled(depth, 2*side*side*depth, "flop/s", func(s source) tile {
		input := s.integers(2*side*depth, -15, 15)
		left, right := input[:side*depth], input[side*depth:]
		return realTile(Float32, input, generate(side*side, func(i int) (sum float64) {
			for k := range depth {
				sum += left[k*side+i/side] * right[k*side+i%side]
			}
			return sum * float64(passes)
		}), 0)
	}).repeated(passes)
}

// FFT transforms complex signals. Its rate follows the convention of 5 N log₂ N operations.
func FFT(real Real, leeway Leeway, passes int) *Tiled {
	const points, signals = 512, 4
	// On its way to a result, a value is rounded fewer than 64 times here and 64 in the kernel, with the roots' own errors.
	relative := 128 * real.epsilon
	if leeway.SinglePrecision {
		relative = 128 * Float32.epsilon
	}
	roots := make([]complex128, points)
	for k := range roots {
		roots[k] = cmplx.Rect(1, -2*math.Pi*float64(k)/points)
	}
	return newTiled(signals, signals*5*points*math.Log2(points), "flop/s", func(s source) tile {
		input, want := interleave(roots), []float64(nil)
		for range signals {
			parts, signal := s.draw(real, 2*points, uniform(-1, 1)), make([]complex128, points)
			for i := range signal {
				signal[i] = complex(parts[2*i], parts[2*i+1])
			}
			for pass := range passes % 4 { // Four passes give the signal back.
				signal = transform(signal, roots, 1)
				for i := range signal {
					signal[i] /= complex(float64(int(16)<<(pass%2)), 0)
				}
			}
			input, want = append(input, parts...), append(want, interleave(signal)...)
		}
		return realTile(real, input, want, float64(passes)*relative*points/16*math.Sqrt2)
	}).repeated(passes)
}

func interleave(values []complex128) (parts []float64) {
	for _, v := range values {
		parts = append(parts, real(v), imag(v))
	}
	return parts
}

// transform returns the Fourier transform of every stride-th point, by halving.
func transform(signal, roots []complex128, stride int) []complex128 {
	if stride == len(roots) {
		return []complex128{signal[0]}
	}
	even, odd := transform(signal, roots, 2*stride), transform(signal[stride:], roots, 2*stride)
	for k := range even {
		turned := roots[k*stride] * odd[k]
		even[k], odd[k] = even[k]+turned, even[k]-turned
	}
	return append(even, odd...)
}

// Hash is ChaCha20's block function.
func Hash(passes int) *Tiled {
	const rounds = 20
	return newTiled(rounds/4, items, "hashes/s", func(s source) tile {
		input := s.words(16 * items)
		want := slices.Clone(input)
		for item := range items {
			x := generate(16, func(i int) uint32 { return input[i*items+item] })
			for round := range rounds * passes {
				for a := range 4 {
					slant := round % 2 // Odd rounds take diagonals.
					b, c, d := 4+(a+slant)%4, 8+(a+2*slant)%4, 12+(a+3*slant)%4
					x[a], x[b], x[c], x[d] = mix(x[a], x[b], x[c], x[d], 16, 12)
					x[a], x[b], x[c], x[d] = mix(x[a], x[b], x[c], x[d], 8, 7)
				}
			}
			for i, word := range x {
				want[i*items+item] += word
			}
		}
		return wordTile(input, want)
	}).repeated(passes)
}

// mix is half of ChaCha's quarter round.
func mix(a, b, c, d uint32, first, second int) (_, _, _, _ uint32) {
	a += b
	d = bits.RotateLeft32(d^a, first)
	c += d
	return a, bits.RotateLeft32(b^c, second), c, d
}

// Multiword multiplies and shifts numbers of 256 bits.
func Multiword() *Tiled {
	const steps = 8
	number := func(words []uint32) *big.Int {
		data := encodeWords(words)
		slices.Reverse(data)
		return new(big.Int).SetBytes(data)
	}
	modulus := new(big.Int).Lsh(big.NewInt(1), 256)
	return newTiled(steps, steps*items, "products/s", func(s source) tile {
		// Words of all ones make long chains of carries.
		input := generate(16*items, func(int) uint32 { return uint32(s.Uint64()) | -uint32(s.below(2)) })
		var want []uint32
		for pair := range slices.Chunk(input, 16) {
			x, y := number(pair[:8]), number(pair[8:])
			for range steps {
				x.Mul(x, y).Rsh(x, 128).Lsh(x, 5).Add(x, big.NewInt(31)).Mod(x, modulus)
			}
			data := x.FillBytes(make([]byte, 32))
			want = append(want, generate(8, func(i int) uint32 { return binary.BigEndian.Uint32(data[28-4*i:]) })...)
		}
		return wordTile(input, want)
	})
}

// Dot takes dot products of signed integers of 8 or 16 bits.
func Dot(width int) *Tiled {
	const columns = 32
	return newTiled(columns, 2*4*columns*items, "ops/s", func(s source) tile {
		input := s.words(columns * (items + 1) * 4 * width / 32)
		element := func(column, row, lane int) int32 {
			bit := ((column*(items+1)+row)*4 + lane) * width
			return int32(input[bit/32]>>(bit%32)<<(32-width)) >> (32 - width)
		}
		return wordTile(input, generate(items, func(row int) (sum uint32) {
			for i := range 4 * columns {
				sum += uint32(element(i/4, row, i%4) * element(i/4, items, i%4))
			}
			return sum
		}))
	})
}

// Peak does nothing but multiply-adds.
func Peak(real Real, passes int) *Tiled {
	const chains, unrolled, turns = 8, 16, 256
	return newTiled(turns, 2*items*chains*unrolled*turns, "flop/s", func(s source) tile {
		terms := s.integers(items, 1, 15)
		return realTile(real, append(slices.Repeat([]float64{1}, items), terms...), generate(items, func(item int) float64 {
			return chains*(chains-1)/2 + chains*terms[item]*float64(1+unrolled*turns*passes)
		}), 0)
	}).repeated(passes)
}

// BandwidthTile is the number of bytes that a group of Bandwidth reads.
const BandwidthTile = 32 << 10

// Bandwidth reads and sums, in groups of the given size. Its rate leaves out the sums that it writes.
func Bandwidth(groupSize int) *Tiled {
	return newTiled(BandwidthTile/16, BandwidthTile, "B/s", func(s source) tile {
		input, want := s.words(BandwidthTile/4), make([]uint32, groupSize)
		for i, word := range input {
			want[i/4%groupSize] += word
		}
		return wordTile(input, want)
	})
}

// Large has a long text and little work.
func Large() *Tiled {
	const steps = 256
	return newTiled(0, steps*items, "steps/s", func(s source) tile {
		input, state := s.words(items), make([][4]uint32, items)
		for item, word := range input {
			state[item] = [4]uint32{word, 1, 2, 3}
		}
		for n := range uint32(steps) {
			for item := range state {
				p, q, r := &state[item][n%4], state[item][(n+1)%4], &state[item][(n+2)%4]
				if *p = bits.RotateLeft32(*p+(q^n*0x9e3779), int(n%31+1)); *p%4 == n%4 {
					*r += *p * q
				} else {
					*r ^= *p >> (n % 13)
				}
			}
			if n%64 == 63 {
				for item := range state {
					state[item][1] += state[(item+1)%items][0]
				}
			}
		}
		return wordTile(input, generate(items, func(i int) uint32 { return state[i][0] ^ state[i][1] ^ state[i][2] ^ state[i][3] }))
	})
}

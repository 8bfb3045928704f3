package workload

import (
	"math"
	"slices"
)

// This file has the workloads whose work-items cooperate through local memory, and do little arithmetic.

// wordsToWords is a workload on random words.
func wordsToWords(count int, answer func(input []uint32) []uint32) *Tiled {
	return newTiled(count, float64(count), "elements/s", func(s source) tile {
		input := s.words(count)
		return wordTile(input, answer(input))
	})
}

// prefixSums starts with 0, and ends with the sum of all the words.
func prefixSums(words []uint32) []uint32 {
	sums := []uint32{0}
	for i, word := range words {
		sums = append(sums, sums[i]+word)
	}
	return sums
}

func sumOf(words []uint32) uint32 { return prefixSums(words)[len(words)] }

// ReduceTree sums a tile.
func ReduceTree() *Tiled {
	return wordsToWords(2048, func(input []uint32) []uint32 { return []uint32{sumOf(input)} })
}

// ReduceShuffle sums a tile in two ways.
func ReduceShuffle() *Tiled {
	return wordsToWords(2048, func(input []uint32) []uint32 { return []uint32{sumOf(input), sumOf(input)} })
}

// ReduceRows finds the greatest element of some rows.
func ReduceRows() *Tiled {
	return wordsToWords(8*items, func(input []uint32) (places []uint32) {
		for row := range slices.Chunk(input, items) {
			place := items
			if row[0]%2 == 1 {
				place = slices.Index(row, slices.Max(row))
			}
			places = append(places, uint32(place))
		}
		return places
	})
}

// ScanDoubling is an inclusive prefix sum.
func ScanDoubling() *Tiled {
	return wordsToWords(4*items, func(input []uint32) []uint32 { return prefixSums(input)[1:] })
}

// ScanSweep is an exclusive prefix sum.
func ScanSweep() *Tiled {
	return wordsToWords(1024, func(input []uint32) []uint32 { return prefixSums(input)[:len(input)] })
}

// ScanRuns repeats each word up to three times, and leaves the rest of its output unwritten.
func ScanRuns() *Tiled {
	return wordsToWords(4*items, func(input []uint32) (runs []uint32) {
		for _, word := range input {
			runs = append(runs, slices.Repeat([]uint32{word}, int(word%4))...)
		}
		return append(runs, slices.Repeat([]uint32{Unwritten * 0x01010101}, 3*len(input)-len(runs))...)
	})
}

// Sort sorts a tile.
func Sort(passes int) *Tiled {
	factor := uint32(1)
	for range passes {
		factor *= 0x9e3779b1
	}
	return wordsToWords(2*items, func(input []uint32) []uint32 {
		return slices.Sorted(slices.Values(generate(len(input), func(i int) uint32 { return input[i] * factor })))
	}).repeated(passes)
}

// Transpose transposes a square. Its rate counts the bytes read and those written.
func Transpose() *Tiled {
	const side = 64
	return newTiled(side, 2*4*side*side, "B/s", func(s source) tile {
		input := s.words(side * side)
		return wordTile(input, generate(side*side, func(i int) uint32 { return input[i%side*side+i/side] }))
	})
}

// Histogram counts bytes. They are skewed, so that additions often meet in one bin.
func Histogram() *Tiled {
	const count = 1024
	return newTiled(count, 4*count, "B/s", func(s source) tile {
		input := generate(count, func(int) uint32 {
			random := s.Uint64()
			return uint32(random & (random >> 32))
		})
		bins := make([]uint32, math.MaxUint8+1)
		for _, b := range encodeWords(input) {
			bins[b]++
		}
		return wordTile(input, bins)
	})
}

// Stencil diffuses a grid. The values start with 8 bits and gain 3 in each step, so they stay exact.
func Stencil() *Tiled {
	const side, steps = 32, 4
	return newTiled(steps, side*side*steps, "cells/s", func(s source) tile {
		input := s.integers(side*side, 0, 255)
		grid := input
		at := func(x, y int) float64 { return grid[min(max(y, 0), side-1)*side+min(max(x, 0), side-1)] }
		for range steps {
			grid = generate(side*side, func(i int) float64 {
				x, y := i%side, i/side
				return at(x, y)/2 + (at(x-1, y)+at(x+1, y)+at(x, y-1)+at(x, y+1))/8
			})
		}
		return realTile(Float32, input, grid, 0)
	})
}

package kernels

// Conformance holds the programs that show a backend to run the vocabulary rightly.
var Conformance = struct{ Plain, Atomics32, Atomics64, Float64, SmallIntegers, Constants *Program }{
	conformance("plain"),
	conformance("atomics32", Atomics32),
	conformance("atomics64", Atomics64),
	conformance("float64", Float64),
	conformance("small", SmallIntegers),
	conformance("constant", Constants),
}

func conformance(part string, needs ...Feature) *Program {
	return define(Program{Name: "conform_" + part, File: "conform.h", Defines: []string{"PART_" + part + "=1"}, GroupSize: 32, Needs: needs})
}

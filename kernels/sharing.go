package kernels

// The device's side of the checks on atomics and shared memory.
var (
	Lost32    = define(Program{Name: "lost32", File: "lost.h", Defines: []string{"WIDTH=32"}, GroupSize: 1, Needs: []Feature{Atomics32}})
	Lost64    = define(Program{Name: "lost64", File: "lost.h", Defines: []string{"WIDTH=64"}, GroupSize: 1, Needs: []Feature{Atomics32, Atomics64}})
	OddBytes  = define(Program{Name: "odd_bytes", File: "odd_bytes.h", GroupSize: 1, Needs: []Feature{Atomics32, SmallIntegers}})
	HashTable = define(Program{Name: "hash_table", File: "hash_table.h", GroupSize: 1, Needs: []Feature{Atomics32}})
	Publish   = define(Program{Name: "publish", File: "publish.h", GroupSize: 1, Needs: []Feature{Atomics32}})
	Message   = define(Program{Name: "message", File: "message.h", GroupSize: 1, Needs: []Feature{Atomics32}})
	Lists     = define(Program{Name: "lists", File: "lists.h", GroupSize: 32})
)

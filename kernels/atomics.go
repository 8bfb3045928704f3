package kernels

// The device's side of the timed atomics cases.
var (
	PingPong  = define(Program{Name: "pingpong", File: "pingpong.h", GroupSize: 1, Needs: []Feature{Atomics32}})
	Contended = define(Program{Name: "contended", File: "contended.h", GroupSize: 1, Needs: []Feature{Atomics32}})
)

//go:build linux && cgo

// Package plant lets the suite's own tests, which cannot use cgo, call a function of testdata/faults.c.
package plant

// static void *call(void *fault, void *ops) { return ((void *(*)(void *))fault)(ops); }
import "C"

import "unsafe"

// In returns a copy of a table of operations with the fault in it.
func In(ops, fault unsafe.Pointer) unsafe.Pointer { return C.call(fault, ops) }

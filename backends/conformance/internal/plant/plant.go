//go:build linux && cgo

// Package plant lets the suite's own tests, which cannot use cgo, call a function of testdata/faults.c.
package plant

// static void *call(void *fault, void *ops) { return ((void *(*)(void *))fault)(ops); }
import "C"

import "unsafe"

// In calls the C function fault, which returns a copy of the table ops with a fault in it.
func In(ops, fault unsafe.Pointer) unsafe.Pointer { return C.call(fault, ops) }

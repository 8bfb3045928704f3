//go:build linux && cgo

package main

import "testing"

func TestMeasuringScripts(t *testing.T) { runScripts(t, "testdata/measure") }

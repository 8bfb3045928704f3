//go:build linux && cgo

package main

import (
	"fmt"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func TestAWrongFFTFailsAndRoundingDoesNot(t *testing.T) {
	testenv.NeedFull(t)
	line := fmt.Sprintf("accelbench bisect %s %s %s --rounds 3 --threshold 1000 --check-file out:float32 -- %s out",
		testenv.Prefix(t, "pocl-5.0"), testenv.Prefix(t, "pocl-6.0"), testenv.Prefix(t, "pocl-7.1"), testenv.CLFFT(t))
	newSession(t, line).start().ends(1, "The first bad driver is pocl-7.1")
}

//go:build linux && cgo

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func TestAWrongFFTFailsAndRoundingDoesNot(t *testing.T) {
	testenv.NeedFull(t)
	line := fmt.Sprintf("accelbench bisect %s %s %s --rounds 3 --threshold 1000 --check-file out:float32 -- %s out",
		testenv.Prefix(t, "pocl-5.0"), testenv.Prefix(t, "pocl-6.0"), testenv.Prefix(t, "pocl-7.1"), testenv.CLFFT(t))
	s := newSession(t, line).start()
	if s.ends(1, "outputs/out.new"); !strings.HasPrefix(s.out.String(), "The first bad driver is pocl-7.1") {
		t.Error(s.out.String())
	}
}

//go:build !(linux && cgo)

package main

import (
	"errors"

	"github.com/accelbench/accelbench/kernels"
)

func ptx(*kernels.Program, string) ([]byte, error) {
	return nil, errors.New("PTX comes from NVRTC, which needs Linux and cgo")
}

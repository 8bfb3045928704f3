//go:build linux && cgo

package measure

import (
	"fmt"
	"path/filepath"

	"github.com/accelbench/accelbench/bench/kernel"
	"github.com/accelbench/accelbench/bench/repro"
)

// ResolveInputs checks the user's kernels and matrix, and makes their paths absolute. It returns every file that the kernels read.
func (c *Config) ResolveInputs() (kernelFiles []string, err error) {
	if kernelFiles, err = kernel.UserFiles(c.Plan); err != nil {
		return nil, fmt.Errorf("--kernel: %w", err)
	}
	for i, path := range c.Plan.Kernels {
		if c.Plan.Kernels[i], err = filepath.Abs(path); err != nil {
			return nil, err
		}
	}
	if c.Plan.Matrix == "" {
		return kernelFiles, nil
	}
	if err := repro.CheckMatrix(c.Plan); err != nil {
		return nil, fmt.Errorf("--matrix: %w", err)
	}
	c.Plan.Matrix, err = filepath.Abs(c.Plan.Matrix)
	return kernelFiles, err
}

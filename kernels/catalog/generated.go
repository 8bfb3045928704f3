package catalog

import (
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/kernelgen"
)

// Registering the embedded part of the fixed set has "make kernels" compile it.
func init() {
	for _, kind := range kernelgen.Kinds {
		kernels.Register(kind.Embedded())
	}
}

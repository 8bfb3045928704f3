package catalog

import "github.com/accelbench/accelbench/kernels"

// Step is the small kernel of the Launch and Process families.
var Step = kernels.Register(kernels.Program{Name: "step", File: "step.h", GroupSize: 32})

//go:build linux && cgo

package driver

import _ "embed"

// Go's build cache does not see a header in another package's folder. Embedding
// ops.h makes an edit to it rebuild every package that imports this one.
//
//go:embed ops.h
var _ string

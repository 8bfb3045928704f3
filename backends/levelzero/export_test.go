//go:build linux && cgo

package levelzero

// For the tests that need the list of backends, which imports this package.
var (
	BuildDouble    = buildDouble
	StrictEnv      = strictEnv
	SystemLoader   = systemLoader
	NewerLoader    = newerLoader
	SystemCompiler = systemCompiler
)

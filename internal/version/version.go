// Package version names this build of accelbench.
package version

import "runtime/debug"

// stamped is set by the Makefile, through the linker.
var stamped string

// String returns the version that the build was given, or else the one that Go recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// Package version names this build of accelbench.
package version

import "runtime/debug"

const module = "github.com/accelbench/accelbench"

// stamped is set by the Makefile, through the linker.
var stamped string

// String returns the version that the build was given, or else the one that Go recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		// In an outside program, accelbench is a dependency.
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Replace == nil && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}

//go:build linux && cgo

package dl

import (
	"fmt"
	"regexp"
	"strings"
)

// These are the characters at which the dynamic linker splits LD_PRELOAD and LD_LIBRARY_PATH. Neither has an escape.
const (
	PreloadSeparators = ": "
	FolderSeparators  = ":;"
)

// token matches what the dynamic linker replaces in any path.
var token = regexp.MustCompile(`\$\{?(ORIGIN|LIB|PLATFORM)\b\}?`)

// Listable returns an error for a path that a loader would misread in a list with those separators.
func Listable(separators string, paths ...string) error {
	for _, path := range paths {
		misread := token.FindString(path)
		if at := strings.IndexAny(path, separators); at >= 0 {
			misread = path[at : at+1]
		}
		if misread != "" {
			return fmt.Errorf("the loader cannot take the %q in %q; rename it, or give a symbolic link to it", misread, path)
		}
	}
	return nil
}

//go:build linux && cgo

package measure

import (
	"fmt"
	"slices"
	"strings"
)

// comparedBackends returns the backends of a paired run for which the user named none. They are all that the
// old driver serves, so that one which the new driver has lost is missing from its file, and fails the gate.
func (c *Config) comparedBackends(old, new Driver) ([]string, error) {
	before, after := old.Backends(), new.Backends()
	if old.Path == "" || old.Prefix {
		// The system stands for every vendor's driver, and a new one replaces only its own kind.
		return after, nil
	}
	added := slices.DeleteFunc(slices.Clone(after), func(name string) bool { return slices.Contains(before, name) })
	if len(added) == len(after) {
		return nil, fmt.Errorf("nothing to compare: %s serves %s, and %s serves %s", old.Label, strings.Join(before, ", "), new.Label, strings.Join(after, ", "))
	}
	if len(added) > 0 && new.Path != "" && !new.Prefix {
		c.Warning(fmt.Sprintf("%s is left out, since only %s serves it", strings.Join(added, ", "), new.Label))
	}
	return before, nil
}

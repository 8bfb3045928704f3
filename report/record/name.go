package record

import (
	"fmt"
	"strings"
)

// CaseOf returns the "Family/case" part of a name: all that precedes its first key=value.
func CaseOf(name string) string {
	end := strings.IndexByte(name, '=')
	if end < 0 {
		return name
	}
	if slash := strings.LastIndexByte(name[:end], '/'); slash >= 0 {
		return name[:slash]
	}
	return name
}

// Key returns the value of key in a name such as "Alloc/aligned/backend=host", or "".
func Key(name, key string) string {
	for part := range strings.SplitSeq(name, "/") {
		if k, value, ok := strings.Cut(part, "="); ok && k == key {
			return value
		}
	}
	return ""
}

// Device returns the device that the named row or finding ran on, or nil.
func (r *Run) Device(name string) *Device {
	backend := Key(name, "backend")
	for i := range r.Devices {
		if r.Devices[i].Backend == backend {
			return &r.Devices[i]
		}
	}
	return nil
}

// SizeName writes a size exactly, in the largest unit that divides it.
func SizeName(bytes uint64) string {
	const kiB, miB = 1 << 10, 1 << 20
	switch {
	case bytes == 0 || bytes%kiB != 0:
		return fmt.Sprintf("%dB", bytes)
	case bytes%miB != 0:
		return fmt.Sprintf("%dKiB", bytes/kiB)
	}
	return fmt.Sprintf("%dMiB", bytes/miB)
}

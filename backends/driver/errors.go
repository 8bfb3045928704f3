//go:build linux && cgo

package driver

// An ErrorCounter is a Backend whose driver counts its devices' errors. It is optional.
type ErrorCounter interface {
	// CountErrors returns the counts so far of each device in Devices' list, and opens none of them.
	// What the driver reports as events is counted from the process's first call.
	CountErrors(Options) ([][]ErrorCount, error)
}

// An ErrorCount says how often one kind of error has happened on a device.
type ErrorCount struct {
	// Name is a plural, such as "PCIe replays".
	Name  string
	Count uint64
	// Harmless is set for errors that the hardware mends, or that a program's own mistake causes.
	Harmless bool
}

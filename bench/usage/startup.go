//go:build linux

package usage

import "time"

// TimeLoading is the environment variable that makes a peer list the devices before it opens one. See Startup.
const TimeLoading = "ACCELBENCH_TIME_START"

// A Startup describes the start of a worker or a peer.
type Startup struct {
	// Entered is when the process began to serve, and Opened is when its device was open.
	Entered, Opened time.Time
	// Loaded is when the driver had listed its devices. It is zero unless the process has the variable TimeLoading.
	Loaded time.Time
	// Before is what the process held just before it loaded the driver.
	Before Usage
}

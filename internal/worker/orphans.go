//go:build linux && cgo

package worker

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// AdoptOrphans makes this process the parent of every descendant that outlives its own, such as a driver's helper
// that has left its worker's process group. end kills them, and any other child that was started meanwhile.
// So it is for a program's main function, and not for a library.
func AdoptOrphans() (end func()) {
	// A shell that replaces itself with this program passes on its children, such as the tee of >(tee log).
	inherited := children()
	unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return func() {
		// Each one that ends may leave orphans of its own.
		for limit := time.Now().Add(exitTimeout); time.Now().Before(limit); time.Sleep(time.Millisecond) {
			left := slices.DeleteFunc(children(), func(pid int) bool { return slices.Contains(inherited, pid) })
			if len(left) == 0 {
				return
			}
			for _, pid := range left {
				unix.Kill(pid, unix.SIGKILL)
				unix.Wait4(pid, nil, unix.WNOHANG, nil)
			}
		}
	}
}

// checkProc refuses a /proc in which this process's ids mean other processes, as after "unshare --pid" alone.
func checkProc() error {
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc is absent, or is that of another pid namespace; mount this one's, as unshare does with --mount-proc")
	}
	return nil
}

func children() (ids []int) {
	if checkProc() != nil || unix.Waitid(unix.P_ALL, 0, nil, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == unix.ECHILD {
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The program's name may hold anything. The state and the parent follow it.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var state string
		var parent int
		if fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); parent == os.Getpid() {
			ids = append(ids, pid)
		}
	}
	return ids
}

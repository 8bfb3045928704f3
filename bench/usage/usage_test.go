//go:build linux

package usage

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestUsageFollowsWhatTheProcessTakes(t *testing.T) {
	const size = 32 << 20
	before, err := Self()
	if err != nil {
		t.Fatal(err)
	}
	pages, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(pages)
	file, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	after, err := Self()
	if err != nil || after.Resident-before.Resident < size/2 || after.AddressSpace-before.AddressSpace < size ||
		after.Descriptors != before.Descriptors+1 || after.CPU <= before.CPU {
		t.Errorf("got %+v and then %+v, %v", before, after, err)
	}
}

// Only on Linux 6.2 to 6.15 does statm fail this.
func TestTheResidentSizeMovesByAFewPages(t *testing.T) {
	const step, tries = 8, 20
	size := step * os.Getpagesize()
	exact := 0
	for range tries {
		before := exactResident()
		pages, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
		if err != nil {
			t.Fatal(err)
		}
		defer unix.Munmap(pages)
		// Go's heap takes pages meanwhile.
		if after, _ := Self(); after.Resident-before >= int64(size) && after.Resident-before < 4*int64(size) {
			exact++
		}
	}
	if exact < tries/2 {
		t.Errorf("%d of %d steps of %d bytes showed as such", exact, tries, size)
	}
}

func TestGosOwnThreadsAreLeftOut(t *testing.T) {
	const added = 20
	var locked sync.WaitGroup
	for range added {
		locked.Add(1)
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			<-t.Context().Done()
		}()
	}
	locked.Wait()
	all, errAll := Of(os.Getpid())
	own, errOwn := Self()
	// Go counts a thread a moment before it exists.
	if err := errors.Join(errAll, errOwn); err != nil || all.Threads < added || own.Threads > 0 || own.Threads < -2 {
		t.Errorf("the process has %d threads, and %d that are not Go's: %v", all.Threads, own.Threads, err)
	}
}

func TestStaysBusy(t *testing.T) {
	for script, want := range map[string]bool{"while :; do :; done": true, "exec sleep 60": false} {
		child := exec.Command("sh", "-c", script)
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		share, busy, err := StaysBusy(child.Process.Pid)
		child.Process.Kill()
		child.Wait()
		if err != nil || busy != want {
			t.Errorf("%s: got busy %v with a share of %v, %v", script, busy, share, err)
		}
	}
}

func TestReadings(t *testing.T) {
	const leak = 8
	for _, c := range []struct {
		readings     Readings
		leaks, level bool
	}{
		{Readings{0, 8, 16, 90}, true, false},
		{Readings{0, 8, 15, 90}, false, false},
		{Readings{0, 50, 90, 90}, false, false},
		{Readings{0, 2, 4, 6}, false, false},
		{Readings{0, 1, 90, 91}, false, true},
		{Readings{9, 7, 8}, false, true},
		{Readings{4}, false, false},
	} {
		if leaks, level := c.readings.Leaks(leak), c.readings.Level(leak); leaks != c.leaks || level != c.level {
			t.Errorf("%v: leaks is %t and level is %t", c.readings, leaks, level)
		}
	}
}

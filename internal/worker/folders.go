//go:build linux && cgo

package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/report/record"
)

// leastRoom is more than the files of one build. A compiler that meets a full disk removes those, so some room is always left.
const leastRoom = 8 << 20

// CheckFolders returns a Harness fault if a folder that a driver writes to would explain its failure: the temporary
// folder or a cache, as the environment env names them. Call it after a failure only, since many drivers need neither.
func CheckFolders(env []string, device driver.Info) error {
	values := map[string]string{}
	for _, entry := range env {
		key, value, _ := strings.Cut(entry, "=")
		values[key] = value
	}
	values["TMPDIR"] = cmp.Or(values["TMPDIR"], "/tmp")
	values["XDG_CACHE_HOME"] = cmp.Or(values["XDG_CACHE_HOME"], filepath.Join(values["HOME"], ".cache"))
	for _, variable := range append([]string{"TMPDIR", "XDG_CACHE_HOME"}, device.CacheVariables...) {
		if dir := values[variable]; dir != "" {
			// Only a device that is the CPU loads its kernels as shared libraries.
			if err := checkFolder(variable, dir, device.Software); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkFolder(variable, dir string, runsCode bool) error {
	var trouble string
	var mount unix.Statfs_t
	if runsCode && unix.Statfs(dir, &mount) == nil && mount.Flags&unix.ST_NOEXEC != 0 {
		trouble = "is mounted noexec, so no kernel that is compiled there can run"
	} else if err := tryWriting(dir); errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		trouble = fmt.Sprintf("is full (%v)", errors.Unwrap(err))
	} else {
		return nil
	}
	return &Fault{Outcome: record.Failed, Harness: true, Reason: fmt.Sprintf("the folder %s %s; set %s to another", dir, trouble, variable)}
}

// tryWriting writes a real file, since the free space that a file system reports leaves out quotas and inodes.
func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, "accelbench-")
	if err != nil {
		return err
	}
	os.Remove(file.Name())
	block := make([]byte, 64<<10)
	for size := 0; size < leastRoom && err == nil; size += len(block) {
		_, err = file.Write(block)
	}
	return cmp.Or(err, file.Close())
}

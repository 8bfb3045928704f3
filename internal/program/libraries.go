//go:build linux && cgo

package program

import (
	"bufio"
	"context"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// loads are what a program and its descendants asked of the dynamic loader. A static program shows none.
type loads struct {
	// Libraries holds sorted paths.
	Libraries []string
	// Refused holds the loader's reason for each library that it found, and never loaded.
	Refused map[string]string
	// Programs holds the files that were opened in the watched folders.
	Programs []string
}

// trace is like execute, and has the loader write its log into a new folder in scratch.
func (c Command) trace(ctx context.Context, scratch string, programFolders []string) (*Result, loads, error) {
	seen := loads{Refused: map[string]string{}}
	folder, err := os.MkdirTemp(scratch, "loader")
	if err != nil {
		return nil, seen, err
	}
	defer os.RemoveAll(folder)
	opened := watchFolders(programFolders)
	result, err := c.execute(ctx, "LD_DEBUG=files", "LD_DEBUG_OUTPUT="+filepath.Join(folder, "log"))
	if seen.Programs = opened(); err != nil {
		return nil, seen, err
	}
	// The watch misses a link to another folder.
	if path := c.path(); slices.Contains(programFolders, filepath.Dir(path)) && !slices.Contains(seen.Programs, path) {
		seen.Programs = append(seen.Programs, path)
	}
	logs, err := os.ReadDir(folder)
	if err != nil {
		return nil, seen, err
	}
	loaded := map[string]bool{}
	for _, log := range logs {
		if err := readLoaderLog(filepath.Join(folder, log.Name()), loaded, seen.Refused); err != nil {
			return nil, seen, err
		}
	}
	maps.DeleteFunc(seen.Refused, func(library, _ string) bool { return loaded[library] })
	seen.Libraries = slices.Sorted(maps.Keys(loaded))
	return result, seen, nil
}

var (
	loaderStep  = regexp.MustCompile(`\tfile=(.*) \[\d+\];  (dynamically loaded|needed|generating|destroying)`)
	loaderError = regexp.MustCompile(`\t(.*): error: [^:]*: (.*) \(fatal\)$`)
)

// readLoaderLog takes a library that is unloaded before anything was initialised for one that dlopen refused.
func readLoaderLog(path string, loaded map[string]bool, refused map[string]string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var reason string
	lines := bufio.NewScanner(file)
	for opening := false; lines.Scan(); {
		if _, library, ok := strings.Cut(lines.Text(), "\tcalling init: "); ok {
			loaded[absolute(library)], opening = true, false
		} else if failure := loaderError.FindStringSubmatch(lines.Text()); failure != nil {
			reason = failure[1] + ": " + failure[2]
		} else if step := loaderStep.FindStringSubmatch(lines.Text()); step != nil {
			switch step[2] {
			case "dynamically loaded":
				opening, reason = true, ""
			case "needed":
				reason = step[1] + " was not found"
			case "generating":
				reason = ""
			case "destroying":
				if opening && reason != "" {
					refused[absolute(step[1])] = reason
				}
				opening = false
			}
		}
	}
	return lines.Err()
}

// absolute gives a library one path. It keeps the name that was asked for, though that is usually a link.
func absolute(path string) string {
	whole, _ := filepath.Abs(path)
	if folder, err := filepath.EvalSymlinks(filepath.Dir(whole)); err == nil {
		return filepath.Join(folder, filepath.Base(whole))
	}
	return path
}

// watchFolders shows the scripts and static programs that a run starts, of which the loader knows nothing.
// Its function ends the watch, and lists the files that were opened.
func watchFolders(folders []string) (end func() []string) {
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	watched := map[int32]string{}
	for _, folder := range folders {
		if watch, err := unix.InotifyAddWatch(events, folder, unix.IN_OPEN); err == nil {
			watched[int32(watch)] = folder
		}
	}
	return func() []string {
		if err != nil {
			return nil
		}
		defer unix.Close(events)
		opened := map[string]bool{}
		buffer := make([]byte, 1<<20)
		size, _ := unix.Read(events, buffer)
		for at := 0; at < size; {
			var event unix.InotifyEvent
			header, _ := binary.Decode(buffer[at:], binary.NativeEndian, &event)
			name := unix.ByteSliceToString(buffer[at+header:][:event.Len])
			if at += header + int(event.Len); name != "" {
				opened[filepath.Join(watched[event.Wd], name)] = true
			}
		}
		return slices.Sorted(maps.Keys(opened))
	}
}

//go:build linux && cgo

package program

import (
	"bufio"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// RunTraced is like Run, and also returns the shared libraries that the program and its descendants loaded.
// The dynamic loader logs them into a new folder in scratch, so a statically linked program shows none.
func RunTraced(ctx context.Context, argv, env []string, limit time.Duration, scratch string) (*Result, []string, error) {
	folder, err := os.MkdirTemp(scratch, "loader")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(folder)
	result, err := Run(ctx, argv, append(slices.Clip(env), "LD_DEBUG=files", "LD_DEBUG_OUTPUT="+filepath.Join(folder, "log")), limit)
	if err != nil {
		return nil, nil, err
	}
	logs, err := os.ReadDir(folder)
	if err != nil {
		return nil, nil, err
	}
	loaded := map[string]bool{}
	for _, log := range logs {
		if err := readLoaderLog(filepath.Join(folder, log.Name()), loaded); err != nil {
			return nil, nil, err
		}
	}
	return result, slices.Sorted(maps.Keys(loaded)), nil
}

func readLoaderLog(path string, loaded map[string]bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		if _, library, ok := strings.Cut(lines.Text(), "\tcalling init: "); ok {
			loaded[library] = true
		}
	}
	return lines.Err()
}

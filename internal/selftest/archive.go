//go:build linux && cgo

package selftest

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
)

// pack replaces the archive in one step, so that it is whole whenever this process is killed.
func pack(folder, archive string) error {
	part, err := os.OpenFile(filepath.Join(filepath.Dir(archive), "."+filepath.Base(archive)+".part"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	compressed := gzip.NewWriter(part)
	files := tar.NewWriter(compressed)
	if err := errors.Join(files.AddFS(os.DirFS(folder)), files.Close(), compressed.Close(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), archive)
}

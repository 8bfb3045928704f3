//go:build linux && cgo

package worker

import (
	"errors"

	"github.com/accelbench/accelbench/report/record"
)

// Watch begins the named point's watch, which lasts until Watched.
func (w *Worker) Watch(point string) error {
	_, err := w.do(request{Op: opWatch, Point: point})
	return err
}

// Watched ends the watch, and returns its finding.
func (w *Worker) Watched() (record.Finding, error) {
	rep, err := w.do(request{Op: opWatched})
	return rep.Finding, err
}

func (s *server) watched() (record.Finding, error) {
	if s.current == nil || s.current.watched == nil {
		return record.Finding{}, errors.New("no watch has begun")
	}
	finding, err := s.current.watched()
	finding.Name = s.current.name
	return finding, errors.Join(err, s.end())
}

//go:build linux

package main

import (
	"path/filepath"
	"testing"

	"github.com/accelbench/accelbench/report/verdict"
)

// The runs are unchanged default runs of the host, from a shared virtual machine. No rule was chosen on them.
func TestReplay(t *testing.T) {
	runs := loadAll(must(filepath.Glob("testdata/host-*.txt.gz")))
	if len(runs) != 4 {
		t.Fatalf("found %d runs, want 4", len(runs))
	}
	for _, s := range scenarios {
		if s.met == nil {
			continue
		}
		got, base := s.replay(runs, runs, ours), s.replay(runs, runs, baseline)
		// Four noisy runs are too few for the study's own shares, so there the gate only has to match the baseline.
		ok := got[verdict.Pass] <= base[verdict.Pass] && got[verdict.Fail] > 0
		if s.calm {
			ok = s.met(got, base)
		} else if s.loss == 0 {
			ok = got[verdict.Fail] == 0 && got[verdict.Pass] > 0
		}
		if t.Logf("%s: %v; baseline %v", s.title, got, base); !ok {
			t.Errorf("%s is not good enough", s.title)
		}
	}
}

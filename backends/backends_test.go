//go:build linux && cgo

package backends

import (
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
)

type renamed struct {
	driver.Backend
	name string
}

func (r renamed) Name() string { return r.name }

func TestRegisterChecksTheName(t *testing.T) {
	defer func(before []driver.Backend) { all = before }(All())
	register := func(name string) (accepted bool) {
		defer func() { accepted = recover() == nil }()
		Register(renamed{name: name})
		return
	}
	for name, want := range map[string]bool{"ours": true, "cuda": false, "": false, "a/b": false, "a b": false} {
		if got := register(name); got != want {
			t.Errorf("%q was accepted: %t", name, got)
		}
	}
	if b, err := Named("ours"); err != nil || b != All()[len(all)-1] {
		t.Errorf("the new backend is not the last: %v", err)
	}
}

//go:build linux && cgo

package bench

import (
	"testing"

	"github.com/accelbench/accelbench/report/record"
)

func TestRegisterRefusesACaseThatCouldNotBeReadBack(t *testing.T) {
	refuses := func(name string, points func(Plan) []Point) {
		defer func() {
			if recover() == nil {
				t.Errorf("%q was accepted", name)
			}
		}()
		Register(Case{Case: record.Case{Name: name}, Points: points})
	}
	for _, name := range []string{"", "Copy", "Copy/", "copy/upload", "Copy/up load", "Copy/size=1", "Copy/up/load", "Alloc/aligned"} {
		refuses(name, func(Plan) []Point { return nil })
	}
	refuses("Copy/upload", nil)
}

//go:build linux && cgo

package bench

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A change of method must be one change, so no case may time its own region.
func TestOnlyTheTimingFilesMeasureTime(t *testing.T) {
	measures := regexp.MustCompile(`clock_gettime|ab_now\(\) -|- ab_now\(\)|(return |Elapsed.*)time\.Since`)
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if kind := filepath.Ext(file); err != nil || kind != ".go" && kind != ".h" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		source, err := os.ReadFile(file)
		if got, want := measures.Match(source), file == "timing.h" || file == "timing.go"; got != want {
			t.Errorf("%s measures time: %t, want %t; cases use AB_TIME or TimeCall", file, got, want)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

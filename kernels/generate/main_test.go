package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/kernels/catalog"
)

func TestCheckFindsWhatGeneratingMends(t *testing.T) {
	folder := t.TempDir()
	formats := []format{{folder, ".gen.c", hostC}}
	file := func(name string) string { return filepath.Join(folder, name+".gen.c") }
	expect := func(names []string, check bool, problems ...string) {
		t.Helper()
		got := ""
		if err := generate(formats, names, check); err != nil {
			got = strings.NewReplacer(folder+string(filepath.Separator), "", "; run make kernels", "").Replace(err.Error())
		}
		if want := strings.Join(problems, "\n"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	expect(nil, false)
	expect(nil, true)
	if err := errors.Join(os.Remove(file("contended")), os.WriteFile(file("pingpong"), []byte("old"), 0o644), os.WriteFile(file("gone"), []byte("old"), 0o644)); err != nil {
		t.Fatal(err)
	}
	expect(nil, true, "contended.gen.c is missing", "pingpong.gen.c is stale", "gone.gen.c is orphaned")
	expect([]string{catalog.PingPong.Name}, false)
	expect(nil, true, "contended.gen.c is missing", "gone.gen.c is orphaned")
	expect(nil, false)
	expect(nil, true)
	expect([]string{"gone"}, false, `no program is named "gone"`)
}

package page

import (
	"bytes"
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/internal/chart"
)

func withPictures(names ...string) *Document {
	r := &Document{}
	for _, name := range names {
		r.Add("", Picture{Name: name, Draw: func() chart.Chart { return chart.HeatMap{} }})
	}
	return r
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	mustSucceed(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func TestNamesCannotSteerAPath(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	mustSucceed(t, withPictures("../../up", `C:\Up`, "UP", "..", "nul", strings.Repeat("x", 999)).Save(dir))
	wantFiles(t, parent, "out")
	wantFiles(t, dir, "c-up.png", "index.html", "picture-2.png", "picture.png", "report.md", "up-2.png", "up.png", strings.Repeat("x", 100)+".png")
	data, err := os.ReadFile(filepath.Join(dir, "up.png"))
	mustSucceed(t, err)
	_, err = png.Decode(bytes.NewReader(data))
	mustSucceed(t, err)
}

func TestSaveRemovesOnlyItsOwnPictures(t *testing.T) {
	dir := t.TempDir()
	mustSucceed(t, withPictures("stale", "liked", "again").Save(dir))
	mustSucceed(t, os.Rename(filepath.Join(dir, "liked.png"), filepath.Join(dir, "kept.png")))
	mustSucceed(t, os.WriteFile(filepath.Join(dir, "photo.png"), []byte("mine"), 0o666))
	mustSucceed(t, withPictures("again", "photo").Save(dir))
	wantFiles(t, dir, "again.png", "index.html", "kept.png", "photo-2.png", "photo.png", "report.md")
	if data, _ := os.ReadFile(filepath.Join(dir, "photo.png")); string(data) != "mine" {
		t.Error("the user's picture was replaced")
	}
}

func TestSaveReplacesOnlyItsOwnExports(t *testing.T) {
	dir, r := t.TempDir(), awkwardReport()
	r.JSON = func(e *json.Encoder) error { return e.Encode(1) }
	mustSucceed(t, r.Save(dir))
	wantFiles(t, dir, "index.html", "junit.xml", "report.json", "report.md")
	mustSucceed(t, os.WriteFile(filepath.Join(dir, "report.md"), []byte("mine"), 0o666))
	r.JUnit = nil
	for range 2 {
		mustSucceed(t, r.Save(dir))
		wantFiles(t, dir, "index.html", "report-2.md", "report.json", "report.md")
	}
	if data, _ := os.ReadFile(filepath.Join(dir, "report.md")); string(data) != "mine" {
		t.Error("the user's file was replaced")
	}
}

func TestASinglePointIsNotDrawn(t *testing.T) {
	dir, r := t.TempDir(), &Document{}
	for name, dots := range map[string][]chart.Dot{"one": {{Value: 1}}, "two": {{Value: 1}, {Value: 2}}} {
		r.Add("", Picture{Name: name, Draw: func() chart.Chart { return chart.Dots{Groups: []chart.DotGroup{{Rows: []chart.DotRow{{Dots: dots}}}}} }})
	}
	mustSucceed(t, r.Save(dir))
	wantFiles(t, dir, "index.html", "report.md", "two.png")
}

func TestSaveKeepsAUsersPage(t *testing.T) {
	dir := t.TempDir()
	mustSucceed(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("<p>mine"), 0o666))
	if err := withPictures("a").Save(dir); err == nil || !strings.Contains(err.Error(), "not written by accelbench") {
		t.Errorf("got %v", err)
	}
	wantFiles(t, dir, "index.html")
}

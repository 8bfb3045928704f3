package record

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func fixtures(t testing.TB) []string {
	paths, _ := filepath.Glob("testdata/v*/*.txt")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	return paths
}

// Users keep their files for years. Each fixture has beside it the runs that it
// holds; add new ones, and never edit these to suit a change of the reader.
func TestEveryReleasedFormatReadsWhole(t *testing.T) {
	for _, path := range fixtures(t) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		expected, err := os.Open(strings.TrimSuffix(path, ".txt") + ".json")
		if err != nil {
			t.Fatal(err)
		}
		defer expected.Close()
		decoder := json.NewDecoder(expected)
		decoder.DisallowUnknownFields()
		var want []*Run
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got := mustRead(t, string(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read\n%+v\nwant\n%+v", path, got[0], want[0])
		}
	}
}

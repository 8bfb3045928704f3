package record

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestRefusals(t *testing.T) {
	units := ""
	for i := range maxMetrics + 1 {
		units += fmt.Sprintf("BenchmarkX 1 1 u%d\n", i)
	}
	damaged := []byte(gzipped(plainText))
	damaged[len(damaged)-6]++
	for name, c := range map[string]struct{ text, message string }{
		"empty":          {"", "f: no benchmark results"},
		"failed build":   {"FAIL\tm/p [build failed]\n", "[build failed]"},
		"binary":         {"\x7fELF\x00\x00", "not text in UTF-8"},
		"other JSON":     {`{"benchmarks": [{"name": "x", "stats": {}}]}`, `f: no benchmark results (f:1: skipped an entry: "x" has no real_time)`},
		"broken JSON":    {"{\"benchmarks\": [\n{\"name\" 1}]}", "f:2: cannot read the JSON"},
		"deep JSON":      {`{"benchmarks": [` + strings.Repeat("[", 10_001), "exceeded max depth"},
		"newer":          {`#accelbench run {"format":2,"label":[]}` + "\n" + plainText, "f:1: the file is in version 2 of the result format, and this accelbench reads up to version 1: upgrade"},
		"newer nvbench":  {strings.Replace(nvbenchText, `"major": 1`, `"major": 2`, 1), "upgrade accelbench"},
		"no whole round": {`#accelbench run {"format":1}` + "\nBenchmarkX 1 1 ns/op\n", "f:2: dropped the unfinished round"},
		"damaged gzip":   {string(damaged), "invalid checksum"},
		"many units":     {units, "more than the limit of 256 units"},
		"long line":      {strings.Repeat("x", maxLine+1), "f:1: a line is longer than the limit of 64 MiB"},
		"bomb":           {strings.Repeat(gzipped(strings.Repeat("X", 1<<20)+"\n"), 200), "more than the limit of 500 times its size"},
	} {
		t.Run(name, func(t *testing.T) {
			if runs, err := Read(strings.NewReader(c.text), "f"); err == nil || !strings.Contains(err.Error(), c.message) {
				t.Errorf("got %d runs and error %v, want %q", len(runs), err, c.message)
			}
		})
	}
}

func TestUnpackedSizeIsLimited(t *testing.T) {
	r := boundedReader{countingReader{strings.NewReader("x"), maxUnpacked + 1}, &countingReader{count: maxUnpacked}}
	if _, err := r.Read(make([]byte, 1)); err == nil || !strings.Contains(err.Error(), "limit of 1024 MiB") {
		t.Errorf("error %v", err)
	}
}

func TestReadErrorIsNotAnEnd(t *testing.T) {
	broken := errors.New("input/output error")
	for _, text := range []string{"", plainText, googleText, strings.Repeat(plainText, 1000)} {
		if _, err := Read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)), "f"); !errors.Is(err, broken) {
			t.Errorf("after %d bytes: error %v", len(text), err)
		}
	}
}

func folderOf(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestLoadFolder(t *testing.T) {
	folder := folderOf(t, map[string]string{
		"b.json": googleText, "a": plainText, "c.gz": gzipped(nvbenchText),
		"a~": plainText, "notes.md": "# Notes\n", "old/a": plainText, "plot.png": "\x89PNG\r\n\x1a\n\x00",
	})
	runs, skipped, err := Load(folder, nil)
	if want := plainRows + "\n--\n" + googleRows + "\n--\n" + nvbenchRows; err != nil || describe(runs) != want {
		t.Errorf("error %v, rows:\n%s", err, describe(runs))
	}
	for i := range skipped {
		skipped[i] = strings.TrimPrefix(skipped[i], folder+string(filepath.Separator))
	}
	want := []string{"a~: it is hidden or an editor's backup", "notes.md: no benchmark results", "old: it is a folder", "plot.png: no benchmark results"}
	if !slices.EqualFunc(skipped, want, strings.HasPrefix) {
		t.Errorf("skipped %q, want %q", skipped, want)
	}
}

func TestLoadRefusals(t *testing.T) {
	for message, path := range map[string]string{
		"no benchmark results in this folder": folderOf(t, map[string]string{"notes": "hello\n"}),
		"upgrade accelbench":                  folderOf(t, map[string]string{"a": plainText, "b": `#accelbench run {"format":9}`}),
		"absent: ":                            filepath.Join(t.TempDir(), "absent"),
		"standard input: no benchmark":        "-",
	} {
		if _, _, err := Load(path, strings.NewReader("")); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("error %v, want %q", err, message)
		}
	}
}

// checkInvariants holds for whatever is read from any bytes at all.
func checkInvariants(t *testing.T, text string) {
	runs, err := Read(strings.NewReader(text), "f")
	if (err == nil) == (len(runs) == 0) {
		t.Fatalf("%d runs and error %v", len(runs), err)
	}
	for _, run := range runs {
		for _, r := range run.Results {
			finite := !slices.ContainsFunc(r.Samples, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
			if r.Name == "" || r.Unit == "" || !finite || (r.Outcome == OK) != (len(r.Samples) > 0) {
				t.Fatalf("malformed row %+v", r)
			}
		}
	}
}

func FuzzText(f *testing.F) {
	for _, path := range fixtures(f) {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	for _, text := range []string{plainText, gzipped(plainText), asEvents("p", plainText), prefixed("08:09:10 1: ", plainText), "--- FAIL: BenchmarkA\n  a.go:1: x\n"} {
		f.Add(text)
	}
	f.Fuzz(checkInvariants)
}

func FuzzDocument(f *testing.F) {
	f.Add(googleText)
	f.Add(nvbenchText)
	f.Fuzz(checkInvariants)
}

func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, "BenchmarkCopy/size=%d-8 \t 1000000\t %d.%d ns/op\t %d B/op\n", i%500, 100+i%97, i%10, i%64)
	}
	b.SetBytes(int64(text.Len()))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Read(strings.NewReader(text.String()), "f"); err != nil {
			b.Fatal(err)
		}
	}
}

package mtx

import (
	"bytes"
	"compress/gzip"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	banner  = "%%MatrixMarket matrix coordinate "
	general = banner + "real general\n% a comment\n2 3 2\n1 3 -1.5\n2 1 2.5e3\n"
)

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write([]byte(text))
	w.Close()
	return out.String()
}

func TestSpellingsOfOneMatrix(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(general)
	if err != nil {
		t.Fatal(err)
	}
	want := &Matrix{Rows: 2, Columns: 3, Entries: []Entry{{0, 2, -1.5}, {1, 0, 2500}}}
	for name, text := range map[string]string{
		"plain":           general,
		"gzip":            zipped(general),
		"CRLF":            strings.ReplaceAll(general, "\n", "\r\n"),
		"blank lines":     "\n" + strings.ReplaceAll(general, "\n", "\n\n"),
		"tabs":            strings.ReplaceAll(general, " ", " \t"),
		"capitals":        strings.ToUpper(general),
		"no last newline": strings.TrimSpace(general),
		"one percent":     general[1:],
		"BOM":             "\ufeff" + general,
		"UTF-16":          utf16,
		"Fortran":         strings.Replace(general, "e3", "D+03", 1),
	} {
		path := filepath.Join(t.TempDir(), "m.mtx")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestFieldsAndSymmetries(t *testing.T) {
	for text, want := range map[string][]Entry{
		"double general\n2 2 1\n2 1 0.5\n":          {{1, 0, 0.5}},
		"integer symmetric\n2 2 2\n1 1 4\n2 1 -3\n": {{0, 0, 4}, {1, 0, -3}, {0, 1, -3}},
		"real symmetric\n2 2 1\n1 2 .5\n":           {{0, 1, 0.5}, {1, 0, 0.5}},
		"real skew-symmetric\n2 2 1\n2 1 3\n":       {{1, 0, 3}, {0, 1, -3}},
		"pattern general\n2 2 1\n2 1\n":             {{1, 0, 1}},
		"pattern symmetric\n2 2 1\n2 1\n":           {{1, 0, 1}, {0, 1, 1}},
	} {
		if got, err := read(strings.NewReader(banner+text), "m"); err != nil || !reflect.DeepEqual(got.Entries, want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	const real, symmetric = banner + "real general\n", banner + "real symmetric\n"
	whole := zipped(general)
	for _, test := range []struct{ text, want string }{
		{"", "m:1: a Matrix Market file starts with"},
		{"1 1 1\n", "m:1: a Matrix Market file starts with"},
		{"%%MatrixMarket matrix array real general\n", `m:1: the format "array" is not supported`},
		{"%%MatrixMarket vector coordinate real general\n", `m:1: the object "vector"`},
		{banner + "complex general\n", `m:1: the field "complex"`},
		{banner + "real hermitian\n", `m:1: the symmetry "hermitian"`},
		{banner + "pattern skew-symmetric\n", "m:1: a pattern has no signs"},
		{real + "%\n2 2\n", "m:3: want the numbers of rows"},
		{real + "-2 2 1\n", `m:2: the number of rows "-2"`},
		{real + "2 2 0\n", `m:2: the number of entries "0"`},
		{real + "2 2 99999999999999\n", "m:2: the number of entries"},
		{real + "2000000000 2000000000 2000000000\n1 1 1\n", "m:3: the file ends after 1 entries, but line 2 promises 2000000000"},
		{real + "2 2 1\n1 1 1\n2 2 2\n", "m:4: there are more entries than the 1"},
		{real + "2 2 1\n0 1 1\n", `m:3: the row "0" is not a whole number from 1 to 2`},
		{real + "2 2 1\n1 3 1\n", `m:3: the column "3"`},
		{real + "2 2 1\n1 1\n", "m:3: want a row, a column and a value"},
		{real + "2 2 1\n1 1 1,5\n", `m:3: the value "1,5"`},
		{real + "2 2 1\n1 1 nan\n", `m:3: the value "nan"`},
		{real + "2 2 1\n1 1 1e999\n", `m:3: the value "1e999"`},
		{real + strings.Repeat("1", maxLine+1), "m:2: the line is longer"},
		{banner + "integer general\n2 2 1\n1 1 1.5\n", `m:3: the value "1.5" is not an integer`},
		{symmetric + "2 3 1\n", "m:2: a symmetric matrix must be square"},
		{symmetric + "2 2 2\n2 1 1\n1 2 1\n", "m:4: a symmetric file holds one triangle"},
		{banner + "real skew-symmetric\n2 2 1\n1 1 1\n", "m:3: a skew-symmetric matrix has only zeros"},
		{whole[:len(whole)-3], "m:5: the file is damaged or cut short"},
		{whole[:4], "m:1: unexpected EOF"},
	} {
		if _, err := read(strings.NewReader(test.text), "m"); err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%.80q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestLoadNeedsAFile(t *testing.T) {
	if _, err := Load(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder: got %v", err)
	}
	if _, err := Load(filepath.Join(t.TempDir(), "absent")); !os.IsNotExist(err) {
		t.Errorf("no file: got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(general)
	f.Add(zipped(general))
	f.Add(banner + "pattern symmetric\n3 3 2\n2 1\n3 3\n")
	f.Add(banner + "integer skew-symmetric\n3 3 1\n2 1 4\n")
	namesLine := regexp.MustCompile(`^m:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := read(strings.NewReader(text), "m")
		if err != nil {
			if !namesLine.MatchString(err.Error()) {
				t.Fatalf("the error names no line: %v", err)
			}
			return
		}
		for _, e := range m.Entries {
			if int(e.Row) >= m.Rows || int(e.Column) >= m.Columns || math.IsNaN(e.Value) || math.IsInf(e.Value, 0) {
				t.Fatalf("entry %v in a matrix of %d by %d", e, m.Rows, m.Columns)
			}
		}
	})
}

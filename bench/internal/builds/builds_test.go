//go:build linux && cgo

package builds

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func TestCodeSize(t *testing.T) {
	source, output := filepath.Join(t.TempDir(), "sections.s"), filepath.Join(t.TempDir(), "sections.o")
	const sections = ".text\n.fill 96\n.section .text.kernel,\"ax\"\n.fill 24\n.section .ltext,\"ax\"\n.fill 8\n.section .textual,\"a\"\n.fill 7\n.data\n.fill 1000\n"
	if err := os.WriteFile(source, []byte(sections), 0o600); err != nil {
		t.Fatal(err)
	}
	if log, err := testenv.CC("-c", source, "-o", output); err != nil {
		t.Fatal(err, log)
	}
	object, err := os.ReadFile(output)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		binary []byte
		want   bench.Metric
	}{
		"object":    {object, bench.Metric{Unit: "text-bytes", Value: 128, Exact: true}},
		"container": {bytes.Join([][]byte{[]byte("\x7fELF by chance"), object, object}, []byte("gap")), bench.Metric{Unit: "text-bytes", Value: 256, Exact: true}},
		"cut short": {object[:100], bench.Metric{Unit: "binary-bytes", Value: 100, Exact: true}},
		"opaque":    {[]byte("opaque"), bench.Metric{Unit: "binary-bytes", Value: 6, Exact: true}},
	} {
		if got := CodeSize(test.binary); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

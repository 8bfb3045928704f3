// Package reproducer writes a folder that shows a fault to someone who does not have accelbench.
// It holds repro.c and a Makefile, and "make" builds ./repro with a C compiler and the API's own headers and loader.
package reproducer

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"
)

// buildFlags holds what make needs to compile and link against each backend's API.
var buildFlags = map[string]struct{ preprocessor, libraries string }{
	"host":      {"", "-lm"},
	"opencl":    {"-DCL_TARGET_OPENCL_VERSION=300", "-l:libOpenCL.so.1"},
	"vulkan":    {"", "-lvulkan"},
	"levelzero": {"", "-lze_loader"},
	"cuda":      {"-I/usr/local/cuda/include", "-lcuda"},
	// Early versions of HIP keep their compiler inside the runtime library.
	"hip": {"-D__HIP_PLATFORM_AMD__ -I/opt/rocm/include", "-L/opt/rocm/lib -lamdhip64 $(shell $(CC) $(LDFLAGS) -L/opt/rocm/lib -shared -o /dev/null -lhiprtc 2>/dev/null && echo -lhiprtc)"},
}

// Write creates dir, which must not exist yet, with source as its repro.c and a Makefile for the backend.
func Write(dir, backend, source string) error {
	flags, ok := buildFlags[backend]
	if !ok {
		return fmt.Errorf("there is no reproducer for the backend %s", backend)
	}
	makefile := fmt.Sprintf(`CFLAGS ?= -O2

repro: repro.c
	$(CC) $(CFLAGS) $(CPPFLAGS) %s -o $@ repro.c $(LDFLAGS) %s
`, flags.preprocessor, flags.libraries)
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "repro.c"), []byte(source), 0o666)
}

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"comment": Comment, "string": String, "words": words}).ParseFS(templateFiles, "*.tmpl"))

// Comment turns any text into C comment lines.
func Comment(text string) string {
	// A backslash at the end of a line would join the next to it.
	text = strings.NewReplacer("\r", " ", "\\", "/", "??/", "?/").Replace(strings.TrimSpace(text))
	return strings.ReplaceAll("// "+strings.ReplaceAll(text, "\n", "\n// "), "// \n", "//\n")
}

// String turns text into a C string literal, with one line for each of its own.
func String(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, "\t"+strconv.Quote(strings.ReplaceAll(line, "\t", "    ")))
	}
	if len(lines) == 0 {
		return `""`
	}
	return strings.Join(lines, "\n")
}

// words writes the elements of an array.
func words(all []uint32) string {
	var text strings.Builder
	for i, word := range all {
		if i%8 == 0 {
			text.WriteString("\n\t")
		}
		fmt.Fprintf(&text, "%#08x,", word)
	}
	return text.String()
}

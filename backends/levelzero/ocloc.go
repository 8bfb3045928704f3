//go:build linux && cgo

package levelzero

/*
#include "ocloc.h"
#include "state.h"

typedef struct { AB_OCLOC_CALLS(AB_FIELD) } ocloc_calls;
typedef struct { uint32_t count; uint8_t **data; uint64_t *sizes; char **names; } ocloc_files;

static int ocloc_invoke(ocloc_calls calls, unsigned count, const char **args, const uint8_t *input, uint64_t size,
                        const char *name, ocloc_files *out) {
	return calls.oclocInvoke(count, args, size > 0, &input, &size, &name, 0, NULL, NULL, NULL,
	                         &out->count, &out->data, &out->sizes, &out->names);
}

static void ocloc_free(ocloc_calls calls, ocloc_files *out) { calls.oclocFreeOutput(&out->count, &out->data, &out->sizes, &out->names); }
*/
import "C"

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
)

const (
	compilerPattern = "libocloc*.so*"
	compilerSymbol  = "oclocInvoke"
	inputName       = "input.spv"
)

// ocloc is Intel's offline compiler. As a library it takes and returns files in memory.
type ocloc struct{ calls C.ocloc_calls }

// loadCompiler loads the system's compiler, or the one at or beside a chosen library.
func loadCompiler(chosen string) (*ocloc, error) {
	file := "libocloc.so"
	if chosen != "" {
		var found bool
		if file, found = dl.Find(chosen, compilerSymbol); !found {
			file, found = dl.Find(filepath.Dir(chosen), compilerSymbol, compilerPattern)
		}
		if !found {
			return nil, driver.Unsupported("there is no libocloc.so beside " + chosen)
		}
		// The run checks that the chosen library is loaded, even if the compiler is another file.
		if _, err := dl.Open(chosen); err != nil {
			return nil, driver.Unsupported(err.Error())
		}
	}
	compiler := new(ocloc)
	library, err := dl.Open(file)
	if err == nil {
		err = library.Bind(unsafe.Pointer(&compiler.calls), []string{compilerSymbol, "oclocFreeOutput"})
	}
	if err != nil {
		return nil, driver.Unsupported(err.Error() + "; install Intel's offline compiler (intel-ocloc or intel-opencl-icd)")
	}
	return compiler, nil
}

// run runs a command line, in which inputName is the input, and returns the files that it wrote.
func (o *ocloc) run(input []byte, args ...string) (map[string][]byte, error) {
	var pinned runtime.Pinner
	defer pinned.Unpin()
	argv := []*C.char{pinText(&pinned, "ocloc")}
	for _, arg := range args {
		argv = append(argv, pinText(&pinned, arg))
	}
	var out C.ocloc_files
	status := C.ocloc_invoke(o.calls, C.uint(len(argv)), &argv[0],
		(*C.uint8_t)(pin(&pinned, input)), C.uint64_t(len(input)), pinText(&pinned, inputName), &out)
	defer C.ocloc_free(o.calls, &out)
	files := map[string][]byte{}
	data, sizes := unsafe.Slice(out.data, out.count), unsafe.Slice(out.sizes, out.count)
	for i, name := range unsafe.Slice(out.names, out.count) {
		files[C.GoString(name)] = bytes.Clone(unsafe.Slice((*byte)(data[i]), sizes[i]))
	}
	if status != 0 {
		log, _, _ := strings.Cut(plain(files["stdout.log"]), "\nCommand was:")
		return nil, fmt.Errorf("ocloc error %d\n%s", status, log)
	}
	return files, nil
}

func plain(file []byte) string { return string(bytes.Trim(file, " \n\x00")) }

func (o *ocloc) version() (string, error) {
	const key = "OCL_DRIVER_VERSION"
	files, err := o.run(nil, "query", key)
	return plain(files[key]), err
}

// compile returns an ELF object whose code is in sections named .text.KERNEL.
func (o *ocloc) compile(module []byte, target, flags string) ([]byte, error) {
	args := []string{"compile", "-q", "-spirv_input", "-file", inputName, "-device", target, "--format", "zebin"}
	if flags != "" {
		args = append(args, "-options", flags)
	}
	files, err := o.run(module, args...)
	if err != nil {
		return nil, err
	}
	if object := objectIn(files); object != nil {
		return object, nil
	}
	return nil, driver.Unsupported(fmt.Sprintf("ocloc gives no single object for %s; name one device, such as pvc", target))
}

func objectIn(files map[string][]byte) []byte {
	for name, data := range files {
		if filepath.Ext(name) == ".bin" && bytes.HasPrefix(data, []byte("\x7fELF")) {
			return data
		}
	}
	return nil
}

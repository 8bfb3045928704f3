//go:build linux && cgo

package gpu

/*
#include <stdlib.h>
#include "gpu.h"

static ab_status load(const ab_gpu *gpu, ab_module *out, const void *image, char *log, size_t log_size, int unoptimized) {
	ab_jit_option options[] = {AB_JIT_ERROR_LOG, AB_JIT_ERROR_LOG_SIZE, AB_JIT_OPTIMIZATION};
	void *values[] = {log, (void *)log_size, 0};
	return ab_gpu_module_load(gpu, out, image, unoptimized ? 3 : 2, options, values);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/kernels"
)

type kernel struct {
	runtime *Runtime
	image   []byte
	// loaded is the image with a final NUL, which the runtime may read until the module is unloaded.
	loaded unsafe.Pointer
	module C.ab_module
	bound  *C.ab_bound
	// events are the two that Time records, once it has been called.
	events []C.ab_event
}

// checkOptions checks build options, and fills in the default scope.
func checkOptions(info driver.Info, p *kernels.Program, options *driver.BuildOptions) error {
	if options.Module != nil {
		return driver.Unsupported(info.Backend + " builds no SPIR-V")
	}
	if options.Scope == "" {
		options.Scope = defaultScope
	}
	if !slices.Contains(scopes, options.Scope) {
		return fmt.Errorf("no memory scope is named %q; choose from %s", options.Scope, strings.Join(scopes, ", "))
	}
	return info.CanRun(p)
}

func (d *device) Build(p *kernels.Program, options driver.BuildOptions) (driver.Kernel, error) {
	if err := checkOptions(d.card.Info, p, &options); err != nil {
		return nil, err
	}
	r := d.runtime
	image, err := d.image(p, options)
	if err != nil {
		return nil, err
	}
	k := &kernel{runtime: r, image: image, loaded: unsafe.Pointer(C.CString(string(image)))}
	var module C.ab_module
	var log [4096]C.char
	if err := r.check(C.load(r.calls, &module, k.loaded, &log[0], C.size_t(len(log)-1), flag(options.Unoptimized))); err != nil {
		C.free(k.loaded)
		return nil, withLog(fmt.Errorf("load %s: %w", p.Name, err), C.GoString(&log[0]))
	}
	k.module, k.bound = module, (*C.ab_bound)(C.malloc(C.sizeof_ab_bound))
	entry := C.CString(p.Entry())
	defer C.free(unsafe.Pointer(entry))
	var function C.ab_function
	if err := r.check(C.ab_gpu_module_function(r.calls, &function, module, entry)); err != nil {
		return nil, errors.Join(fmt.Errorf("find %s: %w", p.Entry(), err), k.Close())
	}
	*k.bound = C.ab_bound{function: function, group_size: C.uint(p.GroupSize)}
	return k, nil
}

func (d *device) image(p *kernels.Program, options driver.BuildOptions) ([]byte, error) {
	if d.card.Precompiled && options.Binary != nil {
		return options.Binary, nil
	}
	return d.runtime.platform.Image(d.card, p, options)
}

func withLog(err error, log string) error {
	if log = strings.TrimSpace(log); log == "" {
		return err
	}
	return fmt.Errorf("%w\n%s", err, log)
}

func (k *kernel) Bind(_ *driver.Memory, buffer *driver.Buffer, groups uint32) (unsafe.Pointer, error) {
	k.bound.memory, k.bound.groups = C.ab_pointer(buffer.Own[C.AB_DEVICE_POINTER]), C.uint(groups)
	return unsafe.Pointer(k.bound), nil
}

func (k *kernel) start(buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	bound, _ := k.Bind(nil, buffer, groups)
	return k.runtime.check(C.ab_gpu_start(unsafe.Pointer(k.runtime.calls), nil, bound, (*C.ab_kernel_args)(unsafe.Pointer(&args))))
}

func (k *kernel) Launch(memory *driver.Memory, buffer *driver.Buffer, groups uint32, args [4]uint32) error {
	// Only through coherent memory could the host tell that a launch was delayed. Elsewhere a flush would just add to its time.
	if err := k.start(buffer, groups, args); err != nil || !slices.Contains(memory.Has, driver.Coherent) {
		return err
	}
	return k.runtime.check(C.ab_gpu_flush(unsafe.Pointer(k.runtime.calls), nil))
}

func (k *kernel) Wait() error { return k.runtime.check(C.ab_gpu_wait(k.runtime.calls, nil)) }

func (k *kernel) Binary() ([]byte, error) { return k.runtime.platform.Binary(k.image) }

func (k *kernel) Close() error {
	if k.loaded == nil {
		return nil
	}
	err := errors.Join(k.Wait(), k.runtime.check(C.ab_gpu_module_unload(k.runtime.calls, k.module)))
	for _, event := range k.events {
		err = errors.Join(err, k.runtime.check(C.ab_gpu_event_destroy(k.runtime.calls, event)))
	}
	C.free(k.loaded)
	C.free(unsafe.Pointer(k.bound))
	k.loaded = nil
	return err
}

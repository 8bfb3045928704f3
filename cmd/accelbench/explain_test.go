//go:build linux && cgo

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

type explainedPart struct {
	Name, Verdict, Output, Reason, Log, Reproducer string
	Launches                                       int
}

// An explained is the JSON of explain for a program, with the folder that it ran in.
type explained struct {
	FirstDifference           string `json:"first_difference"`
	Summary                   []string
	Kernels, Calls, Libraries []explainedPart
	dir                       string
}

var explainSources = filepath.Join(testenv.Root(), "internal/explain/testdata")

func explainJob(t *testing.T, arguments string) (e explained) {
	t.Helper()
	if testenv.Sanitized() {
		t.Skip("a binary with a sanitizer cannot be loaded into another program")
	}
	s := newSession(t, "accelbench explain --format json "+arguments)
	s.start().ends(0, "")
	check(t, json.Unmarshal(s.out.Bytes(), &e))
	e.dir = s.Dir
	return e
}

func (e explained) kernel(name string) explainedPart {
	if at := slices.IndexFunc(e.Kernels, func(k explainedPart) bool { return k.Name == name }); at >= 0 {
		return e.Kernels[at]
	}
	return explainedPart{}
}

func (e explained) ticket(t *testing.T) string {
	text, err := os.ReadFile(filepath.Join(e.dir, "out/ticket.md"))
	check(t, err)
	return strings.ReplaceAll(string(text), `\`, "")
}

func buildJob(t *testing.T, name string, flags ...string) string {
	testenv.SystemFile(t, "/usr/include/CL/cl.h", "opencl-c-headers")
	job := filepath.Join(t.TempDir(), name)
	if output, err := testenv.CC(slices.Concat([]string{"-o", job, explainSources + "/" + name + ".c"}, flags, []string{"-l:libOpenCL.so.1", "-lm"})...); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return job
}

// planted returns the arguments that make the new side of one PoCL faulty, and the command of stages.c.
func planted(t *testing.T, variable string) (drivers, job string) {
	pocl, cache := testenv.Prefix(t, "pocl-7.1"), "POCL_CACHE_DIR="+t.TempDir()
	job = buildJob(t, "stages") + " " + explainSources
	library := testenv.SharedLibrary(t, "libplanted.so", explainSources+"/planted.c")
	return fmt.Sprintf("good=%s bad=%[1]s --old-env %s --new-env %[2]s --new-env LD_PRELOAD=%s --new-env '%s'", pocl, cache, library, variable), job
}

// reproducerStatus builds a reproducer in an empty folder, and runs it under a driver.
func reproducerStatus(t *testing.T, from, prefix string) int {
	dir := filepath.Join(t.TempDir(), "copy")
	check(t, os.CopyFS(dir, os.DirFS(from)))
	cmd := exec.Command("sh", "-c", `make -s CFLAGS='-O2 -Wall -Werror' || exit 9; exec ./repro`)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "OCL_ICD_VENDORS="+prefix+"/etc/OpenCL/vendors")
	output, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) || err == nil && !strings.Contains(string(output), " ns/op") {
		t.Fatalf("%v\n%s", err, output)
	}
	return cmd.ProcessState.ExitCode()
}

func TestOnlyTheMiscompiledKernelIsBlamed(t *testing.T) {
	drivers, job := planted(t, "PLANT_OPTIONS=-DROUNDS -DWRONG")
	want, odd := map[string]string{"fill": "same", "third": "rounding", "mix_up": "differs", "to_integers": "same"}, ""
	if runtime.GOARCH == "amd64" { // Only there can a kernel read a clock.
		want["read_clock"], want["width_of"], odd = "varies", "unknown", " odd"
	}
	e := explainJob(t, drivers+" --rounds 1 -o out -- "+job+" 3"+odd)
	for name, output := range want {
		if k := e.kernel(name); k.Output != output || (k.Reproducer != "") != (output == "differs") {
			t.Errorf("got %+v, want %s to be %s", k, name, output)
		}
	}
	ticket := e.ticket(t)
	for _, text := range []string{"own code and data", "Launch 3 of mix_up", "| in/out[261] | 27.66666", "optimiser of bad", "Under good: passed. Under bad: gave a wrong result"} {
		if !strings.Contains(ticket, text) {
			t.Errorf("the ticket lacks %q:\n%s", text, ticket)
		}
	}
	options, _ := os.ReadFile(filepath.Join(e.dir, "out/reproducer/options.txt"))
	if e.FirstDifference != "mix_up" || e.kernel("mix_up").Launches != 3 || strings.Contains(ticket+string(options), testenv.Root()) {
		t.Errorf("got %+v with the options %s, or the ticket has a local path", e, options)
	}
}

func TestAKernelThatNoLongerRunsIsFound(t *testing.T) {
	testenv.NeedFull(t)
	for macro, reason := range map[string]string{"REFUSES": "does not build", "CRASHES": "crashes", "HANGS": "hangs"} {
		t.Run(macro, func(t *testing.T) {
			drivers, job := planted(t, "PLANT_OPTIONS=-D"+macro)
			if macro == "HANGS" {
				drivers += " --timeout 20s"
			}
			e := explainJob(t, drivers+" -- "+job+" 1")
			// A program that does not build has no kernel that runs.
			k := e.kernel(e.FirstDifference)
			if !strings.HasPrefix(k.Reason, reason) || (macro == "REFUSES") != strings.Contains(k.Log, "the compiler gives up") || (macro == "REFUSES") == (k.Name == "mix_up") {
				t.Errorf("got %+v", e)
			}
		})
	}
}

func TestPlantedSlowdownsComeFirst(t *testing.T) {
	testenv.NeedFull(t)
	drivers, job := planted(t, "PLANT_SLEEP=300000")
	e := explainJob(t, drivers+" -- "+job+" 3")
	if call, library := e.Calls[0], e.Libraries[0]; call.Name != "clEnqueueSVMMemcpy" || call.Verdict != "slower" || library.Name != "libplanted.so" || e.FirstDifference != "" {
		t.Errorf("got %+v", e)
	}
	drivers, job = planted(t, "PLANT_OPTIONS=-DSLOW")
	e = explainJob(t, drivers+" -o out -- "+job+" 20")
	if k := e.Kernels[0]; k.Name != "mix_up" || k.Verdict != "slower" || k.Output != "same" || reproducerStatus(t, filepath.Join(e.dir, k.Reproducer), testenv.Prefix(t, "pocl-7.1")) != 0 {
		t.Errorf("got %+v", e)
	}
}

func TestTheTransformsThatPoCL7GetsWrongAreNamed(t *testing.T) {
	testenv.NeedFull(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("the faults are known only on amd64")
	}
	testenv.SystemFile(t, "/usr/include/vkFFT.h", "libvkfft-dev")
	old, new := testenv.Prefix(t, "pocl-6.0"), testenv.Prefix(t, "pocl-7.1")
	for kernel, job := range map[string]string{"fft_fwd": testenv.CLFFT(t) + " result", "VkFFT_main": buildJob(t, "vkfft", "-O0", "-w")} {
		e := explainJob(t, old+" "+new+" -o out -- "+job)
		if dir := filepath.Join(e.dir, e.kernel(kernel).Reproducer); e.FirstDifference != kernel || reproducerStatus(t, dir, old) != 0 || reproducerStatus(t, dir, new) != 1 {
			t.Errorf("got %+v", e)
		}
	}
}

func TestADriverAgainstItselfIsNotBlamed(t *testing.T) {
	testenv.NeedFull(t)
	testenv.SystemFile(t, "/usr/include/clblast_c.h", "libclblast-dev")
	pocl := testenv.Prefix(t, "pocl-6.0")
	e := explainJob(t, pocl+" "+pocl+" -- "+buildJob(t, "gemm", "-lclblast"))
	if len(e.Kernels) == 0 || slices.ContainsFunc(e.Kernels, func(k explainedPart) bool { return k.Output != "same" }) ||
		slices.ContainsFunc(slices.Concat(e.Kernels, e.Calls), func(p explainedPart) bool { return p.Verdict == "slower" }) {
		t.Errorf("got %+v", e)
	}
}

func TestAUsersOwnKernelGetsAReproducer(t *testing.T) {
	testenv.NeedFull(t)
	description := filepath.Join(t.TempDir(), "mix.json")
	check(t, os.WriteFile(description, fmt.Appendf(nil, `{"source": %q, "kernel": "mix_up", "global": [64], "args": [
		{"type": "float", "count": 64, "fill": "index"}, {"type": "float", "count": 64, "output": true}, {"type": "int", "value": 2}]}`, explainSources+"/stages.cl"), 0o666))
	old, new := testenv.Prefix(t, "pocl-6.0"), testenv.Prefix(t, "pocl-7.1")
	e := explainJob(t, old+" "+new+" --kernel "+description+" --bench Kernel/user --only timings --rounds 1 -o out")
	if ticket := e.ticket(t); !strings.Contains(ticket, "own code and data") || !strings.Contains(ticket, "run on both drivers") || reproducerStatus(t, e.dir+"/out/reproducer", new) != 0 {
		t.Error(ticket)
	}
}

func TestAWrongSeedGetsAReproducer(t *testing.T) {
	testenv.NeedFull(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("the faults are known only on amd64")
	}
	old, new := testenv.Prefix(t, "pocl-6.0"), testenv.Prefix(t, "pocl-7.1")
	dir := explainJob(t, old+" "+new+" --bench Kernel/generated//kernels=barriers -o out").dir + "/out/reproducer"
	if before, after := reproducerStatus(t, dir, old), reproducerStatus(t, dir, new); before != 0 || after != 1 {
		t.Errorf("the reproducer exits with %d under 6.0, and %d under 7.1", before, after)
	}
}

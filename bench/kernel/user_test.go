//go:build linux && cgo

package kernel_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/testing/measuretest"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/report/record"
)

// userConfig writes the files to a folder with a space in its name, and selects the kernel that k.json describes.
func userConfig(t *testing.T, files map[string]string) measure.Config {
	folder := filepath.Join(t.TempDir(), "my kernels")
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return measure.Config{
		Pattern: "Kernel/user", Backends: []string{"opencl"}, Rounds: 1, SkipSoak: true,
		Drivers: measuretest.Driver(t, testenv.Prefix(t, "pocl-7.1")),
		Plan:    bench.Plan{Repeats: 2, Kernels: []string{filepath.Join(folder, "k.json")}},
	}
}

// outputOf returns the kernel's only output, once the kernel has been timed and found reproducible.
func outputOf(t *testing.T, config measure.Config) record.Object {
	run := measuretest.Run(t, config)
	measuretest.Healthy(t, run)
	for _, f := range run.Findings {
		if timed, ok := strings.CutSuffix(f.Name, "/check=bits"); ok && len(f.Objects) == 1 && measuretest.Result(t, run, timed).Outcome == record.OK {
			return f.Objects[0]
		}
	}
	t.Fatalf("no finding holds an output: %+v", run.Findings)
	return record.Object{}
}

func TestAUsersKernel(t *testing.T) {
	config := userConfig(t, map[string]string{
		"k.json": `{"source": "src/k.cl", "kernel": "mirror", "flags": "-DWIDTH=3 -Iinc", "global": [3, 2], "local": [3, 1], "args": [
			{"type": "int", "count": 6, "fill": "index", "output": true}, {"type": "int", "count": 3, "local": true}, {"type": "int", "value": -1}]}`,
		"src/k.cl": `#include "beside.h"
			kernel void mirror(global cell *grid, local uint *row, int added) {
				size_t x = get_local_id(0), at = get_global_id(1) * WIDTH + x;
				row[x] = grid[at];
				barrier(CLK_LOCAL_MEM_FENCE);
				grid[at] = row[WIDTH - 1 - x] + added;
			}`,
		"src/beside.h": "#include <types.h>\n",
		"inc/types.h":  "typedef int cell;\n",
	})
	config.Plan.KeepObjects = true
	want, _ := binary.Append(nil, binary.LittleEndian, []int32{1, 0, -1, 4, 3, 2})
	if got := outputOf(t, config); !bytes.Equal(got.Data, want) {
		t.Errorf("got %+v, want %x", got, want)
	}
}

func TestALargeOutputIsDigestedInPieces(t *testing.T) {
	const count = 5_000_001
	got := outputOf(t, userConfig(t, map[string]string{
		"k.json": fmt.Sprintf(`{"source": "k.cl", "kernel": "last", "global": [1], "args": [
			{"type": "int", "count": %d, "fill": "index"}, {"type": "int", "count": %[1]d, "fill": "index", "output": true}]}`, count),
		"k.cl": fmt.Sprintf("kernel void last(global int *x, global int *y) { y[%d] += x[%[1]d]; }", count-1),
	}))
	want := make([]int32, count)
	for i := range want {
		want[i] = int32(i)
	}
	want[count-1] *= 2
	data, _ := binary.Append(nil, binary.LittleEndian, want)
	if digest := fmt.Sprintf("%x", sha256.Sum256(data)); got.SHA256 != digest || got.Size != len(data) {
		t.Errorf("got %d bytes with the digest %s, want %d with %s", got.Size, got.SHA256, len(data), digest)
	}
}

func TestAKernelIsHeldToItsDescription(t *testing.T) {
	const source = `typedef float real;
		kernel void k(global float4 *x, real a) { x[get_global_id(0)] *= a; }
		kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fours(global float4 *x, real a) {}`
	const description = `{"source": "k.cl", "kernel": "k", "global": [8], "args": [{"type": "float", "count": 32, "output": true}, {"type": "float", "value": 2}]}`
	for i, c := range []struct{ old, new, want string }{
		{"[8]", `[8], "local": [3]`, `"local" [3] does not divide "global" [8]`},
		{`"float", "value"`, `"int", "value"`, "argument 1 of the kernel, a, has the type real, which is float, and is described as int"},
		{`"value"`, `"count"`, "argument 1 of the kernel, a, is a scalar, and is described as a buffer"},
		{`, {"type": "float", "value": 2}`, "", "the kernel takes 2 arguments, and 1 are described"},
		{`"k",`, `"absent",`, "clCreateKernel of absent: CL_INVALID_KERNEL_NAME"},
		{`"k",`, `"fours", "local": [2],`, `the kernel requires groups of [4 1 1], and "local" is [2]`},
		{`"float", "count"`, `"int", "count"`, "argument 0 of the kernel, x, has the type float4, and is described as int"},
		{"[8]", `[1048576], "local": [1048576]`, `"local" makes groups of 1048576 work-items`},
	} {
		if i == 2 && !testenv.Full() {
			break // Each costs a build.
		}
		job, err := measure.Plan(t.Context(), userConfig(t, map[string]string{"k.cl": source, "k.json": strings.Replace(description, c.old, c.new, 1)}))
		if err != nil {
			t.Fatal(err)
		}
		var file bytes.Buffer
		if err := job.Run(t.Context(), []io.Writer{&file}); err == nil || !strings.Contains(err.Error(), "k.json: "+c.want) || file.Len() > 0 {
			t.Errorf("with %s: got %v and %d bytes of results, want %q and none", c.new, err, file.Len(), c.want)
		}
		job.Close()
	}
}

func TestAKernelThatOnlyOneDriverRefusesIsThatDriversFault(t *testing.T) {
	config := userConfig(t, map[string]string{
		"k.json": `{"source": "k.cl", "kernel": "k", "global": [1], "args": [{"type": "int", "count": 1, "output": true}]}`,
		"k.cl":   "kernel void k(global int *x) {}",
	})
	config.Drivers = append(config.Drivers, config.Drivers[0])
	config.Drivers[0].Env = []string{"POCL_EXTRA_BUILD_FLAGS=-Dx=1"}
	job, err := measure.Plan(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer job.Close()
	var refusing, taking bytes.Buffer
	if err := job.Run(t.Context(), []io.Writer{&refusing, &taking}); err != nil {
		t.Fatal(err)
	}
	const failure = "CL_BUILD_PROGRAM_FAILURE"
	if !strings.Contains(refusing.String(), failure) || strings.Contains(taking.String(), failure) {
		t.Errorf("want a failed build in the first file alone:\n%s\n%s", &refusing, &taking)
	}
}

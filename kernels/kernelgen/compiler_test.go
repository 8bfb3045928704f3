package kernelgen_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/kernelgen"
)

// launcher runs one kernel of a Switch for each buffer and arguments on its standard input, and writes the buffer back.
const launcher = `
int main(void) {
	static _Alignas(16) u32 buffer[%d];
	ab_launch launch = {.memory = buffer, .groups = %d};
	for (; fread(launch.args, sizeof launch.args, 1, stdin) && fread(buffer, sizeof buffer, 1, stdin); chosen++) {
		for (u32 group = 0; group < launch.groups; group++)
			AB_ENTRY(&launch, group);
		fwrite(buffer, sizeof buffer, 1, stdout);
	}
}`

// The C compiler and the host backend's prelude are a second opinion on the interpreter.
func TestCompiledAsCKernelsAreRightAndDefined(t *testing.T) {
	compiler, blocks, count := testenv.Tool(t, "gcc", "gcc"), uint64(len(kernelgen.Kinds)), 6
	if testenv.Full() {
		blocks, count = 10_000/kernelgen.BlockSize+1, kernelgen.BlockSize
	}
	for block := range blocks {
		t.Run(fmt.Sprint("block=", block), func(t *testing.T) {
			t.Parallel()
			all := kernelgen.Series(block*kernelgen.BlockSize, count)
			program := kernels.Program{Name: "all", GroupSize: all[0].GroupSize,
				Text: "static u32 chosen;\n" + kernelgen.Switch("chosen == %du && a3 == %du", all) + fmt.Sprintf(launcher, len(kernelgen.Input()), kernelgen.Groups)}
			file := filepath.Join(t.TempDir(), "all")
			compile := exec.Command(compiler, "-w", "-pipe", "-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error", "-o", file, "-x", "c", "-", "-lm")
			compile.Stdin = strings.NewReader(program.Source(kernels.C))
			if log, err := compile.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, log)
			}
			var launches bytes.Buffer
			for _, k := range all {
				binary.Write(&launches, binary.LittleEndian, append(k.Args[:], kernelgen.Input()...))
			}
			run := exec.Command(file)
			run.Stdin, run.Stderr = &launches, os.Stderr
			output, err := run.Output()
			if err != nil {
				t.Fatalf("a kernel has undefined behaviour or a divergent barrier: %v", err)
			}
			results := bytes.NewReader(output)
			for _, k := range all {
				got := make([]uint32, len(k.Want))
				if err := binary.Read(results, binary.LittleEndian, got); err != nil || k.Difference(got) != "" {
					t.Errorf("seed %d: %s (%v)\n%s", k.Seed, k.Difference(got), err, k.Text())
				}
			}
		})
	}
}

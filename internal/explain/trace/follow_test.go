//go:build linux && cgo

package trace

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

func TestAThreadThatStartsWhileSteppingGetsItsCPUsBack(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	program := filepath.Join(t.TempDir(), "starter")
	if err := os.WriteFile(program+".c", []byte(`#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void *rest(void *unused) { return pause(), unused; }
int main(void) { pthread_t t; getchar(); pthread_create(&t, NULL, rest, NULL); puts("started"); fflush(stdout); getchar(); }
`), 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := testenv.CC("-pthread", "-o", program, program+".c"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	child := exec.Command(program)
	in, _ := child.StdinPipe()
	out, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer child.Wait()
	defer in.Close()
	restore := shareCPU(child.Process.Pid)
	in.Write([]byte("\n"))
	bufio.NewReader(out).ReadString('\n')
	restore()
	threads := threadsOf(child.Process.Pid)
	for _, thread := range threads {
		var cpus unix.CPUSet
		if unix.SchedGetaffinity(thread, &cpus); cpus.Count() != runtime.NumCPU() || len(threads) != 2 {
			t.Errorf("one of %d threads has %d of %d CPUs", len(threads), cpus.Count(), runtime.NumCPU())
		}
	}
}

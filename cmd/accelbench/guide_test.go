//go:build linux && cgo

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// TestGuide runs the commands of each of the guide's sections in order, in a folder that testdata/guide/setup.sh furnishes.
func TestGuide(t *testing.T) {
	testenv.NeedFull(t)
	guide, err := os.ReadFile("../../docs/guide.md")
	check(t, err)
	drivers := filepath.Dir(testenv.Prefix(t, "pocl-7.1"))
	env := append(os.Environ(), "ROOT="+testenv.Root(), "DRIVERS="+drivers, "FFT_JOB="+testenv.CLFFT(t))
	for _, section := range strings.Split(string(guide), "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			dir, script := t.TempDir(), `. "$ROOT/cmd/accelbench/testdata/guide/setup.sh"`+"\n"
			blocks := shellBlock.FindAllStringSubmatch(section, -1)
			if blocks == nil {
				t.Fatal("it has no commands")
			}
			for _, block := range blocks {
				script += strings.ReplaceAll(block[1], " /opt/", " "+dir+"/opt/")
			}
			shell := exec.CommandContext(t.Context(), "sh", "-ex", "-c", script)
			shell.Dir, shell.Env = dir, env
			output, err := shell.CombinedOutput()
			// A script may go on after a command that failed, as git bisect does.
			if err != nil || strings.Contains(string(output), "no verdict: exit status") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

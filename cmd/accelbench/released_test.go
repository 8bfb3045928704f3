//go:build linux && cgo

package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

var releasedBinary = flag.String("record", "", "run TestReleased on this `binary`, and rewrite testdata/released/names.list from it")

// TestReleased checks that the command still does what the last release's docs say. Package
// internal/testing/compat says when to change testdata/released.
func TestReleased(t *testing.T) {
	t.Parallel()
	t.Run("names", func(t *testing.T) {
		const path = "testdata/released/names.list"
		facts := nameFacts(t)
		if *releasedBinary != "" {
			check(t, os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(facts)), "\n")+"\n"), 0o666))
		}
		released, err := os.ReadFile(path)
		check(t, err)
		for line := range strings.SplitSeq(strings.TrimSpace(string(released)), "\n") {
			if !facts[line] {
				t.Errorf("no longer true: %s", line)
			}
		}
	})
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/released",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "fields": fields},
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("V1", filepath.Join(testenv.Root(), "internal/testing/compat/testdata/v1"))
			if *releasedBinary != "" {
				env.Setenv("PATH", filepath.Dir(*releasedBinary)+":"+env.Getenv("PATH"))
			}
			return nil
		},
	})
}

// releasedOutput runs a command line that must succeed.
func releasedOutput(t *testing.T, line string) string {
	out, err := exec.CommandContext(t.Context(), cmp.Or(*releasedBinary, "accelbench"), strings.Fields(line)...).Output()
	check(t, err)
	return string(out)
}

var (
	helpCommand = regexp.MustCompile(`(?m)^  (\w+)  +\w`)
	helpFlag    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)(?:\[=\S+)?( \S+)?  (.*(?:\n {8,}.*)*)`)
	helpDefault = regexp.MustCompile(`\(default\s+"?(\w+)"?\)$`)
)

// nameFacts reads every case from the list, and every command, flag, shorthand and default from the help.
func nameFacts(t *testing.T) map[string]bool {
	facts := map[string]bool{}
	var list struct{ Cases []struct{ Name string } }
	check(t, json.Unmarshal([]byte(releasedOutput(t, "list --backend host --format json")), &list))
	for _, c := range list.Cases {
		facts[c.Name+" is a case"] = true
	}
	for _, command := range helpCommand.FindAllStringSubmatch(releasedOutput(t, "--help"), -1) {
		facts[command[1]] = true
		help := releasedOutput(t, command[1]+" --help")
		for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
			flag, shorthand, placeholder, usage := command[1]+" "+match[2], match[1], match[3], match[4]
			if shorthand != "" {
				facts[flag+" is also "+shorthand] = true
			}
			if placeholder == "" {
				facts[flag+" is a switch"] = true
				continue
			}
			facts[flag+" takes a value"] = true
			if value := helpDefault.FindStringSubmatch(usage); value != nil {
				facts[flag+" is by default "+value[1]] = true
			}
		}
	}
	return facts
}

// fields is the script command "fields PATH NAME...". In the JSON on standard output, some object
// at PATH, such as "." or ".results[].functions[]", must have each field.
func fields(ts *testscript.TestScript, _ bool, args []string) {
	found := map[string]bool{}
	addFields(found, "", json.RawMessage(ts.ReadFile("stdout")))
	for _, name := range args[1:] {
		if path := strings.TrimSuffix(args[0], ".") + "." + name; !found[path] {
			ts.Fatalf("the JSON has no %s", path)
		}
	}
}

// addFields adds the path of every field in value.
func addFields(found map[string]bool, path string, value json.RawMessage) {
	var elements []json.RawMessage
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &elements) == nil {
		for _, element := range elements {
			addFields(found, path+"[]", element)
		}
	} else if json.Unmarshal(value, &object) == nil {
		for name, field := range object {
			found[path+"."+name] = true
			addFields(found, path+"."+name, field)
		}
	}
}

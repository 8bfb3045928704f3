//go:build linux && cgo

package compat

import (
	"regexp"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/internal/testing/testenv"
)

// These are regular expressions for whole import paths, in which "." stands for this module.
const (
	commands = `\./cmd/.*`
	// top is the Go API and its examples, which stand beside the command.
	top      = `\.|\./examples/.*|` + commands
	internal = `\./internal/.*`
	measure  = `\./internal/measure(/.*)?`
	worker   = `\./internal/worker(/.*)?`
	bench    = `\./bench(/.*)?`
	// families are the folders of bench that hold cases, once notFamilies are taken away.
	families    = `\./bench/[^/]+`
	notFamilies = `\./bench/(families|usage)`
	backends    = `\./backends(/.*)?`
	// contract is the part of backends that knows no API.
	contract = `\./backends/(driver|reproducer)`
	kernels  = `\./kernels(/.*)?`
	// generator is a program that no package can import. It compiles PTX with the CUDA backend.
	generator     = `\./kernels/generate`
	reports       = `\./report(/.*)?`
	renderers     = `\./report|\./report/internal/(page|view|chart)(/.*)?`
	plot          = `gonum\.org/v1/plot(/.*)?`
	testLibraries = `\./internal/testing/.*|\./backends/drivertest(/.*)?|\./bench/internal/casetest`
	measuring     = `\.|` + internal + "|" + bench + "|" + backends + "|" + kernels
)

// An importRule forbids the packages in from to depend on those in to. Test files are exempt.
type importRule struct {
	text             string
	from, exceptFrom string
	to, exceptTo     string
	// direct allows the dependency through another package.
	direct bool
}

var importRules = []importRule{
	{text: "internal is below the command and the Go API", from: internal, to: top},
	{text: "bench is below internal", from: bench, to: top + "|" + internal},
	{text: "backends is below bench", from: backends, to: top + "|" + internal + "|" + bench},
	{text: "kernels is below backends", from: kernels, exceptFrom: generator, to: top + "|" + internal + "|" + bench + "|" + backends},
	{text: "the generator of kernels is below bench", from: generator, to: top + "|" + internal + "|" + bench},
	{text: "reports need neither cgo nor the measuring side", from: reports, to: top + "|" + measuring + "|runtime/cgo"},

	{text: "nothing imports the command", from: `.*`, exceptFrom: commands, to: commands},
	{text: "the worker is below measure", from: worker, to: measure},
	{text: "what families share belongs in bench/internal", from: bench, exceptFrom: `\./bench/families`, to: families, exceptTo: notFamilies},
	{text: "bench and the contract know no concrete backend", from: bench + "|" + contract, to: backends, exceptTo: contract},
	{text: "the measuring side links no renderer", from: measuring, to: renderers + "|" + plot},
	{text: "only chart imports gonum/plot", from: `.*`, exceptFrom: `\./report/internal/chart(/.*)?`, to: plot, direct: true},
	{text: "record is below the rest of report", from: `\./report/record(/.*)?`, to: renderers + `|\./report/verdict`},
	{text: "only tests and their libraries use test code", from: `.*`, exceptFrom: testLibraries, to: testLibraries},
}

func TestImportRules(t *testing.T) {
	lines := goList(t, testenv.Root(), "-f", `{{.ImportPath}}:{{join .Imports " "}}:{{join .Deps " "}}`, "./...")
	for _, rule := range importRules {
		from, to := matcher(rule.from, rule.exceptFrom), matcher(rule.to, rule.exceptTo)
		sawFrom, sawTo := false, false
		for _, line := range lines {
			fields := strings.Split(strings.ReplaceAll(line, module, "."), ":")
			pkg, dependencies := fields[0], fields[2]
			if rule.direct {
				dependencies = fields[1]
			}
			sawFrom, sawTo = sawFrom || from(pkg), sawTo || to(pkg)
			for dependency := range strings.FieldsSeq(dependencies) {
				sawTo = sawTo || to(dependency)
				if from(pkg) && to(dependency) {
					t.Errorf("%s depends on %s, but %s", pkg, dependency, rule.text)
				}
			}
		}
		if !sawFrom || !sawTo {
			t.Errorf("the rule that %s applies to no package; has one moved?", rule.text)
		}
	}
}

// matcher returns a function that reports whether a path matches pattern and does not match except.
func matcher(pattern, except string) func(path string) bool {
	include, exclude := regexp.MustCompile("^("+pattern+")$"), regexp.MustCompile("^("+except+")$")
	return func(path string) bool { return include.MatchString(path) && !exclude.MatchString(path) }
}

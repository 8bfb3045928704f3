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
	commands      = `\./cmd/.*`
	runner        = `\./internal/measure(/.*)?`
	worker        = `\./internal/worker(/.*)?`
	bench         = `\./bench(/.*)?`
	backends      = `\./backends(/.*)?`
	driver        = `\./backends/driver`
	kernels       = `\./kernels`
	reports       = `\./report(/.*)?`
	renderers     = `\./report|\./report/internal/(page|view|chart)(/.*)?`
	plot          = `gonum\.org/v1/plot(/.*)?`
	testOnly      = `\./internal/testing/.*`
	testLibraries = testOnly + `|\./backends/drivertest(/.*)?|\./backends/internal/abitest`
	measuring     = `\.|\./backends/machine|` + runner + "|" + worker + "|" + bench + "|" + backends + "|" + kernels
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
	{text: "nothing imports the command", from: `.*`, exceptFrom: commands, to: commands},
	{text: "the worker is below the runner", from: worker, to: runner},
	{text: "bench is below the worker", from: bench, to: runner + "|" + worker},
	{text: "the backends are below bench", from: backends, to: runner + "|" + worker + "|" + bench},
	{text: "kernels is the lowest layer", from: kernels, to: measuring, exceptTo: kernels},
	{text: "bench and driver know no concrete backend", from: bench + "|" + driver, to: backends, exceptTo: driver},
	{text: "the measuring side links no renderer", from: measuring, to: renderers + "|" + plot},
	{text: "only chart imports gonum/plot", from: `.*`, exceptFrom: `\./report/internal/chart(/.*)?`, to: plot, direct: true},
	{text: "reports need neither cgo nor the measuring side", from: reports, to: measuring + "|runtime/cgo"},
	{text: "record is below the rest of report", from: `\./report/record`, to: renderers + `|\./report/verdict`},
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

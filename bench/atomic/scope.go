//go:build linux && cgo

package atomic

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	family.Register("Atomic/scope", "compiling atomic operations", "whether atomics compile with each memory scope that the driver advertises", grid.UnlessOffline(scopePoints))
}

func scopePoints(plan bench.Plan) (points []bench.Point) {
	if len(plan.Device.Scopes) == 0 {
		absent := grid.AbsentCheck
		absent.Unsupported = driver.Unsupported("the device advertises no choice of memory scopes")
		return []bench.Point{absent}
	}
	// A device without memory orders still takes a scope on relaxed atomics.
	program := catalog.Conformance.Atomics32
	if plan.Device.CanRun(program) != nil {
		program = catalog.Scatter.Float32
	}
	for _, scope := range plan.Device.Scopes {
		points = append(points, bench.Point{
			Keys:        "scope=" + scope,
			Unsupported: plan.Device.CanRun(program),
			Check:       func(env bench.Env) (record.Finding, error) { return checkScope(env, program, scope) },
		})
	}
	return points
}

func checkScope(env bench.Env, program *kernels.Program, scope string) (record.Finding, error) {
	kernel, refusal := env.Device().Build(program, driver.BuildOptions{Scope: scope})
	if refusal == nil {
		return record.Finding{Status: record.Pass, Value: "compiles"}, kernel.Close()
	}
	if errors.Is(refusal, errors.ErrUnsupported) {
		return record.Finding{}, refusal
	}
	// The scope is not to blame if the compiler builds nothing at all.
	if _, err := env.Kernel(catalog.Conformance.Plain); err != nil {
		return record.Finding{}, err
	}
	return record.Finding{Status: record.Fail, Value: "does not compile",
		Detail: fmt.Sprintf("expected the advertised scope %s to compile, but the compiler said: %s", scope, firstDiagnostic(refusal.Error()))}, nil
}

// diagnostic matches a line of a compiler's log, which may name a temporary file before or after "error:".
var diagnostic = regexp.MustCompile(`\berror: (?:\S+:\d+:\d+(?: <.*>)?: )?(.+)`)

func firstDiagnostic(log string) string {
	if match := diagnostic.FindStringSubmatch(log); match != nil {
		return match[1]
	}
	first, _, _ := strings.Cut(log, "\n")
	return first
}

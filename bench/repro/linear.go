//go:build linux && cgo

package repro

import (
	"sync"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/mtx"
	"github.com/accelbench/accelbench/bench/internal/workload"
	"github.com/accelbench/accelbench/kernels/catalog"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	determinism := record.Tradeoff{Kind: record.DeterminismTradeoff, Baseline: "order=atomic"}
	registerRepro("sum", "adding up numbers", "bits, accuracy and time of a sum by a fixed tree and by atomic adds", sumWorkloads, determinism)
	registerRepro("spmv", "multiplying a sparse matrix", "bits, accuracy and time of a sparse matrix-vector product, by rows and by atomic adds", spmvWorkloads, determinism)
	registerRepro("trsv", "solving a sparse system", "bits and accuracy of a sparse triangular solve", trsvWorkloads, record.Tradeoff{})
}

// seededProblem adapts a problem that needs no file, and so cannot fail.
func seededProblem(problem func(workload.Real) *workload.Problem) problemMaker {
	return func(real workload.Real) (*workload.Problem, error) { return problem(real), nil }
}

func sumWorkloads(bench.Plan) []reproWorkload {
	timed := []workload.Real{workload.Float32, workload.Float64}
	return []reproWorkload{
		{keys: "order=fixed", programs: catalog.Arithmetic, problem: seededProblem(workload.TreeSum), timed: timed},
		{keys: "order=atomic", programs: catalog.Scatter, problem: seededProblem(workload.AtomicSum), timed: timed, racy: true},
	}
}

func spmvWorkloads(plan bench.Plan) []reproWorkload {
	m, timed := matrixOf(plan), []workload.Real{workload.Float32}
	byRows, byAtomics := m.problem(plan, workload.RowProduct), m.problem(plan, workload.ScatterProduct)
	return []reproWorkload{
		{keys: m.key + "order=fixed", programs: catalog.Arithmetic, problem: byRows, timed: timed},
		{keys: m.key + "order=fixed/math=fast", programs: catalog.ArithmeticFast, problem: byRows},
		{keys: m.key + "order=atomic", programs: catalog.Scatter, problem: byAtomics, timed: timed, racy: true},
	}
}

func trsvWorkloads(plan bench.Plan) []reproWorkload {
	m := matrixOf(plan)
	return []reproWorkload{{keys: m.key + "order=fixed", programs: catalog.Arithmetic, problem: m.problem(plan, workload.Solve)}}
}

// A sparseInput is the matrix of the sparse workloads.
type sparseInput struct {
	// key puts a user's matrix in the name, so that two matrices never pass for a change of driver.
	key string
	get func() (*mtx.Matrix, error)
}

// sparseInputs spares a process from reading a large file twice.
var sparseInputs = struct {
	sync.Mutex
	byPath map[string]sparseInput
}{byPath: map[string]sparseInput{"": {get: sync.OnceValues(func() (*mtx.Matrix, error) { return workload.RandomMatrix(), nil })}}}

func matrixOf(plan bench.Plan) sparseInput {
	sparseInputs.Lock()
	defer sparseInputs.Unlock()
	input, ok := sparseInputs.byPath[plan.Matrix]
	if !ok {
		matrix, err := mtx.Load(plan.Matrix)
		input = sparseInput{"matrix=unreadable/", func() (*mtx.Matrix, error) { return matrix, err }}
		if err == nil {
			input.key = "matrix=" + workload.Fingerprint(matrix) + "/"
		}
		sparseInputs.byPath[plan.Matrix] = input
	}
	return input
}

func (s sparseInput) problem(plan bench.Plan, prepare func(workload.Real, *mtx.Matrix) *workload.Problem) problemMaker {
	return func(real workload.Real) (*workload.Problem, error) {
		matrix, err := s.get()
		if err == nil {
			err = dispatch.Fits(plan.Device, workload.SparseBytes(real, matrix))
		}
		if err != nil {
			return nil, err
		}
		return prepare(real, matrix), nil
	}
}

// CheckMatrix reports an error if the plan's matrix cannot be read, so that a run can be refused before it starts.
func CheckMatrix(plan bench.Plan) error {
	_, err := matrixOf(plan).get()
	return err
}

//go:build linux && cgo

package bench_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/internal/gotest"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/version"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// These follow -args: go test -bench . ./bench -args -backend opencl -driver PREFIX
var (
	backendFlag = flag.String("backend", "", "measure only these comma-separated `backends`")
	driverFlag  = flag.String("driver", "system", "[LABEL=]`DRIVER`: system, an install prefix, an ICD file or a library")
	deviceFlag  = flag.String("device", "", "a device's index, or part of its `name` or bus id")
	fullFlag    = flag.Bool("full", false, "measure the whole grid")
)

var suite *gotest.Suite

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() == "" {
		os.Exit(m.Run())
	}
	status, err := runBenchmarks(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "accelbench:", err)
		status = 2
	}
	os.Exit(status)
}

func runBenchmarks(m *testing.M) (int, error) {
	driver, err := measure.ParseDriver(*driverFlag)
	if err != nil {
		// go test runs in the package's folder; a path is as likely meant from the module's.
		var again error
		if driver, again = measure.ParseDriver("../" + *driverFlag); again != nil {
			return 0, err
		}
	}
	config := measure.Config{Drivers: []measure.Driver{driver}, Device: *deviceFlag, Plan: bench.Plan{Full: *fullFlag}, Version: version.String()}
	if *backendFlag != "" {
		config.Backends = strings.Split(*backendFlag, ",")
	}
	job, err := measure.Plan(context.Background(), config)
	if err != nil {
		return 0, err
	}
	defer job.Close()
	if suite, err = gotest.Start(job, os.Stdout); err != nil {
		return 0, err
	}
	return m.Run(), suite.Close()
}

func BenchmarkHarness(b *testing.B) { runFamily(b) }
func BenchmarkIPC(b *testing.B)     { runFamily(b) }
func BenchmarkAlloc(b *testing.B)   { runFamily(b) }
func BenchmarkAtomic(b *testing.B)  { runFamily(b) }
func BenchmarkSpec(b *testing.B)    { runFamily(b) }
func BenchmarkKernel(b *testing.B)  { runFamily(b) }
func BenchmarkRepro(b *testing.B)   { runFamily(b) }
func BenchmarkLaunch(b *testing.B)  { runFamily(b) }
func BenchmarkCopy(b *testing.B)    { runFamily(b) }
func BenchmarkProcess(b *testing.B) { runFamily(b) }
func BenchmarkNode(b *testing.B)    { runFamily(b) }

func runFamily(b *testing.B) {
	for name, task := range suite.Family(strings.TrimPrefix(b.Name(), "Benchmark")) {
		var metrics []bench.Metric
		b.Run(name, func(b *testing.B) {
			if metrics == nil || task.Timed() {
				var fault *worker.Fault
				metrics, fault = task.Measure(b.N, b)
				if fault != nil && fault.Outcome.Bad() {
					b.Fatalf("%s: %s\n%s", fault.Outcome, fault.Reason, fault.Log)
				}
			}
			// A finding or a refusal is already printed, which a skip's message would not be without -v.
			if metrics == nil {
				b.SkipNow()
			}
			b.ReportMetric(0, "ns/op") // hides the testing package's own figure, which includes set-up
			for _, m := range metrics {
				if prefix, isTime := strings.CutSuffix(m.Unit, record.Seconds); isTime {
					m.Unit, m.Value = prefix+"ns/op", m.Value*1e9
				}
				b.ReportMetric(m.Value, m.Unit)
			}
		})
	}
}

package record

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const googleText = `{
"context": {"date": "2025-03-04T05:06:07+01:00", "host_name": "n1", "num_cpus": 8, "driver": "550.1"},
"benchmarks": [
{"name": "Copy/64-8", "run_type": "iteration", "iterations": 9, "real_time": 1.5e+00, "cpu_time": 1, "time_unit": "us", "bytes_per_second": 4e9},
{"name": "Copy/64-8", "run_type": "iteration", "iterations": 9, "real_time": 2.5e+00, "cpu_time": 2, "time_unit": "us", "bytes_per_second": 3e9},
{"name": "Copy/64-8_cv", "run_name": "Copy/64-8", "run_type": "aggregate", "real_time": NaN, "cpu_time": -Infinity, "time_unit": "us"},
{"name": "Copy_BigO", "run_name": "Copy", "run_type": "aggregate", "big_o": "N"},
{"name": "Peer", "error_occurred": true, "error_message": "got \"NaN\"", "real_time": 0, "time_unit": "ns"},
{"name": "Half", "skipped": true, "skip_message": "no fp16", "real_time": 0, "time_unit": "ns"}
]}
`

const googleRows = `Copy/64-8 sec/op [1.5e-06 2.5e-06]
Copy/64-8 cpu-sec/op [1e-06 2e-06]
Copy/64-8 B/s [4e+09 3e+09]
Peer sec/op [] failed "got \"NaN\""
Half sec/op [] unsupported "no fp16"`

const nvbenchText = `{"meta": {"version": {"json": {"major": 1}}}, "devices": [{"id": 0, "name": "Some GPU"}],
"benchmarks": [{"name": "scan", "states": [
{"name": "Device=0 T=long long N=2^4", "axis_values": [{"name": "T"}, {"name": "N"}], "summaries": [
  {"tag": "nv/cold/sample_size", "data": [{"name": "value", "value": "900"}]},
  {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "4e-06"}]},
  {"tag": "nv/cold/time/gpu/stdev/relative", "data": [{"name": "value", "value": "0.1"}]},
  {"tag": "nv/batch/time/gpu/mean", "data": [{"name": "value", "value": "3e-06"}]},
  {"tag": "nv/cold/bw/item_rate", "data": [{"name": "value", "value": "4000000"}]}]},
{"name": "Device=1", "summaries": null, "is_skipped": true, "skip_reason": "too big"},
{"name": "Device=2", "summaries": null, "is_skipped": true, "skip_reason": "Unexpected error: illegal address"}
]}]}`

const nvbenchRows = `scan/Device=0/T=long long/N=2^4 sec/op [4e-06]
scan/Device=0/T=long long/N=2^4 batch-sec/op [3e-06]
scan/Device=0/T=long long/N=2^4 items/s [4e+06]
scan/Device=1 sec/op [] unsupported "too big"
scan/Device=2 sec/op [] failed "Unexpected error: illegal address"`

func TestDocuments(t *testing.T) {
	after := func(entry string) string {
		return "{\"benchmarks\": [{\"name\": \"A\", \"real_time\": 1, \"time_unit\": \"s\"},\n" + entry + "]}"
	}
	const rowA = "A sec/op [1]"
	checkReads(t, []readCase{
		{name: "Google Benchmark", text: googleText, rows: googleRows},
		{name: "nvbench", text: nvbenchText, rows: nvbenchRows},
		{name: "gzip and BOM", text: gzipped("\uFEFF" + nvbenchText), rows: nvbenchRows},
		{name: "concatenated", text: googleText + nvbenchText, rows: googleRows + "\n--\n" + nvbenchRows},
		{name: "among messages", text: "loading\n{'a': 1}\n" + googleText + "bye\n" + nvbenchText, rows: googleRows + "\n--\n" + nvbenchRows},
		{"text on its last line", nvbenchText + "bye\n", nvbenchRows, []string{`skipped a message within the JSON: "bye"`}},
		{"a message within", after("[INFO] 2 devices\n" + `{"name": "B", "real_time": 2}`), rowA + "\nB sec/op [2e-09]", []string{`f:2: skipped a message within the JSON: "[INFO] 2 devices"`}},
		{"a message after an entry", after(`{"name": "B", "real_time": 2` + "\n}using device 0\n"), rowA + "\nB sec/op [2e-09]", []string{`f:3: skipped a message within the JSON: "using device 0"`}},
		{name: "times and colours", text: prefixed("2026-01-02T03:04:05Z \x1b[0m", googleText), rows: googleRows},
		{name: "ranks that take turns", text: "1: {\n0: {\n0: \"benchmarks\": [\n1: \"benchmarks\": [\n1: {\"name\": \"A\", \"real_time\": 2}]}\n0: {\"name\": \"A\", \"real_time\": 1}]}\n",
			rows: "rank 1\nA sec/op [2e-09]\n--\nrank 0\nA sec/op [1e-09]"},
		{"after results in text", "BenchmarkA 1 1 s/op\n" + googleText, rowA, []string{"f:4: skipped JSON that follows other results"}},
		{"cut in an entry", googleText[:strings.Index(googleText, "no fp16")], "partial\n" + googleRows[:strings.Index(googleRows, "\nHalf")], []string{"f:9: the JSON is cut short"}},
		{"cut between entries", strings.TrimSuffix(googleText, "]}\n"), "partial\n" + googleRows, []string{"the JSON is cut short"}},
		{name: "old aggregates", text: after(`{"name": "A_mean", "real_time": 1}, {"name": "B_mean", "real_time": 2}`), rows: rowA + "\nB_mean sec/op [2e-09]"},
		{"aggregates alone", after(`{"name": "B_mean", "run_type": "aggregate", "real_time": 1}, {"name": "B_median", "run_type": "aggregate", "real_time": 2},
			{"name": "B_stddev", "run_type": "aggregate", "real_time": 3}, {"name": "A_median", "run_type": "aggregate", "real_time": 4}`),
			rowA + "\nB sec/op [2e-09]", []string{`only aggregates for "B"`}},
		{"equal names", after(`{"name": "A", "family_index": 1, "real_time": 2}, {"name": "A", "real_time": 3}, {"name": "A", "family_index": 1, "real_time": 4}`),
			"A sec/op [1 3e-09]\nA#2 sec/op [2e-09 4e-09]", []string{`f:2: several benchmarks are named "A"`}},
		{"equal states", after(`{"name": "n", "states": [{"is_skipped": true}]}, {"name": "n", "states": [{"is_skipped": true}]}`),
			rowA + "\nn sec/op [] unsupported \"\"\nn#2 sec/op [] unsupported \"\"", []string{`several benchmarks are named "n"`}},
		{"counters", after(`{"name": "A", "real_time": 2, "time_unit": "s", "hits": 3, "rows/s": 4, "label": "x"}`), "A sec/op [1 2]\nA rows/s [4]", []string{`skipped the counters "hits"`}},
		{"not a number", after(`{"name": "A", "real_time": NaN}`), rowA, []string{`f:2: skipped a value of "A"`}},
		{"unknown unit", after(`{"name": "A", "real_time": 1, "time_unit": "min"}`), rowA, []string{`f:2: skipped an entry: "A" has the unknown time_unit "min"`}},
		{"ambiguous date", strings.Replace(googleText, "2025-03-04T", "03/04/25 ", 1), googleRows, []string{"f:2: cannot order runs by the date"}},
		{"not an entry", after(`7`), rowA, []string{"f:2: skipped an entry"}},
		{"no summary", after(`{"name": "n", "states": [{"name": "Device=0"}]}`), rowA, []string{`f:2: skipped "n/Device=0"`}},
	})
}

func TestCPUTimeBesideAManualTimeIsAdvisory(t *testing.T) {
	const text = `{"benchmarks": [{"name": "A/manual_time", "real_time": 1, "cpu_time": 2}, {"name": "B", "real_time": 1, "cpu_time": 2}]}`
	for _, r := range mustRead(t, text)[0].Results {
		if want := r.Name == "A/manual_time" && r.Unit == "cpu-sec/op"; r.Advisory != want {
			t.Errorf("%s in %s: Advisory is %v", r.Name, r.Unit, r.Advisory)
		}
	}
}

func TestDocumentHeaders(t *testing.T) {
	if h := mustRead(t, googleText)[0].Header; h.Node != "n1" || h.Label != "550.1" || h.Date.UTC().Hour() != 4 || h.Machine["cpus"] != "8" {
		t.Errorf("Google Benchmark: %+v", h)
	}
	if h := mustRead(t, nvbenchText)[0].Header; h.Machine["gpu"] != "Some GPU" {
		t.Errorf("nvbench: %+v", h)
	}
}

func TestRealGoogleBenchmark(t *testing.T) {
	if os.Getenv("ACCELBENCH_FULL") == "" {
		t.Skip("compiles against libbenchmark-dev; set ACCELBENCH_FULL=1")
	}
	program := filepath.Join(t.TempDir(), "program")
	compile := exec.Command("g++", "-x", "c++", "-", "-o", program, "-lbenchmark")
	compile.Stdin = strings.NewReader(`#include <benchmark/benchmark.h>
		void Fixed(benchmark::State& s) { for (auto _ : s) s.SetIterationTime(0.25); s.counters["idle/s"] = 0; }
		void Broken(benchmark::State& s) { s.SkipWithError("no device"); for (auto _ : s) {} }
		BENCHMARK(Fixed)->UseManualTime(); BENCHMARK(Broken); BENCHMARK_MAIN();`)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	out, err := exec.Command(program, "--benchmark_repetitions=3", "--benchmark_format=json").Output()
	if err != nil {
		t.Fatal(err)
	}
	rows := describe(mustRead(t, string(out)))
	for _, want := range []string{"Fixed/manual_time sec/op [0.25 0.25 0.25]\n", `Broken sec/op [] failed "no device"`} {
		if !strings.Contains(rows, want) || strings.Contains(rows, "_mean") {
			t.Errorf("want %q and no aggregate in:\n%s", want, rows)
		}
	}
}

package record

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const osuText = `[0] MPI startup(): shm
# OSU MPI Latency Test v7.4
# Datatype: MPI_CHAR.
# Size       Avg Latency(us)
8                       1.25
4096                   12.50
`

const osuRows = `OSU/mpi-latency/size=8B sec/op [1.25e-06]
OSU/mpi-latency/size=4KiB sec/op [1.25e-05]`

func TestOSU(t *testing.T) {
	checkReads(t, []readCase{
		{name: "latency", text: osuText, rows: osuRows},
		{name: "as Windows and CI save it", text: gzipped(prefixed("2026-01-02T03:04:05Z ", strings.ReplaceAll(osuText, "\n", "\r\n"))), rows: osuRows},
		{name: "no last newline", text: strings.TrimSpace(osuText), rows: osuRows},
		{name: "labelled", text: prefixed(" 0: ", osuText), rows: "rank 0\n" + osuRows},
		{"cut off", strings.TrimSuffix(osuText, "2.50\n"), "partial\nOSU/mpi-latency/size=8B sec/op [1.25e-06]", []string{"f:6: skipped the last line"}},
		{"damaged row", osuText + "8192 1,5\n2 processes ended\n", osuRows, []string{`f:7: skipped a row that does not fit its table's header: "8192 1,5"`}},
		{name: "another table after it", text: osuText + "# threads score\n8 99\n", rows: osuRows},
		{name: "repeated", text: osuText + osuText, rows: "OSU/mpi-latency/size=8B sec/op [1.25e-06 1.25e-06]\nOSU/mpi-latency/size=4KiB sec/op [1.25e-05 1.25e-05]"},
		{name: "two drivers", text: "driver: a\n" + osuText + "driver: b\n" + osuText, rows: osuRows + "\n--\n" + osuRows},
		{name: "no title", text: "# Size\tBandwidth (MB/s)\n1048576\t2000.5\n", rows: "OSU/bandwidth/size=1MiB B/s [2.0005e+09]"},
		{name: "no size", text: "# OSU MPI Barrier Latency Test v5.6\n# Avg Latency(us)\n   3.00\n", rows: "OSU/mpi-barrier-latency sec/op [3e-06]"},
		{name: "settings", text: `# OSU MPI-CUDA Multiple Bandwidth / Message Rate Test v7.4
# [ pairs: 2 ] [ window size: 32 ]
# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)
# Size   MB/s   Messages/s
2        3.00   1500000.00
`, rows: `OSU/mpi-cuda-multiple-bandwidth-message-rate/buffers=dh/pairs=2/window=32/size=2B B/s [3e+06]
OSU/mpi-cuda-multiple-bandwidth-message-rate/buffers=dh/pairs=2/window=32/size=2B msg/s [1.5e+06]`},
		{name: "statistics and validation", text: `# OSU MPI Reduce Latency Test v7.4
# Datatype: MPI_INT.
# Size  Avg Latency(us)  Max Latency(us)  Iterations  Validation  P99 Tail Lat(us)
4   2.00   3.00   100   Pass   4.00
# Datatype: MPI_FLOAT.
# Size  Avg Latency(us)  Validation
4   2.00   Fail
`, rows: `OSU/mpi-reduce-latency/type=int/size=4B sec/op [2e-06]
OSU/mpi-reduce-latency/type=int/size=4B max-sec/op [3e-06]
OSU/mpi-reduce-latency/type=int/size=4B p99-sec/op [4e-06]
OSU/mpi-reduce-latency/type=float/size=4B sec/op [] wrong "the tool's own check failed"`},
		{"unknown column", "# OSU X Test\n# Size Overall(us) Overlap(%) Energy(J)\n4 2.00 50.00 1.00\n",
			"OSU/x/size=4B sec/op [2e-06]\nOSU/x/size=4B overlap-% [50]", []string{`f:2: skipped a column whose unit is not known: "Energy(J)"`}},
	})
}

const (
	ncclHead = `# nccl-tests version 2.17.1 nccl-headers=22703 nccl-library=22703
# Collective test starting: reduce_perf
# nThread 1 nGpus 2 minBytes 1024 maxBytes 1024
# Using devices
#  Rank  0 Group  0 Pid 10 on n1 device  0 [0000:01:00] Some GPU
#  Rank  1 Group  0 Pid 10 on n1 device  1 [0000:02:00] Some GPU
#   size  count  type  redop  root   time  algbw  busbw #wrong   time  algbw  busbw #wrong
#    (B)  (elements)                 (us) (GB/s) (GB/s)          (us) (GB/s) (GB/s)
`
	ncclRow  = "   1024  256  float  sum  0   20.00  0.05  0.10  0   1.6e+07  0.00  0.00  N/A\n"
	ncclFoot = "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 0.05\n"
	ncclText = ncclHead + ncclRow + ncclFoot
	ncclRows = `NCCL/reduce/ranks=2/type=float/op=sum/root=0/place=out/size=1KiB sec/op [2e-05]
NCCL/reduce/ranks=2/type=float/op=sum/root=0/place=out/size=1KiB alg-B/s [5e+07]
NCCL/reduce/ranks=2/type=float/op=sum/root=0/place=out/size=1KiB bus-B/s [1e+08]
NCCL/reduce/ranks=2/type=float/op=sum/root=0/place=in/size=1KiB sec/op [16]
NCCL/reduce/ranks=2/type=float/op=sum/root=0/place=in/size=1KiB alg-B/s [0]
NCCL/reduce/ranks=2/type=float/op=sum/root=0/place=in/size=1KiB bus-B/s [0]`
)

func TestNCCL(t *testing.T) {
	const old, message = "# nThread 1\n# size count type redop time error time error\n", "n1:10:11 [0] NCCL INFO Connected all rings\n"
	const oldRows = "NCCL/collective/type=float/place=out/size=0B sec/op [2e-06]\nNCCL/collective/type=float/place=in/size=0B sec/op [4e-06]"
	const oldText = old + "0 0 float 1.0 N/A 4.0 1e-07\n0 0 float 2.0 N/A 4.0 1e-07\n0 0 float 9.0 N/A 4.0 1e-07\n" + ncclFoot
	checkReads(t, []readCase{
		{name: "named", text: ncclText, rows: ncclRows},
		{name: "messages within a row", text: ncclHead + message + "1024 256 float sum 0" + message + message + " 20.00 0.05 0.10 0" + message + " 1.6e+07 0.00 0.00 N/A\n" + ncclFoot, rows: ncclRows},
		{name: "timestamps", text: strings.NewReplacer("#wrong\n", "#wrong timestamp\n", "N/A\n", "N/A 2026-01-02 03:04:05\n").Replace(ncclText), rows: ncclRows},
		{name: "a blank column, and repeats within one process", text: oldText, rows: oldRows},
		{name: "named at its end", text: oldText + "# Collective test concluded: alltoall_perf\n", rows: strings.ReplaceAll(oldRows, "collective", "alltoall")},
		{"two with no name", oldText + oldText, strings.NewReplacer("2e-06", "2e-06 2e-06", "4e-06", "4e-06 4e-06").Replace(oldRows), []string{"do not name their collective"}},
		{name: "rccl's mark", text: old + "rccl-tests: Version develop\n8 2 float max 1.0 0e+00 1.0 2e+00*\n" + ncclFoot,
			rows: "NCCL/collective/type=float/op=max/place=out/size=8B sec/op [1e-06]\nNCCL/collective/type=float/op=max/place=in/size=8B sec/op [] wrong \"the tool's own check failed\""},
		{"cut short", ncclHead + ncclRow, "partial\n" + ncclRows, []string{"the log ends before NCCL/reduce does"}},
	})
	run := mustRead(t, strings.Replace(ncclText, "N/A", "12", 1))[0]
	if run.Node != "n1" || run.Label != "nccl-2.27.3" {
		t.Errorf("the node is %q and the driver %q", run.Node, run.Label)
	}
	if r := run.Results; r[0].Advisory || r[0].HigherIsBetter || !r[2].Advisory || !r[2].HigherIsBetter || r[3].Outcome != Wrong || r[3].Reason != "wrong values: 12" {
		t.Errorf("the results are %+v", r)
	}
}

const nvbandwidthText = `nvbandwidth Version: v0.8
Driver Version: 570.1

n1
Device 0: Some GPU (00000000:01:00)

Running device_to_device_bidirectional_memcpy_read_ce.
memcpy CE GPU(row) <-> GPU(column) Read1 bandwidth (GB/s)
       0      1
 0   N/A  10.00

SUM device_to_device_bidirectional_memcpy_read_ce_read1 10.00

memcpy CE GPU(row) <-> GPU(column) Read2 bandwidth (GB/s)
       0      1
 0   N/A  11.00

SUM device_to_device_bidirectional_memcpy_read_ce_read2 11.00

memcpy CE GPU(row) <-> GPU(column) Total bandwidth (GB/s)
       0      1
 0   N/A  21.00

SUM device_to_device_bidirectional_memcpy_read_ce_total 21.00

Waived:
Running host_device_latency_sm.
memory latency SM CPU(row) <-> GPU(column) (ns)
        0
 0 600.50

SUM host_device_latency_sm 600.50
`

const nvbandwidthJSON = `{
"nvbandwidth" :
{"Driver Version": "570.1", "GPU Device list": ["0: Some GPU (00000000:01:00): (n1)"], "testcases": [
{"name": "device_to_device_bidirectional_memcpy_read_ce", "status": "Passed", "bandwidth_description": "memcpy CE GPU(row) <-> GPU(column) Total bandwidth (GB/s)",
 "bandwidth_matrix": [["N/A", "10"], ["N/A", "11"], ["N/A", 21]]},
{"name": "host_device_latency_sm", "status": "Passed", "bandwidth_description": "memory latency SM CPU(row) <-> GPU(column) (ns)", "bandwidth_matrix": [["600.5"]]},
{"name": "one_to_all_read_sm", "status": "Waived"}]}}
`

func TestNVBandwidth(t *testing.T) {
	const rows = `nvbandwidth/device_to_device_bidirectional_memcpy_read_ce/part=1/from=0/to=1 B/s [1e+10]
nvbandwidth/device_to_device_bidirectional_memcpy_read_ce/part=2/from=0/to=1 B/s [1.1e+10]
nvbandwidth/device_to_device_bidirectional_memcpy_read_ce/part=total/from=0/to=1 B/s [2.1e+10]
nvbandwidth/host_device_latency_sm/from=0/to=0 sec/op [6.005e-07]`
	checkReads(t, []readCase{
		{name: "text", text: nvbandwidthText, rows: rows},
		{name: "JSON", text: nvbandwidthJSON, rows: rows + "\nnvbandwidth/one_to_all_read_sm sec/op [] unsupported \"the tool waived it\""},
	})
	for _, text := range []string{nvbandwidthText, nvbandwidthJSON} {
		if run := mustRead(t, text)[0]; run.Node != "n1" || run.Label != "570.1" {
			t.Errorf("the node is %q and the driver %q", run.Node, run.Label)
		}
	}
}

const (
	ucxHead = `+------+------+------+
|      |      |  latency (usec)  |  bandwidth (MB/s)  |  message rate (msg/s) |
| Stage | # iterations | 50.0%ile | average | overall | average | overall | average | overall |
+------+------+------+
`
	ucxProgress = "[thread 0]  500  9.000  9.000  9.000  9.00  9.00  9  9\n"
	ucxFinal    = "Final:  1,000  1.500  9.000  2.000  9.00  1953.12  9  500,000\n"
)

func TestUCX(t *testing.T) {
	rows := func(name string) string {
		return prefixed(name, " sec/op [2e-06]\n B/s [2.04799475712e+09]\n msg/s [500000]\n p50-sec/op [1.5e-06]")
	}
	const settings = "| API:  protocol layer  |\n| Test:  tag match latency  |\n| Data layout:  (automatic)  |\n| Send memory: cuda |\n| Recv memory: host |\n| Message size: 4097 |\n"
	checkReads(t, []readCase{
		{name: "loopback", text: settings + ucxHead + ucxProgress + ucxFinal, rows: rows("UCX/tag-match-latency/buffers=cuda-host/size=4097B")},
		{name: "a client", text: ucxHead + ucxFinal, rows: rows("UCX/latency/size=4KiB")},
		{name: "a batch", text: ucxHead + "+a-b---+------+\n" + ucxFinal + "+c-----+------+\n" + ucxFinal, rows: rows("UCX/latency/test=a-b/size=4KiB") + "\n" + rows("UCX/latency/test=c/size=4KiB")},
		{name: "an old version", text: strings.NewReplacer("| Stage ", "", "50.0%ile", "typical", "[thread 0]", "", "Final:", "").Replace(ucxHead + ucxProgress + ucxFinal), rows: rows("UCX/latency/size=4KiB")},
		{name: "CSV", text: "batch,iterations,50.0_percentile_lat,avg_lat,overall_lat,avg_bw,overall_bw,avg_mr,overall_mr\n" +
			"7,[thread 0] 500,9.000,9.000,9.000,9.00,9.00,9,9\n7,1000,1.500,9.000,2.000,9.00,1953.12,9,500000\n", rows: rows("UCX/perftest/test=7/size=4KiB")},
		{name: "threads", text: ucxHead + "Final: 1000 2.000 3.81 500000\n", rows: "UCX/latency/size=8B sec/op [2e-06]\nUCX/latency/size=8B B/s [3.99507456e+06]\nUCX/latency/size=8B msg/s [500000]"},
	})
}

const babelText = `BabelStream
Implementation: OpenMP
Precision: double
Array size: 268.4 MB (=0.3 GB)
Function    MBytes/sec  Min (sec)   Max         Average
Triad       40000.500   0.02000     0.04000     0.03000
`

func TestBabelStream(t *testing.T) {
	rows := func(name string) string {
		return prefixed(name, " B/s [4.00005e+10]\n min-sec/op [0.02]\n max-sec/op [0.04]\n avg-sec/op [0.03]")
	}
	const name = "BabelStream/Triad/model=openmp/type=double/size="
	checkReads(t, []readCase{
		{name: "two sizes", text: babelText + strings.Replace(babelText, "268.4", "800.0", 1), rows: rows(name+"256MiB") + "\n" + rows(name+"781250KiB")},
		{name: "CSV", text: "phase,n_elements,sizeof,max_mbytes_per_sec,runtime\nInit,1024,4,5,6\n" +
			"function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg_runtime\nDot,100,1024,4,40000.5,0.02,0.04,0.03,", rows: rows("BabelStream/Dot/type=float/size=4KiB")},
		{name: "Triad alone", text: "BabelStream\nArray size: 2.0 MiB (=0.0 GiB)\nBandwidth (GiB/s):  1.000\n", rows: "BabelStream/Triad/size=2MiB B/s [1.073741824e+09]"},
	})
}

func TestAFaultInALogIsAFinding(t *testing.T) {
	for name, c := range map[string]struct{ text, fault string }{
		"a good end":           {ncclText + "srun: error: n1: task 0: Killed\n", ""},
		"a failure":            {ncclHead + "n1: Test NCCL failure a.cu:1 'x'\n .. n1 pid 1: Test failure a.cu:2\n" + ncclText, "Test NCCL failure"},
		"no end":               {ncclHead + ncclRow + ncclText, "the next test began"},
		"no row":               {ncclHead, "before its first result"},
		"out of bounds":        {strings.Replace(ncclText, "0 OK", "2 FAILED", 1), "Out of bounds values : 2"},
		"another rank died":    {prefixed("0: ", osuText) + "srun: error: n2: task 1: Segmentation fault\n", "Segmentation fault"},
		"a matrix never came":  {nvbandwidthText + "Running one_to_all_read_sm.\n", "one_to_all_read_sm gave no result"},
		"an error in JSON":     {strings.Replace(nvbandwidthJSON, `"Waived"`, `"Error"`, 1), "one_to_all_read_sm"},
		"no final row":         {ucxHead + ucxProgress, "before its first result"},
		"a test of a batch":    {ucxHead + "+a---+\n+b---+\n" + ucxFinal, "a gave no result"},
		"validation":           {strings.Replace(babelText, "Function", "Validation failed on sum. Error 1\nFunction", 1), "Validation failed"},
		"a server and nothing": {"| API: protocol layer |\n| Test: tag match latency |\n" + osuText, ""},
	} {
		var findings []Finding
		for _, run := range mustRead(t, c.text) {
			findings = append(findings, run.Findings...)
		}
		if len(findings) != 1 || (findings[0].Status == Fail) != (c.fault != "") || !strings.Contains(findings[0].Detail, c.fault) {
			t.Errorf("%s: got %+v, want %q", name, findings, c.fault)
		}
	}
}

func TestSimulatedTime(t *testing.T) {
	results := mustRead(t, "BenchmarkMD 1 120 ns/day 0.2 hour/ns\n")[0].Results
	if r := results[0]; r.Unit != "ns/day" || r.Samples[0] != 120 || !r.HigherIsBetter {
		t.Errorf("got %+v", r)
	}
	if r := results[1]; r.HigherIsBetter || r.GuessedDirection {
		t.Errorf("got %+v", r)
	}
}

func TestOutputAfterMuchText(t *testing.T) {
	runs, warnings, err := ReadOutput([]byte(strings.Repeat("loading\n", 20_000)+googleText), nil)
	if got := describe(runs); got != googleRows || warnings != nil || err != nil {
		t.Errorf("got %q, %q and %v", got, warnings, err)
	}
}

// BenchmarkLoadLogs shows that the time grows in step with the number of logs.
func BenchmarkLoadLogs(b *testing.B) {
	var table strings.Builder
	for power := range 30 {
		table.WriteString(strings.Replace(ncclRow, "1024", fmt.Sprint(8<<power), 1))
	}
	log := ncclHead + table.String() + ncclFoot + osuText + nvbandwidthText + ucxHead + ucxFinal + babelText
	for _, files := range []string{"many", "one"} {
		for _, count := range []int{100, 1000} {
			b.Run(fmt.Sprintf("files=%s/logs=%d", files, count), func(b *testing.B) {
				folder, text, copies := b.TempDir(), log, count
				if files == "one" {
					text, copies = strings.Repeat(log, count), 1
				}
				for i := range copies {
					if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), []byte(text), 0o666); err != nil {
						b.Fatal(err)
					}
				}
				for b.Loop() {
					if _, _, err := Load(folder, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

//go:build linux

package main

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// clpeakFigures holds what clpeak says of a device, in GB/s, Gflop/s and microseconds.
type clpeakFigures struct {
	Bandwidth  widths  `xml:"global_memory_bandwidth"`
	Float32    widths  `xml:"single_precision_compute"`
	Float64    widths  `xml:"double_precision_compute"`
	Write      float64 `xml:"transfer_bandwidth>enqueuewritebuffer"`
	Read       float64 `xml:"transfer_bandwidth>enqueuereadbuffer"`
	WriteAsync float64 `xml:"transfer_bandwidth>enqueuewritebuffer_nonblocking"`
	ReadAsync  float64 `xml:"transfer_bandwidth>enqueuereadbuffer_nonblocking"`
	Latency    float64 `xml:"kernel_launch_latency"`
}

// widths has a rate for each vector width.
type widths struct {
	Rates []float64 `xml:",any"`
}

// clpeak runs those tests of clpeak on a driver.
func (l *lab) clpeak(driver string, tests ...string) clpeakFigures {
	l.run(slices.Concat(underOpenCL(driver), []string{"clpeak", "--enable-xml-dump", "-f", l.path("clpeak.xml")}, tests)...)
	var report struct {
		Device clpeakFigures `xml:"platform>device"`
	}
	check(xml.Unmarshal(must(os.ReadFile(l.path("clpeak.xml"))), &report))
	return report.Device
}

// underOpenCL starts a command line whose program sees only one driver: an ICD file or an install prefix.
func underOpenCL(driver string) []string {
	icd, argv := must(filepath.Abs(driver)), []string{"env"}
	if files, _ := filepath.Glob(icd + "/etc/OpenCL/vendors/*.icd"); len(files) > 0 {
		// The program would otherwise load the system's C++ library first, which may be too old for the driver.
		icd, argv = files[0], append(argv, "LD_LIBRARY_PATH="+icd+"/lib")
	}
	return append(argv, "OCL_ICD_VENDORS="+icd)
}

// peaks counts each tool with its best rate over all trials and, for clpeak, over all vector widths.
func peaks(l *lab, drivers []string) {
	fmt.Printf("%-20s %-16s %10s %10s %6s\n", "driver", "rate", "accelbench", "clpeak", "ratio")
	for _, driver := range orElse(drivers, ".drivers/pocl-7.1", ".drivers/intel-2026.2.0") {
		var ours, theirs [3]float64
		for range l.trials {
			run := l.measure("--driver", driver, "--backend", "opencl", "--full", "--rounds", "3", "--bench", "Kernel/peak//type=|Kernel/bandwidth//group=")
			c := l.clpeak(driver, "--global-bandwidth", "--compute-sp", "--compute-dp")
			for i, rates := range [][2][]float64{
				{samples(run, "B/s", "Kernel/bandwidth"), c.Bandwidth.Rates},
				{samples(run, "flop/s", "type=float32"), c.Float32.Rates},
				{samples(run, "flop/s", "type=float64"), c.Float64.Rates},
			} {
				ours[i] = max(ours[i], slices.Max(append(rates[0], 0))/1e9)
				theirs[i] = slices.Max(append(rates[1], theirs[i]))
			}
		}
		for i, rate := range []string{"bandwidth GB/s", "float32 Gflop/s", "float64 Gflop/s"} {
			ratio := ours[i] / theirs[i]
			fmt.Printf("%-20s %-16s %10.1f %10.1f %6.2f  %s\n", filepath.Base(driver), rate, ours[i], theirs[i], ratio, l.require(theirs[i] > 0 && ratio >= 0.9))
		}
	}
}

// transfers compares the medians of copies and of a launch's latency.
func transfers(l *lab, drivers []string) {
	const gigabytes = 256 << 20 / 1e9 // clpeak copies a larger buffer, but both are far beyond the caches
	// A software device copies with memcpy, which bypasses the caches above a size that may lie between the two.
	check(os.Setenv("GLIBC_TUNABLES", "glibc.cpu.x86_non_temporal_threshold=0x4000000"))
	fmt.Printf("%-20s %-20s %10s %8s %6s\n", "driver", "figure", "accelbench", "clpeak", "ratio")
	for _, driver := range orElse(drivers, ".drivers/pocl-7.1") {
		var ours, theirs [5][]float64
		for range l.trials {
			run := l.measure("--driver", driver, "--full", "--rounds", "3", "--bench", "Copy/host//memory=buffer//host=pageable//size=256MiB|Launch/empty//until=started")
			seconds := func(parts string) float64 { return median(samples(run, "sec/op", strings.Fields(parts)...)) }
			c := l.clpeak(driver, "--transfer-bandwidth", "--kernel-latency")
			for i, pair := range [][2]float64{
				{gigabytes / seconds("direction=to mode=blocking"), c.Write},
				{gigabytes / seconds("direction=from mode=blocking"), c.Read},
				{gigabytes / seconds("direction=to mode=async"), c.WriteAsync},
				{gigabytes / seconds("direction=from mode=async"), c.ReadAsync},
				{1e6 * seconds("until=started"), c.Latency},
			} {
				ours[i], theirs[i] = append(ours[i], pair[0]), append(theirs[i], pair[1])
			}
		}
		for i, figure := range []string{"write GB/s", "read GB/s", "async write GB/s", "async read GB/s", "launch to start µs"} {
			a, b := median(ours[i]), median(theirs[i])
			fmt.Printf("%-20s %-20s %10.2f %8.2f %6.2f  %s\n", filepath.Base(driver), figure, a, b, a/b, l.require(math.Abs(a/b-1) <= 0.15))
		}
	}
}

package record

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The times of two runs of two states. Their first states have the same count and mean, as happens by chance.
var (
	firstTimes  = [][]float64{{3.1e-6, 1.1e-6, 2.1e-6}, {7e-6, 5e-6}}
	secondTimes = [][]float64{{1.1e-6, 2.1e-6, 3.1e-6}, {7e-6, 5.00001e-6}}
)

func meanOf(times []float64) float64 {
	sum := 0.0
	for _, v := range times {
		sum += v
	}
	return sum / float64(len(times))
}

// jsonbinText is the JSON of a run that records its sample files as lying in folder.
func jsonbinText(folder string, states [][]float64) string {
	var list []string
	for i, times := range states {
		list = append(list, fmt.Sprintf(`{"name": "N=%d", "summaries": [
			{"tag": "nv/cold/time/cpu/mean", "data": [{"name": "value", "value": "1"}]},
			{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "%v"}]},
			{"tag": "nv/cold/bw/item_rate", "data": [{"name": "value", "value": "1"}]},
			{"tag": "nv/json/bin:nv/cold/sample_times", "data": [{"name": "filename", "value": %q}, {"name": "size", "value": "%d"}]},
			{"tag": "nv/json/freqs-bin:nv/cold/sample_freqs", "data": [{"name": "filename", "value": "x"}, {"name": "size", "value": "1"}]},
			{"tag": "nv/batch/time/gpu/mean", "data": [{"name": "value", "value": "1"}]}]}`,
			i, meanOf(times), fmt.Sprintf("%s%d.bin", folder, i), len(times)))
	}
	return `{"benchmarks": [{"name": "scan", "states": [` + strings.Join(list, ",") + `]}]}`
}

func float32s(times ...float64) string {
	var data []byte
	for _, v := range times {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
	}
	return string(data)
}

// checkSampled expects the times of the listed states, the mean of the others, and at most the one warning.
func checkSampled(t *testing.T, run *Run, states [][]float64, sampled []int, warning string) {
	t.Helper()
	if len(run.Results) != 4*len(states) {
		t.Fatalf("rows:\n%s", describe([]*Run{run}))
	}
	for i, r := range run.Results {
		want, isSampled := states[i/4], slices.Contains(sampled, i/4)
		if r.Unit != Seconds {
			want = []float64{1}
		} else if !isSampled {
			want = []float64{meanOf(want)}
		}
		if float32s(r.Samples...) != float32s(want...) || r.Advisory != (isSampled && r.Unit != Seconds) {
			t.Errorf("%s in %s: samples %v, want %v; Advisory is %v", r.Name, r.Unit, r.Samples, want, r.Advisory)
		}
	}
	if len(run.Warnings) != min(len(warning), 1) || !strings.Contains(strings.Join(run.Warnings, ""), warning) {
		t.Errorf("warnings %q, want %q", run.Warnings, warning)
	}
}

func mustLoad(t *testing.T, path string) *Run {
	t.Helper()
	runs, _, err := Load(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	return runs[0]
}

func TestSampleFilesAreFound(t *testing.T) {
	text := jsonbinText("a.json-bin/", firstTimes)
	cpuOnly := strings.NewReplacer("cold/time/gpu", "cpu_only/time/cpu", "cold/sample_times", "cpu_only/sample_times").Replace(text)
	for name, c := range map[string]struct{ file, text, folder string }{
		"as written":       {"a.json", text, "a.json-bin"},
		"CPU only":         {"a.json", cpuOnly, "a.json-bin"},
		"gzipped":          {"a.json.gz", gzipped(text), "a.json-bin"},
		"JSON renamed":     {"b.json", text, "a.json-bin"},
		"both renamed":     {"b.json.gz", gzipped(text), "b.json-bin"},
		"relative path":    {"b.json", jsonbinText("../out/a.json-bin/", firstTimes), "a.json-bin"},
		"absolute path":    {"b.json", jsonbinText("/out/a.json-bin/", firstTimes), "a.json-bin"},
		"made on Windows":  {"b.json", jsonbinText(`C:\out\a.json-bin/`, firstTimes), "a.json-bin"},
		"over a stale run": {"old.json", text, "a.json-bin"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(folderOf(t, map[string]string{
				c.file: c.text, c.folder + "/0.bin": float32s(firstTimes[0]...), c.folder + "/1.bin": float32s(firstTimes[1]...),
				"old.json-bin/0.bin": float32s(secondTimes[0]...), "old.json-bin/1.bin": float32s(secondTimes[1]...),
			}))
			checkSampled(t, mustLoad(t, c.file), firstTimes, []int{0, 1}, "")
		})
	}
}

func TestSampleFilesStayWithTheirRun(t *testing.T) {
	first := jsonbinText("run.json-bin/", firstTimes)
	runs, skipped, err := Load(folderOf(t, map[string]string{
		"a.json": first, "a.json-bin/0.bin": float32s(firstTimes[0]...), "a.json-bin/1.bin": float32s(firstTimes[1]...),
		"b.json":   first,
		"run.json": jsonbinText("run.json-bin/", secondTimes), "run.json-freqs-bin/0.bin": "", "tools-bin/nvcc": "",
		"run.json-bin/0.bin": float32s(secondTimes[0]...), "run.json-bin/1.bin": float32s(secondTimes[1]...),
	}), nil)
	if err != nil || len(runs) != 3 || len(skipped) != 1 || !strings.Contains(skipped[0], "tools-bin") {
		t.Fatalf("%d runs, skipped %q, error %v", len(runs), skipped, err)
	}
	checkSampled(t, runs[0], firstTimes, []int{0, 1}, "")
	checkSampled(t, runs[1], firstTimes, nil, `b.json: 2 of 2 states have only their mean, without nvbench's sample files: "run.json-bin/1.bin": it differs`)
	checkSampled(t, runs[2], secondTimes, []int{0, 1}, "")
}

func TestBadSampleFiles(t *testing.T) {
	text := jsonbinText("a.json-bin/", firstTimes)
	for name, c := range map[string]struct {
		text, file, data string
		sampled          []int
		warning          string
	}{
		"missing":     {text, "other", "", []int{0}, `1 of 2 states have only their mean, without nvbench's sample files: "a.json-bin/1.bin"`},
		"short":       {text, "1.bin", float32s(7e-6, 5e-6)[:7], []int{0}, "only 1 of 2 samples"},
		"a folder":    {text, "1.bin/x", "", []int{0}, "not a regular file"},
		"not written": {strings.Replace(text, `{"name": "size", "value": "2"}`, "{}", 1), "other", "", []int{0}, "recorded no file"},
		"long":        {text, "1.bin", float32s(7e-6, 5e-6, 6e-6), nil, "another run's"},
		"NaN":         {text, "1.bin", float32s(7e-6, math.NaN()), nil, "another run's"},
		"negative":    {text, "1.bin", float32s(13e-6, -1e-6), nil, "another run's"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := folderOf(t, map[string]string{"a.json": c.text, "a.json-bin/0.bin": float32s(firstTimes[0]...), "a.json-bin/" + c.file: c.data})
			checkSampled(t, mustLoad(t, folder), firstTimes, c.sampled, c.warning)
		})
	}
	checkSampled(t, mustRead(t, text)[0], firstTimes, nil, "give the JSON by its path")
}

func TestSampleFilesOutsideTheFolderAreNotRead(t *testing.T) {
	states := firstTimes[:1]
	outer := folderOf(t, map[string]string{"0.bin": float32s(states[0]...), "a.json-bin/0.bin": float32s(states[0]...), "in/a.json": ""})
	file := filepath.Join(outer, "in", "a.json")
	check := func(recorded string) {
		t.Helper()
		if err := os.WriteFile(file, []byte(jsonbinText(recorded, states)), 0o666); err != nil {
			t.Fatal(err)
		}
		checkSampled(t, mustLoad(t, file), states, nil, "1 of 1 states")
	}
	for _, recorded := range []string{"../", "../a.json-bin/", outer + "/a.json-bin/"} {
		check(recorded)
	}
	if err := os.Symlink("../a.json-bin", file+"-bin"); err != nil {
		t.Skip(err)
	}
	check("a.json-bin/")
}

func TestSampleFilesHaveOneLimit(t *testing.T) {
	// The second file would fit if it were the only one.
	text := strings.Replace(jsonbinText("a.json-bin/", firstTimes), `"value": "2"`, fmt.Sprintf(`"value": "%d"`, maxSampleBytes/sampleSize), 1)
	folder := folderOf(t, map[string]string{"a.json": text, "a.json-bin/0.bin": float32s(firstTimes[0]...), "a.json-bin/1.bin": ""})
	if err := os.Truncate(filepath.Join(folder, "a.json-bin", "1.bin"), maxSampleBytes); err != nil {
		t.Fatal(err)
	}
	checkSampled(t, mustLoad(t, folder), firstTimes, []int{0}, "limit of 256 MiB")
}

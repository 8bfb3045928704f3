package report_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// simulatedNode has a GPU on each bus. slowness gets the buses of a row, and returns its factor, or 0 for a wrong result.
// GPUs 0 to 3 and 4 to 7 are on two boards, between which a copy takes ten times as long.
func simulatedNode(name string, buses []int, slowness func(buses ...int) float64) *record.Run {
	random := rand.New(rand.NewPCG(1, uint64(len(name))))
	device := record.Device{Backend: "cuda", Name: "GPU", Type: "gpu", ID: "10de:1", Driver: "NVIDIA", Version: "1"}
	run := &record.Run{Header: record.Header{Format: 1, Node: name}, Source: name}
	add := func(name string, factor float64) {
		if factor == 0 {
			run.Results = append(run.Results, record.Result{Name: name, Unit: record.Seconds, Outcome: record.Wrong})
			return
		}
		time, rate := record.Result{Name: name, Unit: record.Seconds, Outcome: record.OK}, record.Result{Name: name, Unit: "B/s", HigherIsBetter: true, Outcome: record.OK}
		for range 5 {
			seconds := 1e-3 * factor * (1 + 0.005*random.NormFloat64())
			time.Samples, rate.Samples = append(time.Samples, seconds), append(rate.Samples, 3e8/seconds)
		}
		run.Results = append(run.Results, time, rate)
	}
	for i, bus := range buses {
		d := record.NodeDevice{Index: i, Bus: fmt.Sprint("bus", bus), Links: map[int]string{}}
		add("Node/upload/backend=cuda/load=alone/"+record.DeviceKeys(i), slowness(bus))
		for j, other := range buses {
			if factor := slowness(bus, other); bus/4 != other/4 {
				d.Links[j] = "PCIe"
				add("Node/pair/backend=cuda/"+record.DeviceKeys(i, j), 10*factor)
			} else if i != j {
				d.Links[j] = "NVLink"
				add("Node/pair/backend=cuda/"+record.DeviceKeys(i, j), factor)
			}
		}
		device.Node = append(device.Node, d)
	}
	run.Devices = []record.Device{device}
	return run
}

func TestTheSickPartOfANodeIsNamed(t *testing.T) {
	inOrder, reversed := []int{0, 1, 2, 3, 4, 5, 6, 7}, []int{7, 6, 5, 4, 3, 2, 1, 0}
	healthy := func(...int) float64 { return 1 }
	sick := func(factor float64, part ...int) func(...int) float64 {
		return func(buses ...int) float64 {
			if slices.Equal(buses, part) || len(part) == 1 && slices.Contains(buses, part[0]) {
				return factor
			}
			return 1
		}
	}
	named := func(r *report.Report, err error) string {
		var screen strings.Builder
		if err != nil || r.WriteScreen(&screen, 40, 200) != nil {
			t.Fatal(err)
		}
		// The table of results and the next command name any row.
		answer := regexp.MustCompile(`(?m)^ *(Node/|accelbench |'\^Node).*$`).ReplaceAllString(screen.String(), "")
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`device=\d|from=\d(/to=\d)?|to=\d`).FindAllString(answer, -1)))), " ")
	}
	options := verdict.Options{Threshold: verdict.DefaultThreshold}
	for _, c := range []struct {
		slowness       func(...int) float64
		want, reversed string
	}{
		{healthy, "", ""},
		{sick(1.3, 2), "device=2", "device=5"},
		{sick(0, 2), "device=2", "device=5"},
		{sick(1.3, 1, 3), "from=1/to=3", "from=6/to=4"},
		{sick(0, 1, 6), "from=1/to=6", "from=6/to=1"},
	} {
		if got := named(report.Results([]*record.Run{simulatedNode("n", inOrder, c.slowness)}), nil); got != c.want {
			t.Errorf("report names %q, want %q", got, c.want)
		}
		old, new := simulatedNode("n", inOrder, healthy), simulatedNode("n", reversed, c.slowness)
		if got := named(report.Compare([]*record.Run{old}, []*record.Run{new}, options)); got != c.reversed {
			t.Errorf("compare names %q, want %q", got, c.reversed)
		}
		nodes := []*record.Run{new}
		for i := range 5 {
			nodes = append(nodes, simulatedNode(strings.Repeat("m", i+2), inOrder, healthy))
		}
		// Its list by name also has the device's pairs.
		if got := named(report.Survey(nodes, options), nil); !strings.HasPrefix(got, c.want) || strings.Count(got, "device") != strings.Count(c.want, "device") || c.want == "" && got != "" {
			t.Errorf("fleet names %q, want %q", got, c.want)
		}
	}
}

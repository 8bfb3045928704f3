package explain

import (
	"encoding/json"

	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/internal/chart"
	"github.com/accelbench/accelbench/report/internal/page"
	"github.com/accelbench/accelbench/report/internal/view"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

type jobJSON struct {
	Old             string        `json:"old"`
	New             string        `json:"new"`
	FirstDifference string        `json:"first_difference"`
	Summary         []string      `json:"summary"`
	Rounds          int           `json:"rounds"`
	Time            costJSON      `json:"time"`
	Kernels         []kernelJSON  `json:"kernels"`
	Calls           []countedJSON `json:"calls"`
	Builds          []countedJSON `json:"builds"`
	Libraries       []sampledJSON `json:"libraries"`
	Functions       []sampledJSON `json:"functions"`
	Notes           []string      `json:"notes"`
}

type costJSON struct {
	Name    string          `json:"name"`
	Old     view.Nullable   `json:"old"`
	New     view.Nullable   `json:"new"`
	Verdict verdict.Verdict `json:"verdict,omitempty"`
}

type countedJSON struct {
	costJSON
	Count int `json:"count"`
}

type sampledJSON struct {
	costJSON
	Library    string  `json:"library,omitempty"`
	OldWaiting float64 `json:"old_waiting"`
	NewWaiting float64 `json:"new_waiting"`
}

type kernelJSON struct {
	costJSON
	Launches   int             `json:"launches"`
	Compared   int             `json:"compared"`
	Output     evidence.Output `json:"output"`
	Reason     string          `json:"reason,omitempty"`
	Log        string          `json:"log,omitempty"`
	Reproducer string          `json:"reproducer"`
}

func asCost(c evidence.Cost) costJSON {
	return costJSON{c.Name, view.Nullable(c.Seconds[0]), view.Nullable(c.Seconds[1]), c.Verdict}
}

func asCounted(c evidence.Cost) countedJSON { return countedJSON{asCost(c), int(count(c))} }
func asSampled(c evidence.Cost) sampledJSON {
	return sampledJSON{asCost(c), c.Library, c.Waiting[0], c.Waiting[1]}
}

func asKernel(k evidence.Kernel) kernelJSON {
	j := kernelJSON{costJSON: asCost(k.Cost), Launches: int(count(k.Cost)), Compared: k.Compared, Output: k.Output, Reason: k.Reason}
	if k.Exhibit != nil {
		if j.Log = k.Exhibit.Log; k.Exhibit.Reproducer != nil {
			j.Reproducer = k.Exhibit.Reproducer.Dir
		}
	}
	return j
}

func (j JobInquiry) writeJSON(encoder *json.Encoder) error {
	whole := asCost(j.Time)
	whole.Name = j.Program
	return encoder.Encode(jobJSON{
		Old: j.Old.Label, New: j.New.Label, FirstDifference: firstName(j.differing()), Summary: append([]string{j.headline() + "."}, j.findings()...),
		Rounds: j.Rounds, Time: whole, Kernels: view.Map(j.Kernels, asKernel), Calls: view.Map(j.Calls, asCounted), Builds: view.Map(j.Builds, asCounted),
		Libraries: view.Map(j.Libraries, asSampled), Functions: view.Map(view.First(j.Functions, mostFunctions), asSampled), Notes: append([]string{}, j.notes()...),
	})
}

func (j JobInquiry) csv() *page.Table {
	t := page.NewTable("kind", "name", "library", "old", "new", "verdict", "output")
	add := func(kind string, output evidence.Output, costs ...evidence.Cost) {
		for _, c := range costs {
			t.Add(page.TextCell(kind), page.TextCell(c.Name), page.TextCell(c.Library), page.NumberCell(c.Seconds[0], ""), page.NumberCell(c.Seconds[1], ""),
				page.TextCell(string(c.Verdict)), page.TextCell(string(output)))
		}
	}
	for _, k := range j.Kernels {
		add("kernel", k.Output, k.Cost)
	}
	add("call", "", j.Calls...)
	add("build", "", j.Builds...)
	add("library", "", j.Libraries...)
	add("function", "", j.Functions...)
	return t
}

// picture draws the parts that grew most. There is none unless the program was timed under both drivers.
func (j JobInquiry) picture() []page.Block {
	if j.Rounds == 0 || !chart.Finite(j.Time.Growth()) {
		return nil
	}
	bars := j.newBars(j.Program, "One run: "+fromTo(j.Time.Seconds), j.devices()[0])
	for _, list := range []struct {
		title, axis string
		costs       []evidence.Cost
	}{{"Kernels", "time on the device", j.kernelCosts()}, {"Calls", "time in the call", j.Calls}, {"Libraries", "time with a thread in the library", j.Libraries}} {
		const shown = 6
		timed := view.Filter(list.costs, func(c evidence.Cost) bool { return chart.Finite(c.Growth()) })
		bars.add(list.title+", largest growth first", list.axis, record.Seconds, view.Map(view.First(timed, shown), func(c evidence.Cost) change {
			return change{name: c.Name, old: c.Seconds[0], new: c.Seconds[1]}
		}))
	}
	return bars.picture(0)
}

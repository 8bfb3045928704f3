package group

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

func unchanged(name string) Item {
	return Item{Subject: verdict.Subject{Name: name}, Unit: record.Seconds, Change: Change{Verdict: verdict.Same}}
}

func slower(name, unit string, ratio float64) Item {
	return Moved(verdict.Subject{Name: name}, unit, Change{Verdict: verdict.Slower, Fails: true}, ratio, 1, ratio)
}

func crashed(name string) Item {
	return OfOutcome(&verdict.Row{
		Subject: verdict.Subject{Name: name}, Judgement: verdict.Judgement{Verdict: verdict.Broke, Fails: true},
		New: verdict.Measurement{Outcome: record.Crashed, Reason: "SIGSEGV"},
	})
}

func TestSentences(t *testing.T) {
	const a = "Alloc/a/backend=x/"
	undecided := unchanged(a + "m=3")
	undecided.Verdict = verdict.Undecided
	for _, c := range []struct {
		items []Item
		want  []string
	}{
		{
			[]Item{slower(a+"m=1", record.Seconds, 2.4), slower(a+"m=2", record.Seconds, 3.2), unchanged(a + "m=3")},
			[]string{"Alloc/a on x: 2.4 to 3.2 times slower in 2 of 3 benchmarks, all with m=2 or 1"},
		}, {
			[]Item{slower(a+"m=1", record.Seconds, 1.2), slower(a+"m=2", record.Seconds, 1.2), undecided},
			[]string{"Alloc/a on x: 20% slower in 2 of 3 benchmarks, all with m=1 or 2"},
		}, {
			[]Item{slower("Open", "p99-sec/op", 9), slower("Open", record.Seconds, 2), slower("Open", "B/op", 2)},
			[]string{"Open: 2 times slower (1 s → 2 s)"},
		}, {
			[]Item{slower("Size", "text-bytes", 2), slower("Far/n=1", record.Seconds, 1.1), slower("Far/n=2", record.Seconds, 40)},
			[]string{"Far: 40 times slower with n=2 (1 s → 40 s)", "Size: 2 times larger in text-bytes (1 B → 2 B)", "Far: 10% slower with n=1 (1 s → 1.1 s)"},
		}, {
			[]Item{slower("Command/job/backend=x/metric=GFLOPS", "GFLOPS", 0.5)},
			[]string{"Command/job on x: 2 times lower with metric=GFLOPS (1 → 0.5)"},
		}, {
			[]Item{slower("C", record.Seconds, 5), crashed("A/a/backend=x"), crashed("B/b/backend=x")},
			[]string{"A/a and B/b on x: now crashes in 2 benchmarks (SIGSEGV)", "C: 5 times slower (1 s → 5 s)"},
		},
	} {
		if got := Find(c.items).Titles(Any); !slices.Equal(got, c.want) {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

// randomItems returns a grid of rows, in which one value of a key and some random others changed.
func randomItems(r *rand.Rand) (items []Item) {
	cause, noise := fmt.Sprintf("memory=%d", r.IntN(6)), r.Float64()*r.Float64()
	for i := range 2 * 2 * 3 * 6 * 2 {
		name := fmt.Sprintf("F%d/c%d/backend=b%d/memory=%d/size=%d", i%2, i/2%3, i/6%2, i/12%6, i/72)
		switch p := r.Float64(); {
		case p < noise/4:
			items = append(items, crashed(name))
		case p < noise/2:
			items = append(items, OfFinding(&verdict.Finding{Subject: verdict.Subject{Name: name}, Judgement: verdict.Judgement{Verdict: verdict.Changed}}))
		case p < noise || strings.Contains(name, cause):
			items = append(items, slower(name, "p99-sec/op", 1.1+9*p), slower(name, record.Seconds, 1.1+20*r.Float64()*r.Float64()))
		default:
			items = append(items, unchanged(name))
		}
	}
	return items
}

func TestEveryChangeIsInOneGroup(t *testing.T) {
	for seed := range uint64(60) {
		items := randomItems(rand.New(rand.NewPCG(seed, 1)))
		groups, times := Find(items).Groups, map[string]int{}
		for _, g := range groups {
			for _, name := range g.Names() {
				times[name]++
			}
		}
		for _, item := range items {
			if n := times[item.Name]; n > 1 || (n == 1) != (item.Verdict != verdict.Same) {
				t.Fatalf("seed %d: %s is %s, and in %d groups", seed, item.Name, item.Verdict, n)
			}
		}
		if !slices.IsSortedFunc(groups, func(a, b Group) int { return a.rank() - b.rank() }) {
			t.Errorf("seed %d: the worst group is not first", seed)
		}
	}
}

var claim = regexp.MustCompile(`(all|none) with (\w+)=(\d(?:, \d| or \d)*)`)

func TestSentencesHoldForEveryMember(t *testing.T) {
	claims := 0
	for seed := range uint64(60) {
		for _, g := range Find(randomItems(rand.New(rand.NewPCG(seed, 2)))).Groups {
			for _, c := range claim.FindAllStringSubmatch(g.Title, -1) {
				for _, name := range g.Names() {
					if claims++; strings.Contains(c[3], record.Key(name, c[2])) != (c[1] == "all") {
						t.Fatalf("seed %d: %q is wrong about %s", seed, g.Title, name)
					}
				}
			}
		}
	}
	if claims == 0 {
		t.Error("no sentence made a claim")
	}
}

func TestTheAnswerIsInPlainWords(t *testing.T) {
	check := func(name string, old, new record.Finding) Item {
		return OfFinding(&verdict.Finding{
			Subject: verdict.Subject{Name: name}, Judgement: verdict.Judgement{Verdict: verdict.Broke, Fails: true},
			Old: verdict.Answer{Finding: old}, New: verdict.Answer{Finding: new},
		})
	}
	failed := func(items ...record.FailedItem) record.Finding {
		return record.Finding{Status: record.Fail, Failed: items}
	}
	wrong, hung := record.FailedItem{Name: "seed 1", Reason: "wrong result: word 4"}, record.FailedItem{Name: "seed 2", Reason: "timeout"}
	const a = "Alloc/a/backend=x/"
	set := Find([]Item{
		slower(a+"m=1", record.Seconds, 1.12), slower(a+"m=2", record.Seconds, 1.25), slower(a+"m=2", "p99-sec/op", 3), unchanged(a + "m=3"),
		Moved(verdict.Subject{Name: "Copy/b/backend=x"}, record.Seconds, Change{Verdict: verdict.Faster}, 0.25, 4, 1),
		check("Own/c/backend=x", record.Finding{}, record.Finding{Status: record.Fail, Value: "leaks memory"}),
		check("Kernel/g/backend=x/k=1", failed(wrong), failed(wrong, hung)),
		check("Kernel/g/backend=x/k=2", failed(hung), failed(wrong, hung)),
	})
	// Copy/b has no title of its own, as in the first result files, and nothing knows Own/c.
	run := &record.Run{Header: record.Header{Format: 1}, Cases: []record.Case{{Name: "Alloc/a", Title: "making buffers"}, {Name: "Kernel/g", Title: "test programs"}}}
	want := []string{
		"B gives wrong answers where A did not: test programs (1 of 2 checks).",
		"B misbehaves where A did not: Own/c (1 check).",
		"B fails where A did not: test programs (1 of 2 checks).",
		"Slower: making buffers takes 12% to 25% longer (2 of 3 benchmarks).",
		"Faster: copying memory is 4 times as fast (1 benchmark).",
	}
	if got := set.Answer(Sides{"A", "B", []*record.Run{run}}); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := Count(set.Changes(Any)); got != "3 broke, 2 slower, 1 faster" {
		t.Errorf("the count is %q", got)
	}
}

//go:build linux && cgo

// Package repeats says whether repeated runs of a kernel give the same bits.
package repeats

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/peers"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/bits"
)

func NewObject(name, element string, data []byte) record.Object {
	digest := sha256.Sum256(data)
	return record.Object{Name: name, Element: element, Size: len(data), SHA256: hex.EncodeToString(digest[:]), Data: data}
}

// Serve is the peer's side of Compare.
func Serve(run func() ([]record.Object, error)) bench.Handler {
	return func(m bench.Message) (bench.Message, error) {
		objects, err := run()
		if err != nil {
			return bench.Message{}, err
		}
		// The message lists the digests whose data the other side has.
		for i, o := range objects {
			if strings.Contains(m.Op, o.SHA256) {
				objects[i].Data = nil
			}
		}
		data, err := json.Marshal(objects)
		return bench.Message{Data: data}, err
	}
}

// Compare says whether repeated runs, here and in other processes, give the same bits.
func Compare(env bench.Env, plan bench.Plan, run func() ([]record.Object, error), racy bool) (record.Finding, error) {
	var tally resultTally
	for range plan.Repeats {
		objects, err := run()
		if err != nil {
			return record.Finding{}, err
		}
		tally.add(objects, "in the same process")
	}

	// A new process must start the driver and build the kernel, so only a full run starts one for every repeat.
	ask, processes := func(m bench.Message) (bench.Message, error) { return peers.AskNew(env, m) }, 1+plan.Repeats
	if !plan.Full {
		peer, err := env.Peer()
		if err != nil {
			return record.Finding{}, err
		}
		ask, processes = peer.Call, 2
	}
	var known bench.Message
	for _, o := range tally.first {
		known.Op += o.SHA256
	}
	for range plan.Repeats {
		reply, err := ask(known)
		if err != nil {
			return record.Finding{}, err
		}
		var objects []record.Object
		if err := json.Unmarshal(reply.Data, &objects); err != nil {
			return record.Finding{}, err
		}
		tally.add(objects, "in another process")
	}
	return tally.finding(processes, racy, plan.KeepObjects), nil
}

// A resultTally counts the distinct results of a workload's runs.
type resultTally struct {
	runs  int
	first []record.Object
	// distinct holds each result's digests, without its data.
	distinct [][]record.Object
	// difference describes the first run that differed from the first.
	difference string
}

func (t *resultTally) add(objects []record.Object, where string) {
	t.runs++
	if t.runs == 1 {
		t.first = objects
	}
	digests := slices.Clone(objects)
	for i := range digests {
		digests[i].Data = nil
	}
	if slices.ContainsFunc(t.distinct, func(seen []record.Object) bool { return bits.Compare(seen, digests) == nil }) {
		return
	}
	if t.distinct = append(t.distinct, digests); len(t.distinct) == 2 {
		t.difference = fmt.Sprintf("; between run 1 and run %d, %s, %v", t.runs, where, bits.Compare(t.first, objects))
	}
}

func (t *resultTally) finding(processes int, racy, keepObjects bool) record.Finding {
	finding := record.Finding{
		Status:  record.Fail,
		Value:   fmt.Sprintf("not reproducible: %d distinct results", len(t.distinct)),
		Detail:  fmt.Sprintf("%d runs in %d processes%s", t.runs, processes, t.difference),
		Varies:  true,
		Objects: t.distinct[0],
	}
	if keepObjects {
		finding.Objects = t.first
	}
	switch same := len(t.distinct) == 1; {
	case same && racy:
		finding.Status, finding.Value = record.Info, "reproducible this time: 1 distinct result"
	case racy:
		finding.Status = record.Info
	case same:
		finding.Status, finding.Varies = record.Pass, false
		finding.Value = fmt.Sprintf("reproducible: 1 distinct result, %.8s", t.first[0].SHA256)
	default:
		finding.Detail = "the order is fixed, so one result was expected from " + finding.Detail
	}
	return finding
}

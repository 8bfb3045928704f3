//go:build linux && cgo

package kernel

import (
	"context"
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/kernel/tester"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/kernels/kernelgen"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	bench.Register(bench.Case{
		Case:       record.Case{Name: "Kernel/generated", Title: "running random test programs", Version: kernelgen.Version},
		Summary:    "a fixed set of random kernels, each checked against an interpreter",
		Concurrent: true,
		Points:     grid.UnlessOffline(generatedPoints),
	})
}

func generatedPoints(plan bench.Plan) (points []bench.Point) {
	for _, kind := range kernelgen.Kinds {
		points = append(points, bench.Point{
			Keys:        "kernels=" + kind.Name,
			Unsupported: plan.Device.CanRun(&kernels.Program{Needs: kind.Needs}),
			Check:       func(env bench.Env) (record.Finding, error) { return checkGenerated(env, kind) },
			Peer:        serveGenerated,
		})
	}
	return points
}

// checkGenerated runs a kind's part of the fixed set, and lists the kernels that fail. A backend
// that needs a build for each kernel runs only the few that are compiled into accelbench.
func checkGenerated(env bench.Env, kind *kernelgen.Kind) (record.Finding, error) {
	_, together := env.Device().(entryBuilder)
	t := &tester.Tester{Together: together, Embedded: !together, Start: func() (tester.Process, error) {
		peer, err := env.NewPeer()
		if err != nil {
			return nil, err
		}
		return peerProcess{peer}, nil
	}}
	defer t.Close()
	count := kernelgen.EmbeddedCount
	if together {
		count = kernelgen.FixedCount
	}
	all := kernelgen.Series(kind.FirstSeed(), count)
	finding := record.Finding{Status: record.Pass, Value: "right", Detail: fmt.Sprintf("%d kernels", count)}
	for i, result := range t.Test(context.Background(), all) {
		if result.Outcome == record.Unsupported {
			return record.Finding{}, driver.Unsupported(result.Reason)
		} else if result.Outcome.Bad() {
			finding.Failed = append(finding.Failed, record.FailedItem{Name: fmt.Sprint("seed ", all[i].Seed), Reason: result.Reason})
		}
	}
	if failed := finding.Failed; len(failed) > 0 {
		finding.Status, finding.Value = record.Fail, fmt.Sprintf("%d of %d fail", len(failed), count)
		finding.Detail = failed[0].Name + ": " + failed[0].Reason
	}
	return finding, t.Err()
}

type peerProcess struct{ peer bench.Peer }

func (p peerProcess) Close() { p.peer.Close() }

func (p peerProcess) Call(request []byte) ([]byte, error) {
	reply, err := p.peer.Call(bench.Message{Data: request})
	return reply.Data, err
}

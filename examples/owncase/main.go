//go:build linux && cgo

// Owncase adds a case of its own to accelbench, runs it, and reads the results.
//
//	go run ./examples/owncase [BACKEND...]
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/accelbench/accelbench"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

const caseName = "Copy/upload"

// Workers are this program started again, so the case is registered before main.
func init() {
	bench.Register(bench.Case{
		Case:    record.Case{Name: caseName, Title: "uploading a megabyte", Version: 1},
		Summary: "copy a megabyte from the host into each kind of memory",
		Points: func(plan bench.Plan) (points []bench.Point) {
			for _, kind := range plan.Device.Memories {
				points = append(points, bench.Point{Memory: kind.Name, Keys: "size=1MiB", Time: upload})
			}
			return points
		},
	})
}

// upload runs in a worker. Its loop can be Go, since the copy takes far longer than a call into C.
func upload(env bench.Env) (bench.Loop, error) {
	const size = 1 << 20
	memory := env.Memory()
	buffer, err := memory.Alloc(size, 0)
	if err != nil {
		return nil, err
	}
	env.Cleanup(func() error { return memory.Free(buffer) })
	sent, arrived := make([]byte, size), make([]byte, size)
	return func(n int) (bench.Batch, error) {
		rand.Read(sent[:64]) // so that an earlier batch's bytes do not pass the check
		start := time.Now()
		for range n {
			if err := memory.Write(buffer, 0, sent); err != nil {
				return bench.Batch{}, err
			}
		}
		elapsed := time.Since(start)
		if err := memory.Read(buffer, 0, arrived); err != nil {
			return bench.Batch{}, err
		}
		if !bytes.Equal(sent, arrived) {
			return bench.Batch{}, fmt.Errorf("%w: other bytes came back", bench.ErrWrong)
		}
		return bench.Batch{Ops: n, Elapsed: elapsed}, nil
	}, nil
}

func main() {
	accelbench.ServeIfWorker()

	// Saved to a file, this is what "accelbench report" and "accelbench compare" read.
	var file bytes.Buffer
	options := accelbench.Options{Bench: caseName, Backends: os.Args[1:], Rounds: 3}
	if err := accelbench.Run(context.Background(), &file, options); err != nil {
		log.Fatal(err)
	}
	runs, err := record.Read(&file, "this run")
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range runs[0].Results {
		switch {
		case r.Outcome != record.OK:
			fmt.Printf("%s: %s: %s\n", r.Name, r.Outcome, r.Reason)
		case strings.HasPrefix(r.Name, caseName) && r.Unit == record.Seconds:
			median, _ := stats.Median(r.Samples)
			fmt.Printf("%s: %.1f µs for each copy, the median of %d\n", r.Name, median*1e6, len(r.Samples))
		}
	}
}

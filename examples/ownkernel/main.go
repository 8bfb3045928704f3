//go:build linux && cgo

// Ownkernel adds a kernel of its own to accelbench, and compares two OpenCL drivers on it.
//
//	go run ./examples/ownkernel OLD_DRIVER NEW_DRIVER
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/accelbench/accelbench"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/kernels"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// The kernel adds 3 to each of 64 words. It is written as kernels/src/README.md describes.
var add = kernels.Register(kernels.Program{Name: "add", GroupSize: 64, Text: "AB_KERNEL { W32(AB_ID) += 3u; }"})

func init() {
	bench.Register(bench.Case{Case: record.Case{Name: "Own/add", Title: "adding to 64 words", Version: 1}, Points: func(plan bench.Plan) []bench.Point {
		return []bench.Point{{Memory: plan.Device.Memories[0].Name, Time: timeAdd}}
	}})
}

func timeAdd(env bench.Env) (bench.Loop, error) {
	kernel, err := env.Kernel(add)
	if err != nil {
		return nil, err
	}
	memory := env.Memory()
	buffer, err := memory.Alloc(4*uint64(add.GroupSize), 0)
	if err != nil {
		return nil, err
	}
	env.Cleanup(func() error { return memory.Free(buffer) })
	return func(n int) (bench.Batch, error) {
		word := make([]byte, 4)
		err, start := memory.Write(buffer, 0, word), time.Now()
		for i := 0; i < n && err == nil; i++ {
			if err = kernel.Launch(memory, buffer, 1, [4]uint32{}); err == nil {
				err = kernel.Wait()
			}
		}
		batch := bench.Batch{Ops: n, Elapsed: time.Since(start)}
		if err = errors.Join(err, memory.Read(buffer, 0, word)); err == nil && binary.NativeEndian.Uint32(word) != 3*uint32(n) {
			err = fmt.Errorf("%w: %d launches did not add up to %d", bench.ErrWrong, n, 3*n)
		}
		return batch, err
	}, nil
}

func main() {
	accelbench.ServeIfWorker()
	if len(os.Args) != 3 {
		log.Fatal("usage: ownkernel OLD_DRIVER NEW_DRIVER")
	}
	old, new := accelbench.Side{Driver: os.Args[1]}, accelbench.Side{Driver: os.Args[2]}
	options := accelbench.Options{Bench: "Own/add", Backends: []string{"opencl"}, Budget: 5 * time.Second}
	comparison, err := accelbench.Compare(context.Background(), old, new, options, verdict.Options{Threshold: verdict.DefaultThreshold})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range comparison.Rows {
		fmt.Printf("%s: %s, %.3g → %.3g %s, new/old = %.2f\n", row.Name, row.Verdict, row.Old.Median, row.New.Median, row.Unit, row.Ratio)
	}
}

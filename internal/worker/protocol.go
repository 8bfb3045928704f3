//go:build linux && cgo

// Package worker runs drivers in child processes, so that a crash or a hang costs one benchmark
// and no driver state leaks between cases. A child is the running binary started again; see
// [ServeIfChild]. The parent sends one request at a time through a [Worker], and waits for the reply.
//
// No child outlives its parent, and whatever goes wrong in one comes back as a [Fault].
// What to measure, and how often, is left to package measure.
package worker

import (
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

// A Session says which device a worker opens and which points it knows.
type Session struct {
	Backend string
	Options driver.Options
	Index   int
	// NoDevice keeps the worker from loading the driver itself.
	NoDevice bool `json:",omitempty"`
	Plan     bench.Plan
	Scratch  string
	// CPUs are those that the user allows. A worker sets them for its peers.
	CPUs []int `json:",omitempty"`
}

// PointName returns the full name of one of a case's points.
func PointName(c bench.Case, backend string, p bench.Point) string {
	name := c.Name + "/backend=" + backend
	if p.Memory != "" {
		name += "/memory=" + p.Memory
	}
	if p.Keys != "" {
		name += "/" + p.Keys
	}
	return name
}

type op string

const (
	opDevices   op = "devices"
	opOpen      op = "open"
	opLibraries op = "libraries"
	opBegin     op = "begin" // set up a timed point
	opBatch     op = "batch"
	opHoldings  op = "holdings"
	opCount     op = "count"
	opCheck     op = "check"
	opWatch     op = "watch"
	opWatched   op = "watched"
	opVet       op = "vet"
	opBeginPeer op = "begin-peer"
	opCall      op = "call"
	opConform   op = "conform"
	opAnswer    op = "answer" // be the second process of the conformance suite
	opEnd       op = "end"    // run the point's clean-up steps
)

type request struct {
	Op      op
	Session *Session       `json:",omitempty"`
	Point   string         `json:",omitempty"`
	Batch   BatchPlan      `json:",omitzero"`
	Message *bench.Message `json:",omitempty"`
}

type reply struct {
	Fault      *Fault           `json:",omitempty"`
	Devices    []driver.Info    `json:",omitempty"`
	Libraries  []record.Library `json:",omitempty"`
	Batch      Batch            `json:",omitzero"`
	Holdings   Holdings         `json:",omitzero"`
	Violations []string         `json:",omitempty"`
	Finding    record.Finding   `json:",omitzero"`
	Message    *bench.Message   `json:",omitempty"`
}

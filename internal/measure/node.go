//go:build linux && cgo

package measure

import (
	"context"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// This file serves the tasks that span all devices of one kind.

// findNode gives the plan every device of the chosen one's kind, if there are several. One rank does that for a node.
func (d *Device) findNode(devices []driver.Info) {
	chosen, node := devices[d.Session.Index], map[int]driver.Info{}
	for i, other := range devices {
		if other.Type == chosen.Type && other.ID == chosen.ID && other.ComputeUnits == chosen.ComputeUnits && other.Driver == chosen.Driver && other.Version == chosen.Version {
			node[i] = other
		}
	}
	if len(node) < 2 || ThisLaunch().localRank > 0 {
		return
	}
	d.Session.Plan.Node = node
	for i := range devices {
		if info, ok := node[i]; ok {
			links := map[int]string{}
			for other := range node {
				links[other] = info.LinkTo(other)
			}
			delete(links, i)
			d.Info.Node = append(d.Info.Node, record.NodeDevice{Index: i, Bus: info.Details["bus"], Links: links})
		}
	}
}

// startDirector returns a worker that opens no device, since each has a process of its own.
func (d *Device) startDirector(ctx context.Context, timeout time.Duration) (*worker.Worker, error) {
	director := Device{Session: d.Session, Env: d.Env}
	director.Session.NoDevice = true
	return director.Start(ctx, max(timeout, MinLoadTimeout))
}

// watch begins the checks that span the whole run. end writes their findings, unless ctx has been cancelled.
func (j *Job) watch(ctx context.Context) (end func() error) {
	workers := newWorkerSet(ctx, &j.Config)
	var ends []func()
	for _, t := range j.Tasks {
		for _, m := range t.Active() {
			if m.Point.Watch == nil {
				continue
			}
			w, err := m.Device.startDirector(ctx, j.Config.Timeout)
			if err == nil {
				err = w.Watch(t.Name)
			}
			ends = append(ends, func() {
				a := answer{err: err}
				if err == nil {
					w.Allow(MinLoadTimeout)
					a.finding, a.err = w.Watched()
				}
				if workers.write(t, m, a); w != nil {
					w.Close()
				}
			})
		}
	}
	return func() error {
		for _, end := range ends {
			end()
		}
		return workers.err()
	}
}

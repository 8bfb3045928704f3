//go:build linux && cgo

package node

import (
	"fmt"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

func (n node) errorPoints() []bench.Point {
	if n.Device.Software {
		return nil
	}
	return []bench.Point{{WholeNode: true, Watch: n.watchErrors, Check: func(bench.Env) (record.Finding, error) {
		return record.Finding{}, driver.Unsupported("errors are counted over a whole run")
	}}}
}

func (n node) watchErrors(env bench.Env) (func() (record.Finding, error), error) {
	whole, ok := env.(nodeEnv)
	if !ok {
		return nil, errNoWorker
	}
	before, err := whole.CountErrors()
	if err == nil && !slices.ContainsFunc(before, func(counts []driver.ErrorCount) bool { return len(counts) > 0 }) {
		err = driver.Unsupported("the driver counts no errors, or its management library is absent")
	}
	return func() (record.Finding, error) {
		after, err := whole.CountErrors()
		if err != nil {
			return record.Finding{}, err
		}
		return n.judgeErrors(before, after), nil
	}, err
}

// judgeErrors fails for a harmful error. A healthy device has a harmless one now and then, so that is only told.
func (n node) judgeErrors(before, after [][]driver.ErrorCount) record.Finding {
	f := record.Finding{Status: record.Pass, Value: "no count rose"}
	var rises, harmed []string
	for _, d := range n.devices() {
		if d >= min(len(before), len(after)) {
			continue
		}
		bus := n.Node[d].Details["bus"]
		for _, now := range after[d] {
			var was uint64
			if at := slices.IndexFunc(before[d], func(c driver.ErrorCount) bool { return c.Name == now.Name }); at >= 0 {
				was = before[d][at].Count
			}
			if now.Count <= was {
				continue
			}
			rise := fmt.Sprintf("%s of %s (%s) rose from %d to %d", now.Name, record.DeviceKeys(d), bus, was, now.Count)
			if rises = append(rises, rise); !now.Harmless {
				// An item's name is the same in every run, which an index need not be.
				harmed, f.Failed = append(harmed, rise), append(f.Failed, record.FailedItem{Name: bus + " " + now.Name, Reason: rise})
			}
		}
	}
	if harmed != nil {
		f.Status, f.Value, f.Varies = record.Fail, strings.Join(harmed, "; "), true
	} else if rises != nil {
		f.Status, f.Value, f.Varies = record.Info, strings.Join(rises, "; "), true
	}
	if len(rises) > len(harmed) && harmed != nil {
		f.Detail = strings.Join(rises, "; ")
	}
	return f
}

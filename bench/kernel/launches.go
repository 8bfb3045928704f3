//go:build linux && cgo

package kernel

import (
	"errors"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/report/record"
)

// deviceSeconds is the unit of a time by the device's own timer.
const deviceSeconds = "device-" + record.Seconds

// timedLaunches has two ways to launch a kernel and wait for it. timed, which reads the device's timer, may be nil.
type timedLaunches struct {
	plain func() error
	timed func() (time.Duration, error)
	// before, if set, precedes each launch and is not timed. It does not go with apart.
	before func() error
	// apart gives each of the two timers a launch of its own, so that the host's time leaves out reading the device's.
	// The first launch also wakes the device, and takes it from another process.
	apart bool
}

// warmUp launches once, since some drivers generate code then, and learns whether the device has a timer.
func (t *timedLaunches) warmUp() error {
	_, err := t.batch(1)
	if errors.Is(err, errors.ErrUnsupported) && t.timed != nil {
		t.timed = nil
		_, err = t.batch(1)
	}
	return err
}

func (t *timedLaunches) batch(n int) (bench.Batch, error) {
	var onDevice time.Duration
	timed := func() error {
		elapsed, err := t.timed()
		onDevice += elapsed
		return err
	}
	before, launch := t.before, t.plain
	if t.timed != nil && t.apart {
		before = timed
	} else if t.timed != nil {
		launch = timed
	}
	batch := bench.Batch{Ops: n}
	for range n {
		if before != nil {
			if err := before(); err != nil {
				return bench.Batch{}, err
			}
		}
		elapsed, err := bench.TimeCall(launch)
		if err != nil {
			return bench.Batch{}, err
		}
		batch.Elapsed += elapsed
	}
	if t.timed != nil {
		batch.Metrics = []bench.Metric{{Unit: deviceSeconds, Value: onDevice.Seconds() / float64(n)}}
	}
	return batch, nil
}

// launchSeconds returns the time of one of a batch's launches, by the device's timer if that gave one.
func launchSeconds(b bench.Batch) float64 {
	if len(b.Metrics) > 0 && b.Metrics[0].Unit == deviceSeconds && b.Metrics[0].Value > 0 {
		return b.Metrics[0].Value
	}
	return b.Elapsed.Seconds() / float64(b.Ops)
}

// stateMetrics returns a function that gives the device's clock and the reasons why it is throttled, if it tells them.
// Call that as soon as a launch has ended, since an idle device lowers its clock.
func stateMetrics(device driver.Device) func() []bench.Metric {
	gauge, ok := device.(driver.ClockReader)
	if !ok {
		return func() []bench.Metric { return nil }
	}
	gauge.Clock() // The first call starts the management library.
	return func() (metrics []bench.Metric) {
		clock := gauge.Clock()
		if clock.Hertz > 0 {
			metrics = append(metrics, bench.Metric{Unit: record.ClockUnit, Value: clock.Hertz})
		}
		for _, reason := range clock.Throttled {
			metrics = append(metrics, bench.Metric{Unit: record.ThrottledUnit(reason), Value: 1})
		}
		return metrics
	}
}

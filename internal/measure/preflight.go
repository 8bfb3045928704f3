//go:build linux && cgo

package measure

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/record"
)

// This file finds the trouble that would otherwise be recorded as a driver's fault.

func (j *Job) preflight(ctx context.Context) error {
	if j.Config.Program != nil {
		return nil // It runs under one driver at a time, and has no tasks of cases.
	}
	err := j.checkSharing(ctx)
	if err == nil {
		err = j.vetInputs(ctx)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// checkSharing refuses drivers that cannot have their devices open at once, as alternating batches need. Each has opened its own alone.
func (j *Job) checkSharing(ctx context.Context) error {
	if len(j.Sides) < 2 {
		return nil
	}
	for _, d := range j.Sides[0].Devices {
		if !d.Info.Software && d.Session.Options.Target == "" {
			if err := j.openTogether(ctx, d.Session.Backend); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Job) openTogether(ctx context.Context, backend string) error {
	var holders []*worker.Worker
	release := func() {
		for _, w := range holders {
			w.Close()
		}
	}
	defer release()
	for _, side := range j.Sides {
		d := side.DeviceOf(backend)
		if d == nil {
			continue
		}
		w, refusal := d.Start(ctx, max(j.Config.Timeout, MinLoadTimeout))
		if refusal == nil {
			holders = append(holders, w)
			continue
		}
		release()
		if w, err := d.Start(ctx, max(j.Config.Timeout, MinLoadTimeout)); err == nil {
			w.Close()
			if len(holders) > 0 {
				return fmt.Errorf(`%s cannot open %s while another driver has it open (%v); "run" each driver by itself and "compare" the files, or let processes share the device`, side.Label, d.Info.Name, refusal)
			}
		}
		break // A driver that fails alone too is at fault, which its tasks will show.
	}
	return nil
}

// vetInputs refuses a user's input that no driver takes. If one does take it, the fault is that of the others.
func (j *Job) vetInputs(ctx context.Context) error {
	var vetted *Task
	for _, t := range j.Tasks {
		if t.Point.Vet == nil || t.Point.Unsupported != nil || vetted != nil && strings.HasPrefix(t.Name, vetted.Name+"/") {
			continue
		}
		vetted = t
		if err := j.vet(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) vet(ctx context.Context, t *Task) (refusal error) {
	for _, m := range t.Measurements {
		w, err := m.Device.Start(ctx, max(j.Config.Timeout, MinLoadTimeout))
		if err != nil {
			return nil // The task will say why.
		}
		w.Allow(j.Config.Timeout)
		err = w.Vet(t.Name)
		w.Close()
		if err == nil {
			return nil
		}
		switch fault := worker.FaultOf(err); {
		case fault.Harness:
			return fault
		case fault.Outcome != record.Failed && fault.Outcome != record.Unsupported:
			return nil // A crash or a hang is no refusal.
		}
		refusal = cmp.Or(refusal, err)
	}
	return refusal
}

// CheckFolders returns a Harness fault if a folder would explain why a program failed under this driver, with the environment env.
func (side *Side) CheckFolders(env []string) error {
	for _, d := range side.devicesWithHost() {
		if err := worker.CheckFolders(env, d.Session.Plan.Device); err != nil {
			return err
		}
	}
	return nil
}

// StartTime returns how long a process takes to load the driver and open the device.
func (d *Device) StartTime() time.Duration { return d.startTime }

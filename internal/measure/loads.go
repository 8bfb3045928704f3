//go:build linux && cgo

package measure

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/accelbench/accelbench/internal/worker"
)

// WhyNotLoaded returns the reason why driver i of the config cannot be compared with the others, or "" if it can.
func WhyNotLoaded(ctx context.Context, config Config, i int) (string, error) {
	reason, err := whyNoDevice(ctx, config, config.Drivers[i])
	if reason == "" || !config.Drivers[i].Prefix {
		return reason, err
	}
	// A program's prefix needs a driver only if the others have one.
	for _, other := range config.Drivers {
		if other.Path == "" {
			continue
		}
		if theirs, err := whyNoDevice(ctx, config, other); theirs == "" {
			return reason, err
		}
	}
	return "", nil
}

func whyNoDevice(ctx context.Context, config Config, d Driver) (string, error) {
	wanted := config.Backends
	d.Prefix = false
	if d.Path != "" && len(d.Backends()) == 0 {
		return "it " + ErrNoDriver.Error(), nil
	}
	if d.Path == "" && wanted == nil {
		// The system serves every backend, but only those of the other drivers matter.
		wanted = []string{HostBackend}
		for _, other := range config.Drivers {
			if other.Prefix = false; other.Path != "" {
				wanted = append(wanted, other.Backends()...)
			}
		}
	}
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	side, err := OpenDriver(ctx, &config, d, wanted)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && worker.FaultOf(err).Harness:
		return "", err
	case err != nil:
		return err.Error(), nil
	case len(side.LoadFaults) > 0:
		return side.LoadFaults[slices.Min(slices.Collect(maps.Keys(side.LoadFaults)))].Describe(), nil
	}
	return "", nil
}

//go:build linux && cgo

package measure

import "testing"

func TestBackendsOnOneGPUShareItsSpareWorkers(t *testing.T) {
	side := new(Side)
	for _, bus := range []string{"0000:01:00.0", "0000:01:00.0", "0000:01:00.0", "0000:02:00.0"} {
		d := new(Device)
		d.Session.Plan.Device.FreeMemory, d.Session.Plan.Device.Details = 24<<30, map[string]string{"bus": bus}
		side.Devices = append(side.Devices, d)
	}
	(&Job{Sides: []*Side{side}}).planSpares()
	for i, want := range []spareWorkers{{together: 2, keepOne: true}, {together: 2}, {together: 2}, {together: maxSpares, keepOne: true}} {
		if got := side.Devices[i].spares; got.together != want.together || got.keepOne != want.keepOne {
			t.Errorf("device %d has %+v, want %+v", i, got, want)
		}
	}
}

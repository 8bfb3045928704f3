//go:build linux && cgo

package gpu

// #include "gpu.h"
import "C"

import (
	"cmp"
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/facts"
)

// cards describes all of the runtime's devices.
func (r *Runtime) cards(options driver.Options) ([]*Card, error) {
	cards := make([]*Card, r.count)
	for index := range cards {
		var err error
		if cards[index], err = r.describe(index, options); err != nil {
			return nil, fmt.Errorf("device %d: %w", index, err)
		}
	}
	return cards, nil
}

// reaches reports whether the device with one handle can use the memory of that with another.
func (r *Runtime) reaches(from, to int) bool {
	var can C.int
	return from != to && C.ab_gpu_can_reach(r.calls, &can, C.int(from), C.int(to)) == 0 && can != 0
}

// linksOf returns the Links of a card's Info.
func (r *Runtime) linksOf(from *Card, all []*Card) map[int]string {
	links := map[int]string{}
	for index, to := range all {
		if r.reaches(from.Handle, to.Handle) {
			links[index] = cmp.Or(r.platform.Fabric(from, to), facts.PCIeLink(from.Slot, to.Slot))
		}
	}
	return links
}

func (v *Vendor) CountErrors(options driver.Options) (counts [][]driver.ErrorCount, err error) {
	r, err := v.start(options)
	if err != nil {
		return nil, err
	}
	cards, err := r.cards(options)
	for _, card := range cards {
		counts = append(counts, r.platform.Errors(card))
	}
	return counts, err
}

//go:build linux && cgo

package atomic

/*
#include "await.h"
#include "sharing.h"
*/
import "C"

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/persistent"
	"github.com/accelbench/accelbench/kernels/catalog"
)

const (
	messageLines = C.SHARE_MESSAGE_LINES
	lineWords    = C.HANDSHAKE_LINE
)

func init() {
	check := sharingCheck{"", catalog.Message, 2 * messageLines * lineWords, overlapCheck(enoughOverlaps, "in order", "stale data", exchangeMessages)}
	family.Register("Atomic/message", "passing data between host and device", "whether data written before a release is seen after the matching acquire, in both directions",
		func(plan bench.Plan) []bench.Point { return sharingPoints(plan, driver.Coherent, check) })
}

// exchangeMessages sends the kernel numbered messages, and checks that each reply is complete once its flag is set.
func exchangeMessages(k sharingKernel) (e overlapResult, err error) {
	// A reply that takes longer than prompt may have waited for the host's CPU.
	const burst, prompt = 32, 100 * time.Microsecond
	k.Reset()
	salt, number := rand.Uint32(), uint32(0)
	e.overlaps, err = k.countOverlaps(salt, 0, func() (overlaps int, more bool) {
		for range burst {
			number++
			text, sent := (salt+number)*shareScatter, time.Now()
			for line := range uint32(messageLines) {
				k.Words[shareArea+line*lineWords] = text + line
			}
			atomic.StoreUint32(&k.Words[shareFlag], number)
			if !C.ab_await(k.Buffer.Host, shareProgress, C.uint32_t(number), C.int64_t(persistent.DeadlineIn(maxLaunchTime))) {
				return overlaps, false
			}
			// The word that was written last is the likeliest to be late.
			for line := uint32(messageLines); line > 0; line-- {
				if got, want := k.Words[shareArea+(messageLines+line-1)*lineWords], ^(text + line - 1); got != want {
					e.broken = fmt.Sprintf("expected the %#x that the device wrote before its release, but after acquiring the host read %#x", want, got)
					return overlaps, false
				}
			}
			if time.Since(sent) < prompt {
				overlaps++
			}
		}
		return overlaps, true
	})
	if stale := k.Words[shareResult]; stale != 0 {
		e.broken = fmt.Sprintf("expected the device to read what the host wrote before its release, but after acquiring it read %d stale words", stale)
	}
	return e, err
}

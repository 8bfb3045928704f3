//go:build linux && cgo

package alloc

import (
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/mem"
	"github.com/accelbench/accelbench/bench/internal/peers"
)

// These requests are illegal on purpose, and accelbench makes no other illegal ones. They run
// in a second process, where an abort (AddressSanitizer's, say) is just another answer.
var edgeRequests = []struct {
	name        string
	size, align uint64
}{
	{"size-no-multiple", 100, mem.CacheLine},
	{"size-zero", 0, mem.CacheLine},
	{"align-zero", 4 * mem.KiB, 0},
	{"align-below-pointer", 4 * mem.KiB, 2},
	{"align-no-power", 96, 48},
}

func init() {
	family.Register("Alloc/edge", "allocating unusual sizes", "what the allocator does with sizes and alignments that the standards leave open or forbid",
		grid.ChecksOn(driver.Addressed, edgePoints))
}

func edgePoints(bench.Plan, driver.MemoryInfo) (points []bench.Point) {
	for _, request := range edgeRequests {
		points = append(points, bench.Point{
			Keys:  "request=" + request.name,
			Check: peers.Ask,
			Peer: peers.AnswerWith(func(env bench.Env) (bench.Message, error) {
				switch stray, err := misaligned(env.Memory(), request.size, request.align); {
				case stray != 0:
					return bench.Message{Op: "accepted, but misaligned"}, nil
				case err != nil:
					return peers.Refused(err), nil
				}
				return bench.Message{Op: "accepted"}, nil
			}),
		})
	}
	return points
}

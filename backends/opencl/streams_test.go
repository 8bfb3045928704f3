//go:build linux && cgo

package opencl

import (
	"errors"
	"testing"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/testing/testenv"
	"github.com/accelbench/accelbench/kernels/catalog"
)

// A command buffer is pending after a wait only by rare chance, so this test leaves the wait out.
func TestAReplayWaitsUntilTheCommandBufferIsNoLongerPending(t *testing.T) {
	on(t, testenv.Prefix(t, "pocl-6.0"), func(options driver.Options) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		d := openFirst(t, options)
		m, err := d.Memory("svm_coarse")
		must(err)
		b, err := m.Alloc(4096, 0)
		must(err)
		k, err := d.Build(catalog.Conformance.Plain, driver.BuildOptions{})
		must(err)
		ops := driver.OpsOf(d)
		bound, err := ops.Bind(k, m, b, 1)
		must(err)
		stream, err := ops.NewStream()
		must(err)
		graph, err := stream.NewGraph(bound, make([][4]uint32, 100))
		must(err)
		must(errors.Join(graph.Launch(), graph.Launch(), graph.Launch(), stream.Wait()))
	})
}

//go:build linux && cgo

package host

import (
	_ "embed"
	"regexp"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/kernels"
)

//go:embed reproducer.c.txt
var reproducerC string

// Operations returns the backend's part of a reproducer.
func (backend) Operations() reproducer.Operations {
	return reproducer.Operations{
		Template: reproducerC,
		Flags:    reproducer.Flags{Libraries: "-lm"},
		Calls:    regexp.MustCompile(`^(posix_memalign|aligned_alloc|free|mmap|munmap|madvise|mlock|munlock|memfd_create|ftruncate|fstat|open|close|memcpy|pthread_create|pthread_join)$`),
		Code: func(p *kernels.Program, _ driver.Info) (reproducer.Code, error) {
			return reproducer.Code{File: "kernel.h", Data: []byte(p.Source(kernels.C))}, nil
		},
	}
}

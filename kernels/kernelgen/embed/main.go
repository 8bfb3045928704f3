// Embed writes the sources of the generated kernels that are compiled into accelbench.
// "make kernels" runs it from the repository's root, before it compiles them.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/accelbench/accelbench/kernels/kernelgen"
)

func main() {
	for _, kind := range kernelgen.Kinds {
		if err := os.WriteFile(filepath.Join("kernels/src", kind.Embedded().File), []byte(kind.EmbeddedSource()), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

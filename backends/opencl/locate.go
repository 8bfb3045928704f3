//go:build linux && cgo

package opencl

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
)

// Locate accepts a driver's library, its ICD file, or a prefix with one in etc/OpenCL/vendors.
func (backend) Locate(path string) (driver.Selection, bool) {
	candidates := []string{path}
	for _, icd := range append(dl.Glob(path, "etc/OpenCL/vendors/*.icd"), path) {
		candidates = append(candidates, namedBy(icd)...)
	}
	for _, library := range candidates {
		if isDriver(library) {
			// ocl-icd takes a library in the first variable. Khronos' loader finds no folder there, and takes the second.
			return driver.Selection{Env: []string{"OCL_ICD_VENDORS=" + library, "OCL_ICD_FILENAMES=" + library}, Library: library}, true
		}
	}
	return driver.Selection{}, false
}

func isDriver(file string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(filepath.Base(file), "libOpenCL.") {
		return false
	}
	return dl.Exports(file, "clGetExtensionFunctionAddress") || dl.Exports(file, "clIcdGetPlatformIDsKHR")
}

// namedBy lists where the library that an ICD file names may be.
func namedBy(icd string) []string {
	if filepath.Ext(icd) != ".icd" {
		return nil
	}
	data, _ := os.ReadFile(icd)
	name, _, _ := strings.Cut(strings.TrimSpace(string(data)), "\n")
	if name = strings.TrimSpace(name); filepath.IsAbs(name) {
		return []string{name}
	}
	var files []string
	for _, folder := range dl.Folders(filepath.Join(icd, "../../../..")) {
		files = append(files, filepath.Join(folder, name))
	}
	return files
}

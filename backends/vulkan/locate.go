//go:build linux && cgo

package vulkan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/backends/internal/dl"
	"github.com/accelbench/accelbench/backends/internal/startup"
)

// manifestVariables name the only manifests to use: the first for new loaders, the second for old ones.
var manifestVariables = []string{"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}

// A manifest is the JSON file through which the loader finds a driver.
type manifest struct {
	Format string `json:"file_format_version"`
	ICD    struct {
		Library string `json:"library_path"`
		API     string `json:"api_version"`
	}
}

func (*backend) Locate(path string) (driver.Selection, bool) {
	if isDriver(path) {
		// With an empty list, the worker writes a manifest for the library.
		return driver.Selection{Env: manifestEnv(), Library: path}, true
	}
	var selection driver.Selection
	var manifests, folders []string
	for _, file := range append(dl.Glob(path, "share/vulkan/icd.d/*.json", "etc/vulkan/icd.d/*.json"), path) {
		if library, searched := libraryOf(file); library != "" {
			manifests = append(manifests, file)
			selection.Library = library
			if searched {
				folders = append(folders, filepath.Dir(library))
			}
		}
	}
	if len(manifests) == 0 {
		return selection, false
	}
	if len(manifests) > 1 {
		// The loader unloads the drivers that find no device, so none is sure to stay.
		selection.Library = ""
	}
	selection.Env = manifestEnv(manifests...)
	selection.Err = cmp.Or(dl.Listable(":", manifests...), dl.Listable(dl.FolderSeparators, folders...))
	if len(folders) > 0 {
		selection.Env = append(selection.Env, "LD_LIBRARY_PATH="+strings.Join(folders, ":"))
	}
	return selection, true
}

func manifestEnv(manifests ...string) []string {
	var env []string
	for _, name := range manifestVariables {
		env = append(env, name+"="+strings.Join(manifests, ":"))
	}
	return env
}

const entry = "vk_icdGetInstanceProcAddr"

func isDriver(file string) bool { return dl.Exports(file, entry) }

// driversWith lists the libraries that the loader tries: the chosen one, or else those of the manifests.
func driversWith(chosen string) startup.Drivers {
	drivers := startup.Drivers{Entries: []string{entry}}
	if chosen != "" {
		drivers.Libraries = []string{chosen}
		return drivers
	}
	for _, file := range installedManifests() {
		if name := libraryName(file); name != "" {
			drivers.Libraries = append(drivers.Libraries, name)
		}
	}
	return drivers
}

// installedManifests lists the files that the loader may read.
func installedManifests() (files []string) {
	const usual = "/etc/vulkan/icd.d:/usr/local/share/vulkan/icd.d:/usr/share/vulkan/icd.d"
	for _, path := range filepath.SplitList(cmp.Or(os.Getenv(manifestVariables[0]), os.Getenv(manifestVariables[1]), usual)) {
		files = append(append(files, dl.Glob(path, "*.json")...), path)
	}
	return files
}

// libraryName returns the name that the loader opens for a manifest, or "".
func libraryName(file string) string {
	if filepath.Ext(file) != ".json" {
		return ""
	}
	var m manifest
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &m) != nil {
		return ""
	}
	name := m.ICD.Library
	if filepath.IsAbs(name) || !strings.Contains(name, "/") {
		return name
	}
	name, _ = filepath.Abs(filepath.Join(filepath.Dir(file), name))
	return name
}

// libraryOf returns the driver that a manifest names, or "". It is searched for when the name has no folder.
func libraryOf(file string) (library string, searched bool) {
	name, folder := libraryName(file), filepath.Dir(file)
	var candidates []string
	switch {
	case name == "":
	case filepath.IsAbs(name):
		candidates = []string{name}
	default:
		searched = true
		for _, f := range append([]string{folder}, dl.Folders(filepath.Join(folder, "../../.."))...) {
			candidates = append(candidates, filepath.Join(f, name))
		}
	}
	for _, candidate := range candidates {
		if isDriver(candidate) {
			return candidate, searched
		}
	}
	return "", false
}

// useManifestFor gives the loader a manifest for a library that was chosen without one, until restore is called.
func useManifestFor(library string) (restore func(), err error) {
	if library == "" || os.Getenv(manifestVariables[0]) != "" {
		return func() {}, nil
	}
	m := manifest{Format: "1.0.0"}
	m.ICD.Library, m.ICD.API = library, "1.2.0"
	file, err := os.CreateTemp("", "accelbench-*.json")
	if err != nil {
		return nil, fmt.Errorf("write a manifest for %s: %w", library, err)
	}
	defer file.Close()
	if err := json.NewEncoder(file).Encode(m); err != nil {
		os.Remove(file.Name())
		return nil, fmt.Errorf("write a manifest for %s: %w", library, err)
	}
	list := func(manifest string) {
		for _, name := range manifestVariables {
			os.Setenv(name, manifest)
		}
	}
	list(file.Name())
	return func() {
		list("")
		os.Remove(file.Name())
	}, nil
}

//go:build linux && cgo

// Package builds has kernels built with a cold or a warm cache, and measures their code.
package builds

import (
	"bytes"
	"debug/elf"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"

	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/peers"
)

// TargetKey starts the keys of a point for an offline compiler.
func TargetKey(plan bench.Plan) string {
	if plan.Target == "" {
		return ""
	}
	return "target=" + plan.Target + "/"
}

// AskWithColdCache asks a new process whose caches are empty.
func AskWithColdCache(env bench.Env) (bench.Message, error) { return AskAndKeepCache(env, "") }

// AskAndKeepCache is like AskWithColdCache, and leaves what it cached for AskWithWarmCache, unless build is empty.
func AskAndKeepCache(env bench.Env, build string) (bench.Message, error) {
	folder, err := os.MkdirTemp(env.Scratch(), "cold-")
	if err != nil {
		return bench.Message{}, err
	}
	reply, err := askWithCache(env, folder)
	if err == nil && build != "" {
		os.Rename(folder, warmCache(env, build)) // This fails if an earlier process has left one.
	}
	return reply, errors.Join(err, os.RemoveAll(folder))
}

// AskWithWarmCache asks a new process whose caches an earlier one has filled with the same build.
func AskWithWarmCache(env bench.Env, build string) (bench.Message, error) {
	if _, err := os.Stat(warmCache(env, build)); err != nil {
		if _, err := AskAndKeepCache(env, build); err != nil {
			return bench.Message{}, err
		}
	}
	return askWithCache(env, warmCache(env, build))
}

func warmCache(env bench.Env, build string) string {
	return filepath.Join(env.Scratch(), "warm-"+url.PathEscape(build))
}

// askWithCache asks a new process whose driver keeps its compiled kernels in folder.
func askWithCache(env bench.Env, folder string) (bench.Message, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return bench.Message{}, err
	}
	return peers.AskNew(env, bench.Message{}, CacheIn(env, folder)...)
}

// CacheIn returns the variables that make a new process's driver keep its compiled kernels in folder.
func CacheIn(env bench.Env, folder string) []string {
	variables := []string{"XDG_CACHE_HOME=" + folder}
	for _, name := range env.Device().Info().CacheVariables {
		variables = append(variables, name+"="+folder)
	}
	return variables
}

// TextBytes is the unit of the size of code.
const TextBytes = "text-bytes"

// textSection includes .ltext, which is LLVM's .text in the large code model.
var textSection = regexp.MustCompile(`^\.l?text(\.|$)`)

// CodeSize adds up the .text sections of every ELF object in a driver's binary, however
// it is wrapped. A binary that shows none is measured whole, in a unit that says so.
func CodeSize(binary []byte) bench.Metric {
	var text uint64
	for rest := binary; ; rest = rest[len(elf.ELFMAG):] {
		start := bytes.Index(rest, []byte(elf.ELFMAG))
		if start < 0 {
			break
		}
		rest = rest[start:]
		object, err := elf.NewFile(bytes.NewReader(rest))
		if err != nil {
			continue // the four bytes were chance
		}
		for _, section := range object.Sections {
			if textSection.MatchString(section.Name) {
				text += section.Size
			}
		}
	}
	if text == 0 {
		return bench.Metric{Unit: "binary-bytes", Value: float64(len(binary)), Exact: true}
	}
	return bench.Metric{Unit: TextBytes, Value: float64(text), Exact: true}
}

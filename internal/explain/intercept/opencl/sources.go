//go:build linux && cgo

package opencl

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/accelbench/accelbench/internal/explain/intercept"
)

var (
	includeOption = regexp.MustCompile(`(?:^|\s)-I\s*(?:"([^"]+)"|(\S+))`)
	includeLine   = regexp.MustCompile(`(?m)^([ \t]*#[ \t]*include[ \t]*)["<]([^">\n]+)[">]`)
)

// Files puts every header that the source includes beside it, so that the options name no folder of the user's.
func (API) Files(l *intercept.Launch) (map[string][]byte, string, error) {
	code, codeErr := os.ReadFile(l.Code)
	options, optionsErr := os.ReadFile(l.Options)
	working, folderErr := os.ReadFile(l.Folder)
	if err := errors.Join(codeErr, optionsErr, folderErr); err != nil {
		return nil, "", err
	}
	h := headers{working: string(working), files: map[string][]byte{}, names: map[string]string{}}
	for _, match := range includeOption.FindAllStringSubmatch(string(options), -1) {
		h.folders = append(h.folders, h.within(h.working, match[1]+match[2]))
	}
	if !l.IL {
		code = h.gather(code, h.working)
	}
	kept := strings.TrimSpace(includeOption.ReplaceAllString(string(options), ""))
	if len(h.files) > 0 {
		kept = strings.TrimSpace(kept + " -I headers")
	}
	h.files[l.File], h.files["options.txt"] = code, []byte(kept)
	return h.files, kept, nil
}

type headers struct {
	working string
	folders []string
	files   map[string][]byte
	// names holds the new name of each header by its path.
	names map[string]string
}

func (h *headers) within(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

// gather returns the text of a file in folder, with the new names of what it includes. A header that is not found is the compiler's own.
func (h *headers) gather(text []byte, folder string) []byte {
	return includeLine.ReplaceAllFunc(text, func(line []byte) []byte {
		match := includeLine.FindSubmatch(line)
		for _, place := range append([]string{folder}, h.folders...) {
			path := h.within(place, string(match[2]))
			if h.names[path] == "" {
				header, err := os.ReadFile(path)
				if err != nil {
					continue
				}
				h.names[path] = fmt.Sprintf("%d-%s", len(h.names), filepath.Base(path))
				h.files["headers/"+h.names[path]] = h.gather(header, filepath.Dir(path))
			}
			return fmt.Appendf(nil, `%s"%s"`, match[1], h.names[path])
		}
		return line
	})
}

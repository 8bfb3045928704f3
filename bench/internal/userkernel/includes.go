package userkernel

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	includeFlag = regexp.MustCompile(`(?:^|\s)-I\s*(?:"([^"]+)"|(\S+))`)
	includeLine = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]`)
	defineLine  = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*define\b.*`)
	fileName    = regexp.MustCompile(`[\w./-]+\.[a-zA-Z]\w*`)
)

// headersIn returns the files that text includes, and those that its macros name, since an #include may take a macro.
func headersIn(text string) (names []string) {
	for _, match := range includeLine.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return append(names, fileName.FindAllString(strings.Join(defineLine.FindAllString(text, -1), "\n"), -1)...)
}

// findFolders takes the -I options out of Flags, so that none depends on the working folder.
func (k *Kernel) findFolders() {
	k.Folders = []string{filepath.Dir(k.path(k.Source))}
	for _, match := range includeFlag.FindAllStringSubmatch(k.Flags, -1) {
		k.Folders = append(k.Folders, k.path(match[1]+match[2]))
	}
	k.Flags = includeFlag.ReplaceAllString(k.Flags, "")
}

// digestHeaders adds the headers that a file in folder names, whether or not a condition leaves them out.
// A header that is not found is the compiler's own, or is left to the compiler to report.
func (k *Kernel) digestHeaders(digest io.Writer, names []string, folder string) {
	for _, name := range names {
		for _, place := range append([]string{folder}, k.Folders...) {
			path := name
			if !filepath.IsAbs(path) {
				path = filepath.Join(place, path)
			}
			if slices.Contains(k.Files, path) {
				break
			}
			if header, err := os.ReadFile(path); err == nil {
				k.Files = append(k.Files, path)
				fmt.Fprintf(digest, "%q\n", header)
				k.digestHeaders(digest, headersIn(string(header)), filepath.Dir(path))
				break
			}
		}
	}
}

// Options returns the compiler's options. The digest is among them, because some drivers' caches overlook a header's edit.
func (k *Kernel) Options(scratch string) (string, error) {
	options := k.Flags + " -DACCELBENCH_INPUT_" + k.Digest
	for i, folder := range k.Folders {
		folder, err := filepath.Abs(folder)
		if err != nil {
			return "", err
		}
		if strings.ContainsAny(folder, " \t") {
			// Not every driver takes quotes, so such a folder gets another name in scratch.
			link := filepath.Join(scratch, fmt.Sprint("include-", k.Digest, "-", i))
			if err := os.Symlink(folder, link); err != nil && !os.IsExist(err) {
				return "", err
			}
			folder = link
		}
		options += " -I " + folder
	}
	return options, nil
}

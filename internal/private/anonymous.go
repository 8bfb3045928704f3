package private

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

var (
	// folders matches a path up to its last name. It does not match a benchmark's name, which starts with neither a slash nor a dot.
	folders = regexp.MustCompile(`(^|[\s=:;,"'(\[]|\B-[IL])(?:~|\.\.?)?/(?:[^\s/:;,"'()\[\]]*/)*(\S)`)
	// serial matches the UUID by which NVIDIA's variables name one card.
	serial = regexp.MustCompile(`(GPU|MIG)-[0-9a-f-]{8,}`)
	url    = regexp.MustCompile(`\b[a-z][a-z0-9+]*://[^\s"']+`)
)

// AnonymousLabel returns a driver's label without the names of this user, of the node and of folders.
func AnonymousLabel(label, node string) string {
	return anonymizer(record.Header{Node: node})(label)
}

// anonymizer returns a function that takes URLs and the names of nodes, users and folders out of text.
// A file keeps its own name, which says which library it is.
func anonymizer(headers ...record.Header) func(string) string {
	// Known folders are replaced first, because the pattern cannot match names that contain spaces.
	const standIn = "/folder"
	dirs := []string{standIn}
	for _, dir := range knownFolders(headers) {
		// A folder /a is no part of /alloc.
		dirs = append(dirs, regexp.QuoteMeta(strings.ToValidUTF8(dir, ""))+`\b`)
	}
	known := regexp.MustCompile(`(^|\W|\B-[IL])(?:` + strings.Join(dirs, "|") + `)`)

	names := identities(headers)
	var patterns []string
	for _, name := range names {
		patterns = append(patterns, regexp.QuoteMeta(name))
	}
	// Only letters make a name part of another word: ada_build and ada2 are Ada's, and adapter is not.
	identity := regexp.MustCompile(`\pL*(?:` + strings.Join(patterns, "|") + `)\pL*`)

	return func(text string) string {
		text = known.ReplaceAllString(url.ReplaceAllString(text, "URL"), "$1"+standIn)
		text = folders.ReplaceAllString(text, "$1$2")
		return identity.ReplaceAllStringFunc(serial.ReplaceAllString(text, "$1-anonymous"), func(word string) string {
			if slices.Contains(names, word) {
				return "anonymous"
			}
			return word
		})
	}
}

func longestFirst(a, b string) int { return cmp.Compare(len(b), len(a)) }

func knownFolders(headers []record.Header) []string {
	home, _ := os.UserHomeDir()
	working, _ := os.Getwd()
	known := []string{home, working, os.TempDir()}
	for _, h := range headers {
		known = append(known, filepath.Dir(h.Driver))
		for _, flag := range h.Flags {
			_, path, _ := strings.Cut(flag, "=")
			known = append(known, filepath.Dir(path))
		}
		for _, value := range h.Env {
			for _, path := range filepath.SplitList(value) {
				if library.MatchString(path) {
					path = filepath.Dir(path)
				}
				known = append(known, filepath.Clean(path))
			}
		}
	}
	known = slices.DeleteFunc(known, func(dir string) bool { return len(dir) < 2 || !filepath.IsAbs(dir) })
	slices.SortFunc(known, longestFirst)
	return known
}

func identities(headers []record.Header) []string {
	host, _ := os.Hostname()
	shortHost, _, _ := strings.Cut(host, ".")
	names := []string{cmp.Or(host, "localhost"), shortHost, os.Getenv("USER"), os.Getenv("LOGNAME")}
	if account, err := user.Current(); err == nil {
		names = append(names, account.Username)
	}
	for _, h := range headers {
		names = append(names, h.Node)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.SortFunc(names, longestFirst)
	return names
}

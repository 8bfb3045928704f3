package wrap

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./:=,+@%-]+$`)

// Quote returns a word as a POSIX shell must be given it.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// ShellLine returns the command line that gives a program exactly these words.
func ShellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

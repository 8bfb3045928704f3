package wrap

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// plainWord leaves out a leading "=", which zsh expands.
var plainWord = regexp.MustCompile(`^[\w./:,+@%-][\w./:=,+@%-]*$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// canPaste reports whether words survive being shown and copied. A terminal or a page changes line ends, tabs
// and what cannot be seen. The replacement character stands for bytes that are invalid, or that JSON has already lost.
func canPaste(words []string) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		return strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar })
	})
}

// ShellLine returns the line by which a POSIX shell gives a program exactly these words, or "" if none can be shown.
func ShellLine(words []string) string {
	if !canPaste(words) {
		return ""
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// ShellLines is like ShellLine, but indents the command and breaks it with backslashes to fit width, which must be 20 or more.
func ShellLines(words []string, width int) (lines []string) {
	if !canPaste(words) {
		return nil
	}
	const indent, more = "    ", ` \`
	line := " "
	fits := func(word string) bool { return Width(line+quote(word)+more) <= width }
	for _, word := range words {
		if line += " "; !fits(word) {
			lines, line = append(lines, line+`\`), indent
		}
		// A shell joins the pieces of a word that a backslash continues in the first column.
		for !fits(word) {
			piece := []rune(word)[:min(Width(word), width)]
			for !fits(string(piece)) {
				piece = piece[:len(piece)-1]
			}
			lines, line, word = append(lines, line+quote(string(piece))+`\`), "", word[len(string(piece)):]
		}
		line += quote(word)
	}
	return append(lines, line)
}

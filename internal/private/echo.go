package private

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Text shorter than distinctive turns up by chance inside other words, so it is looked for only as a whole word.
// Text shorter than shortest is not looked for at all.
const shortest, distinctive = 3, 6

// echoes finds hidden values where a program or a driver repeats them, whole or in part.
type echoes struct {
	texts  []string
	inText *regexp.Regexp
	// inNames leaves alone the ordinary words within a value, since a script is a value too, and names its own benchmarks.
	inNames *regexp.Regexp
	// inOwnWords leaves alone every plain word. A mark amid a known sentence would spoil it, and give the word away.
	inOwnWords *regexp.Regexp
}

// echoesOf looks for each value also as anonymous leaves it.
func echoesOf(values []string, anonymous func(string) string) echoes {
	var telling, ordinary []string
	for _, value := range values {
		// Output loses its invalid bytes and outer spaces before it is stored.
		value = strings.TrimSpace(strings.ToValidUTF8(value, ""))
		if telling = append(telling, value); len(anonymous(value)) >= distinctive {
			telling = append(telling, anonymous(value))
		}
		if len(value) > 2 && value[0] == '-' {
			value += " " + value[2:] // as in -pPASSWORD
		}
		for _, part := range strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			switch {
			case isNumber(part):
			case strings.ContainsFunc(part, unicode.IsDigit):
				telling = append(telling, part)
			case len(part) >= distinctive:
				ordinary = append(ordinary, part)
			}
		}
	}
	telling = slices.DeleteFunc(telling, func(text string) bool { return len(text) < shortest })
	all := slices.Concat(telling, ordinary)
	return echoes{all, anyOf(all), anyOf(telling), anyOf(slices.DeleteFunc(slices.Clone(all), plainWord.MatchString))}
}

// inheritedSecrets returns values that no file records, but that a driver or a program may print.
func inheritedSecrets() (values []string) {
	for _, entry := range os.Environ() {
		key, value, _ := strings.Cut(entry, "=")
		// A path, such as PWD's, only says where something is.
		if IsSecret(key) && len(value) >= distinctive && !isPathList(value) {
			values = append(values, value)
		} else if login := urlLogin.FindStringSubmatch(value); login != nil {
			values = append(values, login[1])
		}
	}
	return values
}

// anyOf returns a pattern for the longest of texts that matches, or nil if there are none.
func anyOf(texts []string) *regexp.Regexp {
	if len(texts) == 0 {
		return nil
	}
	var patterns []string
	for _, text := range slices.SortedFunc(slices.Values(texts), longestFirst) {
		pattern := regexp.QuoteMeta(text)
		if len(text) < distinctive && wholeWord.MatchString(text) {
			pattern = `\b` + pattern + `\b`
		}
		patterns = append(patterns, pattern)
	}
	return regexp.MustCompile(strings.Join(patterns, "|"))
}

var (
	wholeWord = regexp.MustCompile(`^\w+$`)
	plainWord = regexp.MustCompile(`^([a-z]+|[A-Z]+)$`)
	// urlLogin finds the password in a URL, such as a proxy's.
	urlLogin = regexp.MustCompile(`://(?:[^\s/:@]*:)?([^\s/@]+)@`)
	// quotation finds where a message of accelbench's goes on in another's words.
	quotation = regexp.MustCompile(`[\n"]| said: |$`)
)

func replace(pattern *regexp.Regexp, text string, mark func(string) string) string {
	if pattern == nil {
		return text
	}
	return pattern.ReplaceAllStringFunc(text, mark)
}

// foundIn uses no pattern, which would take a second for a large output.
func (e echoes) foundIn(output []byte) bool {
	return slices.ContainsFunc(e.texts, func(text string) bool { return bytes.Contains(output, []byte(text)) })
}

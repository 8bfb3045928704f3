// Package private is the one way by which a user's text, or text that may repeat it, reaches a result
// file, and so a page or a ticket. It keeps what is known to be harmless, since no list of what is
// secret can be complete. Any other value gives way to a mark, by which a comparison sees that it differs.
package private

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/accelbench/accelbench/report/record"
)

// Options say what a file may hold.
type Options struct {
	// Anonymize also takes out the names of nodes, users and folders. It overrides KeepValues.
	Anonymize bool
	// KeepValues leaves nothing out.
	KeepValues bool
	// Steers reports whether a variable is known to be read by a driver or a loader.
	Steers func(key string) bool
}

// A Filter serves all the files of one measurement, so that they name a row alike. It is safe for concurrent use.
type Filter struct {
	options Options
	mark    func(value string) string
	// anonymous changes nothing unless the files are anonymized.
	anonymous func(text string) string
	// hidden holds the values that were left out of the headers.
	hidden []string
	echoes echoes
}

// New returns the headers as they may be stored, and the filter for all else that their files hold.
func New(options Options, headers []record.Header) (*Filter, []record.Header) {
	options.KeepValues = options.KeepValues && !options.Anonymize
	f := &Filter{options: options, mark: marker(), anonymous: func(text string) string { return text }}
	if options.KeepValues {
		return f, headers
	}
	if options.Anonymize {
		f.anonymous = anonymizer(headers...)
	}
	var stored []record.Header
	for _, h := range headers {
		stored = append(stored, f.header(h))
	}
	f.echoes = echoesOf(slices.Concat(f.hidden, inheritedSecrets()), f.anonymous)
	return f, stored
}

func (f *Filter) hide(value string) string {
	f.hidden = append(f.hidden, value)
	return f.mark(value)
}

func (f *Filter) header(given record.Header) record.Header {
	h := given
	h.Driver, h.Flags, h.Env, h.Command = f.Path(given.Driver), nil, map[string]string{}, f.command(given.Command)
	for _, flag := range given.Flags {
		h.Flags = append(h.Flags, f.ownFlag(flag))
	}
	for key, value := range given.Env {
		if variableName.MatchString(key) {
			h.Env[key] = f.variable(key, value)
		} else {
			h.Env[f.hide(key)] = f.hide(value)
		}
	}
	if f.options.Anonymize {
		h.Node, h.Rank = "", ""
		f.leaveOnlyProgramName(&h)
	}
	return h
}

// leaveOnlyProgramName puts one mark for all of a program's arguments, and one for the variables that steer no driver.
func (f *Filter) leaveOnlyProgramName(h *record.Header) {
	if len(h.Command) > 1 {
		h.Command = []string{h.Command[0], f.mark(strings.Join(h.Command[1:], "\x00"))}
	}
	others := ""
	for _, key := range slices.Sorted(maps.Keys(h.Env)) {
		if h.Command != nil && !f.options.Steers(key) {
			others += key + "=" + h.Env[key] + "\x00"
			delete(h.Env, key)
		}
	}
	if others != "" {
		h.Env["(others)"] = f.mark(others)
	}
}

// ownFlag filters one of accelbench's flags. One that is not named here loses any value but a number.
func (f *Filter) ownFlag(flag string) string {
	name, value, _ := strings.Cut(flag, "=")
	switch {
	case isNumber(value), name == "--backend", name == "--only", name == "--target", name == "--device":
		// These are refused unless they name what accelbench or the driver offers.
		return flag
	case name == "--matrix", name == "--kernel":
		return name + "=" + f.Path(value)
	}
	// No program is given this value, so none can repeat it.
	return name + "=" + f.mark(value)
}

func (f *Filter) command(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	stored := []string{f.Path(argv[0])}
	for i, argument := range argv[1:] {
		flag := flagWithValue.FindStringSubmatch(argument)
		switch {
		case asksForSecret(argv[i]):
			argument = f.hide(argument)
		case isNumber(argument), flagName.MatchString(argument):
		case flag == nil:
			argument = f.hide(argument)
		case IsSecret(flag[1]) || !isNumber(flag[2]):
			argument = flag[1] + "=" + f.hide(flag[2])
		}
		stored = append(stored, argument)
	}
	return stored
}

func (f *Filter) variable(key, value string) string {
	known := f.options.Steers(key)
	switch {
	case IsSecret(key):
		return f.hide(value)
	case isNumber(value), known && isSetting(key, value) && f.anonymous(value) == value:
		return value
	case !known || !isPathList(value):
		return f.hide(value)
	case !f.options.Anonymize:
		return value
	}
	// A library keeps its name, which says what it is. A folder's name is the user's own.
	var names []string
	for _, path := range filepath.SplitList(value) {
		if library.MatchString(path) {
			names = append(names, f.Path(path))
		}
	}
	return strings.Join(append(names, f.mark(value)), " ")
}

// Path filters the path of a driver, a library, a program or an input file.
func (f *Filter) Path(path string) string {
	if !f.options.Anonymize || path == "" {
		return path
	}
	return f.anonymous(filepath.Base(path))
}

// Fact filters what a driver says of its device, and a check's answer. Comparisons go by those, so it does not depend on the user's values.
func (f *Filter) Fact(text string) string { return f.anonymous(text) }

// Message filters one of accelbench's own messages. From a line end, a quotation mark or "said:" on, it may hold a driver's words.
func (f *Filter) Message(text string) string {
	text = f.anonymous(text)
	own := quotation.FindStringIndex(text)[0]
	// A value may itself have a line end or a quotation mark in it.
	if f.echoes.inOwnWords != nil {
		for _, at := range f.echoes.inOwnWords.FindAllStringIndex(text, -1) {
			if at[0] < own && own < at[1] {
				own = at[0]
			}
		}
	}
	return replace(f.echoes.inOwnWords, text[:own], f.mark) + replace(f.echoes.inText, text[own:], f.mark)
}

// Text filters what a driver printed.
func (f *Filter) Text(text string) string {
	return replace(f.echoes.inText, f.anonymous(text), f.mark)
}

// Printed filters free text from the user's program, which may hold anything that the program can read.
func (f *Filter) Printed(text string) string {
	if f.options.KeepValues {
		return text
	}
	return ""
}

// PrintedName filters the name of a benchmark that the user's program printed.
func (f *Filter) PrintedName(name string) string {
	// A function's name stays even if an argument selected it, as in "go test -bench Encode".
	function := functionName.FindString(name)
	return function + replace(f.echoes.inNames, f.anonymous(name[len(function):]), f.mark)
}

// Digest filters the digest of an output. Guesses at a value that the output repeats could be tried against a plain one.
func (f *Filter) Digest(digest string, output []byte) string {
	if f.echoes.foundIn(output) {
		return f.mark(digest)
	}
	return digest
}

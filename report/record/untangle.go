package record

import (
	"bytes"
	"regexp"
)

// This file separates JSON from what a driver, a launcher or a CI system printed around and within it.

// Google Benchmark and nvbench both write one JSON object with an array "benchmarks".
var documentKey = regexp.MustCompile(`"benchmarks"\s*:\s*\[|"nvbandwidth"\s*:`)

// holdsDocument reports whether such an object starts in the first bytes of an input, before any result in text.
func holdsDocument(head []byte) bool {
	offset := 0
	for whole := range bytes.Lines(head) {
		line, _ := unwrap(whole)
		if bytes.HasPrefix(line, []byte(resultPrefix)) || bytes.HasPrefix(line, []byte(marker)) {
			break
		}
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
			return documentKey.Match(head[offset:])
		}
		offset += len(whole)
	}
	return false
}

// jsonLines are the lines of JSON that one stream has.
type jsonLines struct {
	text []byte
	// numbers holds the place of each in the input.
	numbers []int
	// depth counts the brackets that are open.
	depth int
}

// untangle gives each stream its JSON, and reads the lines outside any as text.
func (in *input) untangle(text []byte) {
	for whole := range bytes.Lines(text) {
		if in.line++; in.err != nil {
			return
		}
		in.unterminated = !bytes.HasSuffix(whole, []byte("\n"))
		line, rank := unwrap(withoutLineEnd(whole))
		s, trimmed := in.stream(rank), bytes.TrimSpace(line)
		if len(trimmed) == 0 {
			continue
		}
		nesting, isJSON := scanJSON(trimmed)
		// A line that starts as JSON does is left for the decoder, which says what is wrong with it.
		isJSON = isJSON || trimmed[0] == '"' || bytes.HasPrefix(trimmed, []byte(`{"`))
		switch {
		case s.json.depth <= 0 && (!isJSON || trimmed[0] != '{'):
			in.route(in.stream(""), withoutLineEnd(whole))
		case isJSON:
			s.json.add(trimmed, in.line, nesting)
		default:
			// Google Benchmark runs the next benchmark before it ends the line of the last.
			message := bytes.TrimLeft(trimmed, "}]")
			if closers := len(trimmed) - len(message); closers > 0 {
				s.json.add(trimmed[:closers], in.line, -closers)
			}
			in.warn(nil, in.line, "skipped a message within the JSON: "+excerpt(string(message)))
		}
	}
}

func (j *jsonLines) add(line []byte, number, nesting int) {
	if len(j.text) > 0 {
		j.text = append(j.text, '\n')
	}
	j.text, j.numbers, j.depth = append(j.text, line...), append(j.numbers, number), j.depth+nesting
}

// scanJSON returns how many more brackets a line opens than it closes, and whether it has nothing but JSON's tokens.
func scanJSON(line []byte) (nesting int, isJSON bool) {
	isJSON = true
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '{', '[':
			nesting++
		case '}', ']':
			nesting--
		case ',', ':', ' ', '\t', '\r':
		case '"':
			for i++; i < len(line) && line[i] != '"'; i++ {
				if line[i] == '\\' {
					i++
				}
			}
		default:
			word := line[i:]
			if end := bytes.IndexAny(word, "{}[],: \t\r\""); end >= 0 {
				word = word[:end]
			}
			i += len(word) - 1
			_, isNumber := parseAnyDecimal(word, 0)
			isJSON = isJSON && (isNumber || string(word) == "true" || string(word) == "false" || string(word) == "null" || string(word) == "-NaN")
		}
	}
	return nesting, isJSON
}

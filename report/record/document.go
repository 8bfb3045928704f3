package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// A document is one JSON object with results. It is read an entry at a time, so that
// warnings have a line and a crash loses only the entry that it cut.
type document struct {
	*input
	*builder
	google googleNotes
	// sampleFiles holds the files that nvbench's states name, by the state's name.
	sampleFiles map[string]sampleFile
	// gpus holds the model of each of nvbench's devices, by its index.
	gpus map[string]string
	// owners lists, for each name, the benchmarks of the file that have it.
	owners map[string][]benchmarkID
}

// A benchmarkID tells apart the benchmarks of one document, which need not have different names.
type benchmarkID struct{ family, instance int }

// uniqueName returns the name for the first benchmark that has it, and adds "#2", "#3" and so on for others.
func (doc *document) uniqueName(name string, id benchmarkID) string {
	at := slices.Index(doc.owners[name], id)
	if at < 0 {
		if at = len(doc.owners[name]); at == maxNamesakes {
			doc.fail(fmt.Errorf("more than the limit of %d benchmarks are named %s", maxNamesakes, excerpt(name)))
		} else if at == 1 {
			doc.warn(doc.run, doc.line, fmt.Sprintf(`several benchmarks are named %s; the later ones are numbered from "#2"`, excerpt(name)))
		}
		doc.owners[name] = append(doc.owners[name], id)
	}
	if at == 0 {
		return name
	}
	return name + "#" + strconv.Itoa(at+1)
}

// A jsonText decodes JSON and keeps the input's line number up to date.
type jsonText struct {
	*json.Decoder
	text    []byte
	counted int
	// numbers holds the input's number for each line from the present one on.
	numbers []int
	line    *int
}

// readDocuments reads an input that has JSON in it.
func (in *input) readDocuments(r *bufio.Reader) []*Run {
	text, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
	if len(text) > maxDocument {
		err = fmt.Errorf("the JSON is larger than the limit of %d MiB", maxDocument>>20)
	}
	if err != nil {
		in.endInput(err)
	}
	in.untangle(text)
	var runs []*Run
	for _, s := range in.ordered {
		runs = append(runs, s.finish()...)
		if len(s.json.text) > 0 {
			runs = append(runs, s.documents()...)
		}
	}
	return runs
}

// documents reads the objects that follow one another in a stream's JSON.
func (s *stream) documents() []*Run {
	in, text := s.input, s.json.text
	blankNonFinite(text)
	j := &jsonText{Decoder: json.NewDecoder(bytes.NewReader(text)), text: text, numbers: s.json.numbers, line: &in.line}
	var runs []*Run
	for in.err == nil {
		if next := j.advance(); len(next) == 0 {
			break
		} else if next[0] != '{' {
			in.warn(nil, in.line, "skipped the text that follows the JSON: "+excerpt(string(next[:min(len(next), maxPrefix)])))
			break
		}
		doc := &document{input: in, builder: s.addBuilder(Header{}, unitMetadata{}), owners: map[string][]benchmarkID{}}
		doc.google = googleNotes{map[string]bool{}, map[string]googleTimes{}}
		doc.sampleFiles = map[string]sampleFile{}
		err := doc.read(j)
		cutShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		switch {
		case cutShort:
			doc.run.Partial = true
			in.warn(doc.run, in.line, "the JSON is cut short")
		case err != nil:
			in.fail(fmt.Errorf("cannot read the JSON that starts here: %w", err))
		}
		doc.useGoogleAggregates()
		run := doc.finish("", in.reader)
		markAdvisory(run.Results)
		doc.useSampleFiles(run.Results)
		if runs = append(runs, doc.splitByGPU(run)...); cutShort {
			break
		}
	}
	return runs
}

// advance moves the line number to the next value, and returns the text from there on.
func (j *jsonText) advance() []byte {
	rest := bytes.TrimLeft(j.text[j.InputOffset():], ",: \t\r\n")
	end := max(len(j.text)-len(rest), j.counted)
	j.numbers = j.numbers[bytes.Count(j.text[j.counted:end], []byte("\n")):]
	*j.line, j.counted = j.numbers[0], end
	return rest
}

func (doc *document) read(j *jsonText) error {
	if _, err := j.Token(); err != nil {
		return err
	}
	for j.More() {
		key, err := j.Token()
		if err != nil {
			return err
		}
		if next := j.advance(); key == "benchmarks" && bytes.HasPrefix(next, []byte("[")) {
			err = doc.readEntries(j)
		} else {
			err = doc.readSection(j, key)
		}
		if err != nil {
			return err
		}
	}
	_, err := j.Token()
	return err
}

func (doc *document) readSection(j *jsonText, key json.Token) error {
	var section json.RawMessage
	if err := j.Decode(&section); err != nil {
		return err
	}
	switch key {
	case "context":
		doc.googleContext(section)
	case "meta":
		doc.nvbenchMeta(section)
	case "devices":
		doc.nvbenchDevices(section)
	case "nvbandwidth":
		return doc.nvbandwidth(section)
	}
	return nil
}

func (doc *document) readEntries(j *jsonText) error {
	if _, err := j.Token(); err != nil {
		return err
	}
	for index := 0; j.More(); index++ {
		j.advance()
		var entry json.RawMessage
		if err := j.Decode(&entry); err != nil {
			return err
		}
		var fields map[string]json.RawMessage
		err := json.Unmarshal(entry, &fields)
		switch {
		case err != nil:
			err = errors.New("it is not an object")
		case fields["states"] != nil:
			err = doc.nvbenchEntry(entry, index)
		default:
			err = doc.googleEntry(entry, fields)
		}
		if err != nil {
			doc.warn(doc.run, doc.line, "skipped an entry: "+err.Error())
		}
	}
	_, err := j.Token()
	return err
}

// addNumber adds a sample from a JSON number, or from a string that holds one.
func (doc *document) addNumber(name, written string, number json.RawMessage) {
	u := newUnit(written)
	value, ok := u.parse(bytes.Trim(number, `"`))
	if !ok || !u.valid(value) {
		doc.warn(doc.run, doc.line, fmt.Sprintf("skipped a value of %s in %s that cannot be a measurement", excerpt(name), excerpt(written)))
		return
	}
	b := doc.lookup("", []byte(name), doc.names)
	if b.add(u.name, value); len(b.metrics) > maxMetrics {
		doc.fail(errManyUnits)
	}
}

func (doc *document) addOutcome(name string, o Outcome, reason string) {
	doc.lookup("", []byte(name), doc.names).end(outcomeRecord{Outcome: o, Reason: reason})
}

// blankNonFinite turns the bare NaN and Infinity that Google Benchmark prints,
// and JSON forbids, into empty strings that take as much room.
func blankNonFinite(text []byte) {
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range []string{"NaN", "-NaN", "Infinity", "-Infinity"} {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					i += copy(text[i:], fmt.Sprintf("%-*s", len(word), `""`)) - 1
					break
				}
			}
		}
	}
}

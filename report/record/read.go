package record

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// The limits on one input. docs/formats.md states the main ones.
const (
	maxLine     = 64 << 20
	maxDocument = 256 << 20
	maxUnpacked = 1 << 30
	// Results pack 5 to 50 times, and gzip cannot pass 1,032. Refusing on the
	// ratio, once past ratioFloor, is much quicker than unpacking to the limit.
	maxRatio     = 500
	ratioFloor   = 32 << 20
	maxRuns      = 100_000
	maxNamesakes = 1000
	maxMetrics   = 256
	maxWarnings  = 100
	// maxLogLine holds a row of a matrix of thousands of devices.
	maxLogLine = 64 << 10
	// maxSampleBytes covers all of an input's sample files, since its states can all name the same one.
	maxSampleBytes = 256 << 20
)

// errNoResults marks an input that is not a result file, as opposed to one that cannot be read.
var errNoResults = errors.New("no benchmark results")

var (
	errLongLine  = fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)
	errManyUnits = fmt.Errorf("a benchmark has more than the limit of %d units", maxMetrics)
)

func errNewer(format string, version, known int) error {
	return fmt.Errorf("the file is in version %d of %s, and this accelbench reads up to version %d: upgrade accelbench", version, format, known)
}

// Read reads the runs in r, whose format it recognises by content; source names r in
// messages. One input holds several runs when it has several ranks, several of
// accelbench's files, or results under different "key: value" lines.
// An input with neither a result nor a finding is an error.
func Read(r io.Reader, source string) ([]*Run, error) { return newReader().read(r, source, "") }

// A reader holds what is worth keeping from one input to the next.
type reader struct {
	buffer     *bufio.Reader
	names      interner
	units      map[string]*unit
	directions unitDirections
}

func newReader() *reader {
	return &reader{bufio.NewReaderSize(nil, 64<<10), interner{}, map[string]*unit{}, unitDirections{}}
}

// An input is the state of reading one file.
type input struct {
	*reader
	source string
	// path is empty unless the input was opened as a file. Only then is anything read from beside it.
	path string
	line int
	// unterminated is set while reading a last line that has no newline.
	unterminated bool
	truncated    bool
	// endedEarly is set if a run ended before its first result.
	endedEarly bool
	err        error

	streams  map[string]*stream
	ordered  []*stream
	runCount int
	// logs are those of the streams in which a tool's test has begun.
	logs []*toolLog
	// sampleBytes is how much has been read of nvbench's sample files.
	sampleBytes int64

	warnings []warning
	unlisted int

	// values are those of the line being read.
	values []measurement
	// measured holds the units of the results so far.
	measured                map[*unit]bool
	lastUnits, lastMeasured [maxMetrics]*unit
}

type warning struct {
	run  *Run // nil when it is about no run in particular
	text string
}

func (rd *reader) read(r io.Reader, source, path string) ([]*Run, error) {
	return rd.newInput(source, path).read(r)
}

func (rd *reader) newInput(source, path string) *input {
	return &input{reader: rd, source: source, path: path, streams: map[string]*stream{}, measured: map[*unit]bool{}}
}

func (in *input) read(r io.Reader) ([]*Run, error) {
	in.buffer.Reset(r)
	text, err := decode(in.buffer)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.source, err)
	}
	var runs []*Run
	head, _ := text.Peek(text.Size()) // an error comes back when the reading gets there
	if holdsDocument(head) {
		runs = in.readDocuments(text)
	} else {
		runs = in.readLines(text)
	}
	if in.err != nil {
		return nil, in.err
	}
	return in.conclude(runs)
}

// endInput takes the error that ended the reading.
func (in *input) endInput(err error) {
	switch {
	case err == io.EOF:
	case errors.Is(err, io.ErrUnexpectedEOF):
		in.warn(nil, in.line, "the compressed data is cut short")
		in.truncated = true
	default:
		in.fail(err)
	}
}

func (in *input) newBuilder(h Header, facts unitMetadata) *builder {
	if in.runCount++; in.runCount > maxRuns {
		in.fail(fmt.Errorf("more than the limit of %d runs", maxRuns))
	}
	return &builder{run: &Run{Header: h, Source: in.source}, facts: facts}
}

// position is "file:line", or the file alone for line 0.
func (in *input) position(line int) string {
	if line == 0 {
		return in.source
	}
	return in.source + ":" + strconv.Itoa(line)
}

func (in *input) fail(err error) {
	if in.err == nil {
		in.err = fmt.Errorf("%s: %w", in.position(in.line), err)
	}
}

func (in *input) warn(run *Run, line int, message string) {
	if len(in.warnings) == maxWarnings {
		in.unlisted++
		return
	}
	in.warnings = append(in.warnings, warning{run, in.position(line) + ": " + message})
}

// conclude drops the runs that hold nothing, and hands out the warnings.
func (in *input) conclude(runs []*Run) ([]*Run, error) {
	isEmpty := func(r *Run) bool { return r == nil || len(r.Results)+len(r.Findings) == 0 }
	for _, run := range runs {
		run.Partial = run.Partial || in.truncated && run.Format == 0
		if isEmpty(run) && run.Partial {
			in.endedEarly = true
			in.warn(nil, 0, "the run"+run.describeOrigin()+" ended before its first result")
		}
	}
	if runs = slices.DeleteFunc(runs, isEmpty); len(runs) == 0 {
		if len(in.warnings) > 0 {
			return nil, fmt.Errorf("%s: %w (%s)", in.source, errNoResults, in.warnings[0].text)
		}
		return nil, fmt.Errorf("%s: %w in the format of accelbench, go test, Google Benchmark's JSON, nvbench's, OSU, nccl-tests, nvbandwidth, ucx_perftest or BabelStream", in.source, errNoResults)
	}
	if in.unlisted > 0 {
		in.warnings = append(in.warnings, warning{nil, fmt.Sprintf("%s: %d more warnings are not listed", in.source, in.unlisted)})
	}
	for _, w := range in.warnings {
		if isEmpty(w.run) {
			w.run = runs[0]
		}
		w.run.Warnings = append(w.run.Warnings, w.text)
	}
	return runs, nil
}

func (r *Run) describeOrigin() string {
	text := ""
	if r.Rank != "" {
		text += " of rank " + r.Rank
	}
	if r.Node != "" {
		text += " on " + excerpt(r.Node)
	}
	return text
}

// excerpt quotes input for a message, so that it can neither flood nor steer a terminal.
func excerpt(text string) string {
	const limit = 120
	if len(text) > limit {
		return strconv.Quote(text[:limit]) + "..."
	}
	return strconv.Quote(text)
}

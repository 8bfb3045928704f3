package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// foldWidth keeps metadata lines within 1 KiB, which a launcher's line buffer
// passes on whole, and far under the 64 KiB at which benchstat stops reading.
const foldWidth = 960

// A Value is one metric of a sample.
type Value struct {
	Value float64
	// Unit is normalised, as in [Result]: Seconds, "p99-sec/op", "B/s", "code-bytes".
	Unit string
	// Exact declares that every value in this unit is free of noise.
	Exact bool
}

// A Writer writes one run as a result file. Nothing reaches the underlying
// writer before Flush or Close, which report the first error, now or earlier.
// White space in a name or unit is written as "_", as the testing package does.
// A Writer is not safe for concurrent use.
type Writer struct {
	out   io.Writer
	round bytes.Buffer
	// declared holds the "Unit" lines that have been written.
	declared map[string]bool
	goTest   bool
	closed   bool
	err      error
}

// NewWriter starts a run. It sets the header's Format itself.
func NewWriter(w io.Writer, h Header) *Writer { return newWriter(w, runRecord{Header: h}) }

// NewTestWriter starts a run on the standard output of "go test -bench", where
// the testing package prints the samples and the Writer only what surrounds them.
// Flush it before the first benchmark prints. Readers count those samples
// although no Flush follows them, and drop their GOMAXPROCS suffix.
func NewTestWriter(w io.Writer, h Header) *Writer {
	return newWriter(w, runRecord{Header: h, GoTest: true})
}

// ResumeWriter adds rounds to a run, if w appends to the text of a [Saved].
func ResumeWriter(w io.Writer) *Writer { return &Writer{out: w, declared: map[string]bool{}} }

func newWriter(out io.Writer, run runRecord) *Writer {
	w := &Writer{out: out, declared: map[string]bool{}, goTest: run.GoTest}
	run.Format = formatVersion
	writeRecord(w, kindRun, run)
	return w
}

// Device records what a backend ran on, replacing any earlier record of that backend.
func (w *Writer) Device(d Device) { writeRecord(w, kindDevice, d) }

// Case describes a case, replacing any earlier description.
func (w *Writer) Case(c Case) {
	c.Name = oneField(c.Name)
	writeRecord(w, kindCase, c)
}

// Finding records a check's answer. It replaces an earlier answer of that name, unless that was a Fail.
func (w *Writer) Finding(f Finding) {
	f.Name = oneField(f.Name)
	writeRecord(w, kindFinding, f)
}

// Outcome records how a benchmark ended. Any outcome but OK voids the samples
// of that name, whether they were written earlier or later.
func (w *Writer) Outcome(name string, o Outcome, reason, log string) {
	if o != OK {
		writeRecord(w, kindOutcome, outcomeRecord{oneField(name), o, reason, log, Tally{}})
	}
}

// Faults is like Outcome, for a benchmark that is run on after a fault. It replaces any earlier tally.
func (w *Writer) Faults(name string, o Outcome, reason string, tally Tally) {
	writeRecord(w, kindOutcome, outcomeRecord{oneField(name), o, reason, "", tally})
}

// Sample records one round's values for a benchmark. A value that cannot have
// been measured, such as NaN or a negative time, gives it the outcome Failed.
func (w *Writer) Sample(name string, iterations int, values ...Value) {
	if len(values) == 0 {
		return
	}
	line := fmt.Appendf(nil, "%s%s\t%d", resultPrefix, oneField(name), max(iterations, 1))
	for _, v := range values {
		if !newUnit(v.Unit).valid(v.Value) {
			w.Outcome(name, Failed, fmt.Sprintf("measured %v %s", v.Value, v.Unit), "")
			return
		}
		unit, shift := oneField(v.Unit), 0
		if prefix, ok := strings.CutSuffix(unit, Seconds); ok && (prefix == "" || strings.HasSuffix(prefix, "-")) {
			unit, shift = prefix+"ns/op", 9
		}
		if v.Exact {
			w.declare(unit, "assume=exact")
		}
		line = fmt.Appendf(line, "\t%s %s", shiftedDecimal(v.Value, shift), unit)
	}
	w.round.Write(append(line, '\n'))
}

// Direction declares which way is better for every value in a unit. Without it, readers go by the unit's name.
func (w *Writer) Direction(unit string, higherIsBetter bool) {
	if higherIsBetter {
		w.declare(oneField(unit), "better=higher")
	} else {
		w.declare(oneField(unit), "better=lower")
	}
}

// Exact declares that a unit has no noise. Sample does so by itself, so this is for values that the testing package prints.
func (w *Writer) Exact(unit string) { w.declare(oneField(unit), "assume=exact") }

func (w *Writer) declare(unit, metadata string) {
	if line := "Unit " + unit + " " + metadata + "\n"; !w.declared[line] {
		w.declared[line] = true
		w.round.WriteString(line)
	}
}

// Flush commits all that was recorded since the last Flush as one round, in a single Write.
func (w *Writer) Flush() error {
	if w.round.Len() == 0 {
		return w.err
	}
	return w.commit(kindRound)
}

// Close commits the last round and marks the run whole; a run that was never
// closed reads as Partial. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.closed {
		return w.err
	}
	err := w.commit(kindEnd)
	w.closed = true
	return err
}

func (w *Writer) commit(kind string) error {
	defer w.round.Reset()
	if w.closed && w.err == nil {
		w.err = errors.New("the run is already closed")
	}
	if w.err != nil {
		return w.err
	}
	w.round.WriteString(marker + kind + "\n")
	text := w.round.Bytes()
	if w.goTest {
		// The testing package may have printed a name and not yet ended its line.
		text = append([]byte{'\n'}, text...)
	}
	_, w.err = w.out.Write(text)
	return w.err
}

type metadata interface {
	runRecord | Device | Case | outcomeRecord | Finding
}

func writeRecord[T metadata](w *Writer, kind string, record T) {
	text, err := json.Marshal(record)
	if err != nil && w.err == nil {
		w.err = err
	}
	// Readers look for the marker anywhere in a line, so a quoted log must not hold one.
	text = bytes.ReplaceAll(text, []byte(marker), []byte(`\u0023`+marker[1:]))
	for len(text) > foldWidth {
		end := foldWidth
		for !utf8.RuneStart(text[end]) {
			end--
		}
		fmt.Fprintf(&w.round, "%s%s %s%c\n", marker, kind, text[:end], continues)
		kind, text = kindContinued, text[end:]
	}
	fmt.Fprintf(&w.round, "%s%s %s\n", marker, kind, text)
}

// oneField makes s a single field of a result line.
func oneField(s string) string {
	if s == "" {
		return "_"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, s)
}

// shiftedDecimal prints v×10^shift by moving the decimal point. Multiplying
// would round, and reading the file would not give v back.
func shiftedDecimal(v float64, shift int) string {
	if v == 0 {
		return "0"
	}
	if v < 0 {
		return "-" + shiftedDecimal(-v, shift)
	}
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	digits := strings.Replace(mantissa, ".", "", 1)
	switch point := exponent + shift + 1; {
	case point < -6 || point > 21:
		return mantissa + "e" + strconv.Itoa(point-1)
	case point <= 0:
		return "0." + strings.Repeat("0", -point) + digits
	case point < len(digits):
		return digits[:point] + "." + digits[point:]
	default:
		return digits + strings.Repeat("0", point-len(digits))
	}
}

// Package toollog reads what the benchmarks that clusters already run print: OSU's, nccl-tests
// and rccl-tests, nvbandwidth, ucx_perftest and BabelStream. It names their rows and units,
// and leaves the numbers as they were printed.
//
// Its API is no promise, and may change in any release.
package toollog

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// A Test is what one process of a tool printed.
type Test struct {
	// Case is "Family/case".
	Case string
	// Node and Driver are empty unless the log names them.
	Node, Driver string
	Rows         []Row
	// Fault says why the test did not reach a good end.
	Fault string
	// CutShort is set if the log ends within the test, and does not say why.
	CutShort bool
}

// A Row is one size, pair or kernel of a test.
type Row struct {
	// Name lacks the size, which is in bytes, or NoSize.
	Name string
	Size int64
	Line int
	// Values starts with the one that the tool takes for its measure.
	Values []Value
	// Wrong is what the tool's own check found, and Waived is set if the tool chose not to run the row.
	Wrong  string
	Waived bool
}

// NoSize is the size of a row that has none.
const NoSize = -1

// A Value is a number with its unit, in the spelling of Go's benchmarks: "us/op", "bus-GB/s".
type Value struct{ Number, Unit string }

// A Reader reads the output of one process after another, a line at a time.
type Reader struct {
	// Begin is called at the first line of each test. The test is whole once Close has returned.
	Begin func(*Test)
	// Warn is given a line's number, a message, and the text that it is about, if any.
	Warn func(line int, message, text string)

	test *Test
	// tool reads the lines of test.
	tool tool
	// unfinished is set while the tool owes a line that ends its table, and concluded once it has said that it is done.
	unfinished, concluded bool
	line                  int
	unterminated          bool
	// unnamed counts the tests of nccl-tests that did not name their collective.
	unnamed int
}

// A tool holds what one test's lines have said so far.
type tool interface {
	// read reports whether the line is the test's own. It leaves alone one that starts the next test.
	read(r *Reader, line string) bool
	end(r *Reader)
}

// starters each begin a test if the line is one that their tool prints first.
var starters = []func(*Reader, string) bool{startOSU, startNCCL, startNVBandwidth, startUCX, startBabelStream}

// Read reports whether the line is one of a tool's. unterminated is set for a last line with no newline.
func (r *Reader) Read(text string, number int, unterminated bool) bool {
	r.line, r.unterminated = number, unterminated
	line := strings.Join(strings.Fields(text), " ")
	if line == "" {
		return false
	}
	if r.tool != nil && r.tool.read(r, line) {
		return true
	}
	for _, start := range starters {
		if start(r, line) {
			r.tool.read(r, line)
			return true
		}
	}
	return false
}

func (r *Reader) begin(name string, t tool) bool {
	if r.unfinished {
		r.fail("it stopped before its end, and the next test began")
	}
	r.Close()
	r.test, r.tool, r.unfinished, r.concluded = &Test{Case: name}, t, false, false
	r.Begin(r.test)
	return true
}

// Close ends the last test.
func (r *Reader) Close() {
	if r.tool == nil {
		return
	}
	r.tool.end(r)
	if len(r.test.Rows) == 0 && (r.unfinished || !r.concluded) {
		r.fail("it stopped before its first result")
	}
	if r.unfinished && r.test.Fault == "" {
		r.test.CutShort = true
		r.Warn(r.line, "the log ends before "+r.test.Case+" does", "")
	}
	r.tool = nil
}

// fail keeps the first fault, which is the cause of any later one.
func (r *Reader) fail(reason string) { r.test.Fault = cmp.Or(r.test.Fault, reason) }

// wrongResults are the words with which the tools report that a result did not check out.
var wrongResults = []string{
	"Validation failed on ", "FAILED validation", "DATA VALIDATION ERROR", "Invalid value when checking the pattern",
}

// aborts are the words with which the tools, MPI libraries, Slurm and shells report the death of a process.
var aborts = []string{
	"Test NCCL failure", "Test CUDA failure", "Test HIP failure", ": Test failure ", "Test timeout (", " in expression ", "Failed to run test",
	"MPI_ABORT was invoked", "called MPI_Abort", "*** An error occurred in MPI_", "Fatal error in PMPI_", "Fatal error in MPI_",
	"BAD TERMINATION", "exited on signal", "exited with non-zero status", "*** Process received signal", "Caught signal ",
	": Exited with exit code", ": Out Of Memory", ": Killed", " CANCELLED AT ", "Segmentation fault", "(core dumped)", "terminate called ",
}

func containsAny(line string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(line, phrase) })
}

// ReportsWrong reports whether a line says that a tool's result is wrong. Some say so on standard error alone, and exit with 0.
func ReportsWrong(line string) bool { return containsAny(line, wrongResults) }

// ReportsFault reports whether a line says that a result is wrong, or that a process died.
func ReportsFault(line string) bool { return ReportsWrong(line) || containsAny(line, aborts) }

// Fault takes a line for which [ReportsFault] holds. It may come from another rank than the one that prints the table.
func (r *Reader) Fault(line string) {
	const longest = 200
	if line = strings.Join(strings.Fields(line), " "); r.tool != nil && !r.concluded {
		r.fail(strings.ToValidUTF8(line[:min(len(line), longest)], ""))
	}
}

// slug turns a title such as "MPI All-to-All Latency" into one level of a name.
func slug(title string) string {
	isBreak := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '.' }
	return strings.Join(strings.FieldsFunc(strings.ToLower(title), isBreak), "-")
}

// key returns one level of a name, or nothing for an empty value.
func key(name, value string) string {
	if value = slug(value); value == "" {
		return ""
	}
	return "/" + name + "=" + value
}

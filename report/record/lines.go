package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

var errLongLine = fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)

var (
	colourCode = regexp.MustCompile("\x1b(?:\\[[0-9;:?]*[A-Za-z]|\\(B)")
	// logStamp matches the times that CI systems and ts(1) put before each line, with the
	// job and step of "gh run view --log" before them and GitLab's stream number after.
	logStamp = regexp.MustCompile(`^(?:[^\t]*\t[^\t]*\t\x{FEFF}?)?\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?` +
		`\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?(?: \d\d[OE][ +]|[ \t]|$)`)
	// rankLabel matches "srun --label", "mpiexec -prepend-rank" and "mpirun --tag-output".
	rankLabel = regexp.MustCompile(`^(?: *(\d{1,9}):(?: |$)|\[(\d{1,9})\] |\[[^,\]]+,(\d{1,9})\]<std(?:out|err)>: ?)`)
)

// maxPrefix bounds how much of a line the patterns above look at.
const maxPrefix = 256

// readLines reads Go benchmark text, however it was wrapped on its way into the file.
func (in *input) readLines(r *bufio.Reader) []*Run {
	plain := in.stream("")
	var long []byte
	for in.err == nil {
		line, err := r.ReadSlice('\n')
		if len(line) > 0 && long == nil {
			in.line++
		}
		if err == bufio.ErrBufferFull || long != nil {
			if long = append(long, line...); len(long) > maxLine {
				in.fail(errLongLine)
				break
			}
			if err == bufio.ErrBufferFull {
				continue
			}
			line, long = long, nil
		}
		in.unterminated = err != nil
		in.route(plain, bytes.TrimRight(line, "\r\n"))
		if err != nil {
			in.endLines(err)
			break
		}
	}
	var runs []*Run
	for _, s := range in.ordered {
		runs = append(runs, s.finish()...)
	}
	return runs
}

func (in *input) endLines(err error) {
	switch {
	case err == io.EOF:
	case errors.Is(err, io.ErrUnexpectedEOF):
		in.warn(nil, in.line, "the compressed data is cut short")
		in.truncated = true
	default:
		in.fail(err)
	}
}

// route strips a line of what terminals, CI systems and launchers added, and hands it to its stream.
func (in *input) route(s *stream, line []byte) {
	if bytes.IndexByte(line, '\r') >= 0 {
		// A progress bar, or a file whose lines end in CR alone.
		last := in.unterminated
		end := bytes.LastIndexByte(line, '\r')
		in.unterminated = false
		for part := range bytes.SplitSeq(line[:end], []byte("\r")) {
			in.route(s, part)
		}
		line, in.unterminated = line[end+1:], last
	}
	// Concatenated files keep their byte order marks.
	line = bytes.TrimPrefix(withoutColour(line), []byte("\uFEFF"))
	if len(line) == 0 {
		return
	}
	if !startsBare(line) {
		line = line[len(logStamp.Find(line[:min(len(line), maxPrefix)])):]
		if match := rankLabel.FindSubmatch(line[:min(len(line), maxPrefix)]); match != nil {
			s = in.stream(withoutLeadingZeros(string(match[1]) + string(match[2]) + string(match[3])))
			line = line[len(match[0]):]
		}
	}
	if len(line) > 0 && !s.event(line) {
		s.text(line)
	}
}

// startsBare spares nearly every line of a plain file the patterns. A CI job may be called "Benchmarks", so
// a line that starts like a result must also lack the colons of a time.
func startsBare(line []byte) bool {
	return line[0] == marker[0] || line[0] == '{' || bytes.HasPrefix(line, []byte(resultPrefix)) && bytes.IndexByte(line, ':') < 0
}

func withoutColour(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	return colourCode.ReplaceAll(line, nil)
}

func withoutLeadingZeros(number string) string {
	return strings.TrimLeft(number[:len(number)-1], "0") + number[len(number)-1:]
}

func (in *input) stream(rank string) *stream {
	s := in.streams[rank]
	if s == nil {
		s = &stream{input: in, rank: rank, facts: unitFacts{}, foreign: map[string]*draft{}, suffixGroups: make([][]*draft, 1)}
		in.streams[rank] = s
		if in.ordered = append(in.ordered, s); len(in.ordered) > maxRuns {
			in.fail(fmt.Errorf("more than the limit of %d ranks", maxRuns))
		}
	}
	return s
}

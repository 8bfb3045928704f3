package record

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"regexp"
)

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

// readLines reads results in text, however it was wrapped on its way into the file.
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
		if line = withoutLineEnd(line); len(line) > 0 {
			in.route(plain, line)
		}
		if err != nil {
			in.endInput(err)
			break
		}
	}
	var runs []*Run
	for _, s := range in.ordered {
		runs = append(runs, s.finish()...)
	}
	return runs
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
	line, rank := unwrap(line)
	if rank != "" {
		s = in.stream(rank)
	}
	if len(line) > 0 && !s.event(line) {
		s.text(line)
	}
}

// unwrap removes a line's colour codes, its time and its rank's label.
func unwrap(line []byte) (rest []byte, rank string) {
	// Concatenated files keep their byte order marks.
	return cutRank(withoutStamp(bytes.TrimPrefix(withoutColour(line), []byte("\uFEFF"))))
}

func withoutStamp(line []byte) []byte {
	head := line[:min(len(line), maxPrefix)]
	// The pattern costs more than the rest of a line's reading, so look for ":mm:" first.
	for rest := head; ; {
		at := bytes.IndexByte(rest, ':')
		if rest = rest[at+1:]; at < 0 || len(rest) < 3 {
			return line
		}
		if isDigit(rest[0]) && rest[2] == ':' {
			return line[len(logStamp.Find(head)):]
		}
	}
}

func cutRank(line []byte) (rest []byte, rank string) {
	if text := bytes.TrimLeft(line, " "); len(text) == 0 || !isDigit(text[0]) && text[0] != '[' {
		return line, ""
	}
	match := rankLabel.FindSubmatch(line[:min(len(line), maxPrefix)])
	if match == nil {
		return line, ""
	}
	number := bytes.Join(match[1:], nil)
	return line[len(match[0]):], cmp.Or(string(bytes.TrimLeft(number, "0")), "0")
}

func withoutLineEnd(line []byte) []byte {
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line
}

func withoutColour(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	return colourCode.ReplaceAll(line, nil)
}

func (in *input) stream(rank string) *stream {
	s := in.streams[rank]
	if s == nil {
		s = &stream{input: in, rank: rank, facts: unitMetadata{}, byConfig: map[uint64]*builder{}, suffixGroups: make([][]*builder, 1)}
		in.streams[rank] = s
		if in.ordered = append(in.ordered, s); len(in.ordered) > maxRuns {
			in.fail(fmt.Errorf("more than the limit of %d ranks", maxRuns))
		}
	}
	return s
}

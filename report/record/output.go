package record

import (
	"bufio"
	"bytes"
	"errors"

	"github.com/accelbench/accelbench/report/record/toollog"
)

// ReadOutput reads the results that a program printed. Unlike [Read], it takes output that
// has none for no error, unless it ends within a list of results.
func ReadOutput(stdout, stderr []byte) (runs []*Run, warnings []string, err error) {
	text := bytes.NewBuffer(bytes.Clone(stdout))
	for line := range bytes.Lines(stderr) {
		if toollog.ReportsWrong(string(line)) {
			text.WriteString("\n" + string(line))
		}
	}
	rd := newReader()
	// JSON is found within the buffer, and a program may print any amount before it.
	rd.buffer = bufio.NewReaderSize(nil, max(text.Len()+1, rd.buffer.Size()))
	in := rd.newInput("standard output", "")
	runs, err = in.read(text)
	for _, w := range in.warnings {
		warnings = append(warnings, w.text)
	}
	if errors.Is(err, errNoResults) && !in.endedEarly {
		err = nil
	}
	return runs, warnings, err
}

// PlainText removes colour codes from a program's output, and ends each line, and each state of a progress line, with a newline alone.
func PlainText(output []byte) []byte {
	text := make([]byte, 0, len(output))
	for line := range bytes.Lines(withoutColour(output)) {
		text = append(append(text, bytes.ReplaceAll(withoutLineEnd(line), []byte("\r"), []byte("\n"))...), '\n')
	}
	return text
}

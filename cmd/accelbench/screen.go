package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/accelbench/accelbench/report/wrap"
)

const (
	// One of the screen's 40 lines is left for the prompt.
	screenLines, screenColumns = 39, 100
	// Warnings may take maxWarningLines of the screen in all, and one message maxMessageLines.
	maxWarningLines, maxMessageLines = 7, 4
)

// terminalWidth returns the width of the terminal that w writes to, or 0 if there is none.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 0)
}

// columnsOf returns the width to which text for w is wrapped.
func columnsOf(w io.Writer) int {
	if width := terminalWidth(w); width > 0 {
		return width
	}
	return screenColumns
}

// A messageLog stands in for standard error while a command's text must fit the screen.
// It wraps the lines and counts them, and holds back the warnings for which there is no room.
type messageLog struct {
	w io.Writer

	mu                        sync.Mutex
	unfinished                []byte
	lines, warningLines, held int
}

// fitScreen returns the streams for cmd's action. The caller must call done when the action ends.
func fitScreen(cmd *cobra.Command, std streams) (fitted streams, done func()) {
	all, format := cmd.Flags().Lookup("all"), cmd.Flags().Lookup("format")
	if all == nil || format == nil || all.Value.String() == "true" || format.Value.String() != "text" {
		return std, func() {}
	}
	log := &messageLog{w: std.err}
	std.err = log
	return std, func() { log.flush() }
}

// unwrapped returns the writer behind a messageLog, for lines that must stay as they are.
func unwrapped(w io.Writer) io.Writer {
	if log, ok := w.(*messageLog); ok {
		return log.w
	}
	return w
}

func (l *messageLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unfinished = append(l.unfinished, p...)
	for {
		line, rest, whole := bytes.Cut(l.unfinished, []byte("\n"))
		if !whole {
			return len(p), nil
		}
		l.unfinished = rest
		lines := wrap.AtMost(string(line), "  ", columnsOf(l.w), maxMessageLines)
		if bytes.HasPrefix(line, []byte(warningPrefix)) {
			if l.warningLines += len(lines); l.warningLines > maxWarningLines {
				l.held++
				continue
			}
		}
		l.lines += len(lines)
		if _, err := fmt.Fprintln(l.w, strings.Join(lines, "\n")); err != nil {
			return 0, err
		}
	}
}

// flush counts the warnings that were held back, and returns the number of lines printed so far.
func (l *messageLog) flush() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held > 0 {
		fmt.Fprintf(l.w, "%s%d more; --all lists them\n", warningPrefix, l.held)
		l.lines, l.held = l.lines+1, 0
	}
	return l.lines
}

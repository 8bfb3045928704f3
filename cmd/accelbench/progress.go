//go:build linux && cgo

package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/accelbench/accelbench/internal/measure"
)

// A progress keeps one line up to date on a terminal, and elsewhere prints a few lines: one for
// each of the first three rounds, and then at ever longer intervals.
type progress struct {
	w     io.Writer
	width int // the terminal's width, or 0 if w is not a terminal
	round int
	drawn time.Time
	// pause is how long a log stays silent after a line.
	pause time.Duration
}

func newProgress(w io.Writer) *progress {
	p := &progress{w: w, round: -1, pause: 20 * time.Second}
	w = unwrapped(w) // A line that is redrawn and then cleared takes no room on the screen.
	if width := terminalWidth(w); width > 0 && os.Getenv("TERM") != "dumb" {
		p.w, p.width = w, width
	}
	return p
}

func (p *progress) show(now measure.Progress) {
	// Drawing takes CPU time from the benchmarks, so it is done rarely.
	const interval = 250 * time.Millisecond
	if now.Round == p.round && (p.width <= 0 || time.Since(p.drawn) < interval) {
		return
	}
	if p.width <= 0 && now.Round > 3 {
		if time.Since(p.drawn) < p.pause {
			return
		}
		p.pause *= 4
	}
	p.round, p.drawn = now.Round, time.Now()
	line := "checks"
	if now.Round > 0 {
		line = fmt.Sprintf("round %d", now.Round)
	}
	if left := now.Left.Round(time.Second); left > 0 {
		line += fmt.Sprintf(", about %v left", left)
	}
	if p.width <= 0 {
		fmt.Fprintln(p.w, line)
		return
	}
	fmt.Fprintf(p.w, "\r\x1b[K%.*s", p.width-1, line+": "+now.Name)
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprint(p.w, "\r\x1b[K")
	}
}

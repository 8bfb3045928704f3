//go:build linux && cgo

package program

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// keptBytes is how much of the start of a stream is kept, and how much of its end.
const keptBytes = 4 << 20

// An Output receives one of a program's streams in bounded memory.
type Output struct {
	// Size counts all the bytes written.
	Size       int64
	digest     hash.Hash
	head, tail []byte
}

func newOutput() *Output { return &Output{digest: sha256.New()} }

func (o *Output) Write(p []byte) (int, error) {
	o.Size += int64(len(p))
	o.digest.Write(p)
	room := min(keptBytes-len(o.head), len(p))
	o.head, o.tail = append(o.head, p[:room]...), append(o.tail, p[room:]...)
	// Letting the tail grow to twice its size before moving it keeps the copying linear.
	if len(o.tail) > 2*keptBytes {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-keptBytes:]...)
	}
	return len(p), nil
}

// Digest identifies all the bytes written.
func (o *Output) Digest() string { return shortDigest(o.digest) }

func shortDigest(h hash.Hash) string { return "sha256:" + hex.EncodeToString(h.Sum(nil)[:8]) }

// Cut reports whether Text lacks the middle of the stream.
func (o *Output) Cut() bool { return o.Size > int64(len(o.head)+len(o.tail)) }

// Text returns what was kept. Where the middle is missing, so are the two lines that the gap cut.
func (o *Output) Text() []byte {
	if !o.Cut() {
		return slices.Concat(o.head, o.tail)
	}
	_, tail, _ := bytes.Cut(o.tail, []byte("\n"))
	return slices.Concat(o.head[:bytes.LastIndexByte(o.head, '\n')+1], tail)
}

func (o *Output) end(size int) string {
	text := slices.Concat(o.head[max(0, len(o.head)-size):], o.tail[max(0, len(o.tail)-size):])
	return strings.TrimSpace(strings.ToValidUTF8(string(text[max(0, len(text)-size):]), ""))
}

// Log returns the end of standard output and of standard error, after the first error if that came earlier.
func (r *Result) Log() string {
	const size = 1 << 10
	log := strings.TrimSpace(r.Stdout.end(size) + "\n" + r.Stderr.end(size))
	if first := r.firstError(size); !strings.Contains(log, first) {
		return first + "\n…\n" + log
	}
	return log
}

var errorLine = regexp.MustCompile(`(?im)^.*(error|fail|fatal|abort|assert|exception|panic|cannot|can't|could not|unable|invalid|denied|not found|undefined).*$`)

// firstError returns the start of the line that is likeliest to name the cause. The last is often a launcher's summary.
func (r *Result) firstError(size int) string {
	line := errorLine.Find(r.Stderr.head)
	if line == nil {
		line = errorLine.Find(r.Stdout.head)
	}
	if line == nil {
		line, _, _ = bytes.Cut(bytes.TrimSpace(r.Stderr.head), []byte("\n"))
	}
	return strings.TrimSpace(strings.ToValidUTF8(string(line[:min(len(line), size)]), ""))
}

// describe returns a fault as one line for the screen.
func (r *Result) describe() string {
	const shown = 120
	lines := slices.DeleteFunc(strings.Split(r.Log(), "\n"), func(line string) bool { return !strings.ContainsFunc(line, isAlphanumeric) })
	text, first := r.Reason, r.firstError(shown)
	if r.Unfinished != "" {
		text += ", " + r.Unfinished
	}
	if len(lines) == 0 {
		return text
	}
	last := strings.TrimSpace(lines[len(lines)-1])
	if !strings.HasPrefix(last, first) {
		text += fmt.Sprintf("; its first error was %q", first)
	}
	return fmt.Sprintf("%s; its output ended %.*q", text, shown, last)
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

//go:build linux && cgo

package program

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strings"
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

// Log returns the end of standard output, followed by the end of standard error.
func (r *Result) Log() string {
	const size = 1 << 10
	return strings.TrimSpace(r.Stdout.end(size) + "\n" + r.Stderr.end(size))
}

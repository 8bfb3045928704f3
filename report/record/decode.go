package record

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode undoes gzip and UTF-16.
func decode(r *bufio.Reader) (*bufio.Reader, error) {
	if start, _ := r.Peek(2); string(start) == "\x1f\x8b" {
		packed := &countingReader{Reader: r}
		unpacked, err := gzip.NewReader(packed)
		if err != nil {
			return nil, fmt.Errorf("cannot unpack: %w", err)
		}
		r = bufio.NewReaderSize(&boundedReader{countingReader{Reader: unpacked}, packed}, r.Size())
	}
	if start, _ := r.Peek(1); len(start) > 0 && start[0] >= 0xEF {
		r = bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), r.Size())
	}
	start, err := r.Peek(512)
	if err != nil && err != io.EOF && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if firstLine, _, _ := bytes.Cut(start, []byte("\n")); bytes.IndexByte(firstLine, 0) >= 0 {
		return nil, fmt.Errorf("%w: it is not text in UTF-8, or in UTF-16 with a byte order mark", errNoResults)
	}
	return r, nil
}

type countingReader struct {
	io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// A boundedReader refuses a decompression bomb.
type boundedReader struct {
	unpacked countingReader
	packed   *countingReader
}

func (b *boundedReader) Read(p []byte) (int, error) {
	switch size := b.unpacked.count; {
	case size > maxUnpacked:
		return 0, fmt.Errorf("it unpacks to more than the limit of %d MiB; unpack it first", maxUnpacked>>20)
	case size > ratioFloor && size/maxRatio > b.packed.count:
		return 0, fmt.Errorf("it unpacks to more than the limit of %d times its size; unpack it first", maxRatio)
	}
	return b.unpacked.Read(p)
}

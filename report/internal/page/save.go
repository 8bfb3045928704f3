package page

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/accelbench/accelbench/report/internal/chart"
)

const pageFile = "index.html"

// Save writes the report into dir, which it creates: its pictures, its Markdown, JSON and JUnit, and an index.html
// that works offline. It removes an earlier report there, and never removes or replaces a file that it did not write.
func (doc *Document) Save(dir string) error {
	if err := Prepare(dir); err != nil {
		return err
	}
	// Remove the old page first, so that a failure cannot leave it beside new pictures.
	taken, err := removeReport(dir)
	if err != nil {
		return err
	}
	var saving errgroup.Group
	saving.SetLimit(min(runtime.GOMAXPROCS(0), 8)) // each canvas takes megabytes
	drawn := *doc
	drawn.Sections = nil
	for _, s := range doc.Sections {
		s.Blocks = slices.Clone(s.Blocks)
		for i, b := range s.Blocks {
			if p, ok := b.(Picture); ok {
				s.Blocks[i] = Paragraph("")
				if c := p.Draw(); p.Promised || !chart.IsSinglePoint(c) {
					file := uniqueFileName(p.Name, ".png", taken)
					s.Blocks[i] = savedPicture{p, file}
					saving.Go(func() error { return savePNG(c, dir, file) })
				}
			}
		}
		drawn.Sections = append(drawn.Sections, s)
	}
	exports, err := doc.saveExports(dir, taken)
	var page bytes.Buffer
	w := bufio.NewWriter(&page)
	drawn.writeHTML(w, exports)
	if err := errors.Join(err, saving.Wait(), w.Flush()); err != nil {
		return err
	}
	return createFile(filepath.Join(dir, pageFile), page.Bytes())
}

type savedPicture struct {
	Picture
	file string
}

// An export is the report in another format. JSON has no room for a marker, so the page's link holds a checksum.
type export struct {
	file string
	data []byte
}

func (e export) link() string {
	return fmt.Sprintf("<a href=\"%s\" data-crc=\"%08x\">%[1]s</a>\n", e.file, crc32.ChecksumIEEE(e.data))
}

func (doc *Document) saveExports(dir string, taken map[string]bool) (exports []export, err error) {
	for _, kind := range []struct {
		format, stem, extension string
		has                     bool
	}{{Markdown, "report", ".md", true}, {JSON, "report", ".json", doc.JSON != nil}, {JUnit, "junit", ".xml", doc.JUnit != nil}} {
		if kind.has {
			var data bytes.Buffer
			file := uniqueFileName(kind.stem, kind.extension, taken)
			err = errors.Join(err, doc.Write(&data, kind.format))
			// A saved report names a reproducer that lies beside it without the user's folders.
			const field = `"reproducer": `
			folder, _ := json.Marshal(filepath.Clean(dir) + "/")
			text := bytes.ReplaceAll(data.Bytes(), append([]byte(field), folder[:len(folder)-1]...), []byte(field+`"`))
			err = errors.Join(err, createFile(filepath.Join(dir, file), text))
			exports = append(exports, export{file, text})
		}
	}
	return exports, err
}

// Prepare creates dir and checks that Save could write there, so that a
// caller can refuse a bad folder before any long work.
func Prepare(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("cannot make the report's folder: %w", err)
	}
	page := filepath.Join(dir, pageFile)
	if _, err := os.Lstat(page); err == nil && !hasMarker(page, 0, []byte(pageMarker)) {
		return fmt.Errorf("%s was not written by accelbench; move it away or choose another folder", page)
	}
	probe, err := os.CreateTemp(dir, ".accelbench-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// removeReport deletes an earlier report and returns the names that remain, in lower case.
func removeReport(dir string) (map[string]bool, error) {
	page, _ := os.ReadFile(filepath.Join(dir, pageFile))
	if err := os.Remove(filepath.Join(dir, pageFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	remaining := map[string]bool{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		ours := filepath.Ext(path) == ".png" && hasMarker(path, pngHeaderSize, pictureMarker(entry.Name()))
		if entry.Type().IsRegular() && bytes.Contains(page, []byte(entry.Name()+`" data-crc`)) {
			data, _ := os.ReadFile(path)
			ours = bytes.Contains(page, []byte(export{entry.Name(), data}.link()))
		}
		if !ours {
			remaining[strings.ToLower(entry.Name())] = true
		} else if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	return remaining, nil
}

// hasMarker reports whether path is a plain file that holds mark at offset.
func hasMarker(path string, offset int64, mark []byte) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	found, err := io.ReadAll(io.NewSectionReader(f, offset, int64(len(mark))))
	return err == nil && bytes.Equal(found, mark)
}

// pngHeaderSize covers the signature and the IHDR chunk, which must come first.
const pngHeaderSize = 33

// pictureMarker returns a PNG text chunk that marks the file as written by accelbench.
// The chunk holds the file's name, so a picture that the user renamed no longer matches and is kept.
func pictureMarker(file string) []byte {
	body := []byte("tEXtSoftware\x00accelbench " + file)
	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(body)-len("tEXt")))
	return binary.BigEndian.AppendUint32(append(chunk, body...), crc32.ChecksumIEEE(body))
}

func savePNG(c chart.Chart, dir, file string) error {
	var png bytes.Buffer
	if err := c.PNG(&png); err != nil {
		return fmt.Errorf("drawing %s: %w", file, err)
	}
	return createFile(filepath.Join(dir, file), slices.Insert(png.Bytes(), pngHeaderSize, pictureMarker(file)...))
}

// createFile writes a new file, and removes it if that fails. It never follows a symbolic link.
func createFile(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

var (
	unsafeInName  = regexp.MustCompile(`[^a-z0-9]+`)
	windowsDevice = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d)$`)
)

// uniqueFileName turns any text into a short, portable file name that is not in taken, and adds it there.
func uniqueFileName(name, extension string, taken map[string]bool) string {
	stem := unsafeInName.ReplaceAllString(strings.ToLower(name), "-")
	stem = strings.Trim(stem[:min(len(stem), 100)], "-")
	if stem == "" || windowsDevice.MatchString(stem) {
		stem = "picture"
	}
	file := stem + extension
	for n := 2; taken[file]; n++ {
		file = stem + "-" + strconv.Itoa(n) + extension
	}
	taken[file] = true
	return file
}

//go:build linux && cgo

package program

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/accelbench/accelbench/internal/program/values"
	"github.com/accelbench/accelbench/report/record"
)

// This file follows what the program writes, and turns it into findings.

// A File is an output that the user wants checked.
type File struct {
	Path string
	Type values.Type
}

// ParseFile reads FILE[:TYPE].
func ParseFile(text string) (File, error) {
	if at := strings.LastIndexByte(text, ':'); at > 0 {
		switch t := values.Type(text[at+1:]); {
		case t == values.Float32, t == values.Float64, t == values.Text:
			return File{text[:at], t}, nil
		case !strings.ContainsAny(string(t), "./") && !isFile(text):
			return File{}, fmt.Errorf("%q is no type; choose float32, float64 or text. A .npy file needs none", t)
		}
	}
	if text == "" {
		return File{}, errors.New("give the name of a file that the program writes")
	}
	return File{Path: text}, nil
}

func (f File) String() string { return strings.TrimSuffix(f.Path+":"+string(f.Type), ":") }

// varies is the value of an output that differs from run to run.
const varies = "varies"

// An output is standard output or a checked file under one driver, over all the runs so far.
type output struct {
	name string
	// file is zero for standard output.
	file File
	// digest and size are those of the first run.
	digest string
	size   int64
	runs   int
	varied bool
	// missing says why a run left no file.
	missing error

	// reference is nil for standard output that is a benchmark's log.
	reference *values.Reference
	// worst is the run that lies furthest from the old side, and difference says how far, if that is beyond the tolerance.
	worst      *values.Output
	difference *values.Difference
	// beyond is the difference that a resumed comparison had already found.
	beyond  string
	written record.Finding
}

func (s *side) newOutputs() []*output {
	outputs := []*output{{name: s.name + "/output=stdout"}}
	for i, file := range s.Files {
		name := s.name + "/file=" + namePart(filepath.Base(file.Path))
		if s.config.Anonymize || slices.ContainsFunc(outputs, func(o *output) bool { return o.name == name }) {
			name = s.name + "/file=" + strconv.Itoa(i+1)
		}
		outputs = append(outputs, &output{name: name, file: file})
	}
	return outputs
}

func (o *output) resume(f record.Finding) {
	o.digest, o.runs, o.varied = f.Value, 1, f.Value == varies
	if f.Content != nil {
		o.beyond = f.Content.Beyond
	}
}

func (s *side) watchFiles() (watches []Watch) {
	for _, file := range s.Files {
		watches = append(watches, WatchFile(expand(file.Path, s.driver.Driver)))
	}
	return watches
}

// A written is what one run left in a file.
type written struct {
	data []byte
	err  error
}

// readFiles must be called before another side runs, which may write to the same files.
func readFiles(watches []Watch) []written {
	files := make([]written, len(watches))
	for i, watch := range watches {
		files[i].data, files[i].err = watch.Read()
	}
	return files
}

// addFiles takes in one run's files. The old side must come first.
func (s *side) addFiles(files []written) {
	for i, file := range files {
		o := s.outputs[1+i]
		if file.err != nil {
			o.missing = file.err
			continue
		}
		read := values.Read(file.data, o.file.Type)
		digest := digestOf(file.data)
		if o.file.Type == values.Text {
			digest = s.filter.Digest(digest, file.data)
		}
		o.addDigest(digest, int64(len(file.data)))
		s.addValues(1+i, read)
	}
}

// addStdout leaves the numbers that are measured to their benchmarks.
func (s *side) addStdout(r *Result, isLog bool) {
	text := r.Stdout.Text()
	s.outputs[0].addDigest(s.filter.Digest(r.Stdout.Digest(), text), r.Stdout.Size)
	if isLog {
		return
	}
	if text = record.PlainText(text); r.Stdout.Cut() {
		text = []byte("too long to compare: " + strings.Replace(r.Stdout.Digest(), ":", "_", 1))
	}
	for _, m := range s.Metrics {
		text = m.blank(text)
	}
	s.addValues(0, values.Read(text, values.Text))
}

func (o *output) addDigest(digest string, size int64) {
	if o.runs++; o.runs == 1 {
		o.digest = digest
	}
	o.size, o.varied = size, o.varied || digest != o.digest
}

func (s *side) addValues(i int, read *values.Output) {
	o, old := s.outputs[i], s.sides[0].outputs[i]
	if o.reference == nil {
		o.reference = values.NewReference(read, s.Tolerance, o.file.Path != "")
	} else {
		o.reference.Add(read)
	}
	if !s.config.Paired || o == old || old.reference == nil {
		return
	}
	// The tolerance moves as the old side's runs come in, so the worst is judged again.
	if o.worst != nil {
		o.difference = old.reference.Compare(o.worst)
	}
	d := old.reference.Compare(read)
	switch {
	case d != nil && (o.difference == nil || d.Distance > o.difference.Distance):
		o.worst, o.difference = read, d
	case o.difference == nil && (o.worst == nil || old.reference.First.Distance(read) > old.reference.First.Distance(o.worst)):
		o.worst = read
	}
}

// recordOutputs keeps the findings up to date. An output counts as varying until a second run has repeated it.
func (s *side) recordOutputs() {
	for i, o := range s.outputs {
		f := record.Finding{Name: o.name, Status: record.Info, Value: o.digest, Detail: fmt.Sprint(o.size, " bytes")}
		switch {
		case o.missing != nil:
			f = record.Finding{Name: o.name, Status: record.Fail, Value: "not written", Detail: s.filter.Printed(o.missing.Error())}
		case o.varied:
			f.Varies, f.Value, f.Detail = true, varies, "it differs from run to run"
		case o.runs == 1:
			f.Varies, f.Detail = true, f.Detail+", from one run only"
		}
		if o.missing == nil && o.reference != nil && o.runs > 1 {
			f.Content = s.content(i)
		}
		if !reflect.DeepEqual(f, o.written) {
			// These are accelbench's own words, which a word of the program's arguments must not change.
			s.driver.Out.File.Finding(f)
			o.written = f
		}
	}
}

func (s *side) content(i int) *record.Content {
	o := s.outputs[i]
	c := o.reference.Content(o.file.Path != "")
	if o.file.Path == "" || o.file.Type == values.Text {
		c.Rest = s.filter.Digest(c.Rest, o.reference.First.Data)
	}
	if s.config.Anonymize && c.Summary != nil {
		c.Summary, c.Withheld = nil, true
	}
	switch c.Beyond = o.beyond; {
	case o.difference == nil:
	case o.file.Path == "":
		// Its numbers are as private as its words.
		c.Beyond = strings.TrimSuffix(fmt.Sprintf("line %d differs beyond rounding: %s", o.difference.Lines[0], s.filter.Printed(s.linePair(i, o.difference.Lines[0]))), ": ")
	default:
		c.Beyond = o.difference.Description
	}
	return &c
}

// linePair shows a line of an output on both sides, from just before where they part.
func (s *side) linePair(i, line int) string {
	const before, shown = 30, 70
	old, new, same := s.sides[0].outputs[i].reference.First.Line(line), s.outputs[i].worst.Line(line), 0
	for same < min(len(old), len(new)) && old[same] == new[same] {
		same++
	}
	if same > shown-before {
		old, new = "…"+strings.ToValidUTF8(old[same-before:], ""), "…"+strings.ToValidUTF8(new[same-before:], "")
	}
	return fmt.Sprintf("%.*q → %.*q", shown, old, shown, new)
}

// keptFolder holds the files that differ, within that of a comparison.
const keptFolder = "outputs"

// KeepEvidence is called after a paired run. It saves both versions of each checked file that is beyond
// its tolerance below dir, and returns lines for the screen, which may quote the program's output.
func (p *Program) KeepEvidence(dir string) (lines []string, err error) {
	if len(p.sides) < 2 {
		return nil, nil
	}
	old, new := p.sides[0], p.sides[1]
	for i, o := range new.outputs {
		if o.difference == nil || o.written.Content == nil {
			continue
		}
		name := record.Key(o.name, "file")
		for _, line := range o.difference.Lines {
			lines = append(lines, fmt.Sprintf("%s, line %d: %s", cmp.Or(o.file.Path, "standard output"), line, new.linePair(i, line)))
		}
		if name == "" || p.config.Anonymize {
			continue
		}
		stem := filepath.Join(dir, keptFolder, name)
		err := os.MkdirAll(filepath.Dir(stem), 0o777)
		if err == nil {
			err = errors.Join(os.WriteFile(stem+".old", old.outputs[i].reference.First.Data, 0o666), os.WriteFile(stem+".new", o.worst.Data, 0o666))
		}
		if err != nil {
			return lines, fmt.Errorf("cannot keep the files that differ: %w", err)
		}
		lines = append(lines, fmt.Sprintf("kept %s.old and %[1]s.new", stem))
	}
	return lines, nil
}

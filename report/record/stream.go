package record

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"strings"
)

// A stream is the output of one process: a whole text input, or one rank's lines of it.
type stream struct {
	*input
	rank   string
	pkg    string
	config config
	facts  unitMetadata

	builders []*builder
	// current received the last result. It is nil before the first.
	current *builder
	// open is set inside a run of accelbench's own.
	open   *openRun
	folded folded
	// missingHeader is set when records came without their header.
	missingHeader bool
	// byConfig holds the runs of other tools by their configuration.
	byConfig map[uint64]*builder
	// The names in one of suffixGroups lose their GOMAXPROCS suffix together, or not at all.
	suffixGroups [][]*builder

	split   splitResult
	testLog testLog
	// events holds, by package, what "go test -json" has printed of an unfinished line.
	events map[string][]byte
	// log is nil until a line comes that is not Go's or accelbench's.
	log  *toolLog
	json jsonLines
}

// text reads a line whose prefixes and colour codes have been removed.
func (s *stream) text(line []byte) {
	if at := lastMarker(line); at >= 0 {
		if at > 0 {
			s.text(line[:at]) // the writer before was cut off in mid-line
		}
		s.metadata(line[at+len(marker):])
		return
	}
	if bytes.HasPrefix(line, []byte(markerWord)) {
		// A web page or a mail program has put something else for the space.
		s.damaged("cannot read this record: " + excerpt(string(line)))
		return
	}
	if bytes.HasPrefix(line, []byte(resultPrefix)) {
		s.resultLine(line)
		return
	}
	if len(line) == 0 || s.rejoin(line) || s.open == nil && s.logLine(line) || s.testingLine(line) {
		return
	}
	if key, value, ok := parseConfig(line); ok && !s.holdsResult(line) {
		s.configure(key, value)
		return
	}
	if rest, ok := bytes.CutPrefix(line, []byte("Unit")); ok && len(rest) > 0 && isBlank(rest[0]) {
		if words := strings.Fields(string(rest)); len(words) > 1 {
			s.unitMetadata().declare(words[0], words[1:])
		}
		return
	}
	s.strayLine(line)
}

func lastMarker(line []byte) int {
	if bytes.IndexByte(line, marker[0]) < 0 {
		return -1
	}
	return bytes.LastIndex(line, []byte(marker))
}

func (s *stream) unitMetadata() unitMetadata {
	if s.open != nil {
		return s.open.facts
	}
	return s.facts
}

func (s *stream) configure(key, value string) {
	s.config.read(key, value, s.line)
	switch key {
	case "pkg":
		s.pkg = value
	case "date":
		if err := checkDate(value); err != nil {
			s.warn(s.line, err.Error())
		}
	}
}

// target returns the run and the package that a result read now belongs to.
func (s *stream) target() (*builder, string) {
	rejected := s.config.reachResult()
	if o := s.open; o != nil {
		if !o.sampled {
			o.sampled, o.run.Config = true, maps.Clone(s.config.values)
		}
		// With no package, "go test" and "accelbench run" give the same rows.
		return o.builder, ""
	}
	if s.current == nil || s.config.changed {
		s.config.changed = false
		s.current = s.otherToolRun()
	}
	for _, d := range rejected {
		s.warn(d.line, fmt.Sprintf("took %s for a message and not for configuration, because the first results have no such key", excerpt(d.key+":")))
	}
	return s.current, s.pkg
}

func (s *stream) otherToolRun() *builder {
	d := s.byConfig[s.config.identity]
	if d == nil {
		d = s.addBuilder(Header{}, s.facts)
		d.run.Config = maps.Clone(s.config.values)
		s.byConfig[s.config.identity] = d
		s.suffixGroups[0] = append(s.suffixGroups[0], d)
	}
	return d
}

func (s *stream) addBuilder(h Header, facts unitMetadata) *builder {
	d := s.newBuilder(h, facts)
	if s.rank != "" {
		d.run.Rank = cmp.Or(h.Rank, s.rank)
		d.run.Source += " (rank " + s.rank + ")"
	}
	s.builders = append(s.builders, d)
	return d
}

func (s *stream) warn(line int, message string) {
	var run *Run
	if s.current != nil {
		run = s.current.run
	}
	s.input.warn(run, line, message)
}

func (s *stream) finish() []*Run {
	s.flushEvents()
	if s.testLog.fatalLine != 0 {
		s.died()
	}
	s.abandonSplit()
	if s.folded.kind != "" {
		s.damaged("the last " + s.folded.kind + " record is cut short")
	}
	s.abandonRun()
	s.finishLog()
	suffixes := map[*builder]string{}
	for _, group := range s.suffixGroups {
		suffix := sharedSuffix(group)
		for _, d := range group {
			suffixes[d] = suffix
		}
	}
	runs := make([]*Run, len(s.builders))
	for i, d := range s.builders {
		runs[i] = d.finish(suffixes[d], s.reader)
		if s.missingHeader && runs[i].Format == 0 {
			runs[i].Partial = true
		}
	}
	return runs
}

package record

import (
	"bytes"
	"errors"
	"fmt"
)

// A Follower reads one of accelbench's own runs while it is being written, and reads each line once.
type Follower struct{ *stream }

// NewFollower returns a Follower that has read nothing.
func NewFollower() *Follower {
	in := &input{reader: newReader(), streams: map[string]*stream{}, measured: map[*unit]bool{}}
	return &Follower{in.stream("")}
}

// Write takes whole lines, as a [Writer] gives them.
func (f *Follower) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		f.text(withoutLineEnd(line))
	}
	return len(text), f.err
}

// Run returns the run as it would read if it ended now. Its header must have been written.
func (f *Follower) Run() *Run {
	d := *f.builders[0]
	d.run = new(*d.run) // Finishing adds to the run.
	return d.finish("", f.reader)
}

// A Saved is a result file that more rounds can be added to.
type Saved struct {
	Run *Run
	// Text is the start of the file, up to the end of its last round. A [ResumeWriter] goes on from there.
	Text []byte
}

// ReadSaved reads the whole text of a file that holds one of accelbench's own runs, as it was written.
func ReadSaved(text []byte, source string) (*Saved, error) {
	runs, err := Read(bytes.NewReader(text), source)
	if err != nil {
		return nil, err
	}
	round := []byte("\n" + marker + kindRound + "\n")
	// The end marker commits a round too.
	if body, whole := bytes.CutSuffix(text, []byte("\n"+marker+kindEnd+"\n")); whole {
		text = append(bytes.Clone(body), round...)
	} else if !runs[0].Partial {
		text = nil
	}
	end := bytes.LastIndex(text, round)
	if len(runs) != 1 || !bytes.HasPrefix(text, []byte(marker+kindRun+" ")) || end < 0 {
		return nil, fmt.Errorf("%s is not one run as accelbench wrote it", source)
	}
	return &Saved{runs[0], text[:end+len(round)]}, nil
}

// Unfinished reports whether text is one of accelbench's own runs that did not end. It may have no result yet.
func Unfinished(text []byte) bool {
	saved, err := ReadSaved(text, "")
	if errors.Is(err, errNoResults) {
		return bytes.HasPrefix(text, []byte(marker+kindRun+" ")) && !bytes.Contains(text, []byte("\n"+marker+kindEnd))
	}
	return err == nil && saved.Run.Partial
}

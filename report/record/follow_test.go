package record

import (
	"bytes"
	"io"
	"reflect"
	"testing"
)

func TestAFollowerHasWhatTheFileReadsAs(t *testing.T) {
	var file bytes.Buffer
	follower := NewFollower()
	w := NewWriter(io.MultiWriter(&file, follower), Header{Label: "old", Counter: "stepping/amd64"})
	for round := range 3 {
		w.Sample("A", 1, append(Yardstick{1e-6, 1.5}.Values(), Value{Value: float64(round + 1), Unit: Seconds}, Value{Value: 3, Unit: "B/s"})...)
		w.Faults("B", Failed, "why", Tally{Faults: 1, Runs: round + 1})
		w.Finding(Finding{Name: "C", Status: Pass})
		w.Flush()
		read, err := Read(bytes.NewReader(file.Bytes()), "")
		if err != nil {
			t.Fatal(err)
		}
		if read[0].Partial = false; !reflect.DeepEqual(follower.Run(), read[0]) || read[0].Results[2].Tally.Runs != round+1 {
			t.Errorf("after round %d it has\n%+v, and the file\n%+v", round, follower.Run(), read[0])
		}
	}
}

func TestASavedRunGoesOnAfterItsLastRound(t *testing.T) {
	for ending, finish := range map[string]func(*Writer, *bytes.Buffer){
		"whole":       func(w *Writer, _ *bytes.Buffer) { w.Close() },
		"interrupted": func(w *Writer, file *bytes.Buffer) { w.Flush(); file.WriteString("BenchmarkA\t1\t9") },
	} {
		var file bytes.Buffer
		w := NewWriter(&file, Header{})
		w.Sample("A", 1, Value{Value: 1, Unit: Seconds})
		finish(w, &file)
		saved, err := ReadSaved(file.Bytes(), ending)
		if err != nil {
			t.Fatal(err)
		}
		longer := bytes.NewBuffer(saved.Text)
		w = ResumeWriter(longer)
		w.Sample("A", 1, Value{Value: 2, Unit: Seconds})
		w.Close()
		runs, err := Read(longer, ending)
		if err != nil || len(runs) != 1 || runs[0].Partial || runs[0].Warnings != nil || !reflect.DeepEqual(runs[0].Results[0].Samples, []float64{1, 2}) {
			t.Errorf("%s: got %+v, %v", ending, runs, err)
		}
	}
	if _, err := ReadSaved([]byte("BenchmarkA 1 1 ns/op\n"), "other"); err == nil {
		t.Error("another tool's file can be resumed")
	}
}

// Package verdict decides what changed between two sets of runs.
//
// Compare first matches the rows and findings of the two sides, then estimates and decides
// the change of each row, and last applies the gate's policy. The package does no I/O and does not
// modify the runs. docs/method.md describes the method.
package verdict

import (
	"errors"
	"time"

	"github.com/accelbench/accelbench/report/record"
)

// DefaultThreshold is the smallest change that matters unless the user says otherwise.
const DefaultThreshold = 0.05

// ErrNothingInCommon is returned for two sides that share no row and no finding.
var ErrNothingInCommon = errors.New("the two sides have no benchmark or finding in common")

// Options are a gate's policy.
type Options struct {
	// Threshold is the smallest change that matters, as a fraction: ratios
	// from 1/(1+Threshold) to 1+Threshold are the same. Zero means zero.
	Threshold float64
	// Strict withholds a pass while anything is undecided.
	Strict bool
	// FailOnChanged fails the gate on a finding whose value or bits changed.
	FailOnChanged bool
	// Rules set thresholds by pattern and waive known changes.
	Rules Rules
	// Now is the time against which waivers expire; zero means the present.
	Now time.Time
}

// A Verdict says what became of one row or finding.
type Verdict string

// The verdicts. Slower and Faster are for rows, and Changed is for findings.
const (
	Broke     Verdict = "broke"
	Missing   Verdict = "missing"
	Slower    Verdict = "slower" // worse, whatever the unit
	Changed   Verdict = "changed"
	Fixed     Verdict = "fixed"
	Faster    Verdict = "faster"
	New       Verdict = "new"
	Undecided Verdict = "undecided"
	Same      Verdict = "same"
)

// A Gate is the answer for a whole comparison.
type Gate string

// The answers of a gate.
const (
	Pass         Gate = "pass"
	Fail         Gate = "fail"
	Inconclusive Gate = "undecided"
)

// A Method is how a comparison allowed for the machine's own changes.
type Method string

// The methods, from the strongest down.
const (
	Paired      Method = "paired"   // the two sides alternated their batches
	ByControls  Method = "controls" // drift is read from the control rows
	ByRows      Method = "rows"     // drift is read from the ratios of all rows
	SamplesOnly Method = "samples"  // drift is unknown
)

// A Comparison is all that differs between two sides.
type Comparison struct {
	Verdict Gate
	// Reason says why Verdict is Inconclusive.
	Reason string
	// Advice is a sentence that says what would settle an Inconclusive comparison. It may be empty.
	Advice    string
	Threshold float64
	Method    Method
	// Drift is how far the machine itself moved, as a fraction.
	Drift float64
	// Benchmarks counts those that a side timed or sized, and Resolved those of them that are shown to be within the threshold, or better.
	Benchmarks, Resolved int
	// Unresolved holds a row of each benchmark for which a loss beyond the threshold is neither shown nor ruled out.
	Unresolved []Row
	// Rows and Findings are in the order of the files. They leave out the
	// Harness family, except to say that a driver or its device was lost, and what neither side supports.
	Rows     []Row
	Findings []Finding
	// Controls are the Harness rows of both sides. They have no verdict.
	Controls []Row
	// Differences list what else differs, which may be the real cause of a change.
	Differences []Difference
	// DeviceChanges list the processors and devices that are of another kind on the new side.
	DeviceChanges []Difference
	// SameLibraries is set when both sides loaded the very same driver libraries.
	SameLibraries bool
	Warnings      []string
}

// A Difference is a setting that is not the same on both sides. A side whose runs
// disagree lists all their values, and a side that lacks the setting has "".
type Difference struct {
	What, Old, New string
}

// A Subject names what is compared. Driver and Device are set only where a side
// holds several, which are then compared like with like.
type Subject struct {
	Name, Package, Driver, Device string
}

// A Judgement is a verdict and its effect on the gate.
type Judgement struct {
	Verdict Verdict
	// Reason explains the verdict; for Undecided, it says what would settle it.
	Reason string
	// Fails is set when this fails the gate.
	Fails bool
	// Waiver is the reason of the rule that keeps this from failing the gate.
	Waiver string
}

// A Row compares one benchmark in one unit.
type Row struct {
	Subject
	Unit           string
	HigherIsBetter bool
	Exact          bool
	// Secondary is set for a unit that adds to a benchmark's time, such as its mean. The row
	// fails the gate if it is slower, but need not be decided. An Advisory row only explains, and never fails it.
	Secondary, Advisory bool
	// Tallied is set on the row that counts the faults of a user's program.
	Tallied bool
	// GuessedDirection and Step are as in [record.Result].
	GuessedDirection bool
	Step             float64
	Judgement
	// Suspect is set on an undecided row that looks worse than its own noise explains, or much worse.
	// Unless it is waived, it bars a pass.
	Suspect bool
	// NoWorse is set on an undecided row that may be faster, but whose interval rules out a slowdown
	// beyond the threshold. That is enough for a gate that is not strict.
	NoWorse bool
	// Ratio is new over old, and Low and High are its 95% interval, widened by
	// drift. Each is NaN where there is none, and +Inf for a rise from zero.
	Ratio, Low, High float64
	// Threshold is the one that applied to this row.
	Threshold float64
	Old, New  Measurement
}

// A Measurement is one side of a row.
type Measurement struct {
	// Run is the first run that holds the row; nil when the side lacks it.
	Run *record.Run
	// Outcome is the worst among the side's runs; empty when the side lacks the row.
	Outcome record.Outcome
	Reason  string
	// Median is the side's level, so that new over old is the row's ratio. It is the median
	// of plain samples, and otherwise near that. It is NaN without samples.
	Median float64
	// Samples are those of all the side's runs, less what their yardsticks explain. They may share memory with the runs.
	Samples []float64
}

// A Finding compares one fact about behaviour.
type Finding struct {
	Subject
	Judgement
	// Suspect is set on a program's output that may be wrong. Unless it is waived, it bars a pass.
	Suspect  bool
	Old, New Answer
	// ULPs is the histogram of the first changed object, when both sides kept it: ULPs[k]
	// counts the differing elements whose distance in ULP has k binary digits.
	ULPs []int
}

// An Answer is one side of a finding. It is zero when the side lacks the finding.
type Answer struct {
	record.Finding
	Run *record.Run
	// Fault is how a check that gave no answer ended, if it failed, crashed or timed out; otherwise it
	// is empty. Status is then the same word.
	Fault record.Outcome
}

// Bad reports whether the check found a promise broken, or had a fault itself.
func (a *Answer) Bad() bool { return a.Status == record.Fail || a.Fault.Bad() }

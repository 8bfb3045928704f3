//go:build linux && cgo

package explain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/explain/intercept/opencl"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/internal/worker"
	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// apis are those whose calls can be timed, and whose launches can be recorded.
var apis = []intercept.API{opencl.API{}}

const (
	// DefaultRecordLimit is the room for a recording, in bytes. Replays may take as much again.
	DefaultRecordLimit = 1 << 30
	// replayTime is that of all replays together. With a budget it is half of that.
	replayTime = 2 * time.Minute
	// A build or a launch hangs if it takes hangFactor times as long as the whole warm-up did, which had to
	// compile everything. That is kept between these bounds, but is never less than that many times the launch's own time.
	hangFactor, shortestHang, longestHang = 10, 10 * time.Second, time.Minute
)

// Options say how to look into a user's kernels.
type Options struct {
	// RecordLimit is in bytes.
	RecordLimit int64
	// Folder returns a path for the next reproducer. It is nil if none is wanted.
	Folder func() string
}

// An investigation is the state of one ExamineProgram.
type investigation struct {
	Options
	evidence.Job
	ctx     context.Context
	job     *measure.Job
	program *program.Program
	scratch string
	started time.Time
	// way is nil if no call can be intercepted.
	api intercept.API
	way intercept.Way
	// built holds the keys of the kernels that the program launched under the new driver, by their names.
	built map[string][]uint64
}

// ExamineProgram finds out which kernel of the job's program differs between the two drivers, and where its time goes.
// The program must be warmed up, and the job's files open. After an error it returns what it has found so far.
func ExamineProgram(ctx context.Context, j *measure.Job, p *program.Program, options Options) (evidence.Job, error) {
	v := &investigation{Options: options, ctx: ctx, job: j, program: p, started: worker.Now(), built: map[string][]uint64{}}
	v.Program = j.Sides[0].Out.Path(p.Argv[0])
	for side := range v.Faults {
		if warmUp, _ := p.WarmedUp(side); warmUp.Outcome.Bad() {
			v.Faults[side] = j.Sides[side].Out.Text(warmUp.Reason)
		}
	}
	scratch, remove, err := worker.NewScratch()
	if err != nil {
		return v.Job, err
	}
	defer remove()
	v.scratch = scratch

	r, findings, err := v.findDifferences()
	if err == nil {
		err = v.takeRounds(slices.ContainsFunc(findings, func(f *finding) bool { return f.output == evidence.Differs }))
	}
	shown := v.addKernels(findings)
	for i := 0; i < min(len(shown), maxExhibits) && err == nil; i++ {
		dir := ""
		if v.Folder != nil {
			dir = v.Folder()
		}
		k := &v.Kernels[slices.IndexFunc(v.Kernels, func(k evidence.Kernel) bool { return k.Name == shown[i].Name })]
		if k.Exhibit, err = r.exhibit(shown[i], dir); err == nil && v.buildsOtherCode(shown[i]) {
			k.Exhibit.Remarks = append(k.Exhibit.Remarks, fmt.Sprintf("Under %s the program builds this kernel from other code or options. Both drivers were given those of %s.", r.label(newSide), r.label(oldSide)))
		}
	}
	return v.Job, err
}

func (v *investigation) gap(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(v.Gaps, text) {
		v.Gaps = append(v.Gaps, text)
	}
}

// runs reports whether the program is worth running under a driver again. Waiting for a hang costs too much.
func (v *investigation) runs(side int) bool {
	warmUp, libraries := v.program.WarmedUp(side)
	return warmUp.Outcome != record.Timeout && (warmUp.Outcome == record.OK || len(libraries) > 0)
}

// intercepted runs the program with its calls intercepted, and leaves their record in a new folder.
func (v *investigation) intercepted(side int, way intercept.Way, room int64) (result *program.Result, recording *intercept.Recording, dir string, err error) {
	if dir, err = os.MkdirTemp(v.scratch, "run"); err != nil {
		return nil, nil, "", err
	}
	variable, err := v.api.Begin(dir, room)
	if err != nil {
		return nil, nil, "", err
	}
	command := v.program.Under(side)
	if result, err = command.Run(v.ctx, way(command.Env), variable); err == nil {
		recording, err = v.api.Read(dir)
	}
	return result, recording, dir, err
}

// roomIn leaves the program most of the folder's free space, even once the replays have taken theirs.
func roomIn(dir string, limit int64) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) == nil {
		limit = min(limit, int64(disk.Bavail)*int64(disk.Bsize)/8)
	}
	return max(limit, 1)
}

// findDifferences records the program's launches under the old driver, and replays them.
func (v *investigation) findDifferences() (*replayer, []*finding, error) {
	at := slices.IndexFunc(apis, func(api intercept.API) bool { return v.job.Sides[oldSide].DeviceOf(api.Backend()) != nil })
	if at < 0 {
		v.gap("Calls are timed and kernels compared only for OpenCL, which the program does not use.")
		return nil, nil, nil
	} else if !v.runs(oldSide) {
		return nil, nil, nil
	}
	v.api = apis[at]
	ways, err := v.api.Install(v.scratch)
	if err != nil {
		v.gap("Calls were not timed and kernels not compared: %s.", v.job.Sides[0].Out.Text(err.Error()))
		return nil, nil, nil
	}
	warmUp, _ := v.program.WarmedUp(oldSide)
	room, trouble := roomIn(v.scratch, v.RecordLimit), "it makes no OpenCL call that can be seen, as when it opens a loader from before 2021 with dlopen"
	for _, way := range ways {
		result, recording, dir, err := v.intercepted(oldSide, way, room)
		if err != nil {
			return nil, nil, err
		}
		if result.Outcome != warmUp.Outcome {
			trouble = "it did not survive being recorded: " + v.job.Sides[0].Out.Text(result.Reason)
		}
		if result.Outcome != warmUp.Outcome || len(recording.Calls) == 0 {
			os.RemoveAll(dir)
			continue
		}
		v.way = way
		r := &replayer{ctx: v.ctx, job: v.job, api: v.api, tolerance: v.program.Tolerance}
		hang := cmp.Or(v.program.Timeout, min(max(hangFactor*warmUp.Wall, shortestHang), longestHang))
		for side := range r.sessions {
			// A kernel that is only much slower must not pass for one that hangs.
			if own, _ := v.program.WarmedUp(side); own.Outcome == record.OK {
				hang = max(hang, 2*own.Wall)
			}
		}
		for side := range r.sessions {
			_, libraries := v.program.WarmedUp(side)
			r.sessions[side] = intercept.Session{Env: v.program.Under(side).Env, Libraries: libraries, Recording: dir, Room: room, Hang: hang}
		}
		findings, err := r.judgeAll(recording.Kernels, cmp.Or(v.job.Config.Budget/2, replayTime))
		v.noteLeftOut(recording, findings, room)
		return r, findings, err
	}
	v.gap("Calls were not timed and kernels not compared, because %s.", trouble)
	return nil, nil, nil
}

func (v *investigation) noteLeftOut(recording *intercept.Recording, findings []*finding, room int64) {
	launches, compared := 0, 0
	for _, f := range findings {
		launches, compared = launches+f.Count, compared+f.compared
		if len(f.Launches) > 0 && f.Unrecorded != "" {
			v.gap("Some launches were not recorded, because %s.", f.Unrecorded)
		}
	}
	if compared < launches {
		v.gap("%d of %d launches were compared. At most these are recorded, within %d MiB: a kernel's first 16, every power of two, and the first of each size.", compared, launches, room>>20)
	}
	if recording.Overflowed {
		v.gap("The program builds too many kernels, so the later ones are left out.")
	}
}

// refusedSize matches the errors of a size or an alignment that a program may ask the driver for.
var refusedSize = regexp.MustCompile(`clEnqueueNDRangeKernel gave \w+ \(-(5|54|55)\)|clCreateSubBuffer gave`)

// buildsOtherCode reports whether the new driver was given a kernel of that name, but never the one that was recorded.
func (v *investigation) buildsOtherCode(f *finding) bool {
	return len(v.built[f.Name]) > 0 && !slices.Contains(v.built[f.Name], f.Key)
}

// addKernels gives each timed kernel the worst finding of its name. It returns
// those that a ticket is about: first what differs, in the order of the program, and then what is slower.
func (v *investigation) addKernels(findings []*finding) (shown []*finding) {
	place := func(f *finding) int {
		if f.launch != nil {
			return f.launch.Place
		}
		return f.First
	}
	var other []string
	for _, f := range findings {
		if !slices.ContainsFunc(v.Kernels, func(k evidence.Kernel) bool { return k.Name == f.Name }) {
			v.Kernels = append(v.Kernels, evidence.Kernel{Cost: unmeasured(f.Name, f.Count)})
		}
		if f.output == evidence.Differs && v.Faults[newSide] == "" && refusedSize.MatchString(f.under.Fault) {
			f.output, f.reason = evidence.Unknown, f.reason+", but the program runs there, and may choose other sizes"
		}
		if !v.buildsOtherCode(f) {
			continue
		}
		if other = append(other, f.Name); f.output == evidence.Differs && f.under.Outcome != record.OK {
			f.output, f.reason = evidence.Unknown, f.reason+", but the program gives each driver code of its own"
		}
	}
	if other = slices.Compact(slices.Sorted(slices.Values(other))); len(other) > 0 {
		v.gap("Under %s the program builds other code for %s, which was not compared.", v.job.Sides[newSide].Label, strings.Join(other, ", "))
	}
	var slower []*finding
	for i := range v.Kernels {
		k := &v.Kernels[i]
		var worst, longest *finding
		for _, f := range findings {
			if f.Name != k.Name {
				continue
			}
			if k.Compared += f.compared; worst == nil || cmp.Or(severity(f.output)-severity(worst.output), place(worst)-place(f)) > 0 {
				worst = f
			}
			if f.compared > 0 && (longest == nil || timeOf(f) > timeOf(longest)) {
				longest = f
			}
		}
		if worst == nil {
			k.Output, k.Reason = evidence.Unknown, "was not launched in the run that was recorded"
			continue
		}
		k.Output, k.Reason, k.Place = worst.output, worst.reason, place(worst)
		if k.Output == evidence.Differs {
			shown = append(shown, worst)
		} else if k.Verdict == verdict.Slower && longest != nil {
			slower = append(slower, longest)
		}
	}
	slices.SortFunc(shown, func(a, b *finding) int { return place(a) - place(b) })
	return append(shown, slower...)
}

// timeOf estimates a kernel's part in the recorded run from its last recorded launch, since the first may have compiled it.
func timeOf(f *finding) time.Duration {
	return time.Duration(f.Count) * f.Launches[len(f.Launches)-1].Took
}

// nameOf gives a file that is made for each side, as job-{label} is, one name under both.
func (v *investigation) nameOf(side int, file string) string {
	if label := v.job.Sides[side].Label; strings.Contains(v.program.Setup+strings.Join(v.program.Argv, " "), "{label}") {
		file = strings.ReplaceAll(file, strings.ReplaceAll(label, "/", "_"), "{label}")
	}
	return v.job.Sides[side].Out.Fact(filepath.Base(file))
}

//go:build linux && cgo

package opencl

// #include "files.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/report/record"
)

// A replay is one process of replay.c.
type replay struct {
	intercept.Request
	moreOptions, moreSource string
	runs                    int
}

// run returns what the process wrote of each launch that it began, and how it ended.
func (r replay) run(ctx context.Context, s intercept.Session) ([]*C.ab_replayed, *program.Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	loader := "libOpenCL.so.1"
	for _, library := range s.Libraries {
		if strings.HasPrefix(filepath.Base(library), "libOpenCL") {
			loader = library
		}
	}
	argv := []string{self, C.AB_REPLAY_ARGUMENT, loader, s.Recording, s.Results, fmt.Sprint(s.Room), r.moreOptions, r.moreSource,
		strconv.Itoa(r.runs), fmt.Sprint(math.Ceil(s.Hang.Seconds())), fmt.Sprint(max(r.Time.Milliseconds(), 0))}
	for _, l := range r.Launches {
		argv = append(argv, strconv.Itoa(l.Place))
	}
	// The process ends itself at a hang, unless the driver has taken over its timer.
	const stages = 4 + C.AB_RUNS
	result, err := program.Command{Argv: argv, Env: s.Env, Limit: max(r.Time, 0) + stages*s.Hang}.Run(ctx)
	if err != nil {
		return nil, nil, err
	}
	var all []*C.ab_replayed
	for _, l := range r.Launches {
		path := filepath.Join(s.Results, fmt.Sprintf("replayed-%x", l.Place))
		replayed, err := readFile[C.ab_replayed](path)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err := errors.Join(err, os.Remove(path)); err != nil {
			return nil, nil, err
		}
		all = append(all, replayed)
	}
	if len(all) == 0 {
		all = append(all, &C.ab_replayed{stage: C.AB_OPENING})
	}
	return all, result, nil
}

// Replay runs each launch a few times, since miscompiled code often reads what the last launch left behind.
func (API) Replay(ctx context.Context, s intercept.Session, request intercept.Request) (replays []intercept.Replay, err error) {
	r := replay{Request: request, runs: C.AB_RUNS}
	if request.Unoptimised {
		r.moreOptions = " -cl-opt-disable"
	}
	all, result, err := r.run(ctx, s)
	for i, c := range all {
		replay := intercept.Replay{Device: readText(s.Results, all[0].device), Outcome: record.OK, Log: readText(s.Results, c.log)}
		if c.stage != C.AB_DONE {
			replay.Outcome, replay.Fault = faultOf(c, readText(s.Results, c.failure), result, s.Hang)
			return append(replays, replay), nil
		}
		after := request.Launches[i].After
		for _, blobs := range c.outputs {
			output := make(intercept.Memory, len(after))
			for region := range output {
				if output[region] = blobPath(s.Results, blobs[region]); blobPath(s.Recording, blobs[region]) == after[region] {
					output[region] = after[region]
				}
			}
			replay.Outputs = append(replay.Outputs, output)
		}
		replays = append(replays, replay)
	}
	return replays, err
}

func faultOf(c *C.ab_replayed, failure string, result *program.Result, hang time.Duration) (record.Outcome, string) {
	ended := strings.TrimPrefix(result.Reason, "the program ended: ")
	where := ""
	if c.stage == C.AB_BUILDING {
		where = " the compiler"
	}
	switch {
	case c.stage == C.AB_OPENING && failure != "":
		return record.Unsupported, "cannot be set up (" + failure + ")"
	case c.stage == C.AB_OPENING, strings.HasSuffix(ended, syscall.SIGKILL.String()): // as when memory runs out
		return record.Unsupported, "cannot be set up (" + ended + ")"
	case failure != "" && c.stage == C.AB_BUILDING:
		return record.Failed, "does not build (" + failure + ")"
	case failure != "":
		return record.Failed, "does not launch (" + failure + ")"
	case result.Outcome == record.Timeout, strings.HasSuffix(ended, syscall.SIGALRM.String()):
		return record.Timeout, fmt.Sprintf("hangs%s (no end within %v)", where, hang.Round(time.Second))
	}
	return record.Crashed, fmt.Sprintf("crashes%s (%s)", where, ended)
}

var builtinType = regexp.MustCompile(`^(?:unsigned |u)?(char|short|int|long|half|float|double)(2|3|4|8|16)?$`)

var scalarSizes = map[string]int{"char": 1, "short": 2, "half": 2, "int": 4, "float": 4, "long": 8, "double": 8}

// meanings has the scalar types of each element. Only a device with the extension may name the last two.
var meanings = []struct {
	element            intercept.Element
	scalars, extension string
}{
	{intercept.Integer, "char uchar short ushort int uint long ulong", ""},
	{intercept.Float32, "float", ""},
	{intercept.Float64, "double", "cl_khr_fp64"},
	{intercept.Float16, "half", "cl_khr_fp16"},
}

// probe returns a kernel whose group size is 2 plus the index in meanings of what a type is made of, or else 1.
func probe(argument int, declared string) string {
	var sum strings.Builder
	for i, m := range meanings {
		if m.extension != "" {
			fmt.Fprintf(&sum, "\n#ifdef %s\n", m.extension)
		}
		for scalar := range strings.FieldsSeq(m.scalars) {
			for _, width := range []string{"", "2", "3", "4", "8", "16"} {
				fmt.Fprintf(&sum, "+%d*AB_IS(%s,%s%s)", i+1, declared, scalar, width)
			}
		}
		if m.extension != "" {
			sum.WriteString("\n#endif\n")
		}
	}
	return fmt.Sprintf("enum { AB_MEANING_%d = 1%s };\nkernel __attribute__((reqd_work_group_size(AB_MEANING_%[1]d, 1, 1))) void ab_meaning_%[1]d(global int *x) {}\n", argument, sum.String())
}

const probeStart = `
#define AB_IS __builtin_types_compatible_p
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
`

// Parameters builds the kernel again to learn its types. A driver gives a typedef by its own name, so a second build asks the compiler about those.
func (API) Parameters(ctx context.Context, s intercept.Session, l *intercept.Launch) ([]intercept.Parameter, error) {
	r := replay{Request: intercept.Request{Launches: []*intercept.Launch{l}}, moreOptions: " -cl-kernel-arg-info"}
	all, _, err := r.run(ctx, s)
	if err != nil {
		return nil, err
	}
	parameters := make([]intercept.Parameter, len(l.Arguments))
	// asked holds the first argument that has each typedef.
	asked := map[string]int{}
	for i := range parameters {
		p, c := &parameters[i], all[0].arguments[i]
		p.Name, p.Type = readText(s.Results, c.name), readText(s.Results, c.declared)
		declared := strings.TrimRight(p.Type, "* ")
		if builtin := builtinType.FindStringSubmatch(declared); builtin != nil {
			if builtin[2] == "3" {
				p.Padded = scalarSizes[builtin[1]]
			}
			rawBytes := builtin[1] == "char" && builtin[2] == "" // Kernels cast these to anything.
			for _, m := range meanings {
				if !rawBytes && strings.Contains(m.scalars, builtin[1]) {
					p.Element = m.element
				}
			}
		} else if _, done := asked[p.Type]; !done && declared != "" && !l.IL && l.Arguments[i].InMemory() {
			asked[p.Type], r.moreSource = i, r.moreSource+probe(i, declared)
		}
	}
	if len(asked) == 0 {
		return parameters, nil
	}
	r.moreSource = probeStart + r.moreSource
	if all, _, err = r.run(ctx, s); err != nil {
		return nil, err
	}
	for i, p := range parameters {
		if first, ok := asked[p.Type]; ok {
			if at := int(all[0].arguments[first].meaning) - 2; at >= 0 && at < len(meanings) {
				parameters[i].Element = meanings[at].element
			}
		}
	}
	return parameters, nil
}

//go:build linux && cgo

package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/backends/reproducer"
	"github.com/accelbench/accelbench/internal/explain/intercept"
	"github.com/accelbench/accelbench/internal/measure"
	"github.com/accelbench/accelbench/internal/program/values"
	"github.com/accelbench/accelbench/report/evidence"
	"github.com/accelbench/accelbench/report/record"
)

// maxExhibits bounds the time and the size of a ticket, since each kernel in it takes several builds and all its memory.
const maxExhibits = 3

// exhibit describes the launch that differs, or else the longest. Unless dir is "", it writes a reproducer there.
func (r *replayer) exhibit(f *finding, dir string) (*evidence.Exhibit, error) {
	l := f.launch
	if f.output != evidence.Differs {
		l = slices.MaxFunc(f.Launches, func(a, b *intercept.Launch) int { return cmp.Compare(a.Took, b.Took) })
	}
	r.progress("examining " + f.Name)
	typed, err := r.typed(f, l)
	if err != nil {
		return nil, err
	}
	files, options, err := r.api.Files(l)
	if err != nil {
		return nil, err
	}
	filtered := r.job.Sides[0].Out.Text
	e := &evidence.Exhibit{Number: l.Repeat + 1, Options: filtered(options), Origin: l.Origin, All: l.All, Group: l.Group}
	for i, a := range l.Arguments {
		e.Arguments = append(e.Arguments, evidence.Argument{Name: f.parameters[i].Name, Type: f.parameters[i].Type, Given: given(a, f.parameters[i].Element)})
	}
	if f.output == evidence.Differs {
		e.Values, e.Log = f.values, filtered(f.under.Log)
		if e.Remarks, err = r.whichIsWrong(f); err != nil {
			return nil, err
		}
	}
	if dir != "" {
		e.Reproducer, err = r.reproduce(f, typed, files, dir)
	}
	return e, err
}

func given(a reproducer.Argument, element intercept.Element) string {
	switch size := realSizes[element]; {
	case a.Kind == reproducer.Value && size == len(a.Value):
		return realText(values.Reals(a.Value, size).At(0), size)
	case a.Kind == reproducer.Value && len(a.Value) <= 8:
		return fmt.Sprintf("%#x", bitsOf(a.Value))
	case a.Kind == reproducer.Value:
		return fmt.Sprintf("the bytes % .32x", a.Value)
	case a.Kind == reproducer.Local:
		return fmt.Sprintf("%d bytes of local memory", a.Size)
	case a.Kind == reproducer.Buffer:
		return fmt.Sprintf("memory-%d, a buffer of %d bytes", a.Region, a.Size)
	case a.Kind == reproducer.SubBuffer:
		return fmt.Sprintf("memory-%d, as a sub-buffer of %d bytes at %d", a.Region, a.Size, a.Offset)
	case a.Kind == reproducer.SVM:
		return fmt.Sprintf("memory-%d, SVM from byte %d", a.Region, a.Offset)
	}
	return "null"
}

// whichIsWrong looks for a driver that takes the other's side once its compiler does not optimise.
func (r *replayer) whichIsWrong(f *finding) (remarks []string, err error) {
	if !steady(f.under) {
		remarks = append(remarks, fmt.Sprintf("Under %s its results also vary from run to run, and were never those of %s.", r.label(newSide), r.label(oldSide)))
	}
	others := evidence.Pair[intercept.Memory]{newSide: f.launch.After}
	if len(f.under.Outputs) > 0 {
		others[oldSide] = f.under.Outputs[0]
	}
	for _, side := range []int{newSide, oldSide} {
		if others[side] == nil || f.under.Outcome == record.Timeout {
			continue
		}
		plain, err := r.replay(side, f, intercept.Request{Launches: []*intercept.Launch{f.launch}, Unoptimised: true})
		if err != nil {
			return nil, err
		} else if plain[0].Outcome != record.OK {
			continue
		}
		if _, most, err := r.extremes(f, f.launch, others[side], plain[0].Outputs); err != nil {
			return nil, err
		} else if severity(most.output) <= severity(evidence.Rounding) {
			return append(remarks, fmt.Sprintf("Built without optimisation, %s agrees with %s. That points to the optimiser of %[1]s, unless the kernel's behaviour is undefined.", r.label(side), r.label(1-side))), nil
		}
	}
	if f.under.Outcome == record.OK {
		remarks = append(remarks, "Which driver is wrong is not known: building without optimisation does not make them agree, and the kernel may have a race. The reproducer can ask a third driver.")
	}
	return remarks, nil
}

func (r *replayer) reproduce(f *finding, l typedLaunch, files map[string][]byte, dir string) (*evidence.Reproducer, error) {
	var all []reproducer.Contents
	for region, after := range l.After {
		actual := ""
		if f.output == evidence.Differs && len(f.under.Outputs) > 0 && f.under.Outputs[0][region] != after {
			actual = f.under.Outputs[0][region]
		}
		c, err := readContents(l.Before[region], after, actual)
		if err != nil {
			return nil, err
		}
		c.Padding = l.ignorePadding(region, c)
		if _, element := l.describe(region); realSizes[element] != 0 && len(c.Input)%realSizes[element] == 0 {
			c.Real = realSizes[element]
			c.Allowed, _ = l.allowed(c.Real, c)
		}
		if f.output == evidence.Varies || f.output == evidence.Unknown {
			c.Expected = nil
		}
		all = append(all, c)
	}
	var devices []*measure.Device
	for side, s := range r.sessions {
		d := r.job.Sides[side].DeviceOf(r.api.Backend())
		if d != nil {
			d = &measure.Device{Session: d.Session, Env: s.Env, Info: record.Device{Name: r.devices[side]}}
		}
		devices = append(devices, d)
	}
	s, err := r.session(oldSide, f)
	if err != nil {
		return nil, err
	}
	// It takes some twenty batches, of which each may be one launch.
	result, err := writeAndTry(r.ctx, r.job, l.Subject(r.api.Backend(), files, all, s.Hang), dir, devices, r.job.Config.Timeout+3*s.Hang)
	if err != nil {
		return nil, err
	}
	return reported(r.job, dir, result), nil
}

//go:build linux && cgo

package kernel

import (
	"fmt"
	"slices"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/repeats"
	"github.com/accelbench/accelbench/bench/internal/userkernel"
	"github.com/accelbench/accelbench/report/record"
)

func init() {
	family.Register("Kernel/user", "running your own kernel", "time and output of your own OpenCL kernels, given with --kernel", grid.UnlessOffline(userPoints))
}

// UserFiles reads the descriptions in the plan's Kernels, and returns their paths with those of the files that they name.
func UserFiles(p bench.Plan) (files []string, err error) {
	described := map[string]string{}
	for _, path := range p.Kernels {
		k, err := userkernel.Load(path)
		if err != nil {
			return nil, err
		}
		if other, ok := described[userKeys(k)]; ok {
			return nil, fmt.Errorf("%s and %s describe the same launch", other, path)
		}
		described[userKeys(k)], files = path, append(files, k.Files...)
	}
	return files, nil
}

// userKeys has a digest, so that an edit to the kernel never passes for a change of driver.
func userKeys(k *userkernel.Kernel) string { return "kernel=" + k.Name + "/input=" + k.Digest }

var errNotOpenCL = driver.Unsupported("a user's kernel runs only on OpenCL")

func userPoints(plan bench.Plan) (points []bench.Point) {
	var unsupported error
	if plan.Device.Backend != "opencl" {
		unsupported = errNotOpenCL
	}
	for i, path := range plan.Kernels {
		k, err := userkernel.Load(path)
		if err != nil {
			// It was readable when the run began.
			points = append(points, bench.Point{Keys: fmt.Sprintf("kernel=unreadable%d", i), Time: func(bench.Env) (bench.Loop, error) { return nil, err }})
			continue
		}
		// A worker of its own keeps a kernel that writes out of bounds from harming others.
		u := userKernel{k, plan}
		points = append(points,
			bench.Point{Keys: userKeys(k), Unsupported: unsupported, Alone: true, Time: u.time, Vet: u.vet},
			bench.Point{Keys: userKeys(k) + "/check=bits", Unsupported: unsupported, Alone: true, Check: u.checkBits, Peer: u.serveRuns, Vet: u.vet})
	}
	return points
}

type userKernel struct {
	*userkernel.Kernel
	plan bench.Plan
}

// A loadedUserKernel is a user's kernel on the device.
type loadedUserKernel struct {
	kernel  driver.NativeKernel
	outputs []*userOutput
	// keep asks for the data of outputs, however large.
	keep bool
}

func (u userKernel) load(env bench.Env) (l loadedUserKernel, err error) {
	builder, ok := env.Device().(driver.NativeBuilder)
	if !ok {
		return l, errNotOpenCL
	}
	var total uint64
	for _, a := range u.Args {
		total += a.Size()
	}
	if err := dispatch.Fits(env.Device().Info(), total); err != nil {
		return l, err
	}
	options, err := u.Options(env.Scratch())
	if err != nil {
		return l, err
	}
	var memory *driver.Memory
	args := make([]driver.Argument, len(u.Args))
	for i, a := range u.Args {
		args[i].Type = a.Type
		switch {
		case a.Value != "":
			args[i].Value = a.Scalar()
		case a.Local:
			args[i].LocalBytes = a.Size()
		default:
			if memory, args[i].Buffer, err = dispatch.Allocate(env, a.Size()); err != nil {
				return l, err
			}
			if a.Output {
				output := &userOutput{Arg: a, position: i, memory: memory, buffer: args[i].Buffer}
				if err := output.fill(u.Varies); err != nil {
					return l, err
				}
				l.outputs = append(l.outputs, output)
				continue
			}
			for offset, piece := range a.Pieces(i) {
				if err := memory.Write(args[i].Buffer, offset, piece); err != nil {
					return l, err
				}
			}
		}
	}
	l.keep = u.plan.KeepObjects
	l.kernel, err = builder.BuildNative(driver.NativeProgram{
		Source: u.Text, Entry: u.Name, Flags: options, Global: u.Global, Local: u.Local, Memory: memory, Args: args,
	})
	if err == nil {
		env.Cleanup(l.kernel.Close)
	}
	return l, err
}

// reset restores the outputs, since the kernel may also read them. It knows what changes in them from their fingerprints.
func (l loadedUserKernel) reset() error {
	for _, o := range l.outputs {
		if err := o.restore(); err != nil {
			return err
		}
	}
	return nil
}

func (l loadedUserKernel) run() error {
	if err := l.reset(); err != nil {
		return err
	}
	return l.kernel.Run()
}

// objects runs the kernel once and returns its outputs.
func (l loadedUserKernel) objects() ([]record.Object, error) {
	objects, err := make([]record.Object, len(l.outputs)), l.run()
	for i := 0; i < len(objects) && err == nil; i++ {
		objects[i], err = l.outputs[i].object(l.keep)
	}
	return objects, err
}

func (l loadedUserKernel) fingerprints() (all [][]uint32, err error) {
	all = make([][]uint32, len(l.outputs))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = l.outputs[i].fingerprint()
	}
	return all, err
}

func (u userKernel) vet(env bench.Env) error {
	l, err := u.load(env)
	if err == nil {
		err = l.run()
	}
	if err != nil {
		return fmt.Errorf("--kernel: %s: %w", u.Files[0], err)
	}
	return nil
}

func (u userKernel) serveRuns(env bench.Env) (bench.Handler, error) {
	l, err := u.load(env)
	return repeats.Serve(l.objects), err
}

func (u userKernel) checkBits(env bench.Env) (record.Finding, error) {
	l, err := u.load(env)
	if err != nil {
		return record.Finding{}, err
	}
	return repeats.Compare(env, u.plan, l.objects, u.Varies)
}

func (u userKernel) time(env bench.Env) (bench.Loop, error) {
	l, err := u.load(env)
	if err != nil {
		return nil, err
	}
	if err := l.run(); err != nil {
		return nil, err
	}
	first, err := l.fingerprints()
	if err != nil {
		return nil, err
	}
	launches := timedLaunches{plain: l.kernel.Run, timed: l.kernel.Time, before: l.reset}
	return func(n int) (bench.Batch, error) {
		batch, err := launches.batch(n)
		if err != nil || u.Varies {
			return batch, err
		}
		last, err := l.fingerprints()
		for i, o := range l.outputs {
			if err == nil && !slices.Equal(last[i], first[i]) {
				err = bench.Wrong("two launches disagree in " + o.name())
			}
		}
		return batch, err
	}, launches.warmUp()
}

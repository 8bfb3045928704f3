//go:build linux && cgo

package kernel

import (
	"fmt"

	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/bench"
	"github.com/accelbench/accelbench/bench/internal/dispatch"
	"github.com/accelbench/accelbench/bench/internal/family"
	"github.com/accelbench/accelbench/bench/internal/grid"
	"github.com/accelbench/accelbench/bench/internal/repeats"
	"github.com/accelbench/accelbench/bench/internal/userkernel"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/record/bits"
)

func init() {
	family.Register("Kernel/user", "time and output of your own OpenCL kernels, given with --kernel", grid.UnlessOffline(userPoints))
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
			bench.Point{Keys: userKeys(k), Unsupported: unsupported, Alone: true, Time: u.time},
			bench.Point{Keys: userKeys(k) + "/check=bits", Unsupported: unsupported, Alone: true, Check: u.checkBits, Peer: u.serveRuns})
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
	memory  *driver.Memory
	outputs []userOutput
}

type userOutput struct {
	name, element string
	buffer        *driver.Buffer
	initial       []byte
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
	args := make([]driver.Argument, len(u.Args))
	for i, a := range u.Args {
		switch {
		case a.Value != "":
			args[i].Value = a.Content(i)
		case a.Local:
			args[i].LocalBytes = a.Size()
		default:
			if l.memory, args[i].Buffer, err = dispatch.Allocate(env, a.Size()); err != nil {
				return l, err
			}
			content := a.Content(i)
			if a.Output {
				l.outputs = append(l.outputs, userOutput{fmt.Sprintf("argument %d", i), a.Element(), args[i].Buffer, content})
			} else if err := l.memory.Write(args[i].Buffer, 0, content); err != nil {
				return l, err
			}
		}
	}
	l.kernel, err = builder.BuildNative(driver.NativeProgram{
		Source: u.Text, Entry: u.Name, Flags: u.Flags, Global: u.Global, Local: u.Local, Memory: l.memory, Args: args,
	})
	if err == nil {
		env.Cleanup(l.kernel.Close)
	}
	return l, err
}

// reset restores the outputs, since the kernel may also read them.
func (l loadedUserKernel) reset() error {
	for _, o := range l.outputs {
		if err := l.memory.Write(o.buffer, 0, o.initial); err != nil {
			return err
		}
	}
	return nil
}

func (l loadedUserKernel) read() (objects []record.Object, err error) {
	for _, o := range l.outputs {
		data := make([]byte, len(o.initial))
		if err := l.memory.Read(o.buffer, 0, data); err != nil {
			return nil, err
		}
		objects = append(objects, repeats.NewObject(o.name, o.element, data))
	}
	return objects, nil
}

// objects runs the kernel once and returns its outputs.
func (l loadedUserKernel) objects() ([]record.Object, error) {
	if err := l.reset(); err != nil {
		return nil, err
	}
	if err := l.kernel.Run(); err != nil {
		return nil, err
	}
	return l.read()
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
	first, err := l.objects()
	if err != nil {
		return nil, err
	}
	launches := timedLaunches{plain: l.kernel.Run, timed: l.kernel.Time, before: l.reset}
	return func(n int) (bench.Batch, error) {
		batch, err := launches.batch(n)
		if err != nil || u.Varies {
			return batch, err
		}
		last, err := l.read()
		if difference := bits.Compare(first, last); err == nil && difference != nil {
			err = bench.Wrong(fmt.Sprintf("two launches disagree: %v", difference))
		}
		return batch, err
	}, launches.warmUp()
}

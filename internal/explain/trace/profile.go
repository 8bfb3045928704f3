//go:build linux && cgo

package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/accelbench/accelbench/report/evidence"
)

const (
	// The period starts short, and grows once a run has had about enoughSamples.
	shortestPeriod, longestPeriod, enoughSamples = time.Millisecond, 20 * time.Millisecond, 2000
	// stackSize and deepest bound the search for a thread's callers.
	stackSize, deepest = 32 << 10, 128
	// A library that is unloaded may leave its addresses to another, which shows after staleMappings at the latest.
	staleMappings = 200 * time.Millisecond
)

// A Profiler samples all the threads and processes of any program, with ptrace and /proc. It keeps what it has read of libraries.
type Profiler struct {
	symbols   map[string]*symbolTable
	unwinders map[string]*unwinder
}

// NewProfiler returns a Profiler, which the caller must Close.
func NewProfiler() *Profiler {
	return &Profiler{map[string]*symbolTable{}, map[string]*unwinder{}}
}

// Close closes the libraries' files.
func (p *Profiler) Close() {
	for _, u := range p.unwinders {
		u.close()
	}
}

// A location is an instruction in a file. The path is "" for generated code.
type location struct {
	path   string
	offset uint64
}

// A place is what a sample is charged to.
type place struct {
	// inner is the innermost instruction outside the system's libraries, and entry the outermost in that library.
	// callee is in the system's function that inner called, or zero.
	inner, entry, callee location
	waiting              bool
}

// systemLibrary matches those that work only on behalf of their callers.
var systemLibrary = regexp.MustCompile(`/(lib(c|m|mvec|pthread|rt|dl|stdc\+\+|c\+\+|gcc_s)|ld)[-.][^/]*$|^\[vdso\]$`)

// Watch samples the descendants of root until stop is called. That returns
// the seconds for which some thread was in each library, divided among its functions.
func (p *Profiler) Watch(root int) (stop func() (map[evidence.Activity]float64, error)) {
	w := &watch{Profiler: p, family: family{root: root, processes: map[int]*process{}}, seconds: map[place]float64{}, buffer: make([]byte, stackSize), isSystem: map[string]bool{}}
	var stopping atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer w.family.close()
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for start := time.Now(); supported && !stopping.Load(); {
			began := time.Now()
			places := w.sample()
			// A period that varies cannot fall in step with a loop of the program.
			period := min(max(began.Sub(start)/enoughSamples, shortestPeriod), longestPeriod)
			pause := unix.NsecToTimespec(int64(period/2 + rand.N(period)))
			unix.Nanosleep(&pause, nil)
			w.charge(places, time.Since(began))
		}
	}()
	return func() (map[evidence.Activity]float64, error) {
		stopping.Store(true)
		<-done
		if !supported {
			return nil, fmt.Errorf("%w: accelbench traces only on amd64 and arm64", ErrForbidden)
		} else if !w.stoppedAny && w.denied != nil {
			return nil, fmt.Errorf("%w: %w; a debugger, a container's seccomp profile or kernel.yama.ptrace_scope can forbid it", ErrForbidden, w.denied)
		}
		activities := map[evidence.Activity]float64{}
		for at, seconds := range w.seconds {
			activities[evidence.Activity{Function: p.name(at), Waiting: at.waiting}] += seconds
		}
		return activities, nil
	}
}

// A watch is the state of one Watch.
type watch struct {
	*Profiler
	family   family
	seconds  map[place]float64
	buffer   []byte
	isSystem map[string]bool
	// denied is why a thread could not be looked at. That matters only if none could be stopped.
	denied     error
	stoppedAny bool
}

// charge gives a library the time once, however many threads are in it. Otherwise the ranks
// that poll for one slow rank, or the threads of a pool, would outweigh the cause of their wait.
func (w *watch) charge(places []place, elapsed time.Duration) {
	threads := map[string]float64{}
	for _, at := range places {
		threads[at.inner.path]++
	}
	for _, at := range places {
		w.seconds[at] += elapsed.Seconds() / threads[at.inner.path]
	}
}

// sample returns the place of each thread whose time counts now.
func (w *watch) sample() (places []place) {
	w.denied = cmp.Or(w.family.update(), w.denied)
	isParent := map[int]bool{}
	for _, p := range w.family.processes {
		isParent[p.parent] = true
	}
	var text [256]byte
	for _, p := range w.family.processes {
		for _, t := range p.threads {
			n, err := unix.Pread(t.state, text[:], 0)
			if errors.Is(err, unix.ESRCH) {
				w.family.drop(p, t)
			} else if err != nil {
				w.denied = fmt.Errorf("reading a thread's system call in /proc: %w", err)
			} else if at, counts := w.locate(p, t, text[:n], isParent[p.pid]); counts && p.program != "" {
				places = append(places, at)
			}
		}
		if len(p.threads) == 0 {
			delete(w.family.processes, p.pid)
		}
	}
	return places
}

func (w *watch) stop(p *process, t *thread) (calls []location) {
	f, s, err := snapshot(t.tid, w.buffer)
	if err != nil {
		if !errors.Is(err, unix.ESRCH) {
			w.denied = err
		}
		return nil
	}
	w.stoppedAny = true
	calls, _ = w.unwind(p, f, s)
	return calls
}

// locate finds a thread's place, and whether its time counts. Work always does. A wait does not if it only mirrors the time
// of others, and so would grow whatever the cause: that of a library's own idle thread, of a launcher, or for the program's other threads.
func (w *watch) locate(p *process, t *thread, state []byte, isParent bool) (place, bool) {
	blocked, waiting := parseWait(state)
	if !waiting {
		calls := w.stop(p, t)
		return w.placeOf(calls), calls != nil
	}
	const topOfStack = 512
	if asleep := slices.Concat(state, readMemory(t.tid, blocked.sp, w.buffer[:topOfStack])); blocked.pc == 0 {
		return place{}, false
	} else if !bytes.Equal(asleep, t.asleep) {
		calls, lacksRegister := w.unwind(p, blocked.frame, stack{blocked.sp, readMemory(t.tid, blocked.sp, w.buffer)})
		if lacksRegister {
			calls = w.stop(p, t)
		}
		t.asleep, t.place = asleep, w.placeOf(calls)
		t.place.waiting = true
		isProgram := func(l location) bool { return l.path == p.program }
		forThread := blocked.call == unix.SYS_FUTEX && isProgram(t.place.inner)
		t.counted = calls != nil && !forThread && (t.tid == p.pid || slices.ContainsFunc(calls, isProgram))
	}
	switch blocked.call {
	case -1, unix.SYS_FUTEX, unix.SYS_IOCTL, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_RESTART_SYSCALL:
		return t.place, t.counted
	}
	return t.place, t.counted && !isParent
}

// unwind returns a thread's calls, innermost first, as far as they can be told.
func (w *watch) unwind(p *process, f frame, s stack) (calls []location, lacksRegister bool) {
	fresh := false
	for pc := f.pc; len(calls) < deepest; {
		at := slices.IndexFunc(p.mappings, func(m mapping) bool { return m.holds(pc) })
		if !fresh && (at < 0 || time.Since(p.mapped) > staleMappings) {
			w.family.readMappings(p)
			fresh = true
			continue
		} else if at < 0 {
			break
		}
		m := p.mappings[at]
		if m.path == "" {
			return append(calls, location{}), false
		}
		calls = append(calls, location{m.path, pc - m.start + m.offset})
		if w.unwinders[m.path] == nil {
			w.unwinders[m.path] = newUnwinder(m.path)
		}
		r := w.unwinders[m.path].ruleAt(pc - m.start + m.offset)
		next, ok := r.caller(f, s)
		if !ok {
			return calls, r.lacksRegister(f)
		}
		// A call that never returns may be its function's last instruction.
		f, pc = next, next.pc-1
	}
	return calls, false
}

func (w *watch) placeOf(calls []location) (at place) {
	inner := slices.IndexFunc(calls, func(l location) bool {
		is, known := w.isSystem[l.path]
		if !known {
			is = systemLibrary.MatchString(l.path)
			w.isSystem[l.path] = is
		}
		return !is
	})
	if inner > 0 {
		at.callee = calls[inner-1]
	}
	for i, l := range calls[max(inner, 0):] {
		if i == 0 {
			at.inner = l
		} else if l.path != at.inner.path {
			break
		}
		at.entry = l
	}
	return at
}

func (p *Profiler) lookup(l location) evidence.Function {
	switch l.path {
	case "":
		return generatedCode
	case vdsoName:
		return evidence.Function{Library: vdsoName, Symbol: "clock_gettime"}
	}
	if p.symbols[l.path] == nil {
		p.symbols[l.path] = readSymbolTable(l.path)
	}
	f, _ := p.symbols[l.path].lookup(l.offset)
	f.Library = libraryName(l.path)
	return f
}

// name gives a function without a symbol the name by which its library was entered, since offsets differ between builds.
func (p *Profiler) name(at place) evidence.Function {
	f := p.lookup(at.inner)
	if entry := p.lookup(at.entry); f.Unnamed && !entry.Unnamed {
		f.Symbol = entry.Symbol + " → …"
	} else if f.Unnamed {
		f.Symbol = "…"
	}
	if callee := p.lookup(at.callee); at.callee.path != "" && !callee.Unnamed {
		f.Symbol += " → " + callee.Symbol
	}
	return evidence.Function{Library: f.Library, Symbol: f.Symbol}
}

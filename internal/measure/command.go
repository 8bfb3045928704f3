//go:build linux && cgo

package measure

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/accelbench/accelbench/internal/program"
	"github.com/accelbench/accelbench/report/record"
	"github.com/accelbench/accelbench/report/verdict"
)

// A Command is the user's own program, which a job measures in place of accelbench's cases.
type Command struct {
	Argv    []string
	Metrics []program.Metric
	// Files are outputs of the program, whose contents become findings.
	Files []string
	// Timeout limits one run of the program. If it is zero, the limit follows from the warm-up.
	Timeout time.Duration
	// Loaded, which may be nil, is told which library of each driver the program loaded.
	Loaded func(label, library string)
}

const (
	// A default budget has room for commandRounds rounds, but lies between these two.
	commandRounds                      = 30
	minCommandBudget, maxCommandBudget = 30 * time.Second, 10 * time.Minute
	// It takes two runs to see whether an output is steady.
	minCommandRounds = 2
	// Without --timeout, the first warm-up gets firstTimeout, and later runs timeoutFactor times what it took.
	firstTimeout, timeoutFactor = time.Hour, 10
	// After a fault in round N the other drivers go on to round faultFactor × N, and at least to faultRounds.
	// A program that fails now and then under any driver is then unlikely to be blamed on one.
	faultFactor, faultRounds = 20, 5
)

// runCommand runs the Config's Command under each driver, in a random order each round. The job's
// rows are only the controls. With a gate, it stops as soon as every row is decided.
func (j *Job) runCommand(ctx context.Context, files []io.Writer, gate *verdict.Options) error {
	c := &commandSchedule{ctx: ctx, job: j, gate: gate, copies: make([]bytes.Buffer, len(files))}
	if err := c.warmUp(); err != nil {
		return err
	}
	j.commandBudget = (c.warmUpTime + min(max(commandRounds*c.warmUpTime, minCommandBudget), maxCommandBudget)).Round(time.Second)
	c.budget = newBudget(j, j.commandBudget)
	files = slices.Clone(files)
	for i := range files {
		files[i] = io.MultiWriter(files[i], &c.copies[i])
	}
	return j.run(ctx, files, c)
}

// A commandSchedule runs the user's program between the rounds of controls.
type commandSchedule struct {
	budget
	ctx  context.Context
	job  *Job
	gate *verdict.Options
	// copies of the result files let the schedule judge what a later comparison will see.
	copies []bytes.Buffer

	sides      []*commandSide
	timeout    time.Duration
	warmUpTime time.Duration
	// rounds counts those finished, of which the latest took last. The rows are judged again after round nextLook.
	rounds, nextLook int
	last             time.Duration
	// lastRound is set by the first fault.
	lastRound int
}

func (c *commandSchedule) next(done int, controls []*row) ([]*row, time.Duration, error) {
	if done == 0 {
		for _, s := range c.sides {
			s.recordWarmUp()
		}
	}
	for {
		if over, err := c.finished(); over || err != nil {
			return nil, 0, err
		}
		if err := c.round(); err != nil {
			return nil, 0, err
		}
		// Runs that alternate need no controls to allow for drift, and keep only a few.
		if len(controls) > 0 && (c.gate == nil || done < harnessRounds) {
			return controls, pairedSampleTime, nil
		}
	}
}

func (c *commandSchedule) overdue() bool       { return false }
func (c *commandSchedule) left() time.Duration { return max(c.remaining(), 0) }

func (c *commandSchedule) round() error {
	start := c.remaining()
	if progress := c.job.config.Progress; progress != nil {
		progress(Progress{Round: c.rounds + 1, Name: c.sides[0].name, Left: c.left()})
	}
	for _, i := range rand.Perm(len(c.sides)) {
		s := c.sides[i]
		// A run that was held up is repeated, but a job that is suspended all the time must still end.
		for tries := 3; tries > 0 && !s.failed; tries-- {
			var watches []program.Watch
			for _, path := range s.Files {
				watches = append(watches, program.WatchFile(path))
			}
			result, err := program.Run(c.ctx, s.Argv, s.env, c.timeout)
			if err != nil {
				return err
			}
			if !result.Suspended || tries == 1 {
				s.record(result, watches)
				break
			}
		}
	}
	c.rounds++
	c.last = start - c.remaining()
	return c.job.eachFile((*record.Writer).Flush)
}

func (c *commandSchedule) finished() (bool, error) {
	failed := 0
	for _, s := range c.sides {
		if s.failed {
			failed++
		}
	}
	if failed > 0 && c.lastRound == 0 {
		c.lastRound = max(faultFactor*c.rounds, faultRounds)
	}
	asked := c.job.config.Rounds
	switch limited := c.given || asked == 0; {
	case failed == len(c.sides), asked > 0 && c.rounds >= asked:
		return true, nil
	case c.rounds < minCommandRounds:
		return false, nil
	case limited && c.remaining() < c.last/2:
		return true, nil
	case c.gate == nil:
		return !c.given && c.rounds >= cmp.Or(asked, defaultRounds), nil
	case failed > 0:
		return c.rounds >= c.lastRound, nil
	case c.rounds < c.nextLook:
		return false, nil
	}
	// Judging takes longer as the files grow, and must stay short beside a quick program.
	c.nextLook = c.rounds + 1 + c.rounds/20
	runs, err := c.job.readSoFar(c.copies)
	return err == nil && len(verdict.Pending(runs[0], runs[1], *c.gate)) == 0, err
}

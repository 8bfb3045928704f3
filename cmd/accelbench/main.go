// Accelbench measures what a GPU or runtime driver changed. See "accelbench --help".
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/accelbench/accelbench/internal/version"
)

// commands are in the order that help shows them.
var commands = []command{
	devicesCommand,
	listCommand,
	runCommand,
	reportCommand,
	compareCommand,
	abCommand,
	historyCommand,
	fleetCommand,
}

// Completion reads the list, so it cannot be in the list's initializer.
func init() { commands = append(commands, completionCommand) }

// The summaries of the measuring commands, which a build that cannot measure shows too.
const (
	devicesSummary = "list each backend's devices, or why it has none"
	listSummary    = "list the cases, and the benchmarks that a run would measure here"
	runSummary     = "measure, and save a result file"
	abSummary      = "run two drivers in lock-step, and say what changed"
)

// A command is one subcommand.
type command struct {
	name     string
	operands string // as the usage line shows them
	summary  string
	help     string // paragraphs and examples
	// define declares the flags and returns the action to take once they are parsed.
	define func(*pflag.FlagSet) action
}

type action func(std streams, operands []string) error

// Results go to out; progress and warnings go to err.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func (s streams) warn(message string) { fmt.Fprintln(s.err, "warning:", message) }

// An exitStatus ends a command that has already said all it has to say.
// Any other error is printed, and exits with exitUsage.
type exitStatus int

const (
	exitFailed    exitStatus = 1
	exitUsage     exitStatus = 2
	exitUndecided exitStatus = 3
)

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func main() {
	serveIfWorker()
	os.Exit(execute(os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr}))
}

func execute(args []string, std streams) int {
	err := dispatch(args, std)
	if err == nil {
		return 0
	}
	status := exitUsage
	if !errors.As(err, &status) {
		fmt.Fprintln(std.err, "accelbench:", err)
	}
	return int(status)
}

func dispatch(args []string, std streams) error {
	if len(args) == 0 {
		printOverview(std.err)
		return exitUsage
	}
	switch args[0] {
	case "help", "--help", "-h":
		if len(args) > 1 {
			return dispatch([]string{args[1], "--help"}, std)
		}
		printOverview(std.out)
		return nil
	case "version", "--version":
		_, err := fmt.Fprintln(std.out, "accelbench", version.String())
		return err
	}
	at := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if at < 0 {
		return fmt.Errorf("unknown command %q; \"accelbench --help\" lists the commands", args[0])
	}
	return commands[at].execute(args[1:], std)
}

func (c command) flags() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	return flags, c.define(flags)
}

func (c command) execute(args []string, std streams) error {
	flags, act := c.flags()
	if err := rejectSingleDash(flags, args); err != nil {
		return err
	}
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		c.printHelp(std.out, flags)
		return nil
	case err != nil:
		return fmt.Errorf("%w; see \"accelbench %s --help\"", err, c.name)
	}
	return act(std, flags.Args())
}

// rejectSingleDash catches Go's habit of -bench=x, which pflag would take for a row of shorthands.
func rejectSingleDash(flags *pflag.FlagSet, args []string) error {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		name, _, _ := strings.Cut(arg, "=")
		if len(name) > 2 && name[0] == '-' && flags.Lookup(name[1:]) != nil {
			return fmt.Errorf("%s needs two dashes: type -%s", name, arg)
		}
	}
	return nil
}

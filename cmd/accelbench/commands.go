package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/accelbench/accelbench/internal/version"
)

// commands lists the commands in the order that help shows them.
// A new command takes one line here, and a file that adds it to definitions.
var commands = []struct{ usage, summary string }{
	{"devices [flags]", "list each backend's devices, or why it has none"},
	{"list [flags]", "list the cases, and the benchmarks that a run would measure here"},
	{"run [flags] [-- COMMAND...]", "measure, and save a result file"},
	{"report [flags] PATH...", "summarise result files, and draw them"},
	{"compare [flags] OLD NEW", "say what changed between two results, and fail on a regression"},
	{"ab [flags] OLD_DRIVER NEW_DRIVER [-- COMMAND...]", "measure two drivers side by side, and say what changed"},
	{"bisect [flags] DRIVER DRIVER... [-- COMMAND...]", "find the first bad version among several drivers"},
	{"explain [flags] OLD_DRIVER NEW_DRIVER (--bench PATTERN | -- COMMAND...)", "say which kernel differs and where the time goes, and write a ticket"},
	{"exec DRIVER -- COMMAND...", "run a command once under a driver, as for a debugger"},
	{"fuzz [flags]", "search for kernels that a driver's compiler gets wrong, and reduce them"},
	{"selftest [flags]", "try accelbench on this node's GPUs, before you trust its numbers there"},
	{"history [flags] PATH...", "say which driver version, or which day, changed what"},
	{"fleet [flags] DIR [NEW_DIR]", "find the outliers among a cluster's nodes, or gate a driver roll-out"},
	{"completion bash|zsh|fish", "print a shell's completion script"},
	{"version", "print the version"},
}

// definitions holds, for each command's name, a function that sets the command's help and flags.
// A build without Linux or cgo leaves out the files of the commands that measure.
var definitions = map[string]func(*cobra.Command) action{"version": defineVersion}

// An action does a command's work once its flags are parsed.
type action func(std streams, operands []string) error

const helpTemplate = `Usage: {{.UseLine}}

{{or .Long .Short}}
{{if .HasSubCommands}}
Commands:
{{range .Commands}}{{if .IsAvailableCommand}}  {{rpad .Name 11}} {{.Short}}
{{end}}{{end}}
Examples:
  accelbench run -o before.txt
  accelbench report before.txt -o pictures
  accelbench compare before.txt after.txt

"accelbench COMMAND --help" describes a command.
{{else if .HasAvailableLocalFlags}}
Flags:
{{.LocalFlags.FlagUsagesWrapped 100}}{{end}}`

func newRoot(std streams) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "accelbench COMMAND [flags]", Short: "accelbench measures what a driver changed.",
		Version: version.String(), SilenceErrors: true, SilenceUsage: true,
		RunE: func(root *cobra.Command, _ []string) error {
			root.SetOut(std.err)
			return errors.Join(root.Help(), exitUsage)
		},
	}
	root.SetOut(std.out)
	root.SetErr(std.err)
	root.SetHelpTemplate(helpTemplate)
	root.SetVersionTemplate("accelbench {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see \"%s --help\"", err, cmd.CommandPath())
	})
	// Without a shorthand here, pflag takes both -h and -help as a request for help.
	root.PersistentFlags().Bool("help", false, "describe this command")
	for _, c := range commands {
		cmd := &cobra.Command{Use: c.usage, Short: c.summary, DisableFlagsInUseLine: true}
		cmd.Flags().SortFlags = false
		define, ok := definitions[cmd.Name()]
		if !ok {
			define = defineUnavailable
		}
		act := define(cmd)
		cmd.RunE = func(_ *cobra.Command, operands []string) error {
			std, done := fitScreen(cmd, std)
			defer done()
			return act(std, operands)
		}
		completeOnlyPathsAsFiles(cmd)
		root.AddCommand(cmd)
	}
	// Cobra's help command would exit with 0 for an unknown command.
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, names []string) error {
		_, _, err := root.Find(names)
		return err
	}
	return root
}

func defineVersion(*cobra.Command) action {
	return func(std streams, _ []string) error {
		_, err := fmt.Fprintln(std.out, "accelbench", version.String())
		return err
	}
}

// defineUnavailable stands in for a command that measures, in a build that cannot.
func defineUnavailable(cmd *cobra.Command) action {
	const why = "measuring needs Linux and cgo (CGO_ENABLED=1 and gcc); this build can only analyse result files, with report, compare, history and fleet"
	cmd.Short += " (needs Linux and cgo)"
	cmd.Long = "Not available: " + why + "."
	cmd.FParseErrWhitelist.UnknownFlags = true
	return func(streams, []string) error { return errors.New(why) }
}

package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

func printOverview(w io.Writer) {
	fmt.Fprint(w, "accelbench measures what a driver changed.\n\nUsage: accelbench COMMAND [flags]\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-11s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, `
Examples:
  accelbench run -o before.txt
  accelbench report before.txt -o pictures
  accelbench compare before.txt after.txt

"accelbench COMMAND --help" describes a command; "accelbench --version" prints the version.
`)
}

func (c command) printHelp(w io.Writer, flags *pflag.FlagSet) {
	usage := strings.TrimSpace("accelbench " + c.name + " [flags] " + c.operands)
	fmt.Fprintf(w, "Usage: %s\n\n%s\n", usage, strings.TrimSpace(c.help))
	if flags.HasFlags() {
		fmt.Fprintf(w, "\nFlags:\n%s", flags.FlagUsagesWrapped(100))
	}
}

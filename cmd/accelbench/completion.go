package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

const (
	completionName = "completion"
	shellNames     = "bash zsh fish"
	// choicesKey annotates a flag with the values that it takes.
	choicesKey = "choices"
)

var completionCommand = command{
	name:     completionName,
	operands: "bash|zsh|fish",
	summary:  "print a shell's completion script",
	help: `
Prints a script that completes commands, flags and their values.

Examples:
  source <(accelbench completion bash)
  accelbench completion zsh > "${fpath[1]}/_accelbench"
  accelbench completion fish > ~/.config/fish/completions/accelbench.fish`,
	define: func(*pflag.FlagSet) action {
		return func(std streams, operands []string) error {
			script := map[string]func() string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[strings.Join(operands, " ")]
			if script == nil {
				return errors.New("completion needs one shell: bash, zsh or fish")
			}
			_, err := io.WriteString(std.out, script())
			return err
		}
	},
}

// A completable is what a shell needs to know of a flag.
type completable struct {
	name, shorthand, usage string
	// A flag that takes a value takes a path, one of choices, or free text.
	takesValue, takesPath bool
	choices               string
}

var pathPlaceholder = regexp.MustCompile(`FILE|DIR|DRIVER`)

func (c command) completables() []completable {
	var all []completable
	flags, _ := c.flags()
	flags.VisitAll(func(f *pflag.Flag) {
		placeholder, usage := pflag.UnquoteUsage(f)
		choices := f.Annotations[choicesKey]
		if o, ok := f.Value.(*output); ok {
			for _, format := range o.allowed {
				choices = append(choices, string(format))
			}
		}
		all = append(all, completable{f.Name, f.Shorthand, usage, f.NoOptDefVal == "", pathPlaceholder.MatchString(placeholder), strings.Join(choices, " ")})
	})
	return append(all, completable{name: "help", usage: "describe this command"})
}

func (f completable) spellings() []string {
	if f.shorthand == "" {
		return []string{"--" + f.name}
	}
	return []string{"--" + f.name, "-" + f.shorthand}
}

// shellWord quotes text for all three shells, provided that it has no backslash.
func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func bashCompletion() string {
	var names []string
	var values, words strings.Builder
	for _, c := range commands {
		names = append(names, c.name)
		var flags []string
		for _, f := range c.completables() {
			flags = append(flags, f.spellings()...)
			if f.takesValue && !f.takesPath {
				fmt.Fprintf(&values, "\t'%s --%s') words='%s' ;;\n", c.name, f.name, f.choices)
			}
		}
		fmt.Fprintf(&words, "\t\t'%s -'*) words='%s' ;;\n", c.name, strings.Join(flags, " "))
	}
	return fmt.Sprintf(`_accelbench() {
	local command=${COMP_WORDS[1]} current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words
	# Bash splits --flag=value into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	((COMP_CWORD > 1)) || command= previous=
	case "$command $previous" in
	' ') words='%s --help --version' ;;
	'%s %[2]s') words='%s' ;;
%s	*)
		case "$command $current" in
%s		*) compopt -o default 2>/dev/null ;;
		esac
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -F _accelbench accelbench
`, strings.Join(names, " "), completionName, shellNames, &values, &words)
}

func zshCompletion() string {
	var summaries, cases strings.Builder
	brackets := strings.NewReplacer("[", `\[`, "]", `\]`)
	for _, c := range commands {
		fmt.Fprintf(&summaries, "\t\t%s\n", shellWord(c.name+":"+c.summary))
		fmt.Fprintf(&cases, "%s)\n\t_arguments", c.name)
		for _, f := range c.completables() {
			equals, value := "=", ":value: "
			switch {
			case !f.takesValue:
				equals, value = "", ""
			case f.takesPath:
				value = ":path:_files"
			case f.choices != "":
				value = ":value:(" + f.choices + ")"
			}
			for _, spelling := range f.spellings() {
				fmt.Fprintf(&cases, " \\\n\t\t%s", shellWord("*"+spelling+equals+"["+brackets.Replace(f.usage)+"]"+value))
			}
		}
		if c.name == completionName {
			fmt.Fprintf(&cases, " ':shell:(%s)'", shellNames)
		} else if c.operands != "" {
			cases.WriteString(" '*:path:_files'")
		}
		cases.WriteString("\n\t;;\n")
	}
	return fmt.Sprintf(`#compdef accelbench
if ((CURRENT == 2)); then
	local -a summaries=(
%s	)
	_describe command summaries
	return
fi
shift words
((CURRENT--))
case $words[1] in
%sesac
`, &summaries, &cases)
}

func fishCompletion() string {
	var script strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&script, "complete -c accelbench -n __fish_use_subcommand -f -a %s -d %s\n", c.name, shellWord(c.summary))
		within := "complete -c accelbench -n '__fish_seen_subcommand_from " + c.name + "'"
		if c.name == completionName {
			fmt.Fprintf(&script, "%s -f -a '%s'\n", within, shellNames)
		}
		for _, f := range c.completables() {
			fmt.Fprintf(&script, "%s -l %s -d %s", within, f.name, shellWord(f.usage))
			if f.shorthand != "" {
				script.WriteString(" -s " + f.shorthand)
			}
			if f.takesPath {
				script.WriteString(" -r")
			} else if f.takesValue {
				fmt.Fprintf(&script, " -x -a '%s'", f.choices)
			}
			script.WriteString("\n")
		}
	}
	return script.String()
}

//go:build linux && cgo

package program

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/accelbench/accelbench/backends"
	"github.com/accelbench/accelbench/backends/driver"
	"github.com/accelbench/accelbench/internal/measure"
)

// A Command is a program as it runs under one driver.
type Command struct {
	// Env is the whole environment.
	Argv, Env []string
	// Prepare is a shell command to run first, and Input the file for standard input. Either may be empty.
	Prepare, Input string
	Limit          time.Duration
	// Started, which may be nil, is told the process whose descendants are the program.
	Started func(ancestor int)
}

// Run prepares and runs the command. Only the command gets moreEnv, as [measure.Extend] adds it.
// A program that fails is no error; one that cannot be started is, and so is a preparation that fails.
func (c Command) Run(ctx context.Context, moreEnv ...string) (*Result, error) {
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	return c.execute(ctx, moreEnv...)
}

func (c Command) prepare(ctx context.Context) error {
	if c.Prepare == "" {
		return nil
	}
	r, err := c.shell(ctx, "--prepare", c.Prepare)
	if err == nil && r.Outcome.Bad() {
		return r.asError()
	}
	return err
}

// shell runs the script that a flag gave, in the command's environment.
func (c Command) shell(ctx context.Context, flag, script string) (*Result, error) {
	r, err := Command{Argv: []string{"/bin/sh", "-c", script}, Env: c.Env, Limit: max(c.Limit, firstTimeout)}.execute(ctx)
	if err == nil && r.Outcome.Bad() {
		r.Reason = flag + " failed: " + r.Reason
	}
	return r, err
}

func (r *Result) asError() error {
	if r.Unfinished != "" {
		return fmt.Errorf(`%s, %s; end a script with "wait", or have it stop what it started`, r.Reason, r.Unfinished)
	}
	return fmt.Errorf("%s\n%s", r.Reason, r.Log())
}

// commandUnder returns the command that runs argv under a driver, on those backends.
func commandUnder(d measure.Driver, used []driver.Backend, argv []string) Command {
	var c Command
	for _, word := range argv {
		c.Argv = append(c.Argv, expand(word, d))
	}
	var all driver.Selection
	for key, folders := range map[string][]string{"PATH": d.ProgramFolders(), "LD_LIBRARY_PATH": d.LibraryFolders()} {
		if len(folders) > 0 {
			all.Env = append(all.Env, key+"="+strings.Join(folders, ":"))
		}
	}
	for _, b := range used {
		selection, _ := d.Locate(b)
		all.Env = append(all.Env, selection.Env...)
	}
	c.Env = d.Environ(all)
	return c
}

// Exec replaces this process with argv under the driver. It returns only if that cannot be started.
func Exec(d measure.Driver, argv []string) error {
	c := commandUnder(d, backends.All(), argv)
	// The C library takes the first of two entries for a variable.
	for _, entry := range c.Env {
		key, value, _ := strings.Cut(entry, "=")
		os.Setenv(key, value)
	}
	err := syscall.Exec(c.path(), c.Argv, os.Environ())
	if err == syscall.ENOEXEC { // It is a script with no #! line, which a shell would run.
		err = syscall.Exec("/bin/sh", slices.Concat([]string{"sh", c.path()}, c.Argv[1:]), os.Environ())
	}
	return c.cannotStart(err)
}

// placeholder also matches a shell's ${label}, so that it can be left alone.
var placeholder = regexp.MustCompile(`\$?\{(label|driver)\}`)

// expand puts the side in place of {label} and {driver}.
func expand(text string, d measure.Driver) string {
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case found == "{label}":
			return strings.ReplaceAll(d.Label, "/", "_") // It is for file names, and bisect may label by paths.
		case found == "{driver}" && d.Path != "":
			return d.Path
		case found == "{driver}":
			return measure.System.Label
		}
		return found
	})
}

// shellToken matches what opens or closes a quotation, and a placeholder.
var shellToken = regexp.MustCompile(`\\[\\'"]|['"]|` + placeholder.String())

// expandInShell is like expand, but keeps the side plain text, whichever quotes are around it.
func expandInShell(script string, d measure.Driver) string {
	open := ""
	return shellToken.ReplaceAllStringFunc(script, func(token string) string {
		switch quote := strings.TrimPrefix(token, `\`); {
		case token[0] == '{':
			return open + "'" + strings.ReplaceAll(expand(token, d), "'", `'\''`) + "'" + open
		case token == open, open == "'" && quote == "'":
			open = ""
		case open == "" && len(token) == 1:
			open = token
		}
		return token
	})
}

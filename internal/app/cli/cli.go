// Package cli is the occam command: flags, progress and printing, but no
// statistics. A command is one file, and one line in [app.occamRoot].
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/app/cmdstan"
	"github.com/occam-bayes/occam/internal/base/safefile"
)

// The exit statuses, beside 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUntrusted   = 3
	exitInterrupted = 130
)

// An app is one run of the command.
type app struct {
	args           []string
	stdout, stderr io.Writer
	json           bool
	inputs         []string // the files that an output is made from, and must not replace

	cluster Cluster // nil in the occam command
	detach  bool
}

func init() { cobra.EnableCommandSorting = false }

func (a *app) root() *cobra.Command {
	build := a.occamRoot
	if a.cluster != nil {
		build = a.clusterRoot
	}
	root := build()
	root.Version, root.SilenceErrors, root.SilenceUsage = occam.Version(), true, true
	root.SetFlagErrorFunc(explainFlag)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root
}

func (a *app) occamRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "occam",
		Short: "Bayesian modelling and machine learning, with the evidence for each model",
		Long: `occam fits a formula to a table, or a Stan program to its data, and says whether
the result can be trusted and which model the data support.

Exit status: 0 done, even with warnings; 1 failed; 2 wrong usage; 3 the draws are
unusable, or the checks failed under --strict; 130 interrupted.`,
		Example: `  occam fit 'reaction ~ days + (days | subject)' sleepstudy.csv -o sleep.occam
  occam predict sleep.occam new.csv
  occam report sleep.occam -o sleep.html
  occam fit model.stan data.json`,
	}
	root.AddCommand(
		a.fitCommand(),
		a.summaryCommand(),
		a.predictCommand(),
		a.meansCommand(),
		a.effectsCommand(),
		a.compareCommand(),
		a.reportCommand(),
		a.plotCommand(),
		a.cvCommand(),
		a.scoreCommand(),
		a.calibrateCommand(),
		a.conjugateCommand(),
		a.drawsCommand(),
		a.checkCommand(),
		a.logDensityCommand(),
		a.cmdstanCommand(),
		a.versionCommand(),
	)
	return root
}

// Main runs the command line of this process and returns its exit status.
func Main() int { return new(app).main() }

func (a *app) main() int {
	tuneCollector()
	wait := grace
	if a.cluster != nil {
		wait = clusterGrace
	}
	a.args, a.stdout, a.stderr = os.Args[1:], os.Stdout, os.Stderr
	if tool := cmdstan.Called(os.Args[0]); tool != nil {
		return tool.Run(interruptible(wait), cmdstan.Console{Out: a.stdout, Err: a.stderr}, a.args)
	}
	return a.run(interruptible(wait))
}

func (a *app) run(ctx context.Context) (status int) {
	defer func() {
		if bug := recover(); bug != nil {
			fmt.Fprintln(a.stderr, a.blame(bug))
			if os.Getenv("OCCAM_TRACE") != "" {
				fmt.Fprintf(a.stderr, "%s", debug.Stack())
			}
			status = exitFailed
		}
	}()
	root := a.root()
	root.SetArgs(a.args)
	started := false // whatever fails before a command's own code is a fault of usage
	for commands := slices.Clone(root.Commands()); len(commands) > 0; commands = commands[1:] {
		c := commands[0]
		commands = append(commands, c.Commands()...)
		if run := c.RunE; run != nil {
			c.RunE = func(c *cobra.Command, args []string) error {
				started = true
				if err := a.guardOutput(c, args); err != nil {
					return err
				}
				return run(c, args)
			}
		}
	}
	command, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "interrupted")
		return exitInterrupted
	case errors.Is(err, errUntrusted):
		fmt.Fprintln(a.stderr, err)
		return exitUntrusted
	case misused || !started:
		fmt.Fprintf(a.stderr, "%s\nRun '%s --help' for usage.\n", strings.TrimSpace(err.Error()), command.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(a.stderr, plain(err))
	return exitFailed
}

// blame explains a panic, which is a bug unless a fit that has no checksum was edited.
func (a *app) blame(cause any) string {
	for _, path := range a.inputs {
		if safefile.Stream(path) {
			continue
		}
		if f, err := fit.ReadBrief(path); err == nil && f.Unchecked {
			return path + " seems to be damaged, which its format is too old to show; copy it again or refit the model"
		}
	}
	return fmt.Sprintf("occam hit a bug of its own: %v\nPlease report it, with the trace that OCCAM_TRACE=1 prints.", cause)
}

// plain rewords the operating system's errors.
func plain(err error) string {
	if e, ok := errors.AsType[*fs.PathError](err); ok && (e.Op == "open" || e.Op == "read" || e.Op == "stat") {
		return strings.Replace(err.Error(), e.Error(), fmt.Sprintf("cannot read %s: %v", e.Path, e.Err), 1)
	}
	return err.Error()
}

var errUntrusted = errors.New("the fit failed its checks, and --strict is set")

// A usageError is a fault in the command line itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// between accepts from least to most arguments, or any greater number if most is
// negative. The message says what is wanted.
func between(least, most int, want string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("%s needs %s", c.CommandPath(), want)
		case most >= 0 && len(args) > most:
			return usagef("unexpected argument %q: %s takes %s", args[most], c.CommandPath(), want)
		}
		return nil
	}
}

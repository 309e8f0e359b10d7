// Package cmdstan lets occam stand in for CmdStan under cmdstanpy, cmdstanr and
// brms. One binary is make, stanc, stansummary, diagnose and every model, by the
// name that it is called under.
package cmdstan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The CmdStan whose protocol is spoken.
const (
	major, minor, patch = "2", "39", "0"
	version             = major + "." + minor + "." + patch
	stancVersion        = "stanc3 v" + version + " (occam)"
)

// A Console is where a tool prints.
type Console struct{ Out, Err io.Writer }

func (c Console) say(format string, args ...any) { fmt.Fprintf(c.Out, format+"\n", args...) }

// A Tool is one of CmdStan's programs.
type Tool func(ctx context.Context, c Console, args []string) error

// runner is the tool that runs the model in the file named by its first argument.
const runner = "occam-model"

func tools() map[string]Tool {
	return map[string]Tool{
		"make": runMake, "mingw32-make": runMake, "stanc": runStanc, "stansummary": runSummary, "diagnose": runDiagnose, runner: runModel,
	}
}

// Called returns the tool that a process called by this name is, or nil.
func Called(name string) Tool {
	if runtime.GOOS == "windows" {
		if self, err := os.Executable(); err == nil {
			if _, err := readExecutable(self); err == nil {
				return func(ctx context.Context, c Console, args []string) error {
					return runModel(ctx, c, append([]string{self}, args...))
				}
			}
		}
	}
	return tools()[strings.TrimSuffix(strings.ToLower(filepath.Base(name)), ".exe")]
}

// An exitStatus ends a tool that has said all that it has to.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Run runs the tool, and returns its exit status.
func (t Tool) Run(ctx context.Context, c Console, args []string) int {
	err := t(ctx, c, args)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(c.Err, err)
	return 1
}

// exe is the ending of a program's name.
func exe() string {
	if runtime.GOOS == "windows" {
		return ".exe"
	}
	return ""
}

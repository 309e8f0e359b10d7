package cmdstan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	assignment = regexp.MustCompile(`(?s)^\s*(\w+)\s*([+:?]?)=\s*(.*)$`)
	shellWord  = regexp.MustCompile(`(?:\\ |'[^']*'|"[^"]*"|\S)+`)
	unquote    = strings.NewReplacer(`\ `, " ", "'", "", `"`, "")
)

// variables are make's, by their names in capitals.
type variables map[string]string

// assign reports whether the line sets a variable.
func (v variables) assign(line string) bool {
	m := assignment.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	name, value := strings.ToUpper(m[1]), m[3]
	if m[2] == "+" {
		value = v[name] + " " + value
	}
	v[name] = strings.TrimSpace(value)
	return true
}

func (v variables) on(name string) bool { return v[name] != "" && !strings.EqualFold(v[name], "false") }

// runMake builds models in occam's folder. R calls make too, so anywhere else it is the next make on the PATH.
func runMake(ctx context.Context, c Console, args []string) error {
	folder, rest := ".", args
	if i := slices.Index(args, "-C"); i >= 0 && i+1 < len(args) {
		folder, rest = args[i+1], slices.Delete(slices.Clone(args), i, i+2)
	}
	if !isOurs(folder) {
		return passOn(ctx, c, args)
	}
	folder, err := filepath.Abs(folder)
	if err == nil {
		err = os.Chdir(folder)
	}
	if err != nil {
		return err
	}
	v := variables{}
	local, _ := os.ReadFile(filepath.Join("make", "local")) // it need not exist
	for line := range strings.Lines(string(local)) {
		line, _, _ = strings.Cut(line, "#")
		v.assign(line)
	}
	for _, name := range []string{"STANCFLAGS", "USER_HEADER", "STAN_OPENCL", "STAN_THREADS"} {
		if value := os.Getenv(name); value != "" {
			v[name] = value
		}
	}
	targets := slices.DeleteFunc(slices.Clone(rest), func(arg string) bool {
		return strings.HasPrefix(arg, "-") || v.assign(arg) || strings.Trim(arg, "0123456789") == "" // as in -j 4
	})
	for _, target := range targets {
		if name, ok := strings.CutPrefix(target, "print-"); ok {
			c.say("%s", strings.TrimSpace(name+" = "+v[name]))
		} else if slices.Contains([]string{"help", "build", "clean", "clean-all"}, target) {
			c.say("occam needs no building. To make a model: make path/to/model")
		} else if name, ok := strings.CutPrefix(strings.TrimSuffix(target, ".exe"), "bin/"); ok && tools()[name] != nil {
			if err := linkTool(filepath.Join(folder, "bin"), name); err != nil {
				return err
			}
		} else if err := build(c, target, folder, v); err != nil {
			return err
		}
	}
	return nil
}

func build(c Console, target, folder string, v variables) error {
	if v["USER_HEADER"] != "" {
		return errors.New("occam cannot use USER_HEADER, which is C++; write its functions in Stan, or use CmdStan")
	}
	if v.on("STAN_OPENCL") {
		return errors.New("occam does not use STAN_OPENCL; leave it out")
	}
	flags := shellWord.FindAllString(v["STANCFLAGS"], -1)
	for i, flag := range flags {
		flags[i] = unquote.Replace(flag)
	}
	stem := strings.TrimSuffix(target, ".exe")
	s, err := parseStanc(append(flags, stem+".stan"))
	if err != nil {
		return err
	}
	p, err := s.check(c)
	if err != nil {
		return err
	}
	e := executable{Name: s.name, Flags: strings.Join(flags, " "), Files: p.Texts(), Threads: v.on("STAN_THREADS")}
	if s.shownName != "" {
		e.Files[0].Name = s.shownName
	}
	return e.write(stem+exe(), folder)
}

func passOn(ctx context.Context, c Console, args []string) error {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path, err := exec.LookPath(filepath.Join(dir, filepath.Base(os.Args[0])))
		if err != nil {
			continue
		}
		if real, err := filepath.EvalSymlinks(path); err != nil || isOurs(filepath.Dir(filepath.Dir(real))) {
			continue
		}
		command := exec.CommandContext(ctx, path, args...)
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, c.Out, c.Err
		err = command.Run()
		if failed, ok := errors.AsType[*exec.ExitError](err); ok {
			return exitStatus(failed.ExitCode())
		}
		return err
	}
	return fmt.Errorf("this make is occam's, which only builds Stan models in its own folder, and the PATH has no other for: make %s", strings.Join(args, " "))
}

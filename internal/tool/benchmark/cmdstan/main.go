// Command cmdstan times occam beside CmdStan on a folder of cases, each a
// NAME/model.stan with its NAME/data.json, and prints a Markdown table.
//
//	go run ./internal/tool/benchmark/cmdstan -cmdstan DIR CASES [NAME...]
//
// It fails if the two posteriors of any case disagree. docs/performance.md
// gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

type settings struct {
	cmdstan, occam, cache string
	seeds, jobs           int
	gradients             bool
}

func main() {
	var s settings
	cache, _ := os.UserCacheDir()
	flag.StringVar(&s.cmdstan, "cmdstan", os.Getenv("CMDSTAN"), "CmdStan's `folder`, whose compiler must be on PATH")
	flag.StringVar(&s.occam, "occam", "", "the occam `binary`; by default this checkout is built")
	flag.StringVar(&s.cache, "cache", filepath.Join(cache, "occam-benchmark"), "the `folder` that keeps CmdStan's compiled models")
	flag.IntVar(&s.seeds, "seeds", 3, "how many seeds to take the median of; 0 only compiles")
	flag.IntVar(&s.jobs, "jobs", 1, "cases that run at once")
	flag.BoolVar(&s.gradients, "gradients", false, "time only gradients, at random points, for programs too heavy to sample")
	flag.Parse()
	if flag.NArg() == 0 || s.cmdstan == "" || s.seeds < 0 || s.jobs < 1 {
		fmt.Fprintln(os.Stderr, "usage: cmdstan -cmdstan DIR [flags] CASES [NAME...]")
		flag.PrintDefaults()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.benchmark(ctx, flag.Arg(0), flag.Args()[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "cmdstan:", err)
		os.Exit(1)
	}
}

// A study is one case, and what has been measured of it.
type study struct {
	name, model, data string
	built             string // the folder of its CmdStan executables
	occam, cmdstan    side
	disagreement      float64 // the most combined standard errors between two means
	err               error
}

func (s settings) benchmark(ctx context.Context, folder string, names []string) error {
	studies, err := find(folder, names)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "occam-benchmark")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if s.cache, err = filepath.Abs(s.cache); err != nil {
		return err
	}
	// Everything is compiled first, so that no compiler runs beside a timing.
	for _, c := range studies {
		fmt.Fprintln(os.Stderr, "compiling", c.name)
		c.built, c.err = s.compile(ctx, c.model)
	}
	if s.seeds > 0 {
		if s.occam == "" {
			s.occam = filepath.Join(scratch, "occam")
			if _, _, err := run(ctx, nil, "go", "build", "-o", s.occam, "github.com/occam-bayes/occam/cmd/occam"); err != nil {
				return err
			}
		}
		var group errgroup.Group
		group.SetLimit(s.jobs)
		for _, c := range studies {
			group.Go(func() error {
				if c.err == nil {
					c.err = s.measure(ctx, c, filepath.Join(scratch, "case-"+c.name))
				}
				if c.err == nil {
					fmt.Fprintln(os.Stderr, c.row())
				}
				return ctx.Err()
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		printTable(os.Stdout, studies)
	}
	for _, c := range studies {
		if c.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", c.name, c.err))
		} else if !(c.disagreement <= maxDisagreement) {
			err = errors.Join(err, fmt.Errorf("%s: the posterior means differ by %.1f standard errors", c.name, c.disagreement))
		}
	}
	return err
}

func find(folder string, names []string) (studies []*study, err error) {
	if len(names) == 0 {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if _, err := os.Stat(filepath.Join(folder, entry.Name(), "model.stan")); err == nil {
				names = append(names, entry.Name())
			}
		}
	}
	for _, name := range names {
		studies = append(studies, &study{name: name,
			model: filepath.Join(folder, name, "model.stan"), data: filepath.Join(folder, name, "data.json")})
	}
	if len(studies) == 0 {
		return nil, fmt.Errorf("%s holds no NAME/model.stan", folder)
	}
	return studies, nil
}

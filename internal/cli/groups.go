package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/occam-bayes/occam/internal/batch"
	"github.com/occam-bayes/occam/internal/parallel"
	"github.com/occam-bayes/occam/internal/render"
)

// A shard is the share of the groups that one run takes: every of-th, from the index-th.
type shard struct{ index, of int }

func (s *shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(before)
	of, _ := strconv.Atoi(after)
	if index < 1 || index > of {
		return fmt.Errorf("give I/N, with I from 1 to N, such as 2/8")
	}
	*s = shard{index, of}
	return nil
}

func (s *shard) String() string { return "" }
func (s *shard) Type() string   { return "I/N" }

// fitGroups fits a model to each group of a table.
func (a *app) fitGroups(ctx context.Context, job batch.Job, dir string, part shard, view display) error {
	switch {
	case job.Table == "":
		return usagef("--by divides a table, and a Stan program has none")
	case job.By == "":
		return usagef("--by needs the name of a column")
	case dir == "" || dir == "-":
		return usagef("--by needs -o DIR, a folder for the fits")
	case view.tests != nil || view.all:
		return usagef("--test and --all do not apply with --by; give them to occam summary with one group's fit")
	case a.cluster != nil && part != (shard{}):
		return usagef("--shard does not apply on a cluster, whose workers share the groups")
	case a.cluster != nil:
		return a.submit(ctx, job, dir, view)
	}
	t, err := a.readTable(job.Table, &tableArgs{settings: job.Reading})
	if err != nil {
		return err
	}
	groups, err := batch.NewGroups(ctx, t, job.Spec, job.By, dir)
	if err != nil {
		return err
	}
	first, step := max(part.index, 1)-1, max(part.of, 1)
	n, bar := (groups.Len()-first+step-1)/step, a.progress()
	var done atomic.Int64
	err = parallel.Each(ctx, n, job.Spec.Threads, func(i int) error {
		err := groups.Do(ctx, first+i*step)
		if update := bar.callback(); update != nil {
			update("groups", int(done.Add(1)), n)
		}
		return err
	})
	if bar.stop(); err != nil {
		return err
	}
	outcome, err := groups.Collect(ctx)
	if err != nil {
		return err
	}
	return a.showGroups(outcome, dir, view)
}

// showGroups prints the outcome of fits by group, and fails if any did.
func (a *app) showGroups(o batch.Outcome, dir string, view display) error {
	o.Result = filepath.Join(dir, o.Result)
	if a.json {
		if err := a.printJSON(o); err != nil {
			return err
		}
	} else {
		fmt.Fprintf(a.stdout, "%d of %s fitted. The estimates and verdicts are in %s.\n", o.Finished, render.Count(o.Units, "group"), o.Result)
		if left := o.Units - o.Finished - o.Failed; left > 0 {
			fmt.Fprintf(a.stdout, "%d are pending in other shards.\n", left)
		}
	}
	if o.Untrusted > 0 {
		a.warn(fmt.Sprintf("%d of the fits failed their checks; their verdict is \"untrusted\"", o.Untrusted))
	}
	if o.Failed == 0 {
		if view.strict && o.Untrusted > 0 {
			return errUntrusted
		}
		return nil
	}
	// Groups that failed alike share a line.
	var causes []string
	keys := map[string][]string{}
	for _, f := range o.Failures {
		if keys[f.Error] = append(keys[f.Error], strconv.Quote(render.Shorten(f.Key, 60))); !slices.Contains(causes, f.Error) {
			causes = append(causes, f.Error)
		}
	}
	for _, cause := range causes {
		fmt.Fprintf(a.stderr, "group %s: %s\n", strings.Join(keys[cause], ", "), render.Lines(cause))
	}
	return fmt.Errorf("%s failed; %s names them all", render.Count(o.Failed, "group"), o.Result)
}

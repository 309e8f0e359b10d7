package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/occam-bayes/occam/internal/app/batch"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// A shard is a [batch.Shard] as a flag.
type shard batch.Shard

func (s *shard) Set(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(before)
	of, _ := strconv.Atoi(after)
	if index < 1 || index > of {
		return fmt.Errorf("give I/N, with I from 1 to N, such as 2/8")
	}
	*s = shard{Index: index, Of: of}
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
	case view.tests != nil || view.all || view.Derive != nil || view.Exp || view.Interval.Asked():
		return usagef("--test, --derive, --exp, --prob, --hdi and --all do not apply with --by; give them to occam summary with one group's fit")
	case a.cluster != nil && part != (shard{}):
		return usagef("--shard does not apply on a cluster, whose workers share the groups")
	case a.cluster != nil:
		return a.submit(ctx, job, dir, view)
	}
	t, err := a.readTable(job.Table, &tableArgs{settings: job.Reading})
	if err != nil {
		return err
	}
	groups, err := batch.NewGroups(ctx, job, t, dir)
	if err == nil {
		err = groups.Check(ctx)
	}
	if err != nil {
		return err
	}
	release, err := groups.Claim(batch.Shard(part))
	if err != nil {
		return err
	}
	defer release()
	first, step := max(part.Index, 1)-1, max(part.Of, 1)
	n, bar := (groups.Len()-first+step-1)/step, a.progress()
	var done atomic.Int64
	pool := memory.NewPool(n, job.Spec.Threads)
	err = parallel.Each(ctx, n, job.Spec.Threads, func(i int) error {
		err := groups.Do(ctx, first+i*step, pool)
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
	where := "the results in " + dir + " are as they were"
	if o.Result != "" {
		o.Result = filepath.Join(dir, o.Result)
		where = "the estimates and verdicts are in " + o.Result
	}
	if a.json {
		if err := a.printJSON(o); err != nil {
			return err
		}
	} else {
		fmt.Fprintf(a.stdout, "%d of %s fitted. T%s.\n", o.Finished, spell.Count(o.Units, "group"), where[1:])
		if o.Pending() > 0 {
			fmt.Fprintf(a.stdout, "%d are pending in other shards, the last of which completes the folder.\n", o.Pending())
		}
	}
	if o.Untrusted > o.Unusable {
		a.warn(fmt.Sprintf("%d of the fits failed their checks; their verdict is \"untrusted\"", o.Untrusted-o.Unusable))
	}
	fmt.Fprint(a.stderr, batch.Describe(o.Unusables), batch.Describe(o.Failures))
	switch {
	case o.Failed > 0:
		return fmt.Errorf("%s failed; %s", spell.Count(o.Failed, "group"), where)
	case o.Unusable > 0:
		return unusableError(fmt.Sprintf("those of %s, which predict refuses without --force", spell.Count(o.Unusable, "group")))
	case view.strict && o.Untrusted > 0:
		return errUntrusted
	}
	return nil
}

package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/app/batch"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// A Cluster runs jobs on other machines. A job is known by its folder, given as
// an absolute path. Only occam-cluster links one.
type Cluster interface {
	Flags(*pflag.FlagSet)
	// Work takes units of any job until the context ends.
	Work(ctx context.Context, threads int, started func(where string)) error
	// Submit starts a job that a [batch.Parcel] has staged.
	Submit(ctx context.Context, dir, name string, units int) error
	Wait(ctx context.Context, dir string, progress func(batch.Status)) (batch.Outcome, error)
	Status(ctx context.Context, dir string) (batch.Status, error)
	Cancel(ctx context.Context, dir string) error
}

// ClusterMain is [Main] for occam-cluster.
func ClusterMain(cluster Cluster) int { return (&app{cluster: cluster}).main() }

func (a *app) clusterRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "occam-cluster",
		Short: "Run occam's groups, folds and simulations on many machines, through Temporal",
		Long: `occam-cluster runs the batches of occam on workers that a Temporal server drives.
Data and results go through a folder that all the machines share.`,
		Example: `  temporal server start-dev
  occam-cluster worker
  occam-cluster submit fit 'sales ~ price' shops.csv --by shop -o /shared/shops`,
	}
	a.cluster.Flags(root.PersistentFlags())
	submit := a.fitCommand()
	submit.Use, submit.Short = "submit", "Start a job, and wait for its result"
	submit.Long = "Start a job, and wait for its result. It takes the arguments of occam fit --by,\nor else the word cv or calibrate and the arguments of that command."
	submit.Example = `  occam-cluster submit 'sales ~ price' shops.csv --by shop -o /shared/shops
  occam-cluster submit cv gp 'y ~ .' big.csv --folds 20 -o /shared/folds
  occam-cluster submit calibrate model.stan data.json -o /shared/sbc --detach`
	submit.AddCommand(a.fitCommand(), a.cvCommand(), a.calibrateCommand())
	root.AddCommand(a.workerCommand(), submit, a.statusCommand(), a.cancelCommand(), a.versionCommand())
	return root
}

func (a *app) workerCommand() *cobra.Command {
	var threads int
	c := &cobra.Command{Use: "worker", Short: "Fit for any job, until interrupted", Args: between(0, 0, "no argument")}
	threadsFlag(c, &threads)
	c.RunE = func(c *cobra.Command, _ []string) error {
		if err := limitThreads(threads); err != nil {
			return err
		}
		return a.cluster.Work(c.Context(), threads, func(where string) { fmt.Fprintln(a.stderr, "working for", where) })
	}
	return c
}

func (a *app) submit(ctx context.Context, job batch.Job, folder string, view display) error {
	if folder == "" || folder == "-" {
		return usagef("a job needs -o DIR, a folder that every worker sees at the same path")
	}
	dir, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	var t *table.Table
	if job.Table != "" {
		if t, err = a.readTable(job.Table, &tableArgs{settings: job.Reading}); err != nil {
			return err
		}
	}
	parcel, err := batch.Pack(ctx, job, t, dir)
	if err != nil {
		return err
	}
	idle := func() error {
		status, err := a.cluster.Status(ctx, dir)
		if status.State == batch.Running {
			err = fmt.Errorf("a job is already running in %s; see occam-cluster status, or cancel it", folder)
		}
		return err
	}
	if err := parcel.Stage(idle, func() error { return a.cluster.Submit(ctx, dir, parcel.Name, parcel.Units) }); err != nil {
		return err
	}
	if a.detach {
		status, _ := a.cluster.Status(ctx, dir) // the job has started, whatever this says
		return a.showStatus(batch.Status{State: batch.Running, Units: parcel.Units, Unserved: status.Unserved}, folder)
	}
	bar, said := a.progress(), map[string]bool{}
	outcome, err := a.cluster.Wait(ctx, dir, func(s batch.Status) {
		for _, trouble := range troubles(s) {
			if !said[trouble] && len(said) < maxTroubles {
				said[trouble] = true
				fmt.Fprintln(bar, "warning:", spell.Lines(trouble))
			}
		}
		if update := bar.callback(); update != nil {
			update("fits", s.Done, s.Units)
		}
	})
	if bar.stop(); ctx.Err() != nil {
		fmt.Fprintln(a.stderr, "the job goes on; to stop it: occam-cluster cancel", folder)
	}
	if err != nil {
		return err
	} else if job.By != "" {
		return a.showGroups(outcome, folder, view)
	}
	f, err := occam.Load(filepath.Join(dir, outcome.Result))
	if err != nil {
		return err
	}
	return a.show(f, view)
}

// jobCommand returns a command that takes a job's folder, and prints its status.
func (a *app) jobCommand(use, short string, first func(ctx context.Context, dir string) error) *cobra.Command {
	c := &cobra.Command{Use: use, Short: short, Args: between(1, 1, "the job's folder")}
	a.jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		dir, err := filepath.Abs(args[0])
		if err == nil && first != nil {
			err = first(c.Context(), dir)
		}
		if err != nil {
			return err
		}
		status, err := a.cluster.Status(c.Context(), dir)
		if err != nil {
			return err
		} else if status.State == batch.Unknown {
			return fmt.Errorf("the server knows no job in %s; give the folder that submit was given with -o", dir)
		}
		return a.showStatus(status, args[0])
	}
	return c
}

func (a *app) statusCommand() *cobra.Command {
	return a.jobCommand("status DIR", "Say how far a job has got", nil)
}

func (a *app) cancelCommand() *cobra.Command {
	return a.jobCommand("cancel DIR", "Stop a job and remove its copy of the data, but keep what it has finished", a.cluster.Cancel)
}

func (a *app) showStatus(s batch.Status, folder string) error {
	if a.warn(troubles(s)...); a.json {
		return a.printJSON(s)
	}
	fmt.Fprintf(a.stdout, "%s: %s, with %d of %d fits done\n", folder, s.State, s.Done, s.Units)
	if o := s.Outcome; o != nil && o.Failed+o.Unusable > 0 {
		fmt.Fprint(a.stderr, batch.Describe(o.Unusables), batch.Describe(o.Failures))
		a.warn(fmt.Sprintf("%d failed, and %d have unusable draws", o.Failed, o.Unusable))
	}
	return nil
}

// maxTroubles bounds the warnings of a job that is being waited for.
const maxTroubles = 10

// troubles says what keeps a job from finishing.
func troubles(s batch.Status) (all []string) {
	if s.Unserved != "" {
		all = append(all, fmt.Sprintf("no worker polls the task queue %q, so the job waits; start one with occam-cluster worker --task-queue %[1]q, or cancel the job", s.Unserved))
	}
	if s.Error != "" {
		all = append(all, s.Error)
	}
	return all
}

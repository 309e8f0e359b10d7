package cmdstan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/occam-bayes/occam/variational"
)

func (r *run) pathfinder(ctx context.Context) error {
	m := r.method
	if m.part("save_single_paths").on() {
		return errors.New("occam does not take save_single_paths; with psis_resample=0 the output has every path's draws, told apart by path__")
	}
	paths, withDensity := m.part("num_paths").int(), m.part("calculate_lp").on()
	starts, err := r.chosenStarts(ctx, paths)
	if err := cmp.Or(r.needParameters(), err); err != nil {
		return err
	}
	began := time.Now()
	a, err := variational.Pathfinder{
		Paths: paths, Draws: m.part("num_draws").int(), MaxIterations: m.part("max_lbfgs_iters").int(),
		History: int(m.part("history_size").ifGiven()), ELBODraws: m.part("num_elbo_draws").int(),
		NoResample: paths == 1 || !withDensity || !m.part("psis_resample").on(),
	}.Approximate(ctx, r.model, variational.Settings{Draws: m.part("num_psis_draws").int(), Seed: r.seed, Threads: r.threads, Init: starts})
	if err != nil {
		return err
	}
	took := time.Since(began)
	r.judge(a)
	defer r.sayNotes()
	statistics := []string{"lp_approx__", "lp__", "path__"}
	if strings.HasPrefix(r.Files[0].Text, "// generated with brms") {
		statistics = statistics[:2] // brms 2.23 cannot read a file that has path__
	}
	return r.writeSheet(r.paths[0], 0, r.columns(statistics...), func(out *sheet) error {
		for i, x := range a.Points {
			if !withDensity {
				a.LogDensity[i] = math.NaN()
			}
			values := []float64{a.LogApprox[i], a.LogDensity[i], float64(r.id + a.Path[i])}
			if err := cmp.Or(ctx.Err(), out.point(x, values[:len(statistics)]...)); err != nil {
				return err
			}
		}
		out.comment(elapsed("", phase{"Pathfinders", took})...)
		return nil
	})
}

func (r *run) variational(ctx context.Context) error {
	m := r.method
	starts, err := r.chosenStarts(ctx, 1)
	if err := cmp.Or(r.needParameters(), err); err != nil {
		return err
	}
	const toJudge = 1000 // draws, for the Pareto k
	draws := m.part("output_samples").int()
	a, err := variational.ADVI{
		FullRank: m.part("algorithm").value == "fullrank", Iterations: m.part("iter").int(),
		GradientDraws: m.part("grad_samples").int(), ELBODraws: m.part("elbo_samples").int(),
	}.Approximate(ctx, r.model, variational.Settings{Draws: max(draws, toJudge), Seed: r.seed, Threads: r.threads, Init: starts})
	if err != nil {
		return err
	}
	r.judge(a)
	r.say("Drawing a sample of size %d from the approximate posterior...", draws)
	err = r.writeSheet(r.paths[0], 0, r.columns("lp__", "log_p__", "log_g__"), func(out *sheet) error {
		out.comment("Stepsize adaptation complete.", "eta = "+m.part("eta").value)
		err := out.point(a.Mean, 0, 0, 0)
		for i := 0; i < draws && err == nil; i++ {
			err = cmp.Or(ctx.Err(), out.point(a.Points[i], 0, a.LogDensity[i], a.LogApprox[i]))
		}
		return err
	})
	if r.sayNotes(); err == nil {
		r.say("COMPLETED.")
	}
	return err
}

// judge says how far to trust an approximation, on the console and in the output.
func (r *run) judge(a *variational.Approximation) {
	verdict := fmt.Sprintf("These draws are approximate, with Pareto k %.2f", a.ParetoK)
	if !(a.ParetoK <= 0.7) {
		verdict = fmt.Sprintf("Warning: Pareto k value (%.2f) is greater than 0.7, so these approximate draws may be far from the posterior; use sample", a.ParetoK)
	}
	r.say("%s", verdict)
	r.remarks = append(r.remarks, "occam used its own step sizes, history and tolerances in place of the defaults above", verdict)
	if !a.Converged {
		r.say("The maximum number of iterations is reached! The algorithm may not have converged.") // cmdstanpy looks for these words
	}
}

package cmdstan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/variational"
)

// A pathRun is a run of the method pathfinder.
type pathRun struct {
	*run
	ids   []int // of the paths that have a start
	steps []object
	took  time.Duration
}

func (r *run) pathfinder(ctx context.Context) error {
	m, p := r.method, &pathRun{run: r}
	paths := m.part("num_paths").int()
	starts, err := p.findStarts(ctx, paths)
	if err := cmp.Or(r.needParameters(), err); err != nil {
		return err
	}
	finder := variational.Pathfinder{
		Paths: len(p.ids), Draws: int(m.part("num_draws").ifGiven()), MaxIterations: m.part("max_lbfgs_iters").int(),
		History: int(m.part("history_size").ifGiven()), ELBODraws: int(m.part("num_elbo_draws").ifGiven()),
		NoResample: paths == 1 || !m.part("calculate_lp").on() || !m.part("psis_resample").on(),
	}
	if m.part("save_single_paths").on() || r.diagnostics != nil {
		p.steps, finder.Draws = make([]object, len(p.ids)), m.part("num_draws").int()
		finder.Observe = func(path int, x, gradient []float64) {
			i := len(p.steps[path])
			p.steps[path].add(strconv.Itoa(i), object{{"iter", i}, {"unconstrained_parameters", slices.Clone(x)}, {"grads", slices.Clone(gradient)}})
		}
	}
	began := time.Now()
	a, err := finder.Approximate(ctx, r.model, variational.Settings{Draws: m.part("num_psis_draws").int(), Seed: r.seed, Threads: r.threads, Init: starts})
	if err != nil {
		return err
	}
	p.took = time.Since(began)
	r.judge(a, "history, tolerances and numbers of draws")
	defer r.sayNotes()
	if err := p.saveEach(ctx, cmp.Or(a.Proposed, a), paths > 1); err != nil {
		return err
	}
	return p.writeDraws(ctx, r.paths[0], a, 0, len(a.Points))
}

// findStarts leaves out a path that cannot start, as CmdStan does, unless none can.
func (p *pathRun) findStarts(ctx context.Context, paths int) (starts [][]float64, err error) {
	if p.usualInit() {
		for i := range min(paths, sampling.MaxChains+1) { // Pathfinder refuses too many
			p.ids = append(p.ids, p.id+i)
		}
		return nil, nil
	}
	points, failures, err := p.tryStarts(ctx, paths)
	if err != nil || !slices.Contains(failures, nil) {
		return nil, cmp.Or(err, cmp.Or(failures...))
	}
	for i, failure := range failures {
		if failure != nil {
			p.say("Warning: path %d is left out, as it cannot start: %v", p.id+i, failure)
		} else {
			starts, p.ids = append(starts, points[i]), append(p.ids, p.id+i)
		}
	}
	return starts, nil
}

// saveEach writes the steps of each path if they were kept and, of several paths, also its draws.
func (p *pathRun) saveEach(ctx context.Context, a *variational.Approximation, several bool) error {
	for i, steps := range p.steps {
		ending, n := "", len(a.Points)/len(p.ids)
		if several {
			ending = fmt.Sprintf("_path_%d", p.ids[i])
			if err := p.writeDraws(ctx, stem(p.paths[0])+ending+".csv", a, i*n, (i+1)*n); err != nil {
				return err
			}
		}
		if err := p.save(stem(cmp.Or(p.output.part("diagnostic_file").value, p.paths[0]))+ending+".json", steps); err != nil {
			return err
		}
	}
	return nil
}

func (p *pathRun) writeDraws(ctx context.Context, file string, a *variational.Approximation, from, to int) error {
	statistics := []string{"lp_approx__", "lp__", "path__"}
	if strings.HasPrefix(p.Files[0].Text, "// generated with brms") {
		statistics = statistics[:2] // brms 2.23 cannot read a file that has path__
	}
	withDensity := p.method.part("calculate_lp").on()
	return p.writeSheet(file, 0, p.columns(statistics...), func(out *sheet) error {
		for i := from; i < to; i++ {
			values := []float64{a.LogApprox[i], a.LogDensity[i], float64(p.ids[a.Path[i]])}
			if !withDensity {
				values[1] = math.NaN()
			}
			if err := cmp.Or(ctx.Err(), out.point(a.Points[i], values[:len(statistics)]...)); err != nil {
				return err
			}
		}
		out.comment(elapsed("", phase{"Pathfinders", p.took})...)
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
	var bounds [][]float64
	draws, began := m.part("output_samples").int(), time.Now()
	r.say("EXPERIMENTAL ALGORITHM: ADVI is approximate, so check its answer with sample.\n%8s%16s", "iter", "ELBO")
	a, err := variational.ADVI{
		FullRank: m.part("algorithm").value == "fullrank", Iterations: m.part("iter").int(),
		GradientDraws: m.part("grad_samples").int(), ELBODraws: m.part("elbo_samples").int(),
		Observe: func(iterations int, elbo float64) {
			r.say("%8d%16.3f", iterations, elbo)
			bounds = append(bounds, []float64{float64(iterations), time.Since(began).Seconds(), elbo})
		},
	}.Approximate(ctx, r.model, variational.Settings{Draws: max(draws, toJudge), Seed: r.seed, Threads: r.threads, Init: starts})
	if err != nil {
		return err
	}
	r.judge(a, "step sizes and tolerances")
	err = r.writeDiagnostic(func(out *sheet) {
		out.comment("iter,time_in_seconds,ELBO") // CmdStan has it as a comment too
		for _, row := range bounds {
			out.row(row)
		}
	})
	if err != nil {
		return err
	}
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
func (r *run) judge(a *variational.Approximation, tuned string) {
	verdict := fmt.Sprintf("These draws are approximate, with Pareto k %.2f", a.ParetoK)
	switch {
	case a.ParetoK <= 0.7:
	case a.Efficiency > 0.8: // as when the posterior is nearly normal, but has exponential tails
		verdict += fmt.Sprintf(". That is over 0.7, so their far tails are too light, although their weights are %.0f%% efficient", 100*a.Efficiency)
	default:
		verdict = fmt.Sprintf("Warning: Pareto k value (%.2f) is greater than 0.7, so these approximate draws may be far from the posterior; use sample", a.ParetoK)
	}
	r.say("%s", verdict)
	r.remarks = append(r.remarks, "occam used its own "+tuned+" in place of the defaults above", verdict)
	if !a.Converged {
		r.say("The maximum number of iterations is reached! The algorithm may not have converged.") // cmdstanpy looks for these words
	}
}

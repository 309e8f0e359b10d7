package cmdstan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/hamilton"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/posterior"
)

var statistics = []string{"lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"}

// A chainRun is a run of the method sample.
type chainRun struct {
	*run
	hmc          *argument
	ownMetric    bool // occam chooses its form, and perhaps other coordinates
	thin, rows   int
	progress     progress
	warm, latent [][]hamilton.Iteration
	draws        *posterior.Draws
	times        []string
}

func (r *run) sample(ctx context.Context) (err error) {
	s := &chainRun{run: r, hmc: r.method.part("algorithm").part("hmc"), thin: r.method.part("thin").int()}
	samples := r.method.part("num_samples").int()
	s.rows = (samples + s.thin - 1) / s.thin
	s.progress = progress{run: r, warmup: r.method.part("num_warmup").int(), samples: samples}
	if r.method.part("algorithm").chosen() == s.hmc {
		err = s.nuts(ctx)
	} else {
		err = s.fixed(ctx)
	}
	if err != nil {
		return err
	}
	// cmdstanr shows nothing that follows the last iteration.
	r.sayNotes()
	s.progress.reach(s.progress.warmup + samples)
	for _, line := range s.times {
		r.say("%s", line)
	}
	return nil
}

// fixed keeps each chain at its start, and draws only the generated quantities.
func (s *chainRun) fixed(ctx context.Context) error {
	s.progress.warmup = 0
	starts, err := s.starts(ctx, len(s.paths))
	if err != nil {
		return err
	}
	began := time.Now()
	times := func() []string { return elapsed(" ", phase{name: "Warm-up"}, phase{"Sampling", time.Since(began)}) }
	err = parallel.Each(ctx, len(s.paths), s.threads, func(c int) error {
		if err := s.writeFixedLatent(c); err != nil {
			return err
		}
		return s.writeSheet(s.paths[c], c, s.columns(statistics[:2]...), func(out *sheet) error {
			for i := 0; i < s.rows && ctx.Err() == nil; i++ {
				if err := out.point(starts[c], 0, 0); err != nil {
					return err
				}
			}
			out.comment(times()...)
			return ctx.Err()
		})
	})
	s.times = times()
	return err
}

func (s *chainRun) writeFixedLatent(c int) error {
	if s.diagnostics == nil {
		return nil
	}
	return s.writeSheet(s.diagnostics[c], c, statistics[:2], func(out *sheet) error {
		for range s.rows {
			out.row([]float64{0, 0})
		}
		return nil
	})
}

func (s *chainRun) nuts(ctx context.Context) error {
	settings, err := s.settings()
	if err != nil {
		return err
	}
	plan := sampling.Plan{Chains: len(s.paths), Draws: max(s.rows, 1), Thin: s.thin, Threads: s.threads, Seed: s.seed, Progress: s.progress.advance}
	if plan.Init, err = s.chosenStarts(ctx, plan.Chains); err != nil {
		return err
	}
	// A warm-up of the user's length also rules out the remedies, which would draw again.
	// CmdStan's default is not taken for such a length, since brms always sends it.
	const usualWarmup = 1000
	saved := s.method.part("save_warmup").on()
	if s.progress.warmup != usualWarmup || saved || s.diagnostics != nil || settings.StepSize > 0 || settings.Shape != hamilton.AnyMetric {
		if plan.Warmup = s.progress.warmup; plan.Warmup == 0 {
			plan.Warmup = -1
		}
	}
	if saved || s.diagnostics != nil {
		if err := sampling.AffordDraws(plan.Chains, s.progress.warmup/s.thin+plan.Draws, 3*s.model.Dim()+s.model.NumVariables(), 1); err != nil {
			return err
		}
	}
	began := time.Now()
	const toLeaveNeck = 450 // iterations of warm-up, since a scout may end in the neck of a funnel
	if plan.Chains == 1 && plan.Init == nil && s.model.Dim() > 0 && (s.progress.warmup >= toLeaveNeck || settings.StepSize > 0) {
		if plan.Init, err = s.scout(ctx); err != nil {
			return err
		}
	}
	warmed := began
	err = s.drawWhereTheMassIs(ctx, plan.Init, func(starts [][]float64) (err error) {
		if plan.Init = starts; saved || s.diagnostics != nil {
			settings.Watch = s.watcher(saved)
		}
		settings.Warmed = func() { warmed = time.Now() }
		s.draws, err = sampling.Run(ctx, "nuts", s.model, plan, func(j *sampling.Job) error { return hamilton.Sample(j, settings) })
		return err
	})
	if err != nil {
		return err
	}
	s.times = elapsed(" ", phase{"Warm-up", warmed.Sub(began)}, phase{"Sampling", time.Since(warmed)})
	s.tell(plan, settings)
	return parallel.Each(ctx, plan.Chains, s.threads, func(c int) error { return s.writeChain(ctx, c) })
}

func (s *chainRun) settings() (h hamilton.Settings, err error) {
	adapt, engine, shape := s.method.part("adapt"), s.hmc.part("engine"), s.hmc.part("metric")
	engaged := adapt.part("engaged").on()
	switch {
	case engine.value == "static":
		return h, errors.New("occam does not run engine=static; use nuts")
	case s.hmc.part("stepsize_jitter").real() != 0:
		return h, errors.New("occam does not take stepsize_jitter, since it shortens its steps where they need it; leave it out")
	case engaged && s.progress.warmup == 0 && s.model.Dim() > 0:
		return h, errors.New("the number of warmup samples (num_warmup) must be greater than zero if adaptation is enabled")
	case !engaged && adapt.part("save_metric").on():
		return h, errors.New("save_metric needs adapt engaged=1")
	}
	h.TargetAccept, h.OpenTarget, h.MaxDepth = adapt.part("delta").real(), !adapt.part("delta").given, engine.chosen().part("max_depth").int()
	if err := sampling.InRange("max_depth", h.MaxDepth, 1, 30); err != nil {
		return h, err
	}
	if h.FirstStep = s.hmc.part("stepsize").ifGiven(); !engaged {
		h.StepSize = s.hmc.part("stepsize").real()
	}
	if h.Metrics, err = s.readMetrics(); err != nil {
		return h, err
	}
	const tooFewToLearn = 20 // as in CmdStan
	switch {
	case shape.value == "unit_e" || h.Metrics != nil && s.progress.warmup < tooFewToLearn:
		h.Shape = hamilton.KeptMetric
	case shape.value == "diag_e" && shape.given:
		h.Shape = hamilton.DiagonalMetric
	}
	h.Shortcuts, s.ownMetric = !shape.given, engaged && h.Shape == hamilton.AnyMetric
	return h, nil
}

// watcher keeps the iterations that the draws do not hold.
func (s *chainRun) watcher(saveWarmup bool) func(int, hamilton.Iteration) {
	s.warm, s.latent = make([][]hamilton.Iteration, len(s.paths)), make([][]hamilton.Iteration, len(s.paths))
	seen := make([]int, len(s.paths))
	return func(c int, it hamilton.Iteration) {
		if seen[c]++; seen[c] > s.progress.warmup {
			if s.diagnostics != nil && len(s.latent[c]) < s.rows {
				s.latent[c] = append(s.latent[c], it)
			}
		} else if saveWarmup && (seen[c]-1)%s.thin == 0 {
			s.warm[c] = append(s.warm[c], it)
		}
	}
}

// tell says what occam chose, and what the sampler met.
func (s *chainRun) tell(plan sampling.Plan, h hamilton.Settings) {
	did := s.draws.Run
	if plan.Warmup == 0 {
		s.remarks = append(s.remarks, fmt.Sprintf("occam chose the length of warm-up, %d iterations, in place of the default above", did.Warmup))
	}
	if s.ownMetric {
		s.remarks = append(s.remarks, "occam chose the metric, coordinates and trajectories; the step size and metric below are a pair that can be given back")
	}
	if did.TargetAccept > h.TargetAccept {
		s.remarks = append(s.remarks, fmt.Sprintf("occam raised the default delta to %g", did.TargetAccept))
	}
	for _, note := range did.Notes {
		s.say("Note: %s", note)
	}
	if did.Improper {
		s.alarm("the chains drifted without bound, so the posterior is improper and these draws mean nothing; give every parameter a proper prior")
	}
	for _, warning := range did.Warnings {
		s.say("Warning: %s", warning)
	}
}

func statisticsOf(it hamilton.Iteration) []float64 {
	divergent := 0.0
	if it.Divergent {
		divergent = 1
	}
	return []float64{it.LogDensity, it.Accept, it.StepSize, float64(it.Depth), float64(it.Leapfrogs), divergent, it.Energy}
}

// kept returns the statistics of a draw. A model with no parameters has none.
func (s *chainRun) kept(i int) hamilton.Iteration {
	lp, t := s.draws.LogDensity[i], s.draws.Stats
	if t.Accept == nil {
		return hamilton.Iteration{LogDensity: lp, Accept: 1, StepSize: math.NaN(), Energy: -lp}
	}
	return hamilton.Iteration{
		LogDensity: lp, Accept: t.Accept[i], StepSize: t.StepSize[i], Energy: t.Energy[i],
		Depth: int(t.TreeDepth[i]), Leapfrogs: int(t.Leapfrogs[i]), Divergent: t.Divergent[i],
	}
}

func (s *chainRun) writeChain(ctx context.Context, c int) error {
	d, first := s.draws, c*s.draws.PerChain
	tuned, err := s.tuned(ctx, c)
	if err != nil {
		return err
	}
	var warm []hamilton.Iteration
	if s.method.part("save_warmup").on() {
		if warm = s.warm[c]; d.Dim == 0 {
			warm = slices.Repeat([]hamilton.Iteration{s.kept(first)}, (s.progress.warmup+s.thin-1)/s.thin)
		}
	}
	err = s.writeSheet(s.paths[c], c, s.columns(statistics...), func(out *sheet) error {
		for _, it := range warm {
			if err := out.point(it.Point, statisticsOf(it)...); err != nil {
				return err
			}
		}
		tuned.write(out)
		out.visited.point = append([]float64{}, d.Point(first)...)
		for i, n := first, d.Len(); i < first+s.rows; i++ {
			for j := range out.values {
				out.values[j] = d.Values[j*n+i]
			}
			out.row(statisticsOf(s.kept(i)), out.values)
		}
		out.comment(s.times...)
		return nil
	})
	if err == nil && s.method.part("adapt").part("save_metric").on() {
		err = s.save(s.metricFile(c), tuned.json())
	}
	if err != nil || s.diagnostics == nil {
		return err
	}
	columns := slices.Concat(statistics, s.coordinates(""), s.coordinates("p_"), s.coordinates("g_"))
	return s.writeSheet(s.diagnostics[c], c, columns, func(out *sheet) error {
		for _, it := range slices.Concat(warm, s.latent[c]) {
			out.row(statisticsOf(it), it.Point, it.Momentum, it.Slope)
		}
		out.comment(s.times...)
		return nil
	})
}

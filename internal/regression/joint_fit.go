package regression

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// fitJoint is [Request.Fit] for several responses.
func (r Request) fitJoint(ctx context.Context, t *table.Table, s formula.Several, run fitting.Run) (*fit.Fit, error) {
	j, err := r.buildJoint(ctx, t, s, run)
	if err != nil {
		return nil, err
	}
	saved := jointState{Rescor: j.rescor != nil}
	for k, m := range j.models {
		if err := m.checkSpread(); err != nil && !r.PriorOnly {
			return nil, err
		}
		saved.Responses = append(saved.Responses, responseState{state{j.codings[k], m.Layout}, len(m.variables), j.gaps[k]})
	}
	problem, err := j.problem(ctx, t, r.rows(), bayes.Chains(r.Sampling), run.Seed)
	if err != nil {
		return nil, err
	}
	if problem.Data, err = j.observe(); err != nil {
		return nil, err
	}
	f, values, err := infer(ctx, r, problem, j, j.models, saved, run)
	if err != nil {
		return nil, err
	}
	several, posteriors := Several{gaps: j.gaps, all: j.draws(values), rescor: saved.Rescor}, j.posteriors(values)
	for k, p := range posteriors {
		several.Responses = append(several.Responses, Predictor{Posterior: p, Coding: j.codings[k], ends: j.models[k].keepEnds(f, p)})
	}
	if f.Predictor = several; r.PriorOnly {
		return f, nil
	}
	for k, m := range j.models {
		if m.imputed == nil { // else its rows hold stand-ins
			m.explain(f, posteriors[k])
		}
	}
	f.Summary.Checks = j.vet(f, s, values)
	if !j.curved() {
		r.doubtPriors(ctx, f, j.models, run, func() (bayes.Problem, error) {
			j, err := r.byDefault().buildJoint(ctx, t, s, run)
			if err != nil {
				return bayes.Problem{}, err
			}
			return j.problem(ctx, t, nil, 1, run.Seed)
		})
	}
	return f, ctx.Err()
}

// observe describes the rows. Fits are of the same data if they have the same responses, in any order.
func (j *joint) observe() (*fit.Data, error) {
	var each []*fit.Data
	for k, m := range j.models {
		d, err := fitting.Observe(j.table, j.codings[k], m.design, fit.Several)
		if err != nil {
			return nil, err
		}
		if d.Discrete, each = m.Discrete(), append(each, d); d.Discrete { // a probability is no density
			d.MeasureHash += "discrete"
		}
	}
	slices.SortFunc(each, func(a, b *fit.Data) int { return cmp.Compare(a.ResponseHash, b.ResponseHash) })
	all := *each[0]
	all.Observed = nil
	for _, d := range each[1:] {
		all.Response += ", " + d.Response
		all.ResponseHash += d.ResponseHash
		all.MeasureHash += d.MeasureHash
		all.QualifiersHash += d.QualifiersHash
		all.AuxiliaryHash += d.AuxiliaryHash
		all.Inputs, all.Groups, all.Outcome = appendNew(all.Inputs, d.Inputs...), appendNew(all.Groups, d.Groups...), appendNew(all.Outcome, d.Outcome...)
		all.Censored, all.Discrete = all.Censored || d.Censored, all.Discrete && d.Discrete
	}
	for _, d := range each { // pictures need the columns of se() and trials() too
		all.Outcome = appendNew(all.Outcome, slices.DeleteFunc(d.Sample.Names(), func(name string) bool { return slices.Contains(d.Inputs, name) })...)
	}
	used, err := j.withGaps(func(*gaps, int) float64 { return math.NaN() }).Select(slices.Concat(all.Inputs, all.Outcome)...)
	if err == nil {
		all.Sample = used.Subset(j.models[0].design.Rows)
	}
	return &all, err
}

func (j *joint) problem(ctx context.Context, _ *table.Table, rows []int, chains int, seed uint64) (bayes.Problem, error) {
	return pose(ctx, j, j, rows, chains, seed)
}

// Prior implements [bayes.Generated], as do the next five methods.
func (j *joint) Prior(ctx context.Context) (*stan.Model, error) { return compile(ctx, j, []int{}) }

func (j *joint) Present(d *posterior.Draws) (*posterior.Draws, error) {
	return present(j.variables, d), nil
}

func (j *joint) ShownAs(parameter string) string {
	if parameter == "L_rescor" {
		return "rescor"
	}
	_, own, _ := strings.Cut(parameter, "_") // past its scope
	return generated{}.ShownAs(own)
}

func (j *joint) Fold(parameters []fit.Parameter) { fold(j.variables, parameters) }

func (j *joint) HasEffects() bool {
	return slices.ContainsFunc(j.models, func(m *Model) bool { return m.imputed != nil || generated{Model: m}.HasEffects() })
}

func (*joint) Marginal(context.Context, bool, []float64) (density.Target, error) {
	return nil, errors.New("a point estimate cannot integrate out the effects or the imputed values of several responses; use the default sampler")
}

func (j *joint) Rows(ctx context.Context, model density.Target, d *posterior.Draws, _ int) bayes.Rows {
	c, lone, first := j.coupling(d.Values), map[int]bool{}, j.models[0].Rows(nil)
	for k, p := range j.posteriors(d.Values) {
		maps.Copy(lone, j.models[k].Rows(p).Lone())
	}
	p := leaveOut(ctx, j, model, j.table, j.design(), evidence.Pointwise{Lone: lone, Counts: first.Counts, LogLik: func(dst [][]float64, rows []int) error {
		s := j.newScorer(d.Values, c)
		for k, i := range rows {
			s.logLik(dst[k], i)
			if _, out := first.weight(i); out != 1 {
				simd.Affine(dst[k], out, dst[k], 0)
			}
		}
		return nil
	}})
	p.Integrals = j.integrals(d.Values)
	return p
}

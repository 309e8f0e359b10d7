package occam

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/regression"
	"github.com/occam-bayes/occam/mcmc"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// Regression is a Bayesian regression, perhaps multilevel. docs/formulas.md
// describes its families and priors.
type Regression struct {
	Family Family `json:"family,omitzero" help:"the response's ‹family›: gaussian (default), student, lognormal, gamma, beta, bernoulli, binomial, poisson, negbinomial, zero_inflated_poisson, zero_inflated_negbinomial, ordinal, categorical"`
	Link   Link   `json:"link,omitzero" help:"the ‹link›: identity, log, logit or probit (default: the family's)"`
	// Priors replace the defaults, as in "b ~ normal(0, 1)".
	Priors    []string `json:"prior,omitzero" help:"a ‹prior›, such as 'b ~ normal(0, 1)' or 'sd[subject:days] ~ exponential(1)'; may be repeated"`
	PriorOnly bool     `json:"prior-only,omitzero" help:"ignore the response, to see what the priors imply"`

	Sampling
}

// A Family is a distribution of the response.
type Family string

// The families. The zero value is Gaussian for numbers, Bernoulli for two labels,
// Binomial with trials() and Lognormal with Surv().
const (
	Gaussian                Family = "gaussian"
	Student                 Family = "student"
	Lognormal               Family = "lognormal"
	Gamma                   Family = "gamma"
	Beta                    Family = "beta"
	Bernoulli               Family = "bernoulli"
	Binomial                Family = "binomial"
	Poisson                 Family = "poisson"
	NegBinomial             Family = "negbinomial"
	ZeroInflatedPoisson     Family = "zero_inflated_poisson"
	ZeroInflatedNegBinomial Family = "zero_inflated_negbinomial"
	Ordinal                 Family = "ordinal"
	Categorical             Family = "categorical"
)

// A Link maps the response's mean to the scale on which the model is linear.
type Link string

// The links. The zero value is the family's usual one.
const (
	Identity Link = "identity"
	Log      Link = "log"
	Logit    Link = "logit"
	Probit   Link = "probit"
)

// Kind implements [Model].
func (Regression) Kind() Kind {
	return Kind{Name: formulaKind, About: "a Bayesian regression, perhaps multilevel", groups: true,
		Example: "'reaction ~ days + (days | subject)' sleepstudy.csv"}
}

// A regression is a formula model ready to be sampled.
type readied struct {
	*regression.Model
	coding *formula.Coding
	design *formula.Design
}

// parse returns the formula as it is fitted to t, and the columns of t that it may read.
func (m Regression) parse(t *table.Table, text string) (*formula.Formula, *table.Table, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	if !f.HasResponse() {
		return nil, nil, errors.New("a regression needs a response before the ~; for columns alone, choose a kind such as pca or kmeans")
	}
	if regression.TakesTrials(string(m.Family)) {
		if f, err = f.Binomial(t); err != nil {
			return nil, nil, err
		}
	}
	if m.PriorOnly {
		return f.WithoutResponse(t)
	}
	return f, t, nil
}

func (m Regression) build(ctx context.Context, t *table.Table, spec Spec) (r readied, err error) {
	f, t, err := m.parse(t, spec.Formula)
	if err != nil {
		return r, err
	}
	if r.coding, r.design, err = spec.shared.learn(f, t, false); err != nil {
		return r, err
	}
	if err := r.coding.CheckWeights(t, r.design); err != nil {
		return r, err
	}
	r.Model, err = regression.New(ctx, r.design, t, regression.Settings{
		Family: string(m.Family), Link: string(m.Link), Priors: m.Priors, Survival: f.Survival(),
		Unguided: m.PriorOnly || m.Sampler == SMC || m.Sampler == Tempering,
	})
	return r, err
}

// Program returns the Stan program that the regression is fitted by, and its data.
func (m Regression) Program(t *table.Table, formula string) (source string, data stan.Values, err error) {
	r, err := m.build(context.Background(), t, Spec{Formula: formula})
	if err != nil {
		return "", nil, err
	}
	source, data = r.Program(m.rows())
	return source, data, nil
}

// rows returns the rows of the design that the likelihood takes: nil is all.
func (m Regression) rows() []int {
	if m.PriorOnly {
		return []int{}
	}
	return nil
}

func (r readied) bind(ctx context.Context, rows []int) (*stan.Model, error) {
	source, data := r.Program(rows)
	return stan.Compile(ctx, source, data)
}

// job returns the work of fitting some rows.
func (r readied) job(ctx context.Context, rows []int, s Sampling, seed uint64) (job bayesian, err error) {
	if job.model, err = r.bind(ctx, rows); err != nil {
		return job, err
	}
	job.present = r.Present
	// A start that a bounded link rejects is tried again nearer the response's mean.
	rng, eval := seeded.Rand(seed, 0x1417), job.model.NewEvaluator()
	for range s.chains() {
		x := make([]float64, job.model.Dim())
		for share := 1.0; share > 1e-4; share /= 4 {
			for i := range x {
				x[i] = share * (2*rng.Float64() - 1)
			}
			if err := job.model.Unconstrain(x, r.Start(rng, share)); err != nil {
				return job, err
			}
			if logp, _ := eval.LogDensity(x); !math.IsInf(logp, -1) {
				break
			}
		}
		job.init = append(job.init, x)
	}
	return job, nil
}

// regressionState is what a saved regression predicts by, beside its draws.
type regressionState struct {
	Coding *formula.Coding   `json:"coding"`
	Layout regression.Layout `json:"layout"`
}

const estimateArray = "estimate"

func (m Regression) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	r, err := m.build(ctx, t, spec)
	if err != nil {
		return nil, err
	}
	job, err := r.job(ctx, m.rows(), m.Sampling, spec.Seed)
	if err != nil {
		return nil, err
	}
	if job.data, err = observe(t, r.coding, r.design, r.Task()); err != nil {
		return nil, err
	}
	job.data.Discrete = r.Discrete()
	job.generated = &generated{readied: r, table: t}
	s := m.Sampling
	if m.PriorOnly {
		s.NoEvidence, s.NoLOO = true, true
	}
	f, err := s.infer(ctx, job, spec)
	if err != nil {
		return nil, err
	}
	summary := &f.Summary
	summary.Title, summary.Notes = r.Title(), slices.Concat(r.Notes, summary.Notes)
	if m.Sampler != MLE {
		summary.Priors, summary.Notes = r.Priors(), append(r.JointPriors(), summary.Notes...)
	}
	summary.Warnings = slices.Concat(r.design.Notes, r.Warnings, summary.Warnings)
	r.Fold(summary.Parameters)
	if f.State, err = json.Marshal(regressionState{r.coding, r.Layout}); err != nil {
		return nil, err
	}
	var values []float64
	if f.Draws == nil {
		for _, p := range summary.Parameters {
			values = append(values, p.Estimate)
		}
		f.SetVector(estimateArray, values)
	} else {
		values, f.Prior = f.Draws.Values, r.PriorDraws(seeded.Rand(spec.Seed, 0x9107))
	}
	p := r.Posterior(values)
	f.Predictor = regression.Predictor{Posterior: p, Coding: r.coding}
	if m.PriorOnly {
		summary.Title = "Prior of a " + summary.Title
		summary.Notes = append(summary.Notes, "the response was ignored, so these draws are from the prior; occam report shows the data that they imply")
		return f, nil
	}
	if r2 := r.R2(p); !math.IsNaN(r2) {
		setMetric(f, "r2", r2)
	}
	if written := r.coding.Formula().String(); written != spec.Formula {
		note(f, "the formula is read as %s, so predictions are successes out of each row's trials", written)
	}
	m.doubt(ctx, f, r, p, t, spec)
	return f, ctx.Err()
}

// doubt says what the answer rests on, where that is not the data.
func (m Regression) doubt(ctx context.Context, f *fit.Fit, r readied, p *regression.Posterior, t *table.Table, spec Spec) {
	if f.Draws != nil {
		if cause := r.Collapse(p, t); cause != "" {
			f.Summary.Fail(cause)
			f.Summary.Verdict.Unusable = cause
		}
		if f.Usable() != nil {
			return
		}
		if warning := r.Unlimited(p); warning != "" {
			warn(f, "%s", warning)
		}
	}
	if len(m.Priors) == 0 || m.Sampler == MLE {
		return
	}
	if defaults, err := m.underDefaults(ctx, t, spec); err != nil {
		note(f, "your priors were not checked against the data, since the fit under the default priors failed: %v", err)
	} else if warning := r.Overruled(f.Summary.Parameters, defaults); warning != "" {
		warn(f, "%s", warning)
	}
}

// underDefaults returns a short run of the same model without the user's priors.
func (m Regression) underDefaults(ctx context.Context, t *table.Table, spec Spec) (*regression.Posterior, error) {
	r, err := Regression{Family: m.Family, Link: m.Link}.build(ctx, t, spec)
	if err != nil {
		return nil, err
	}
	job, err := r.job(ctx, nil, Sampling{Chains: 1}, spec.Seed)
	if err != nil {
		return nil, err
	}
	d, err := mcmc.Sample(ctx, job.model, mcmc.Settings{Chains: 1, Draws: 300, Warmup: 200, Thin: 1, Init: job.init, Seed: spec.Seed, Threads: spec.Threads})
	if err == nil {
		d, err = r.Present(d)
	}
	if err != nil {
		return nil, err
	}
	return r.Posterior(d.Values), nil
}

func (Regression) predictor(f *fit.Fit) (fit.Predictor, error) {
	var state regressionState
	if err := readState(f, &state, &state.Coding); err != nil {
		return nil, err
	}
	values, draws := f.Arrays[estimateArray].Values, 1
	if f.Draws != nil {
		values, draws = f.Draws.Values, f.Draws.Len()
	}
	p, err := regression.NewPosterior(state.Layout, values, draws)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, err)
	}
	return regression.Predictor{Posterior: p, Coding: state.Coding}, nil
}

// generated is the origin of a program that a formula gave. Its prior is
// normalised, and its rows are known, without an analysis of its terms.
type generated struct {
	readied
	table *table.Table
}

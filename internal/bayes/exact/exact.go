// Package exact turns the models of package conjugate into fits.
package exact

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// Settings are what every family takes.
type Settings struct {
	Prior        string // such as "beta(1, 1)" or "jeffreys"; "" is the family's default
	Above, Below *float64
	Draws        int
	Seed         uint64
	Interval     fit.Interval
}

// A result is a posterior in closed form.
type result struct {
	title, prior string
	names        []string // of the parameters; a tail is of the first
	marginals    []conjugate.Distribution
	before       []conjugate.Distribution       // the marginal priors, if proper
	draw         func(rng *rand.Rand) []float64 // nil if the marginals are independent
	predictive   conjugate.Distribution         // of a further observation, if continuous
	logEvidence  float64
	metrics      map[string]float64
	tables       []fit.Table

	rows       int
	statistics []float64 // identify the data
	discrete   bool
}

func (r result) fit(s Settings) (*fit.Fit, error) {
	f := &fit.Fit{Summary: fit.Summary{Kind: "conjugate", Title: r.title, Rows: r.rows, Tables: r.tables, Warnings: []string{}, Metrics: map[string]fit.Number{}}}
	summary := &f.Summary
	summary.Priors = []fit.Prior{{Of: strings.Join(slices.Compact(bases(r.names)), ", "), Distribution: r.prior, Default: s.Prior == ""}}
	add := func(name string, d conjugate.Distribution, role density.Role) {
		p := fit.ExactParameter(name, d.Mean(), math.Sqrt(d.Variance()), d.Quantile)
		if p.Role = role; s.Interval.Asked() {
			p.Bound(s.Interval.OfQuantiles(d.Quantile))
			summary.Interval = fit.Interval{Probability: s.Interval.Mass(), HDI: s.Interval.HDI}
		}
		summary.Parameters = append(summary.Parameters, p)
	}
	for i, d := range r.marginals {
		add(r.names[i], d, density.Parameter)
	}
	if r.predictive != nil {
		add("new", r.predictive, density.Generated)
	}
	for name, x := range r.metrics {
		summary.Metrics[name] = fit.Number(x)
	}
	for _, tail := range []struct {
		name string
		at   *float64
		log  func(float64) float64
	}{{"above", s.Above, r.marginals[0].LogAbove}, {"below", s.Below, r.marginals[0].LogBelow}} {
		if tail.at != nil {
			logP := tail.log(*tail.at)
			summary.Metrics["probability_"+tail.name], summary.Metrics["log_probability_"+tail.name] = fit.Number(math.Exp(logP)), fit.Number(logP)
			summary.Notes = append(summary.Notes, fmt.Sprintf("the probability %s is that of %s being %[1]s %[3]g", tail.name, r.names[0], *tail.at))
		}
	}
	if math.IsNaN(r.logEvidence) {
		summary.Warnings = append(summary.Warnings, "there is no evidence: the prior is improper; give a proper one with --prior")
	} else {
		summary.Evidence = &fit.Evidence{Log: fit.Number(r.logEvidence), Method: fit.EvidenceExact, Reliable: true}
	}
	statistics := table.Numbers("the data", r.statistics)
	t, err := table.New(statistics)
	if err != nil {
		return nil, err
	}
	f.Data = &fit.Data{Task: fit.Regression, Discrete: r.discrete}
	err = fitting.Describe(f.Data, t, nil, statistics)
	f.Data.Sample, f.Data.Observed = nil, nil
	n := cmp.Or(s.Draws, 4000)
	if err := cmp.Or(err, memory.Afford(float64(n)*float64(len(r.names)), "storing the draws", "ask for fewer")); err != nil {
		return nil, err
	}
	f.Draws = r.sample(r.marginals, r.draw, n, seeded.Rand(s.Seed, 0))
	if r.before != nil && summary.Evidence != nil {
		f.Prior = r.sample(r.before, nil, 4000, seeded.Rand(s.Seed, 1))
	}
	return f, nil
}

func bases(names []string) (found []string) {
	for _, name := range names {
		base, _, _ := strings.Cut(name, "[")
		found = append(found, base)
	}
	return found
}

func (r result) sample(marginals []conjugate.Distribution, draw func(*rand.Rand) []float64, n int, rng *rand.Rand) *posterior.Draws {
	d := &posterior.Draws{Chains: 1, PerChain: n, Values: make([]float64, n*len(marginals))}
	for _, name := range r.names {
		d.Variables = append(d.Variables, density.Variable{Name: name})
	}
	for i := range n {
		var x []float64
		if draw != nil {
			x = draw(rng)
		}
		for j, m := range marginals {
			if draw == nil {
				x = append(x, m.Rand(rng))
			}
			d.Column(j)[i] = x[j]
		}
	}
	return d
}

// readPrior returns the arguments of a prior that must be written as form, such
// as "beta(a, b)", or nil for Jeffreys'. A form that ends in "…)" takes any number.
func readPrior(text, form string) ([]float64, error) {
	if strings.EqualFold(strings.TrimSpace(text), "jeffreys") {
		return nil, nil
	}
	name, _, _ := strings.Cut(form, "(")
	wrong := fmt.Errorf("--prior %q: this model takes %s or jeffreys", text, form)
	nodes, err := expr.Parse(text, expr.Plain)
	if err != nil || len(nodes) > 1 || !nodes[0].Is(expr.Call, name) || len(nodes[0].Args) == 0 ||
		len(nodes[0].Args) != strings.Count(form, ",")+1 && !strings.HasSuffix(form, "…)") {
		return nil, wrong
	}
	var args []float64
	for _, arg := range nodes[0].Args {
		x, err := arg.Evaluate(func(string) (float64, error) { return 0, errors.ErrUnsupported })
		if err != nil || !finite.Is(x) {
			return nil, wrong
		}
		args = append(args, x)
	}
	return args, nil
}

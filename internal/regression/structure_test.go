package regression

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

type structureCase struct {
	Formula, Family, Link string
	NonLinear             bool
	Priors                []string
	ELPD, Evidence        float64
	Expected, Parameters  map[string]struct{ Mean, SD []float64 }
}

type structureCases struct{ Brms, Quadrature []structureCase }

func structureRows(t *testing.T) *table.Table {
	return reftest.Must(table.ReadFile(reftest.Path(t, "structure/rows.csv"), table.Settings{}))
}

func (c structureCase) request(t *testing.T, s bayes.Sampling) Request {
	r := Request{Family: c.Family, Link: c.Link, NonLinear: c.NonLinear, Priors: c.Priors, Sampling: s}
	if strings.Contains(c.Formula, "= A") {
		r.Matrices = []string{"A=" + reftest.Path(t, "structure/relation.csv")}
	}
	return r
}

func (c structureCase) fit(t *testing.T, s bayes.Sampling) (*fit.Fit, error) {
	return c.request(t, s).Fit(t.Context(), structureRows(t), fitting.Run{Formula: c.Formula, Seed: 1})
}

// check holds a fit to brms's figures, whose expected responses are of every so many rows.
func (c structureCase) check(t *testing.T, f *fit.Fit, rows *table.Table, every int) {
	if c.ELPD != 0 && !(math.Abs(float64(f.Summary.LOO.ELPD)-c.ELPD) < 2) {
		t.Errorf("the elpd is %.2f, want %.2f", f.Summary.LOO.ELPD, c.ELPD)
	}
	near := func(what string, got, mean, sd float64) {
		if !(math.Abs(got-mean) < 0.35*sd) {
			t.Errorf("%s is %.4g, want %.4g ± %.2g", what, got, mean, sd)
		}
	}
	for name, want := range c.Parameters {
		near(name, stat.Mean(f.Draws.Column(f.Draws.Index(name)), nil), want.Mean[0], want.SD[0])
	}
	saved := reftest.Must(Revive(f))
	got := reftest.Must(reftest.Must(saved.Predict(t.Context(), rows, fit.PredictSettings{Mean: true})).Table())
	for name, want := range c.Expected {
		for k := range want.Mean {
			near(name, reftest.Must(reftest.Must(got.Column(name)).Numbers())[every*k], want.Mean[k], want.SD[k])
		}
	}
}

// The default priors differ from brms's, which the tolerances allow for beside the Monte Carlo error.
func TestStructuresAgreeWithBrms(t *testing.T) {
	for _, c := range reftest.Load[structureCases](t, "structure.json").Brms {
		t.Run(c.Formula, func(t *testing.T) {
			c.check(t, reftest.Must(c.fit(t, bayes.Sampling{Chains: 2, NoEvidence: true})), structureRows(t), 20)
		})
	}
}

func TestTheEvidenceOfStructuresIsThatOfQuadrature(t *testing.T) {
	for _, c := range reftest.Load[structureCases](t, "structure.json").Quadrature {
		e := reftest.Must(c.fit(t, bayes.Sampling{Chains: 2, NoLOO: true})).Summary.Evidence
		if !(math.Abs(float64(e.Log)-c.Evidence) < 0.01+4*float64(e.Error)) {
			t.Errorf("%s: the evidence is %.3f ± %.3f, want %.3f", c.Formula, e.Log, e.Error, c.Evidence)
		}
	}
}

func TestANewLevelHasCorrelatedEffectsInTwoFormulas(t *testing.T) {
	m, coding, err := Request{}.build(t.Context(), structureRows(t), fitting.Run{Formula: "u ~ 0 + (1 | p | g); sigma ~ 0 + (1 | p | g)"})
	if err != nil {
		t.Fatal(err)
	}
	const draws = 20_000
	var values []float64
	for _, v := range m.variables {
		x := map[string]float64{"sd[g:intercept]": 2, "sd_sigma[g:intercept]": 0.5, "cor[g:intercept,intercept_sigma]": -0.8}[v.Name]
		values = append(values, slices.Repeat([]float64{x}, draws)...)
	}
	c := m.Posterior(values).newCursor(reftest.Must(coding.Design(reftest.Must(table.New(table.Strings("g", []string{"new"}))), formula.Use{})), 1)
	c.parts[0](c.eta[0], 0)
	c.parts[1](c.eta[1], 0)
	reftest.Near(t, "the correlation", stat.Correlation(c.eta[0], c.eta[1], nil), -0.8, 0.015)
	reftest.Near(t, "the later sd", stat.StdDev(c.eta[1], nil), 0.5, 0.015)
}

func TestTheDefaultsOfStructuresIgnoreAColumnsOriginAndUnit(t *testing.T) {
	for _, text := range []string{"yid ~ X + (X | p | g); sigma ~ (1 | p | g)", "ycov ~ X + (X | gr(g, cov = A))", "ymm ~ X + (X | mm(g, g2))", "mvbind(u, v) ~ X"} {
		var densities []float64
		for _, x := range []string{"x", "I(100 + 8 * x)"} {
			r := Request{PriorOnly: true} // which leaves the effects unguided
			if strings.Contains(text, "= A") {
				r.Matrices = []string{"A=" + reftest.Path(t, "structure/relation.csv")}
			}
			a := reftest.Must(r.author(t.Context(), structureRows(t), fitting.Run{Formula: strings.ReplaceAll(text, "X", x)}))
			p := reftest.Must(a.problem(t.Context(), nil, nil, 1, 1))
			densities = append(densities, reftest.Must(p.Model.NewEvaluator().LogDensity(p.Init[0])))
		}
		reftest.Near(t, text, densities[1], densities[0], 0.002) // the scales are rounded to three digits
	}
}

func TestStructuresThatMeanNothingAreRefused(t *testing.T) {
	const curve = "ynl ~ top * dose / (half + dose); top ~ 1; half ~ 1"
	both := []string{"top ~ normal(10, 5)", "half ~ normal(1, 1)"}
	for phrase, c := range map[string]structureCase{
		"--prior 'intercept_half ~ normal(": {Formula: curve, NonLinear: true, Priors: both[:1]},
		"give --nonlinear":                  {Formula: curve},
		"neither a column nor a parameter":  {Formula: "ynl ~ top * dose / (half + dose); top ~ 1", NonLinear: true},
		"Stan's functions":                  {Formula: "ynl ~ normal_rng(top, half); top + half ~ 1", NonLinear: true, Priors: both},
		"defined by itself":                 {Formula: "ynl ~ a; nlf(a ~ a + top); top ~ 1", NonLinear: true},
		"lies between":                      {Formula: "u ~ x; sigma = -1"},
		"is in two":                         {Formula: "u ~ (1 | gr(g2, by = arm))"},
		"not in the header":                 {Formula: "u ~ (1 | gr(arm, cov = A))"},
		"--matrix B=FILE":                   {Formula: "u ~ (1 | gr(g, cov = B))"},
		"Student-t effects beside":          {Formula: "u ~ (x || gr(g, dist = 'student'))"},
		"2 members and 1 weights":           {Formula: "u ~ (1 | mm(g, g2, weights = cbind(w1)))"},
		"needs Gaussian responses":          {Formula: "u ~ x; k ~ x; rescor = TRUE", Family: "k=poisson"},
		"names no response":                 {Formula: "u ~ x; k ~ x", Family: "kk=poisson"},
		"write mi(w)":                       {Formula: "u ~ I(mi(w)^2); w | mi() ~ x"},
		"needs a Bayesian formula":          {Formula: "u ~ mi(w)"},
		"in a circle":                       {Formula: "u | mi() ~ mi(w); w | mi() ~ mi(u)"},
		"continuous response":               {Formula: "u ~ mi(k); k | mi() ~ x", Family: "k=poisson"},
	} {
		_, err := c.fit(t, bayes.Sampling{})
		reftest.Refused(t, err, phrase)
	}
}

func TestABinomialPairKeepsItsCurveAndFixedValues(t *testing.T) {
	r := Request{Family: "beta_binomial", NonLinear: true, Priors: []string{"a ~ normal(0, 1)"}}
	m, _, err := r.build(t.Context(), structureRows(t), fitting.Run{Formula: "cbind(k, 20 - k) ~ a * x; a ~ 1; phi = 5"})
	if err != nil || len(m.variables) != 1 || m.variables[0].Name != "intercept_a" {
		t.Errorf("the model is not of intercept_a alone: %v", err)
	}
}

package regression

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

func formRows(t *testing.T) *table.Table {
	return reftest.Must(table.ReadFile(reftest.Path(t, "forms/rows.csv"), table.Settings{}))
}

func formCases(t *testing.T) []structureCase {
	return reftest.Load[structureCases](t, "brms_forms.json").Brms
}

// The default priors differ from brms's, which the tolerances allow for beside the Monte Carlo error.
func TestFormsAgreeWithBrms(t *testing.T) {
	for _, c := range formCases(t) {
		t.Run(c.Formula, func(t *testing.T) {
			t.Parallel()
			s := bayes.Sampling{Chains: 2, Draws: 500, NoEvidence: true, NoLOO: c.ELPD == 0}
			c.check(t, reftest.Must(c.request(t, s).Fit(t.Context(), formRows(t), fitting.Run{Formula: c.Formula, Seed: 1})), formRows(t), 1)
		})
	}
}

// atStart returns a model's variables at a starting point, and its program's log likelihood there.
func atStart(t *testing.T, a author) (values []float64, logLik float64) {
	p := reftest.Must(a.problem(t.Context(), nil, nil, 1, 1))
	d := &posterior.Draws{Chains: 1, PerChain: 1, Variables: p.Model.Variables(), Values: make([]float64, len(p.Model.Variables()))}
	if err := p.Model.NewRecorder().Record(d.Values, p.Init[0], seeded.Rand(0, 0)); err != nil {
		t.Fatal(err)
	}
	bare := reftest.Must(compile(t.Context(), a, []int{}))
	return reftest.Must(a.Present(d)).Values, reftest.Must(p.Model.NewEvaluator().LogDensity(p.Init[0])) - reftest.Must(bare.NewEvaluator().LogDensity(p.Init[0]))
}

func TestTheRowsOfAFormAddUpToItsProgramsLikelihood(t *testing.T) {
	for _, c := range formCases(t) {
		if strings.Contains(c.Formula, "mi(") || strings.Contains(c.Formula, "weights(") { // whose rows are not scored as they stand
			continue
		}
		r := c.request(t, bayes.Sampling{})
		r.PriorOnly = true // which spares the pilots
		a := reftest.Must(r.author(t.Context(), formRows(t), fitting.Run{Formula: c.Formula}))
		values, want := atStart(t, a)
		got, each := 0.0, make([]float64, 1)
		for i := range formRows(t).Len() {
			if j, several := a.(*joint); several {
				j.newScorer(values, j.coupling(values)).logLik(each, i)
			} else if m := a.(*Model); m.Rows(m.Posterior(values)).LogLik([][]float64{each}, []int{i}) != nil {
				t.Fatal("a row has no likelihood")
			}
			got += each[0]
		}
		reftest.Near(t, c.Formula, got, want, 1e-7)
	}
}

func TestTheFormsOfASeriesAreMultivariateNormal(t *testing.T) {
	rows := formRows(t)
	y, time := reftest.Must(reftest.Must(rows.Column("yar")).Numbers()), reftest.Must(reftest.Must(rows.Column("t")).Numbers())
	_, group := reftest.Must(rows.Column("g")).Levels()
	for _, call := range []string{"arma(t, g, cov = TRUE)", "ma(t, g, cov = TRUE)", "cosy(t, g)"} {
		m, _, err := Request{Priors: []string{"sigma ~ constant(2)"}}.build(t.Context(), rows, fitting.Run{Formula: "yar ~ 0 + " + call})
		if err != nil {
			t.Fatal(err)
		}
		values, got := atStart(t, m)
		at := map[string]float64{}
		for k, v := range m.variables {
			at[v.Name] = values[k]
		}
		ar, ma, covariance := at["ar[1]"], at["ma[1]"], mat.NewSymDense(len(y), nil)
		for i := range y {
			for j := range y {
				x := (1 + 2*ar*ma + ma*ma) / (1 - ar*ar)
				if lag := math.Abs(time[i] - time[j]); group[i] != group[j] {
					x = 0
				} else if lag > 0 {
					x = at["cosy"] + math.Pow(ar, lag-1)*(1+ar*ma)*(ar+ma)/(1-ar*ar)
				}
				covariance.SetSym(i, j, 4*x)
			}
		}
		normal, _ := distmv.NewNormal(make([]float64, len(y)), covariance, nil)
		reftest.Near(t, call, got, normal.LogProb(y), 1e-8)
	}
}

// With a row left out, its density has the same mean whether or not some effects are integrated out.
func TestIntegralsOverRelatedEffectsKeepTheElpd(t *testing.T) {
	for _, c := range []structureCase{
		{Formula: "p ~ x + (1 | gr(g, cov = A))"},
		{Formula: "mvbind(ycs, ymo) ~ x + (1 | i | g)"},
		{Formula: "ycs ~ x + (1 | g); n ~ (1 | g)", Family: "n=poisson"},
		{Formula: `ycs ~ x + car(W, g)`}, {Formula: `ycs ~ x + car(W, g, "icar")`}, {Formula: `ycs ~ x + car(W, g, "bym2")`},
	} {
		t.Run(c.Formula, func(t *testing.T) {
			t.Parallel()
			rows, r := formRows(t), c.request(t, bayes.Sampling{Chains: 1, Draws: 1400, NoEvidence: true, NoLOO: true})
			if strings.Contains(c.Formula, "car(") {
				r.Matrices = []string{"W=" + reftest.Path(t, "forms/neighbours.csv")}
			}
			run := fitting.Run{Formula: c.Formula, Seed: 1}
			f, a := reftest.Must(r.Fit(t.Context(), rows, run)), reftest.Must(r.author(t.Context(), rows, run))
			p := reftest.Must(a.problem(t.Context(), rows, nil, 1, 1))
			scores, plain := p.Generated.Rows(t.Context(), p.Model, f.Draws, 1), make([]float64, f.Draws.Len())
			elpd := func(logLik []float64) float64 {
				return -floats.LogSumExp(floats.ScaleTo(make([]float64, len(logLik)), -1, logLik)) + math.Log(float64(len(logLik)))
			}
			var gap, narrowing float64
			for i := range rows.Len() {
				if err := scores.LogLik([][]float64{plain}, []int{i}); err != nil {
					t.Fatal(err)
				}
				integrated := scores.Integrals(i)[0].LogLik()
				gap, narrowing = gap+elpd(integrated)-elpd(plain), narrowing+stat.Variance(plain, nil)-stat.Variance(integrated, nil)
			}
			if !(math.Abs(gap) < 0.8 && narrowing > 5) {
				t.Errorf("integrating moves the elpd by %.2f, and takes %.2f from the rows' variances", gap, narrowing)
			}
		})
	}
}

func TestOnlyTheFittedTableHasItsOwnLatentValues(t *testing.T) {
	rows := formRows(t)
	for text, column := range map[string]string{"yme ~ me(xs, s)": "prediction", "ymi ~ mi(w); w | mi() ~ x2": "prediction_ymi"} {
		f := reftest.Must(Request{Sampling: bayes.Sampling{Chains: 1, Draws: 200, NoEvidence: true, NoLOO: true}}.Fit(t.Context(), rows, fitting.Run{Formula: text}))
		y := reftest.Must(reftest.Must(rows.Column(text[:3])).Numbers())[1:]
		miss := func(rows *table.Table) float64 {
			p := reftest.Must(reftest.Must(f.Predictor.Predict(t.Context(), rows, fit.PredictSettings{Mean: true})).Table())
			return floats.Distance(reftest.Must(reftest.Must(p.Column(column)).Numbers())[rows.Len()-len(y):], y, 2)
		}
		if own, other := miss(rows), miss(rows.Subset(subset.Sequence(rows.Len())[1:])); !(own < 0.95*other) {
			t.Errorf("%s: the fitted table is missed by %.3g, and one that is new by %.3g", text, own, other)
		}
	}
}

func TestHeldOutRowsHaveTheirJointDensity(t *testing.T) {
	rows := formRows(t)
	run := fitting.Run{Formula: "mvbind(ycs, yt) ~ 0 + (1 | i | g); sigma = 1.5"}
	f := reftest.Must(Request{Sampling: bayes.Sampling{Chains: 1, Draws: 2000, NoEvidence: true, NoLOO: true}, PriorOnly: true}.Fit(t.Context(), rows, run))
	for name, x := range map[string]float64{"sd_ycs[g:intercept]": 1, "sd_yt[g:intercept]": 2, "cor[g:intercept_ycs,intercept_yt]": -0.9, "rescor[ycs,yt]": 0.2} {
		simd.Fill(f.Draws.Column(f.Draws.Index(name)), x)
	}
	fresh := reftest.Must(table.New(table.Strings("g", []string{"new"}), table.Numbers("ycs", []float64{2}), table.Numbers("yt", []float64{-3})))
	got := reftest.Must(reftest.Must(Revive(f)).(fitting.RowScorer).ScoreRows(t.Context(), fresh, fit.PredictSettings{}))
	normal, _ := distmv.NewNormal([]float64{0, 0}, mat.NewSymDense(2, []float64{3.25, -1.35, -1.35, 6.25}), nil)
	reftest.Near(t, "a new level's log density", got.LogDensity[0], normal.LogProb([]float64{2, -3}), 0.1) // without the effects' correlation it is 0.5 less
}

func TestFormsThatOccamLacksAreRefusedByName(t *testing.T) {
	for phrase, c := range map[string]structureCase{
		"lacks sar()":               {Formula: "u ~ sar(W)"},
		"lacks subset()":            {Formula: "u | subset(m) ~ x"},
		"lacks the wiener family":   {Formula: "fr ~ x", Family: "wiener"},
		"around all its effects":    {Formula: "o ~ (1 + cs(x) | g)", Family: "acat"},
		"other weights()":           {Formula: "u | weights(s) ~ x; v ~ x"},
		"also a term outside":       {Formula: "u ~ (mo(m) | g)"},
		"a column for each member":  {Formula: "u ~ (mmc(x, x2) | g)"},
		"the same by and cov":       {Formula: "u ~ (1 | i | g); v ~ (1 | i | gr(g, cov = A))"},
		"thres() is for":            {Formula: "o | thres(3) ~ x"},
		"from 1 to 3":               {Formula: "o | thres(2) ~ x", Family: "ordinal"},
		"needs rows of 0":           {Formula: "o ~ x", Family: "hurdle_cumulative"},
		"equidistant thresholds":    {Formula: "u ~ x", Family: `gaussian(threshold = "equidistant")`},
		"sigma has no link":         {Formula: "u ~ x", Family: `gaussian(link_sigma = "logit")`},
		"cannot equal":              {Formula: `u ~ x; nu = "sigma"`, Family: "student"},
		"have one nu":               {Formula: "mvbind(u, v) ~ x; nu ~ x", Family: "student"},
		"needs the gaussian family": {Formula: "u ~ cosy(t, g)", Family: "student"},
		"response of a series":      {Formula: "w | mi() ~ ar(t, g)"},
		"multiplied by mo()":        {Formula: "u ~ mi(w):mo(m); w | mi() ~ x"},
		"lists 2 values":            {Formula: "u ~ mo(m)", Priors: []string{"simo ~ dirichlet(c(2, 1))"}},
	} {
		_, err := c.request(t, bayes.Sampling{}).author(t.Context(), formRows(t), fitting.Run{Formula: c.Formula})
		reftest.Refused(t, err, phrase)
	}
}

func TestTheOnlyResponseMayLackManyRowsUnderMi(t *testing.T) {
	rows := formRows(t).Map(func(c *table.Column) *table.Column {
		if c.Name() != "u" {
			return c
		}
		return table.Numbers("u", slices.Concat(slices.Repeat([]float64{math.NaN()}, 60), reftest.Must(c.Numbers())[60:]))
	})
	m, _, err := Request{}.build(t.Context(), rows, fitting.Run{Formula: "u | mi() ~ x"})
	if err != nil || len(m.y) != 36 {
		t.Errorf("the 36 complete rows are not fitted: %v", err)
	}
	_, _, err = Request{}.build(t.Context(), rows, fitting.Run{Formula: "u ~ x"})
	reftest.Refused(t, err, "over a quarter")
}

func TestOtherSpellingsGiveTheSameProgram(t *testing.T) {
	curve := []string{"a ~ normal(9, 5)", "k ~ normal(1, 1)"}
	for _, pair := range [][2]structureCase{
		{{Formula: "bf(yar ~ x) + acformula(~ar(t, g))"}, {Formula: "yar ~ x + ar(t, g)"}},
		{{Formula: "n ~ x", Family: `poisson("sqrt")`}, {Formula: "n ~ x", Family: "poisson", Link: "sqrt"}},
		{{Formula: "u ~ splines::ns(x, 2) + gp(x2, k = 5, c = 3/2)"}, {Formula: "u ~ ns(x, 2) + gp(x2, k = 5, c = 1.5)"}},
		{{Formula: "u | resp_se(s) ~ mo(ordered(m))"}, {Formula: "u | se(s) ~ mo(m)"}},
		{{Formula: "yar ~ ar(NA, arm:g)"}, {Formula: "yar ~ ar(gr = g)"}},
		{{Formula: "fr ~ 1", Family: `mixture(gaussian("log"), gaussian(link = "log"), order = TRUE)`}, {Formula: "fr ~ 1", Family: "mixture(gaussian, gaussian)", Link: "log"}},
		{{Formula: "w | mi() ~ x"}, {Formula: "w ~ x"}},
		{{Formula: "u ~ x + x2", Priors: []string{"b ~ normal(c(1, 2), 3)"}}, {Formula: "u ~ x + x2", Priors: []string{"b[x] ~ normal(1, 3)", "b[x2] ~ normal(2, 3)"}}},
		{{Formula: "bf(ynl ~ SSmicmen(pos, K = k, a)) + lf(a + k ~ 1) + set_nl()", Priors: curve}, {Formula: "ynl ~ a * pos / (k + pos); a + k ~ 1", NonLinear: true, Priors: curve}},
	} {
		var logLiks [2]float64
		for k, c := range pair {
			_, logLiks[k] = atStart(t, reftest.Must(c.request(t, bayes.Sampling{}).author(t.Context(), formRows(t), fitting.Run{Formula: c.Formula})))
		}
		reftest.Near(t, pair[0].Formula, logLiks[0], logLiks[1], 1e-9)
	}
}

// At the means of its column, the larger of two standard normals has the mean 1/√π.
func TestAPriorOnTheCentredInterceptIsOnTheThresholds(t *testing.T) {
	r := Request{Family: "ordinal", PriorOnly: true, Priors: []string{"centered_intercept ~ std_normal()", "b ~ constant(1)"}, Sampling: bayes.Sampling{Chains: 1}}
	d := reftest.Must(r.Fit(t.Context(), formRows(t), fitting.Run{Formula: "I(pmin(o, 3)) ~ t"})).Draws
	reftest.Near(t, "the second threshold", stat.Mean(d.Column(d.Index("threshold[2|3]")), nil)-3.5, 1/math.Sqrt(math.Pi), 0.12)
}

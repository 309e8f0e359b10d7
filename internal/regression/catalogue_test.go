package regression

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/table"
)

// An entry is a model that has one of the things that a formula can say.
type entry struct {
	formula string
	family  string // and any link, after a slash
	// priors are part of the model. narrow are added in a calibration, where the
	// defaults would give responses that a number cannot hold or a link cannot reach, or take minutes.
	priors, narrow string
	except         exceptions
}

// exceptions name the changes to a table that do change a model, and say why.
type exceptions map[string]string

const (
	mild     = "b ~ normal(0, 0.5); centered_intercept ~ normal(1, 0.5)"
	positive = "b ~ normal(0, 0.03); centered_intercept ~ normal(1.5, 0.2)"
	filled   = "b ~ normal(0, 0.7); threshold ~ normal(0, 1)"
	noisy    = "sigma ~ lognormal(0, 0.3); sd ~ normal(0, 1)"
	shaped   = "; shape ~ lognormal(1, 0.5)"
	precise  = "; phi ~ lognormal(3, 0.5)"

	ownUnits   = "the user's priors are in the columns' units"
	notAScale  = "softplus bends at 0, over a width of 1 in the response's unit"
	firstClass = "each class has its prior against the first"
)

// catalogue has, for each table in testdata, the models that it was simulated for.
var catalogue = map[string][]entry{
	"data/families.csv": {
		{formula: "skew ~ x", family: "gaussian"},
		{formula: "skew ~ x", family: "student"},
		{formula: "skew ~ x; sigma ~ x", family: "gaussian"},
		{formula: "skew ~ x", family: "skew_normal"},
		{formula: "rt ~ x", family: "exgaussian"},
		{formula: "skew ~ x", family: "asym_laplace"},
		{formula: "skew ~ x; quantile = 0.25", family: "asym_laplace"},
		{formula: "pos ~ x", family: "lognormal"},
		{formula: "late ~ x", family: "shifted_lognormal"},
		{formula: "pos ~ x", family: "gamma", narrow: shaped},
		{formula: "pos ~ x", family: "weibull", narrow: shaped},
		{formula: "pos ~ x", family: "frechet"},
		{formula: "pos ~ x", family: "exponential"},
		{formula: "near ~ x", family: "inverse.gaussian", narrow: positive},
		{formula: "wald ~ x", family: "inverse.gaussian/log"},
		{formula: "time | cens(lost) ~ x", family: "cox"},
		{formula: "angle ~ x", family: "von_mises", except: exceptions{"response origin": "the link bends about the angle 0"}},
		{formula: "share ~ x", family: "beta", narrow: mild + precise},
		{formula: "yes ~ x", family: "bernoulli"},
		{formula: "k | trials(n) ~ x", family: "binomial"},
		{formula: "k | trials(n) ~ x", family: "beta_binomial", narrow: precise[2:]},
		{formula: "count ~ x", family: "poisson", narrow: mild},
		{formula: "count ~ x", family: "negbinomial", narrow: mild},
		{formula: "count ~ x", family: "geometric", narrow: mild},
		{formula: "zcount ~ x", family: "zero_inflated_poisson", narrow: mild},
		{formula: "zcount ~ x", family: "zero_inflated_negbinomial", narrow: mild},
		{formula: "zk | trials(n) ~ x", family: "zero_inflated_binomial"},
		{formula: "zk | trials(n) ~ x", family: "zero_inflated_beta_binomial", narrow: mild + precise},
		{formula: "zshare ~ x", family: "zero_inflated_beta", narrow: mild + precise},
		{formula: "zoshare ~ x", family: "zero_one_inflated_beta", narrow: mild + precise},
		{formula: "zcount ~ x; hu ~ x", family: "hurdle_poisson", narrow: mild},
		{formula: "zcount ~ x", family: "hurdle_negbinomial", narrow: mild},
		{formula: "zpos ~ x", family: "hurdle_gamma", narrow: shaped},
		{formula: "zpos ~ x", family: "hurdle_lognormal"},
		{formula: "grade ~ x", family: "cumulative", narrow: filled},
		{formula: "grade ~ x; disc ~ 0 + s", family: "cumulative/probit", narrow: filled + "; b_disc ~ normal(0, 0.5)"},
		{formula: "grade ~ x", family: `cumulative(threshold = "equidistant")`, narrow: filled},
		{formula: "I(grade - 1) ~ x", family: "hurdle_cumulative", narrow: filled},
		{formula: "grade ~ x", family: "sratio"},
		{formula: "grade ~ x", family: "cratio/cloglog", narrow: filled},
		{formula: "grade ~ x", family: "acat"},
		{formula: "grade ~ x", family: "categorical"},
		{formula: "cbind(a, b, c) ~ x", family: "dirichlet", narrow: mild + precise, except: exceptions{"class order": firstClass}},
		{formula: "cbind(u, v, w) | trials(n) ~ x", family: "multinomial", except: exceptions{"class order": firstClass}},
		{formula: "two ~ x", family: "mixture(gaussian, gaussian)"},
		{formula: "twok ~ x", family: "mixture(poisson, poisson)",
			narrow: "b_mu1 ~ normal(0, 0.5); b_mu2 ~ normal(0, 0.5); intercept_mu1 ~ normal(1, 1); intercept_mu2 ~ normal(1, 1)"},

		{formula: "yes ~ x", family: "bernoulli/cloglog"},
		{formula: "yes ~ x", family: "bernoulli/cauchit"},
		{formula: "pos ~ x", family: "gamma/inverse", narrow: positive + shaped},
		{formula: "big ~ x", family: "poisson/sqrt", narrow: positive},
		{formula: "count ~ x", family: "poisson/softplus"},
		{formula: "pos ~ x", family: "gamma/softplus", narrow: mild + shaped, except: exceptions{"response unit": notAScale}},

		{formula: "meta | se(s) ~ x", family: "gaussian"},
		{formula: "meta | se(s, sigma = TRUE) ~ x", family: "student"},
		{formula: "kept | trunc(lb = low, ub = high) ~ x", family: "gaussian"},
		{formula: "some | trunc(lb = 1, ub = 8) ~ x", family: "poisson", narrow: mild},
		{formula: "from | cens(side, to) ~ x", family: "weibull", narrow: shaped},
		{formula: "count | rate(t) ~ x", family: "negbinomial", narrow: mild},

		{formula: "skew ~ x + s + t", priors: "b ~ horseshoe()", except: exceptions{"column unit": ownUnits, "response unit": "the slab is in the response's unit, as in brms"}},
		{formula: "skew ~ x + s + t", priors: "b ~ R2D2()", except: exceptions{"column unit": ownUnits}},
		{formula: "skew ~ x + s", priors: "b[x] ~ normal(0, 1, lb = 0); b[s] ~ constant(1); centered_intercept ~ normal(0, 1)",
			except: exceptions{"column unit": ownUnits, "response unit": ownUnits, "response origin": ownUnits}},
	},
	"terms/terms.csv": {
		{formula: "ymo ~ z + mo(m)"},
		{formula: "ymo ~ mo(m) * z"},
		{formula: "yme ~ z + me(u, sx)"},
		{formula: "kme ~ me(u, sx) + me(v, sx)", family: "poisson", narrow: mild},
		{formula: "o ~ x + cs(z)", family: "sratio"},
		{formula: "o ~ cs(z)", family: "acat"},
		{formula: "o ~ z + (cs(1) | g)", family: "sratio", narrow: filled + "; sd ~ normal(0, 1)"},
		{formula: "o | thres(gr = g) ~ z", family: "cumulative", narrow: filled},
		{formula: "ymo ~ z + mo(m) + (mo(m) | g)"},
		{formula: "ygp ~ z + bs(x, df = 4)"},
		{formula: "ygp ~ z + ns(x, df = 3)"},
		{formula: "ygp ~ z + s(x, k = 6)"},
		{formula: "ygp ~ s(x, z, k = 10)", except: exceptions{"column unit": "a thin plate measures distance in the columns' units"}},
		{formula: "ygp ~ t2(x, z, k = 3)"},
		{formula: `ygp ~ s(x, bs = "cc", k = 6)`},
		{formula: "ygp ~ s(x, by = sx, k = 6)"},
		{formula: "ygp ~ z + gp(x)"},
		{formula: "kgp ~ gp(x)", family: "poisson", narrow: "intercept ~ normal(1, 0.5); sdgp ~ normal(0, 1)"},
		{formula: "ygp ~ z + gp(x, k = 8)"},
		{formula: `ygp ~ gp(x, k = 6, by = g, cov = "matern32")`},
		{formula: "ygp ~ gp(x, z, k = 3)", except: exceptions{"column unit": "one length scale serves both columns"}},
		{formula: "yar ~ z + ar(t, g, p = 2)"},
		{formula: "yar ~ z + ma(t, g)"},
		{formula: "yar ~ z + arma(t, g)"},
		{formula: "yar ~ z + arma(t, g, cov = TRUE)"},
		{formula: "yar ~ z + cosy(t, g)"},
		{formula: "ycar ~ z + car(W, gr = area)"},
		{formula: `ycar ~ z + car(W, gr = area, type = "esicar")`},
		{formula: `kcar ~ car(W, gr = area, type = "bym2")`, family: "poisson", narrow: "intercept ~ normal(1, 0.5); sdcar ~ normal(0, 1)"},
		{formula: "ymo ~ z + C(g, sum)"},
		{formula: "ymo ~ z + C(g, helmert)"},
	},
	"forms/rows.csv": {
		{formula: "yar ~ x + unstr(t, g)"},
		{formula: "ymm ~ (1 + mmc(x2, pos) | mm(g, g2))", narrow: noisy},
		{formula: "mvbind(u, v) ~ x", family: "student"},
		{formula: "mvbind(ymi, w) | mi() ~ x"},
		{formula: "mvbind(p, q) ~ (1 | i | gr(g, cov = A))", narrow: noisy + "; intercept ~ normal(0, 1)"},
		{formula: "o ~ cs(x)", family: "cumulative", narrow: filled},
	},
	"structure/rows.csv": {
		{formula: "yid ~ x + (x | g)"},
		{formula: "yid ~ x + (1 | p | g); sigma ~ (1 | p | g)", narrow: "sd_sigma ~ normal(0, 0.3)"},
		{formula: "ycov ~ x + (1 | gr(g, cov = A))"},
		{formula: "ycov ~ x + (x | gr(g, cov = A))", narrow: noisy},
		{formula: "yby ~ x + (1 | gr(g, by = arm))"},
		{formula: "ymm ~ x + (1 | mm(g, g2, weights = cbind(w1, w2)))"},
		{formula: `yid ~ x + (1 | gr(g, dist = "student"))`},
		{formula: "mvbind(u, v) ~ x"},
		{formula: "u ~ x + (1 | p | g); k ~ x + (1 | p | g)", family: "gaussian; k=poisson", narrow: "b_k ~ normal(0, 0.5); intercept_k ~ normal(1, 0.5); sd_k ~ normal(0, 0.5)"},
		{formula: "ymi ~ mi(w) * z + x; w | mi() ~ x"},
		{formula: "ynl ~ top * dose / (exp(half) + dose); top ~ arm + (1 | g); half ~ 1; nl = TRUE", priors: "intercept_top ~ normal(10, 3); b_top ~ normal(0, 2); half ~ normal(0, 0.5)",
			except: exceptions{"response unit": ownUnits, "response origin": ownUnits}},
	},
}

func TestTheCatalogueHasEveryFamily(t *testing.T) {
	missing := family.Names()
	for _, entries := range catalogue {
		for _, e := range entries {
			if f, _, err := family.Find(e.request(t, "").Family, ""); err == nil {
				missing = slices.DeleteFunc(missing, func(name string) bool { return name == f.Name() })
			}
		}
	}
	if len(missing) > 0 {
		t.Errorf("it lacks %q", missing)
	}
}

func (e entry) String() string {
	return strings.TrimSpace(cmp.Or(e.family, e.priors) + " " + e.formula)
}

func (e entry) request(t *testing.T, priors string) Request {
	var r Request
	r.Family, r.Link, _ = strings.Cut(e.family, "/")
	r.Priors = slices.DeleteFunc(strings.Split(e.priors+"; "+priors, "; "), func(s string) bool { return s == "" })
	if strings.Contains(e.formula, "= A") {
		r.Matrices = []string{"A=" + reftest.Path(t, "structure/relation.csv")}
	} else if strings.Contains(e.formula, "car(") {
		r.Matrices = []string{"W=" + reftest.Path(t, "terms/neighbours.csv")}
	}
	return r
}

// catalogued reads one of the catalogue's tables, and gives it the bounds of a truncation as columns.
func catalogued(t *testing.T, file string) *table.Table {
	rows := reftest.Must(table.ReadFile(reftest.Path(t, file), table.Settings{}))
	return reftest.Must(table.New(append(rows.Columns(),
		table.Numbers("low", slices.Repeat([]float64{-0.5}, rows.Len())), table.Numbers("high", slices.Repeat([]float64{2}, rows.Len())))...))
}

// thinned returns n of a table's rows, evenly spaced.
func thinned(rows *table.Table, n int) *table.Table {
	kept := make([]int, n)
	for i := range kept {
		kept[i] = i * rows.Len() / n
	}
	return rows.Subset(kept)
}

package regression

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// An integrand is a model whose parameters come from dim uniforms on (0, 1), with its likelihood of those.
type integrand struct {
	formula, family, priors string
	dim                     int
	likelihood              func(u []float64) float64
}

// check holds the evidence to the mean of the likelihood over a lattice.
func (c integrand) check(t *testing.T, rows *table.Table) {
	t.Run(c.family+" "+c.formula, func(t *testing.T) {
		t.Parallel()
		n, sum, u := []int{1, 200, 2000, 10_000, 20_000}[c.dim], 0.0, make([]float64, c.dim)
		for k := range n {
			for j, step := range []float64{1 / float64(n), math.Phi, math.Sqrt2, math.Sqrt(11)}[:c.dim] {
				_, u[j] = math.Modf((float64(k) + 0.5) * step)
			}
			sum += c.likelihood(u) / float64(n)
		}
		r := entry{formula: c.formula, family: c.family}.request(t, c.priors)
		r.Sampling = bayes.Sampling{Chains: 2, NoLOO: true}
		f, err := r.Fit(t.Context(), rows, fitting.Run{Formula: c.formula, Seed: 1, Threads: 1})
		if err != nil || f.Summary.Evidence == nil {
			t.Fatal("there is no evidence: ", err)
		}
		reftest.Near(t, "the log evidence", float64(f.Summary.Evidence.Log), math.Log(sum), 0.01+4*float64(f.Summary.Evidence.Error))
	})
}

func numbers(rows *table.Table, name string) []float64 {
	return reftest.Must(reftest.Must(rows.Column(name)).Numbers())
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func indicator(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// mSpline is the k-th M-spline of an order, by Ramsay's (1988) recursion.
func mSpline(knots []float64, k, order int, x float64) float64 {
	from, to := knots[k], knots[k+order]
	switch {
	case x < from || x >= to:
		return 0
	case order == 1:
		return 1 / (to - from)
	}
	return float64(order) * ((x-from)*mSpline(knots, k, order-1, x) + (to-x)*mSpline(knots, k+1, order-1, x)) / (float64(order-1) * (to - from))
}

// coxLikelihood is that of a hazard ratio of e, by the shares that four uniforms cut.
func coxLikelihood(times, lost []float64) func(u []float64) float64 {
	sorted := slices.Sorted(slices.Values(times))
	n := len(sorted)
	margin := (sorted[n-1] - sorted[0]) / 50
	first, middle, last := max(sorted[0]-margin, 0), (sorted[n/2-1]+sorted[n/2])/2, sorted[n-1]+margin
	knots := []float64{first, first, first, first, middle, last, last, last, last}
	hazards, total := make([][5]float64, n), [5]float64{}
	for i, time := range times {
		for k := range total {
			at := func(x float64) float64 { return math.E * mSpline(knots, k, 4, x) }
			hazards[i][k] = at(time)
			total[k] += quad.Fixed(at, first, min(time, middle), 4, nil, 0) + quad.Fixed(at, middle, max(time, middle), 4, nil, 0)
		}
	}
	return func(u []float64) float64 {
		c := slices.Sorted(slices.Values(u))
		shares := []float64{c[0], c[1] - c[0], c[2] - c[1], c[3] - c[2], 1 - c[3]}
		p := math.Exp(-floats.Dot(total[:], shares))
		for i := range times {
			p *= math.Pow(floats.Dot(hazards[i][:], shares), 1-lost[i])
		}
		return p
	}
}

// Each likelihood is written from the textbook's density, for 12 rows.
func TestTheEvidenceOfEachFamilyIsThatOfQuadrature(t *testing.T) {
	rows := thinned(catalogued(t, "data/families.csv"), 12)
	rows = reftest.Must(table.New(append(rows.Columns(), table.Numbers("rank", []float64{3, 1, 2, 2, 3, 1, 3, 3, 2, 1, 3, 3}))...))
	columns := map[string][]float64{}
	for _, c := range rows.Columns() {
		columns[c.Name()], _ = c.Numbers()
	}
	// each multiplies the densities of a column, which may look at the row's other cells.
	type cells = func(name string) float64
	each := func(name string, density func(y float64, u []float64, cell cells) float64) func([]float64) float64 {
		return func(u []float64) float64 {
			p := 1.0
			for i, y := range columns[name] {
				p *= density(y, u, func(other string) float64 { return columns[other][i] })
			}
			return p
		}
	}
	normal, cdf, cut, exp := distuv.UnitNormal.Prob, distuv.UnitNormal.CDF, distuv.UnitNormal.Quantile, math.Exp
	negative := func(y, mean, shape float64) float64 {
		return exp(-mathext.Lbeta(y+1, shape)) / (y + shape) * math.Pow(shape/(shape+mean), shape) * math.Pow(mean/(shape+mean), y)
	}
	beta := func(y, eta, phi float64) float64 {
		return distuv.Beta{Alpha: phi * logistic(eta), Beta: phi * logistic(-eta)}.Prob(y)
	}
	gated := func(y, gate, rest float64) float64 {
		if y == 0 {
			return gate
		}
		return (1 - gate) * rest
	}
	shares := func(u []float64) []float64 {
		p := []float64{1, exp(u[0]), exp(u[1])}
		return floats.ScaleTo(p, 1/floats.Sum(p), p)
	}
	// classes gives the chances of three, each in proportion to what odds says of it.
	classes := func(odds func(u []float64, x float64) []float64) func([]float64) float64 {
		return each("rank", func(y float64, u []float64, cell cells) float64 {
			p := odds(u, cell("x")-stat.Mean(columns["x"], nil))
			return p[int(y)-1] / floats.Sum(p)
		})
	}
	const level, sigma, shape, phi = "intercept ~ uniform(0, 1)", "; sigma ~ uniform(1, 2)", "; shape ~ uniform(1, 2)", "; phi ~ uniform(4, 5)"
	for _, c := range []integrand{
		{"pos ~ 1", "exponential", level, 1, each("pos", func(y float64, u []float64, _ cells) float64 { return exp(-u[0] - y/exp(u[0])) })},
		{"from | cens(side, to) ~ 1", "weibull", level + shape, 2, func(u []float64) float64 {
			d, p := distuv.Weibull{K: 1 + u[1], Lambda: exp(u[0]) / math.Gamma(1+1/(1+u[1]))}, 1.0
			for i, y := range columns["from"] {
				p *= map[string]float64{"none": d.Prob(y), "left": d.CDF(y), "right": d.Survival(y), "interval": d.CDF(columns["to"][i]) - d.CDF(y)}[reftest.Must(rows.Column("side")).Label(i)]
			}
			return p
		}},
		{"time | cens(lost) ~ 1", "cox", "intercept ~ constant(1)", 4, coxLikelihood(columns["time"], columns["lost"])},
		{"skew ~ 1", "skew_normal", level + "; sigma ~ constant(1); alpha ~ uniform(0, 3)", 2, each("skew", func(y float64, u []float64, _ cells) float64 {
			lean := 3 * u[1] / math.Hypot(1, 3*u[1]) * math.Sqrt(2/math.Pi)
			scale := 1 / math.Sqrt(1-lean*lean)
			z := (y-u[0])/scale + lean
			return 2 / scale * normal(z) * cdf(3*u[1]*z)
		})},
		{"skew ~ 1", "exgaussian", level + "; sigma ~ constant(1); beta ~ uniform(1, 2)", 2, each("skew", func(y float64, u []float64, _ cells) float64 {
			rate, z := 1/(1+u[1]), y-u[0]+1+u[1]
			return rate * exp(rate*rate/2-rate*z) * cdf(z-rate)
		})},
		{"skew ~ 1", "asym_laplace", level + "; sigma ~ constant(1)", 2, each("skew", func(y float64, u []float64, _ cells) float64 {
			return u[1] * (1 - u[1]) * exp(-(y-u[0])*(u[1]-indicator(y < u[0])))
		})},
		{"late ~ 1", "shifted_lognormal", level + "; sigma ~ constant(1)", 2, each("late", func(y float64, u []float64, _ cells) float64 {
			return distuv.LogNormal{Mu: u[0], Sigma: 1}.Prob(y - u[1]*slices.Min(columns["late"]))
		})},
		{"pos ~ 1", "inverse.gaussian", level + shape, 2, each("pos", func(y float64, u []float64, _ cells) float64 {
			return math.Sqrt((1+u[1])/(y*y*y)) * normal((y*math.Sqrt(u[0])-1)*math.Sqrt((1+u[1])/y))
		})},
		{"angle ~ 1", "von_mises", level + "; kappa ~ constant(1)", 1, each("angle", func(y float64, u []float64, _ cells) float64 {
			const besselI0 = 1.2660658777520084
			return exp(math.Cos(y-2*math.Atan(u[0]))) / (2 * math.Pi * besselI0)
		})},
		{"k | trials(n) ~ 1", "beta_binomial", level + phi, 2, each("k", func(y float64, u []float64, cell cells) float64 {
			a, b, n := (4+u[1])*logistic(u[0]), (4+u[1])*logistic(-u[0]), cell("n")
			return exp(mathext.Lbeta(y+a, n-y+b)-mathext.Lbeta(a, b)-mathext.Lbeta(y+1, n-y+1)) / (n + 1)
		})},
		{"count ~ 1", "geometric/softplus", level, 1, each("count", func(y float64, u []float64, _ cells) float64 { return negative(y, math.Log1p(exp(u[0])), 1) })},
		{"count | rate(t) ~ 1", "negbinomial", level + shape, 2, each("count", func(y float64, u []float64, cell cells) float64 {
			return negative(y, cell("t")*exp(u[0]), cell("t")*(1+u[1]))
		})},
		{"some | trunc(1, 8) ~ 1", "poisson/sqrt", "intercept ~ uniform(1, 2)", 1, each("some", func(y float64, u []float64, _ cells) float64 {
			d := distuv.Poisson{Lambda: (1 + u[0]) * (1 + u[0])}
			return d.Prob(y) / (d.CDF(8) - d.CDF(0))
		})},
		{"yes ~ 1", "bernoulli/cauchit", level, 1, each("yes", func(y float64, u []float64, _ cells) float64 { return 0.5 + (2*y-1)*math.Atan(u[0])/math.Pi })},
		{"yes ~ 1", "bernoulli/cloglog", level, 1, each("yes", func(y float64, u []float64, _ cells) float64 { return math.Abs(y - exp(-exp(u[0]))) })},
		{"zcount ~ 1", "hurdle_negbinomial", level + "; shape ~ constant(2)", 2, each("zcount", func(y float64, u []float64, _ cells) float64 {
			return gated(y, u[1], negative(y, exp(u[0]), 2)/(1-negative(0, exp(u[0]), 2)))
		})},
		{"zpos ~ 1", "hurdle_gamma/inverse", level + "; shape ~ constant(2)", 2, each("zpos", func(y float64, u []float64, _ cells) float64 {
			return gated(y, u[1], distuv.Gamma{Alpha: 2, Beta: 2 * u[0]}.Prob(y))
		})},
		{"zpos ~ 1", "hurdle_lognormal", level + sigma, 3, each("zpos", func(y float64, u []float64, _ cells) float64 {
			return gated(y, u[1], distuv.LogNormal{Mu: u[0], Sigma: 1 + u[2]}.Prob(y))
		})},
		{"zk | trials(n) ~ 1", "zero_inflated_binomial", level, 2, each("zk", func(y float64, u []float64, cell cells) float64 {
			return u[1]*indicator(y == 0) + (1-u[1])*distuv.Binomial{N: cell("n"), P: logistic(u[0])}.Prob(y)
		})},
		{"zshare ~ 1", "zero_inflated_beta", level + "; phi ~ constant(4)", 2, each("zshare", func(y float64, u []float64, _ cells) float64 { return gated(y, u[1], beta(y, u[0], 4)) })},
		{"zoshare ~ 1", "zero_one_inflated_beta", level + "; phi ~ constant(4)", 3, each("zoshare", func(y float64, u []float64, _ cells) float64 {
			if y == 0 || y == 1 {
				return u[1] * math.Abs(1-y-u[2])
			}
			return (1 - u[1]) * beta(y, u[0], 4)
		})},
		{"cbind(a, b, c) ~ 1", "dirichlet", level + "; phi ~ constant(5)", 2, each("a", func(a float64, u []float64, cell cells) float64 {
			y, alpha := []float64{a, cell("b"), cell("c")}, shares(u)
			floats.Scale(5, alpha)
			return distmv.NewDirichlet(alpha, nil).Prob(floats.ScaleTo(y, 1/floats.Sum(y), y))
		})},
		{"cbind(u, v, w) | trials(n) ~ 1", "multinomial", level, 2, each("n", func(n float64, u []float64, cell cells) float64 {
			p := shares(u)
			return distuv.Binomial{N: n, P: p[0]}.Prob(cell("u")) * distuv.Binomial{N: n - cell("u"), P: p[1] / (1 - p[0])}.Prob(cell("v"))
		})},
		{"rank ~ 1", "cumulative", "threshold ~ normal(0, 1)", 2, classes(func(u []float64, _ float64) []float64 {
			low, high := logistic(cut(slices.Min(u))), logistic(cut(slices.Max(u)))
			return []float64{low, high - low, 1 - high}
		})},
		{"rank ~ 1", "acat", "threshold ~ normal(0, 1)", 2, classes(func(u []float64, _ float64) []float64 {
			return []float64{1, exp(-cut(u[0])), exp(-cut(u[0]) - cut(u[1]))}
		})},
		{"rank ~ cs(I(x - mean(x)))", "cratio", "threshold ~ normal(0, 1); bcs ~ uniform(0, 1)", 4, classes(func(u []float64, x float64) []float64 {
			on, again := logistic(u[2]*x-cut(u[0])), logistic(u[3]*x-cut(u[1]))
			return []float64{1 - on, on * (1 - again), on * again}
		})},
	} {
		c.check(t, rows)
	}
}

// Given its scales, each of these responses is normal about 0, with a sigma of 1.
func TestTheEvidenceOfEachTermIsThatOfQuadrature(t *testing.T) {
	rows := thinned(catalogued(t, "terms/terms.csv"), 14)
	n, y, x, z := rows.Len(), numbers(rows, "ygp"), numbers(rows, "x"), numbers(rows, "z")
	_, g := reftest.Must(rows.Column("g")).Levels()
	arms := make([]string, n)
	for i := range arms {
		arms[i] = []string{"p", "q"}[g[i]%2]
	}
	rows = reftest.Must(table.New(append(rows.Columns(), table.Strings("arm", arms))...))
	normal := func(signal func(u []float64, i, j int) float64) func([]float64) float64 {
		return func(u []float64) float64 {
			c := mat.NewSymDense(n, nil)
			for i := range n {
				for j := range i + 1 {
					c.SetSym(i, j, 1+indicator(i == j)+signal(u, i, j))
				}
			}
			d, _ := distmv.NewNormal(make([]float64, n), c, nil)
			return d.Prob(y)
		}
	}
	const base, slopes = "intercept ~ normal(0, 1); sigma ~ constant(1); ", "b ~ normal(0, 1); "
	// basis takes the columns from the design, which package formula holds to R and mgcv.
	basis := func(terms, priors string) integrand {
		m, _, err := Request{}.build(t.Context(), rows, fitting.Run{Formula: "ygp ~ " + terms})
		if err != nil {
			t.Fatal(err)
		}
		var fixed, penalised mat.Dense
		if penalised.ReuseAs(n, n); m.design.X != nil {
			fixed.Mul(m.design.X, m.design.X.T())
		}
		for _, e := range m.sums[0].Effects() {
			var one mat.Dense
			one.Mul(e.Z.Dense(), e.Z.Dense().T())
			penalised.Add(&penalised, &one)
		}
		return integrand{"ygp ~ " + terms, "", base + priors, 0, normal(func(_ []float64, i, j int) float64 {
			if fixed.IsEmpty() {
				return 4 * penalised.At(i, j)
			}
			return fixed.At(i, j) + 4*penalised.At(i, j)
		})}
	}
	// series is the likelihood of residuals e that follow eₜ = ar eₜ₋₁ + ma εₜ₋₁ + εₜ about 0.
	series := func(ar, ma float64) float64 {
		p, last, innovation := 1.0, 0.0, 0.0
		for _, e := range y {
			innovation, last = e-ar*last-ma*innovation, e
			p *= distuv.UnitNormal.Prob(innovation)
		}
		return p
	}
	halfCauchy := func(u float64) float64 { return math.Tan(u * math.Pi / 2) }
	for _, c := range []integrand{
		{"ygp ~ (1 | gr(g, by = arm))", "", base + "sd ~ uniform(0, 2)", 2, normal(func(u []float64, i, j int) float64 {
			return 4 * u[g[i]%2] * u[g[i]%2] * indicator(g[i] == g[j])
		})},
		{"ygp ~ gp(x, by = arm, scale = FALSE)", "", base + "sdgp ~ uniform(0, 2); lscale ~ constant(3)", 2, normal(func(u []float64, i, j int) float64 {
			return 4 * u[g[i]%2] * u[g[i]%2] * indicator(arms[i] == arms[j]) * math.Exp(-(x[i]-x[j])*(x[i]-x[j])/18)
		})},
		{"ygp ~ gp(x, z, iso = FALSE, scale = FALSE)", "", base + "sdgp ~ constant(1); lscale ~ uniform(1, 2)", 2, normal(func(u []float64, i, j int) float64 {
			far := math.Hypot((x[i]-x[j])/(1+u[0]), (z[i]-z[j])/(1+u[1]))
			return math.Exp(-far * far / 2)
		})},
		{"ygp ~ 0 + ar()", "", "sigma ~ constant(1)", 1, func(u []float64) float64 { return series(2*u[0]-1, 0) }},
		{"ygp ~ 0 + arma()", "", "sigma ~ constant(1)", 2, func(u []float64) float64 { return series(2*u[0]-1, 2*u[1]-1) }},
		basis("bs(x, df = 4)", slopes),
		basis("ns(x, df = 3)", slopes),
		basis("C(g, sum)", slopes),
		basis("C(g, helmert)", slopes),
		basis("s(x, z, k = 8)", slopes+"sds ~ constant(2)"),
		basis("t2(x, z, k = 3)", slopes+"sds ~ constant(2)"),
		basis("s(x, by = sx, k = 5)", slopes+"sds ~ constant(2)"),
		basis(`s(x, bs = "cc", k = 5)`, "sds ~ constant(2)"),
		{"ygp ~ z", "", base + "b ~ horseshoe()", 3, normal(func(u []float64, i, j int) float64 {
			slab := 4 / distuv.Gamma{Alpha: 2, Beta: 2}.Quantile(u[0])
			return z[i] * z[j] / (1/slab + math.Pow(halfCauchy(u[1])*halfCauchy(u[2]), -2))
		})},
		{"ygp ~ x + z", "", base + "b ~ R2D2()", 2, normal(func(u []float64, i, j int) float64 {
			r2, share := u[0], math.Pow(math.Sin(u[1]*math.Pi/2), 2) // beta(1, 1) and beta(½, ½)
			return r2 / (1 - r2) * (share*x[i]*x[j] + (1-share)*z[i]*z[j])
		})},
		{"ygp ~ I(z + 3)", "", "centered_intercept ~ uniform(0, 1); sigma ~ constant(1); b ~ normal(0, 1, lb = 0)", 2, func(u []float64) float64 {
			p := 1.0
			for i := range y {
				p *= distuv.UnitNormal.Prob(y[i] - u[0] - distuv.UnitNormal.Quantile((1+u[1])/2)*(z[i]-stat.Mean(z, nil)))
			}
			return p
		}},
	} {
		c.check(t, rows)
	}
}

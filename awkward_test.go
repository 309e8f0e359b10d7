package occam_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/table"
)

// A law is a family, written apart from occam's own definition. Its auxiliaries
// are given on an unbounded scale.
type law struct {
	family occam.Family
	level  float64
	aux    []float64
	names  []string // of the auxiliaries that are shown as their exponentials
	draw   func(eta float64, aux []float64, r *rand.Rand) float64
	logLik func(y, eta float64, aux []float64) float64
}

type sampled interface {
	Rand() float64
	LogProb(float64) float64
}

func lawOf(family occam.Family, level float64, aux []float64, names []string, of func(eta float64, aux []float64, r *rand.Rand) sampled) law {
	return law{family, level, aux, names,
		func(eta float64, aux []float64, r *rand.Rand) float64 { return of(eta, aux, r).Rand() },
		func(y, eta float64, aux []float64) float64 { return of(eta, aux, nil).LogProb(y) }}
}

type overdispersed struct {
	mean, shape float64
}

func (d overdispersed) logProb(y float64) float64 {
	lgamma := func(x float64) float64 { v, _ := math.Lgamma(x); return v }
	return lgamma(y+d.shape) - lgamma(d.shape) - lgamma(y+1) + d.shape*math.Log(d.shape/(d.shape+d.mean)) + y*math.Log(d.mean/(d.shape+d.mean))
}

func inflated(family occam.Family, l law) law {
	last := len(l.aux)
	return law{family, 1.5, append(slices.Clone(l.aux), -1), l.names,
		func(eta float64, aux []float64, r *rand.Rand) float64 {
			return coin(logistic(-aux[last]), r) * l.draw(eta, aux, r)
		},
		func(y, eta float64, aux []float64) float64 {
			p := logistic(-aux[last]) * math.Exp(l.logLik(y, eta, aux))
			if y == 0 {
				p += logistic(aux[last])
			}
			return math.Log(p)
		}}
}

func classLaw(family occam.Family, aux []float64, shares func(eta float64, aux []float64) []float64) law {
	return law{family, 0, aux, nil,
		func(eta float64, aux []float64, r *rand.Rand) float64 {
			return 1 + distuv.NewCategorical(shares(eta, aux), r).Rand()
		},
		func(y, eta float64, aux []float64) float64 {
			p := shares(eta, aux)
			return math.Log(p[int(y)-1] / floats.Sum(p))
		}}
}

const binomialTrials = 6

var laws = func() []law {
	sigma, shape := []string{"sigma"}, []string{"shape"}
	poisson := lawOf(occam.Poisson, 1, nil, nil, func(eta float64, _ []float64, r *rand.Rand) sampled {
		return distuv.Poisson{Lambda: math.Exp(eta), Src: r}
	})
	negative := law{occam.NegBinomial, 1.5, []float64{0.7}, shape,
		func(eta float64, a []float64, r *rand.Rand) float64 {
			return negativeBinomial(math.Exp(eta), math.Exp(a[0]), r)
		},
		func(y, eta float64, a []float64) float64 {
			return overdispersed{mean: math.Exp(eta), shape: math.Exp(a[0])}.logProb(y)
		}}
	return []law{
		lawOf(occam.Gaussian, 50, []float64{-0.7}, sigma, func(eta float64, a []float64, r *rand.Rand) sampled {
			return distuv.Normal{Mu: eta, Sigma: math.Exp(a[0]), Src: r}
		}),
		lawOf(occam.Student, -20, []float64{-0.7, 1.2}, sigma, func(eta float64, a []float64, r *rand.Rand) sampled {
			return distuv.StudentsT{Mu: eta, Sigma: math.Exp(a[0]), Nu: math.Exp(a[1]), Src: r}
		}),
		lawOf(occam.Lognormal, 8, []float64{-0.3}, sigma, func(eta float64, a []float64, r *rand.Rand) sampled {
			return distuv.LogNormal{Mu: eta, Sigma: math.Exp(a[0]), Src: r}
		}),
		lawOf(occam.Gamma, 9, []float64{1}, shape, func(eta float64, a []float64, r *rand.Rand) sampled {
			return distuv.Gamma{Alpha: math.Exp(a[0]), Beta: math.Exp(a[0] - eta), Src: r}
		}),
		lawOf(occam.Beta, -0.5, []float64{3.5}, []string{"phi"}, func(eta float64, a []float64, r *rand.Rand) sampled {
			return distuv.Beta{Alpha: math.Exp(a[0]) * logistic(eta), Beta: math.Exp(a[0]) * logistic(-eta), Src: r}
		}),
		lawOf(occam.Bernoulli, 0, nil, nil, func(eta float64, _ []float64, r *rand.Rand) sampled {
			return distuv.Bernoulli{P: min(logistic(eta), 1-1e-15), Src: r}
		}),
		lawOf(occam.Binomial, -0.5, nil, nil, func(eta float64, _ []float64, r *rand.Rand) sampled {
			return distuv.Binomial{N: binomialTrials, P: min(logistic(eta), 1-1e-15), Src: r}
		}),
		poisson, negative, inflated(occam.ZeroInflatedPoisson, poisson), inflated(occam.ZeroInflatedNegBinomial, negative),
		// The level stands for the first threshold, and the auxiliary for the gap to the second.
		classLaw(occam.Ordinal, []float64{0.3}, func(eta float64, a []float64) []float64 {
			top := logistic(eta - math.Exp(a[0]))
			return []float64{logistic(-eta), logistic(eta) - top + 1e-300, top}
		}),
		// The third class has its own level, and slopes of 0.
		classLaw(occam.Categorical, []float64{-0.3}, func(eta float64, a []float64) []float64 { return []float64{1, math.Exp(eta), math.Exp(a[0])} }),
	}
}()

// An awkward is a simulated table with the model that made it.
type awkward struct {
	law
	columns   []*table.Column
	left      string
	terms     string
	numeric   string      // a predictor that can be shifted and rescaled without changing the model
	basis     [][]float64 // tame columns that span the formula's, the first of ones
	beta      []float64
	named     map[string][2]float64 // of a coefficient: its place in beta, and what multiplies that
	eta, y    []float64
	otherwise truths
}

func (a *awkward) rows() *table.Table { return must(table.New(a.columns...)) }
func (a *awkward) formula() string    { return a.left + " ~ " + a.terms }

func fill(n int, f func(i int) float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = f(i)
	}
	return x
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// add puts a tame column into the truth. name is that of the coefficient which is factor times its own.
func (a *awkward) add(x []float64, beta float64, name string, factor float64) {
	if a.family == occam.Categorical && name != "" {
		name = "2:" + name
	}
	if name != "" {
		a.named["b["+name+"]"] = [2]float64{float64(len(a.beta)), factor}
	}
	a.basis, a.beta = append(a.basis, x), append(a.beta, beta)
	floats.AddScaled(a.eta, beta, x)
}

func (a *awkward) labels(name string, n int, level func(i int) int) []float64 {
	codes, cells := fill(n, func(i int) float64 { return float64(level(i)) }), make([]string, n)
	for i, code := range codes {
		cells[i] = name + strconv.Itoa(int(code))
	}
	a.columns = append(a.columns, table.Strings(name, cells))
	return codes
}

// newAwkward draws the predictors of n rows: years, money, columns that nearly coincide, or an offset.
func newAwkward(l law, n int, r *rand.Rand) *awkward {
	a := &awkward{law: l, left: "y", named: map[string][2]float64{}, otherwise: truths{}, eta: make([]float64, n)}
	a.add(slices.Repeat([]float64{1}, n), l.level, "", 0)
	effect := func() float64 { return oneOf(r, -1.0, 1) * (0.1 + 0.5*r.Float64()) }
	number := func(name string, origin, scale float64, u []float64) {
		a.columns, a.numeric = append(a.columns, table.Numbers(name, fill(n, func(i int) float64 { return origin + scale*u[i] }))), name
	}
	u, normal := fill(n, func(int) float64 { return float64(r.IntN(13)-6) / 4 }), fill(n, func(int) float64 { return r.NormFloat64() })
	switch r.IntN(5) {
	case 0:
		a.terms = "year * arm"
		number("year", 2017, 4, u)
		arm := a.labels("arm", n, func(i int) int { return i % 2 })
		a.add(u, effect(), "year", 0.25)
		a.add(arm, effect(), "", 0)
		a.add(floats.MulTo(make([]float64, n), u, arm), effect(), "year:arm=arm1", 0.25)
	case 1:
		a.terms = "year + I(year^2)"
		number("year", 2017, 4, u)
		a.add(u, effect(), "", 0)
		a.add(floats.MulTo(make([]float64, n), u, u), effect(), "I(year^2)", 1.0/16)
	case 2:
		a.terms = "income"
		money := fill(n, func(i int) float64 { return math.Exp(1.3 * normal[i]) })
		number("income", 0, 3e4, money)
		beta := 4 * effect() / slices.Max(money)
		if slices.Contains([]occam.Family{occam.Bernoulli, occam.Binomial, occam.Ordinal, "acat", "sratio"}, l.family) {
			beta = 2 * effect() // the rich are all alike
		}
		a.add(money, beta, "income", 1/3e4)
	case 3:
		a.terms = "start + end"
		number("start", 5000, 2000, normal)
		number("end", 5010, 1, fill(n, func(i int) float64 { return 2000*normal[i] + 5*u[i] }))
		a.add(normal, effect()/2, "", 0)
		a.add(u, effect(), "end", 0.2)
	default:
		a.terms = "x + f + offset(base)"
		base := fill(n, func(i int) float64 { return 20*normal[i] + 0.2*r.NormFloat64() })
		if l.family == occam.Categorical { // whose classes share an offset
			a.terms, base = "x + f", make([]float64, n)
		}
		a.columns = append(a.columns, table.Numbers("base", base))
		number("x", 0, 1, normal)
		f := a.labels("f", n, func(i int) int { return []int{0, 1, 2, 0, 0, 1, 0, 0}[i%8] })
		floats.Add(a.eta, base)
		a.add(normal, effect()-math.Round(floats.Dot(base, normal)/floats.Dot(normal, normal)), "x", 1)
		for level := 1.0; level < 3; level++ {
			a.add(fill(n, func(i int) float64 { return 1 - math.Abs(min(1, math.Abs(f[i]-level))) }), effect(), fmt.Sprint("f=f", level), 1)
		}
	}
	return a
}

// group adds effects for some levels, which may be tiny or huge, and perhaps slopes.
func (a *awkward) group(r *rand.Rand) {
	n := len(a.eta)
	levels := min(oneOf(r, 2, 3, 5, 8, 20, 50, n/2), n/2)
	g := a.labels("g", n, func(i int) int {
		if i < levels {
			return i
		}
		return int(float64(levels) * math.Pow(r.Float64(), 2))
	})
	class := ""
	if a.family == occam.Categorical {
		class = "2:"
	}
	vary := func(effect string, x []float64, sd, factor float64) {
		effects := fill(levels, func(int) float64 { return sd * r.NormFloat64() })
		for i := range a.eta {
			a.eta[i] += effects[int(g[i])] * x[i]
		}
		if effect != "" && levels >= 8 { // fewer effects need not show their sd
			a.otherwise["sd["+class+"g:"+effect+"]"] = sd * factor
		}
	}
	if sd := oneOf(r, 0, 0.2, 0.5, 1); a.numeric == "year" && r.IntN(2) == 0 {
		a.terms += " + (year | g)"
		vary("", a.basis[0], sd, 0)
		vary("year", a.basis[1], 0.4, 0.25)
	} else {
		a.terms += " + (1 | g)"
		vary("intercept", a.basis[0], sd, 1)
	}
}

// smooth adds a curve in a skewed column.
func (a *awkward) smooth(r *rand.Rand) {
	dose := fill(len(a.eta), func(int) float64 { return r.ExpFloat64() })
	a.columns, a.terms = append(a.columns, table.Numbers("dose", dose)), a.terms+" + s(dose)"
	floats.Add(a.eta, fill(len(dose), func(i int) float64 { return 0.7 * math.Sin(1.5*dose[i]) }))
}

// respond draws the response, of which a share is censored on the right.
func (a *awkward) respond(censored float64, r *rand.Rand) *awkward {
	n := len(a.eta)
	a.y = fill(n, func(i int) float64 { return a.draw(a.eta[i], a.aux, r) })
	if a.family == occam.Beta {
		a.y = fill(n, func(i int) float64 { return min(max(a.y[i], 1e-300), 1-1e-16) })
	}
	if censored > 0 {
		limit := slices.Sorted(slices.Values(a.y))[int(float64(n)*(1-censored))]
		a.columns = append(a.columns, table.Numbers("event", fill(n, func(i int) float64 { return 1 - math.Abs(float64(min(1, int(math.Ceil(max(0, a.y[i]-limit)))))) })))
		a.y, a.left = fill(n, func(i int) float64 { return min(a.y[i], limit) }), "Surv(y, event)"
	}
	if a.columns = append(a.columns, table.Numbers("y", a.y)); a.family == occam.Binomial {
		a.columns, a.left = append(a.columns, table.Numbers("n", slices.Repeat([]float64{binomialTrials}, n))), "y | trials(n)"
	}
	return a
}

// truth returns the true value of every parameter that has a name.
func (a *awkward) truth() truths {
	all := truths{}
	for name, at := range a.named {
		all[name] = a.beta[int(at[0])] * at[1]
	}
	for k, name := range a.names {
		all[name] = math.Exp(a.aux[k])
	}
	for name, x := range a.otherwise {
		all[name] = x
	}
	return all
}

// anyAwkward returns the i-th of all sorts of awkward table.
func anyAwkward(i int) *awkward {
	r, l := seeded.Rand(uint64(i), 14), laws[i%len(laws)]
	n, censored := oneOf(r, 30, 60, 60, 120, 120, 300), 0.0
	switch l.family {
	case occam.Bernoulli, occam.Binomial, occam.Poisson:
		if r.IntN(3) == 0 { // rare events
			l.level, n = oneOf(r, -4.0, -5, -6), oneOf(r, 300, 1500)
		}
	case occam.Gaussian, occam.Lognormal:
		if r.IntN(2) == 0 {
			censored, n = oneOf(r, 0.5, 0.8, 0.95), oneOf(r, 120, 300)
		}
	}
	a := newAwkward(l, n, r)
	if r.IntN(2) == 0 {
		a.group(r)
	}
	if r.IntN(8) == 0 {
		a.smooth(r)
	}
	return a.respond(censored, r)
}

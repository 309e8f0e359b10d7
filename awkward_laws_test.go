package occam_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam"
)

var allLaws = flag.Bool("all-laws", false, "hold every family to the contract of the defaults, and not one of each sort")

// contractLaws returns the laws that the defaults are held to.
func contractLaws() []law {
	named := func(family occam.Family) law {
		return laws[slices.IndexFunc(laws, func(l law) bool { return l.family == family })]
	}
	normal := distuv.UnitNormal
	more := []law{
		hurdled("hurdle_lognormal", named(occam.Lognormal), false),
		classLaw("acat", []float64{0.3}, func(eta float64, a []float64) []float64 { return []float64{1, math.Exp(eta), math.Exp(2*eta - a[0])} }),
		hurdled("hurdle_gamma", named(occam.Gamma), false),
		hurdled("hurdle_poisson", named(occam.Poisson), true),
		hurdled("hurdle_negbinomial", named(occam.NegBinomial), true),
		classLaw("sratio", []float64{0.3}, func(eta float64, a []float64) []float64 {
			return []float64{logistic(-eta), logistic(eta) * logistic(a[0]-eta), logistic(eta) * logistic(eta-a[0])}
		}),
		lawOf("exponential", 9, nil, nil, func(eta float64, _ []float64, r *rand.Rand) sampled {
			return distuv.Exponential{Rate: math.Exp(-eta), Src: r}
		}),
		{"geometric", 1.5, nil, nil,
			func(eta float64, _ []float64, r *rand.Rand) float64 { return negativeBinomial(math.Exp(eta), 1, r) },
			func(y, eta float64, _ []float64) float64 { return overdispersed{math.Exp(eta), 1}.logProb(y) }},
		{"exgaussian", 400, []float64{-1, -0.5}, []string{"sigma", "beta"},
			func(eta float64, a []float64, r *rand.Rand) float64 {
				return eta + math.Exp(a[0])*r.NormFloat64() + math.Exp(a[1])*(r.ExpFloat64()-1)
			},
			func(y, eta float64, a []float64) float64 {
				z, k := (y-eta+math.Exp(a[1]))/math.Exp(a[0]), math.Exp(a[0]-a[1])
				return k*k/2 - z*k + math.Log(normal.CDF(z-k)) - a[1]
			}},
		{"skew_normal", -20, []float64{-0.7, 3}, []string{"sigma"},
			func(eta float64, a []float64, r *rand.Rand) float64 {
				mean, z := math.Sqrt(2/math.Pi)*a[1]/math.Hypot(1, a[1]), (a[1]*math.Abs(r.NormFloat64())+r.NormFloat64())/math.Hypot(1, a[1])
				return eta + math.Exp(a[0])*(z-mean)/math.Sqrt(1-mean*mean)
			},
			func(y, eta float64, a []float64) float64 {
				mean := math.Sqrt(2/math.Pi) * a[1] / math.Hypot(1, a[1])
				scale := math.Exp(a[0]) / math.Sqrt(1-mean*mean)
				z := (y-eta)/scale + mean
				return normal.LogProb(z) + math.Log(2*normal.CDF(a[1]*z)/scale)
			}},
	}
	if !*allLaws {
		more = more[:2]
	}
	return slices.Concat(laws, more)
}

// hurdled gives 0 a chance of its own. A law of counts loses its own zeros.
func hurdled(family occam.Family, l law, counts bool) law {
	last := len(l.aux)
	return law{family, l.level, append(slices.Clone(l.aux), -1), l.names,
		func(eta float64, aux []float64, r *rand.Rand) (y float64) {
			for passed := coin(logistic(-aux[last]), r) == 1; passed && y == 0; {
				y = l.draw(eta, aux, r)
			}
			return y
		},
		func(y, eta float64, aux []float64) float64 {
			if y == 0 {
				return math.Log(logistic(aux[last]))
			}
			logLik := math.Log(logistic(-aux[last])) + l.logLik(y, eta, aux)
			if counts {
				logLik -= math.Log(-math.Expm1(l.logLik(0, eta, aux)))
			}
			return logLik
		}}
}

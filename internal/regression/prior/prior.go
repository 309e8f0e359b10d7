// Package prior holds the priors of a formula's parameters: the distributions,
// the statements in which users give them, and their Stan.
package prior

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/regression/code"
)

// A Dist is a distribution by its name in Stan.
type Dist struct {
	Form string
	Args [7]float64
}

// New returns the distribution of that form.
func New(form string, args ...float64) Dist {
	d := Dist{Form: form}
	copy(d.Args[:], args)
	return d
}

type quantiler interface {
	CDF(x float64) float64
	Quantile(p float64) float64
}

var inf = math.Inf(1)

// forms gives the arguments of each distribution, and its support. Only those in
// freeArguments may be other than positive.
var forms = map[string]struct {
	args         string
	lower, upper float64
	of           func(a, b, c float64) quantiler
}{
	"normal":             {"mean sd", -inf, inf, func(a, b, _ float64) quantiler { return distuv.Normal{Mu: a, Sigma: b} }},
	"student_t":          {"df location scale", -inf, inf, func(a, b, c float64) quantiler { return student{distuv.StudentsT{Nu: a, Mu: b, Sigma: c}} }},
	"cauchy":             {"location scale", -inf, inf, func(a, b, _ float64) quantiler { return distuv.StudentsT{Nu: 1, Mu: a, Sigma: b} }},
	"logistic":           {"location scale", -inf, inf, func(a, b, _ float64) quantiler { return distuv.Logistic{Mu: a, S: b} }},
	"double_exponential": {"location scale", -inf, inf, func(a, b, _ float64) quantiler { return distuv.Laplace{Mu: a, Scale: b} }},
	"uniform":            {"lower upper", -inf, inf, func(a, b, _ float64) quantiler { return distuv.Uniform{Min: a, Max: b} }},
	"exponential":        {"rate", 0, inf, func(a, _, _ float64) quantiler { return distuv.Exponential{Rate: a} }},
	"gamma":              {"shape rate", 0, inf, func(a, b, _ float64) quantiler { return distuv.Gamma{Alpha: a, Beta: b} }},
	"inv_gamma":          {"shape scale", 0, inf, func(a, b, _ float64) quantiler { return distuv.InverseGamma{Alpha: a, Beta: b} }},
	"lognormal":          {"meanlog sdlog", 0, inf, func(a, b, _ float64) quantiler { return distuv.LogNormal{Mu: a, Sigma: b} }},
	"weibull":            {"shape scale", 0, inf, func(a, b, _ float64) quantiler { return distuv.Weibull{K: a, Lambda: b} }},
	"beta":               {"a b", 0, 1, func(a, b, _ float64) quantiler { return distuv.Beta{Alpha: a, Beta: b} }},
	constant:             {"value", -inf, inf, nil},
	Dirichlet:            {"concentration", 0, 1, nil},
	LKJ:                  {"eta", -1, 1, nil},
}

// Dirichlet is the form of a prior on the shares of a simplex, of which each has its own concentration.
const Dirichlet = "dirichlet"

// LKJ is the form of a prior on correlations.
const LKJ = "lkj"

// constant is the form of a prior that fixes its parameter.
const constant = "constant"

var (
	freeArguments = []string{"mean", "location", "meanlog", "lower", "upper", "value"}
	aliases       = map[string]string{"laplace": "double_exponential", "lkj_corr": LKJ, "lkj_corr_cholesky": LKJ, "student": "student_t"}
)

// Arguments returns the arguments as Stan reads them.
func (d Dist) Arguments() string {
	var texts []string
	for i := range strings.Fields(forms[d.Form].args) {
		texts = append(texts, code.Number(d.Args[i]))
	}
	return strings.Join(texts, ", ")
}

func (d Dist) String() string {
	if s, ok := shrinkages[d.Form]; ok {
		return s.describe(d)
	}
	return d.Form + "(" + d.Arguments() + ")"
}

func (d Dist) support() (lower, upper float64) {
	switch {
	case d.Form == "uniform":
		return d.Args[0], d.Args[1]
	case d.Form == constant:
		return d.Args[0], d.Args[0]
	case d.Shrinks():
		return -inf, inf
	}
	return forms[d.Form].lower, forms[d.Form].upper
}

// SampleSize is the length of a sample from a prior.
const SampleSize = 400

// Sample returns draws between two bounds, one from each of equal shares of the
// mass, so that few show a smooth density.
func (d Dist) Sample(lower, upper float64, rng *rand.Rand) []float64 {
	if d.Form == constant {
		return slices.Repeat(d.Args[:1], SampleSize)
	}
	of, from, to := forms[d.Form].of(d.Args[0], d.Args[1], d.Args[2]), 0.0, 1.0
	if !math.IsInf(lower, 0) {
		from = of.CDF(lower)
	}
	if !math.IsInf(upper, 0) {
		to = of.CDF(upper)
	}
	x := make([]float64, SampleSize)
	for i, rank := range rng.Perm(SampleSize) {
		x[i] = of.Quantile(min(from+(to-from)*(float64(rank)+0.5)/SampleSize, 1))
	}
	return x
}

// Rounded keeps the digits of x that matter beside scale, so that a default
// prior is exactly what is printed.
func Rounded(x, scale float64) float64 {
	if x == 0 || scale == 0 {
		return x
	}
	digits := 3 + int(math.Floor(math.Log10(math.Abs(x)))-math.Floor(math.Log10(scale)))
	if digits < 1 {
		return 0
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	return x
}

// ThreeDigits rounds a scale.
func ThreeDigits(x float64) float64 { return Rounded(x, x) }

package linear_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/model/linear"
)

func flat(c linear.Coefficients) []float64 { return append([]float64{c.Intercept}, c.Slopes...) }

func mapped(v []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(v))
	for i, x := range v {
		out[i] = f(x)
	}
	return out
}

func columns(all ...[]float64) *mat.Dense {
	x := mat.NewDense(len(all[0]), len(all), nil)
	for j, v := range all {
		x.SetCol(j, v)
	}
	return x
}

// suffix returns the number that ends a case's name.
func suffix(c reftest.Case) float64 {
	return reftest.Must(strconv.ParseFloat(c.Name[strings.LastIndex(c.Name, "_")+1:], 64))
}

func diabetes(t testing.TB) (*mat.Dense, []float64) {
	tb := reftest.ReadTable(t, "diabetes.csv")
	x := tb.Matrix(tb.Others("progression")...)
	standard.NewScaler(x).Apply(x)
	return x, tb.Numbers("progression")
}

func olsValues(x mat.Matrix, y []float64) reftest.Values {
	m := reftest.Must(linear.OLS(x, y, linear.OLSSettings{}))
	return reftest.Values{
		"coefficients": flat(m.Coefficients), "standard_errors": flat(m.SE()), "p_values": flat(m.P()), "residuals": m.Residuals,
		"rss": {m.RSS}, "residual_variance": {m.Variance}, "r2": {m.R2}, "adjusted_r2": {m.AdjustedR2},
		"residual_df": {float64(m.DF)}, "f_statistic": {m.F}, "log_likelihood": {m.LogLikelihood},
	}
}

func TestOLSReference(t *testing.T) {
	reftest.RunCases(t, "linear.json", "ols_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb := reftest.ReadTable(t, c.Data)
		if set, ok := strings.CutPrefix(c.Name, "ols_anscombe_"); ok {
			return olsValues(tb.Matrix("x"+set), tb.Numbers("y"+set))
		}
		response := map[string]string{"longley.csv": "employed", "diabetes.csv": "progression"}[c.Data]
		return olsValues(tb.Matrix(tb.Others(response)...), tb.Numbers(response))
	})
	reftest.RunCases(t, "linear.json", "polynomial_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb := reftest.ReadTable(t, c.Data)
		names := map[string][]string{"trees.csv": {"girth", "volume"}, "mcycle.csv": {"times", "accel"}}[c.Data]
		var powers [][]float64
		for d := 1.0; d <= suffix(c); d++ {
			powers = append(powers, mapped(tb.Numbers(names[0]), func(x float64) float64 { return math.Pow(x, d) }))
		}
		return olsValues(columns(powers...), tb.Numbers(names[1]))
	})
}

func TestWeightedReference(t *testing.T) {
	values := func(x mat.Matrix, y []float64, s linear.OLSSettings) reftest.Values {
		scaled := reftest.Must(linear.OLS(x, y, s))
		s.KnownNoise = true
		return reftest.Values{
			"coefficients": flat(scaled.Coefficients), "chi2": {scaled.RSS}, "reduced_chi2": {scaled.Variance},
			"standard_errors_scaled": flat(scaled.SE()), "standard_errors_known": flat(reftest.Must(linear.OLS(x, y, s)).SE()),
		}
	}
	reftest.RunCases(t, "linear.json", "wls_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb := reftest.ReadTable(t, c.Data)
		weights := mapped(tb.Numbers("girth"), func(g float64) float64 { return math.Pow(0.02*g*g, -2) })
		return values(tb.Matrix("girth"), tb.Numbers("volume"), linear.OLSSettings{Weights: weights})
	})
	reftest.RunCases(t, "linear.json", "gls_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb := reftest.ReadTable(t, c.Data)
		noise := mat.NewSymDense(len(tb.Rows), nil)
		for i := range tb.Rows {
			for j := range i + 1 {
				noise.SetSym(i, j, 250000*math.Pow(0.4, float64(i-j)))
			}
		}
		return values(tb.Matrix("gnp", "population"), tb.Numbers("employed"), linear.OLSSettings{Covariance: noise})
	})
}

func TestPenalisedReference(t *testing.T) {
	x, y := diabetes(t)
	values := func(m *linear.Penalised, err error) reftest.Values {
		reftest.Must(m, err)
		return reftest.Values{"intercept": {m.Intercept}, "coefficients": m.Slopes, "nonzero": {m.DF}, "objective": {m.Objective}}
	}
	at := func(c reftest.Case) linear.PenaltySettings {
		return linear.PenaltySettings{Lambdas: []float64{suffix(c)}}
	}
	reftest.RunCases(t, "linear.json", "ridge_diabetes_lambda", func(t *testing.T, c reftest.Case) reftest.Values {
		return values(linear.Ridge(t.Context(), x, y, at(c)))
	})
	reftest.RunCases(t, "linear.json", "lasso_", func(t *testing.T, c reftest.Case) reftest.Values {
		return values(linear.Lasso(t.Context(), x, y, at(c)))
	})
	reftest.RunCases(t, "linear.json", "elastic_net_", func(t *testing.T, c reftest.Case) reftest.Values {
		return values(linear.ElasticNet(t.Context(), x, y, 0.5, at(c)))
	})
	reftest.RunCases(t, "linear.json", "ridge_diabetes_cross", func(t *testing.T, c reftest.Case) reftest.Values {
		s := linear.PenaltySettings{Lambdas: c.Numbers(t, "lambda")}
		for i := range y {
			s.Folds = append(s.Folds, i%5)
		}
		m := reftest.Must(linear.Ridge(t.Context(), x, y, s))
		return reftest.Values{"lambda": m.Curve.Values, "mse": m.Curve.Scores, "best_lambda": {m.Lambda}}
	})
}

func indicator(cells []string, level string) []float64 {
	v := make([]float64, len(cells))
	for i, cell := range cells {
		if cell == level {
			v[i] = 1
		}
	}
	return v
}

func TestGLMReference(t *testing.T) {
	reftest.RunCases(t, "linear.json", "glm_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb, words := reftest.ReadTable(t, c.Data), strings.Split(c.Name, "_")
		var x *mat.Dense
		var y []float64
		var s linear.GLMSettings
		switch words[1] {
		case "poisson":
			x = columns(indicator(tb.Text("wool"), "b"), indicator(tb.Text("tension"), "medium"), indicator(tb.Text("tension"), "high"))
			y, s.Family = tb.Numbers("breaks"), linear.Poisson
		case "gamma":
			x = columns(mapped(tb.Numbers("girth"), math.Log), mapped(tb.Numbers("height"), math.Log))
			y, s.Family, s.Link = tb.Numbers("volume"), linear.Gamma, linear.Link(words[2])
		default:
			x = tb.Matrix("mean_radius", "mean_texture", "mean_smoothness")
			y, s.Family, s.Link = indicator(tb.Text("diagnosis"), "malignant"), linear.Binomial, linear.Link(words[1])
		}
		m := reftest.Must(linear.GLM(t.Context(), x, y, s))
		if len(m.Problems) > 0 {
			t.Error(m.Problems)
		}
		return reftest.Values{
			"coefficients": flat(m.Coefficients), "standard_errors": flat(m.SE()), "deviance": {m.Deviance}, "null_deviance": {m.NullDeviance},
			"log_likelihood": {m.LogLikelihood}, "aic": {m.AIC}, "pearson_chi2": {m.PearsonChi2}, "dispersion": {m.Dispersion},
		}
	})
}

func TestSoftmaxReference(t *testing.T) {
	compute := func(t *testing.T, c reftest.Case) reftest.Values {
		split, s := mltest.Load(t, c.Data, true), linear.SoftmaxSettings{Lambda: 1}
		if c.Data == "wine.csv" {
			s.Lambda = 5
		}
		m := reftest.Must(linear.Softmax(t.Context(), split.Train, split.TrainLabels, s))
		p := reftest.Must(m.Predict(split.Test))
		v := split.Score(merit.Likeliest(p))
		v["objective"], v["probabilities"] = []float64{m.Objective}, p.RawMatrix().Data[:3*len(m.Classes)]
		if len(m.Classes) == 2 {
			m.Classes = m.Classes[1:]
		}
		for _, class := range m.Classes {
			v["intercepts"], v["weights"] = append(v["intercepts"], class.Intercept), append(v["weights"], class.Slopes...)
		}
		return v
	}
	reftest.RunCases(t, "linear.json", "softmax_", compute)
	reftest.RunCases(t, "linear.json", "logistic_", compute)
}

func TestBasisReference(t *testing.T) {
	reftest.RunCases(t, "linear.json", "bayes_linear_", func(t *testing.T, c reftest.Case) reftest.Values {
		var x, at mat.Matrix
		var y []float64
		var s linear.BasisSettings
		switch tb := reftest.ReadTable(t, c.Data); c.Data {
		case "polynomial_order.csv":
			x, y, at = tb.Matrix("x"), tb.Numbers("y"), columns([]float64{-1, 0, 0.5, 2})
			s = linear.BasisSettings{Basis: linear.Polynomial, Orders: []int{3}, PriorVariance: 2, NoiseVariance: 0.02}
		case "mcycle.csv":
			x, y, at = tb.Matrix("times"), tb.Numbers("accel"), columns([]float64{10, 20, 30, 45, 65})
			s = linear.BasisSettings{Basis: linear.Radial, Centres: floats.Span(make([]float64, 11), 5, 55), Width: 4, PriorVariance: 2500, NoiseVariance: 500}
		default:
			d, progression := diabetes(t)
			x, y, at, s = d, progression, subset.Rows(d, []int{0, 1, 2}), linear.BasisSettings{PriorVariance: 100, NoiseVariance: 3000}
		}
		if strings.HasSuffix(c.Name, "maximised") {
			s.PriorVariance, s.NoiseVariance = 0, 0
		}
		m := reftest.Must(linear.BasisRegression(t.Context(), x, y, s))
		mean, sd, err := m.Predict(at)
		floats.AddConst(-m.Level, reftest.Must(mean, err))
		v := reftest.Values{
			"alpha2": {m.PriorVariance}, "sigma2": {m.NoiseVariance}, "log_evidence": {m.LogEvidence},
			"posterior_mean": m.Mean, "posterior_covariance": mat.DenseCopyOf(m.Covariance()).RawMatrix().Data, "predictive_mean": mean,
			"predictive_sd": mapped(sd, func(s float64) float64 { return math.Sqrt(s*s + m.NoiseVariance) }),
		}
		for j := range m.Mean {
			v["posterior_sd"] = append(v["posterior_sd"], math.Sqrt(m.Covariance().At(j, j)))
		}
		return v
	})
}

func TestHillAndAsymptote(t *testing.T) {
	reftest.RunCases(t, "worked-examples.json", "occams_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb := reftest.ReadTable(t, c.Data)
		s := linear.BasisSettings{Basis: linear.Polynomial, PriorVariance: 1, NoiseVariance: 0.01, LearnDecay: strings.Contains(c.Name, "learned")}
		if strings.Contains(c.Name, "fixed") {
			s.Decay = 4
		}
		m := reftest.Must(linear.BasisRegression(t.Context(), tb.Matrix("x"), tb.Numbers("y"), s))
		probability := slices.Clone(m.Curve.Scores)
		special.Softmax(probability)
		return reftest.Values{
			"order": m.Curve.Values, "log_evidence": m.Curve.Scores, "gamma": m.Decays,
			"best_order": {float64(m.Expansion.Order)}, "model_probability": probability,
		}
	})
}

package gp_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/kernel"
	"github.com/occam-bayes/occam/model/gp"
)

func column(x ...float64) *mat.Dense { return mat.NewDense(len(x), 1, x) }

func params(m *gp.Model) []*covar.Param {
	return reftest.Must(covar.Parse(m.Kernel.String())).Params()
}

func fit(t testing.TB, x mat.Matrix, y []float64, expression string, s gp.Settings) *gp.Model {
	t.Helper()
	if expression != "" {
		s.Kernel = kernel.MustParse(expression)
	}
	m, err := gp.Fit(t.Context(), x, y, s)
	if err != nil {
		t.Fatal(err)
	}
	if !m.Converged {
		t.Errorf("%s did not converge", expression)
	}
	return m
}

func TestReference(t *testing.T) {
	reftest.RunCases(t, "kernel.json", "gp_", func(t *testing.T, c reftest.Case) reftest.Values {
		tb, words := reftest.ReadTable(t, c.Data), strings.Split(c.Name, "_")
		names, at := []string{"times", "accel"}, column(5, 15, 20, 30, 45, 70)
		expression, noise := "1500 * "+words[2]+"(length=5)", 400.0
		if words[1] == "co2" {
			names, at, noise = []string{"time", "co2"}, column(1980.04, 1998, 2000.5, 2010), 0.19*0.19
			expression = "#4356 * rbf(length?67) + #5.76 * rbf(length?90) * periodic(length?1.3, period=1) + " +
				"#0.4356 * rq(length?1.2, alpha?0.78) + #0.0324 * rbf(length?0.134)"
		}
		signs := strings.NewReplacer("#", "", "?", "=")
		if words[3] == "optimised" {
			if signs, noise = strings.NewReplacer("#", "~", "?", "~"), 0; words[1] == "mcycle" {
				expression = "rbf"
			}
		}
		m := fit(t, tb.Matrix(names[0]), tb.Numbers(names[1]), signs.Replace(expression), gp.Settings{Noise: noise})
		p := reftest.Must(m.Posterior(at))
		delete(c.Expect, "gradient") // package gaussproc checks it
		return reftest.Values{
			"log_marginal_likelihood": {m.LogEvidence}, "predictive_mean": p.Mean, "latent_sd": p.LatentSD, "predictive_sd": p.PredictiveSD,
			"signal_variance": {params(m)[0].Value}, "length_scale": {params(m)[1].Value}, "noise_variance": {m.Noise},
		}
	})
}

// sample returns rows uniform on (−3, 3) and f of each, with noise.
func sample(n, p int, noise float64, f func(x []float64) float64) (*mat.Dense, []float64) {
	rng, x, y := seeded.Rand(1, 7), mat.NewDense(n, p, nil), make([]float64, n)
	x.Apply(func(int, int, float64) float64 { return 6*rng.Float64() - 3 }, x)
	for i := range y {
		y[i] = f(x.RawRowView(i)) + noise*rng.NormFloat64()
	}
	return x, y
}

func wave(x []float64) float64 { return math.Sin(2*x[0]) + x[len(x)-1]/2 }

func TestInducingPointsApproachTheExactProcess(t *testing.T) {
	x, y := sample(450, 2, 0.2, wave)
	exact := fit(t, x, y, "rbf", gp.Settings{})
	want := reftest.Must(exact.Posterior(x))
	gap := math.Inf(1)
	for _, inducing := range []int{15, 40, 150} {
		m := fit(t, x, y, "rbf", gp.Settings{Inducing: inducing})
		next := exact.LogEvidence - m.LogEvidence
		if !(0 < next && next < gap) {
			t.Errorf("with %d inducing points the bound is short by %g, and with fewer by %g", inducing, next, gap)
		}
		if gap = next; inducing == 15 && len(m.Warnings) == 0 {
			t.Error("15 inducing points drew no warning")
		} else if inducing == 150 {
			got := reftest.Must(m.Posterior(x))
			t.Logf("evidence short by %.2g, mean off by %.2g", gap, floats.Distance(got.Mean, want.Mean, math.Inf(1)))
			if gap > 0.01 || m.Warnings != nil || !floats.EqualApprox(got.Mean, want.Mean, 1e-3) || !floats.EqualApprox(got.LatentSD, want.LatentSD, 1e-3) {
				t.Errorf("150 inducing points are short by %g, or predict otherwise; warnings %q", gap, m.Warnings)
			}
		}
	}
}

func TestLearnsStructure(t *testing.T) {
	x, y := sample(150, 3, 0.1, wave)
	if p := params(fit(t, x, y, "rbf", gp.Settings{PerColumn: true})); !(p[1].Value < p[3].Value && 10*p[3].Value < p[2].Value) {
		t.Errorf("the lengths of a wave, an idle column and a line are %g, %g and %g", p[1].Value, p[2].Value, p[3].Value)
	}

	co2 := reftest.ReadTable(t, "co2.csv")
	m := fit(t, co2.Matrix("time").Slice(0, 120, 0, 1), co2.Numbers("co2")[:120], "rbf + periodic * matern32", gp.Settings{Restarts: 1})
	reftest.Near(t, "the period of CO₂", params(m)[4].Value, 1, 0.005)

	x, y = sample(100, 1, 0, wave)
	m = fit(t, x, y, "", gp.Settings{})
	reftest.Near(t, "a wave without noise", reftest.Must(m.Predict(column(0.5)))[0], wave([]float64{0.5}), 1e-5)
	if !strings.Contains(m.Kernel.String(), "rbf") {
		t.Errorf("a smooth wave got the kernel %s", m.Kernel)
	}
	rng := seeded.Rand(2, 0)
	for i := range y { // Brownian motion
		x.Set(i, 0, float64(i))
		y[i] = y[max(0, i-1)] + rng.NormFloat64()
	}
	if m = fit(t, x, y, "", gp.Settings{}); !strings.Contains(m.Kernel.String(), "matern") {
		t.Errorf("a random walk got the kernel %s", m.Kernel)
	}
}

func TestDrawsHaveThePosteriorsMoments(t *testing.T) {
	x, y := sample(30, 1, 0.3, wave)
	for _, inducing := range []int{0, 6} {
		const draws = 20000
		m, at := fit(t, x, y, "1 * rbf(length=1)", gp.Settings{Noise: 0.1, Inducing: inducing}), column(0, 0, 4)
		p, f := reftest.Must(m.Posterior(at)), reftest.Must(m.Draw(at, draws, 1))
		for j, sd := range p.LatentSD {
			gotMean, gotSD := stat.MeanStdDev(mat.Col(nil, j, f), nil)
			reftest.Near(t, "the mean, in sd", (gotMean-p.Mean[j])/sd, 0, 4/math.Sqrt(draws))
			reftest.Near(t, "the sd's ratio", gotSD/sd, 1, 4/math.Sqrt(2*draws))
		}
		if !floats.EqualApprox(mat.Col(nil, 0, f), mat.Col(nil, 1, f), 1e-6) {
			t.Error("a function has two values at one point")
		}
	}
}

func TestBadInput(t *testing.T) {
	x, y := column(1, 1, 2), []float64{1, 2, 3}
	_, err := gp.Fit(t.Context(), x, y, gp.Settings{Kernel: kernel.MustParse("1 * rbf(length=1)"), Noise: 1e-300})
	reftest.Refused(t, err, "singular", "raise the noise")
	_, err = gp.Fit(t.Context(), x, []float64{2, 2, 2}, gp.Settings{})
	reftest.Refused(t, err, "response is constant")
	x, y = sample(100000, 1, 1, wave)
	_, err = gp.Fit(t.Context(), x, y, gp.Settings{})
	reftest.Refused(t, err, "74.5 GiB", "inducing points")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = gp.Fit(ctx, x, y, gp.Settings{Inducing: 10}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}

func Example() {
	x := mat.NewDense(8, 1, []float64{0, 1, 2, 3, 4, 5, 6, 7})
	y := []float64{0.1, 0.8, 0.9, 0.2, -0.8, -1.0, -0.2, 0.6}
	m, err := gp.Fit(context.Background(), x, y, gp.Settings{Kernel: kernel.MustParse("rbf")})
	if err != nil {
		panic(err)
	}
	mean, _ := m.Predict(mat.NewDense(1, 1, []float64{1.5}))
	fmt.Printf("f(1.5) ≈ %.1f\n", mean[0])
	// Output: f(1.5) ≈ 0.9
}

func BenchmarkFit(b *testing.B) {
	x, y := sample(2000, 4, 0.1, wave)
	for _, expression := range []string{"rbf", "rbf(ard)", ""} {
		b.Run(expression, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(fit(b, x, y, expression, gp.Settings{}).LogEvidence, "nats")
			}
		})
	}
}

package peaks

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/posterior"
)

// squaredDistance is that of x from a peak, in its standard deviations. It overwrites gap.
func squaredDistance(p *sampling.Peak, x, gap []float64) (sum float64) {
	simd.AddScaled(gap, x, -1, p.X)
	for i := range gap {
		z := simd.Dot(p.Factor.Row(i)[i:], gap[i:])
		sum += z * z
	}
	return sum
}

// curve finishes the climb to a peak and takes its curvature, and reports whether
// it is a strict one. It works in units of the peak's own width, which for a spike
// is far below any step that differences would start from.
func (r *searcher) curve(p *sampling.Peak) bool {
	x, widths := slices.Clone(p.X), slices.Clone(r.home.sd)
	for k := range x {
		for range 20 {
			if x[k] = p.X[k] + widths[k]; r.eval.Try(nil, x) > p.LogDensity-2 {
				break
			}
			widths[k] /= 4
		}
		x[k] = p.X[k]
	}
	f, u := r.eval.Objective(), make([]float64, len(x))
	// Each of Newton's steps takes a Hessian. Far from a peak a dear target cannot afford many.
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	left := max(7*float64(len(x)), 10*searchFloor/sampling.Cost(r.target))
	basin, err := optimize.Polish(ctx, func(grad, u []float64) float64 {
		if left--; left < 0 {
			stop()
		}
		simd.MulAdd(x, u, widths, p.X)
		y := f(grad, x)
		simd.Mul(grad, grad, widths)
		return y
	}, u)
	if err != nil || !basin.Strict || basin.Gap > 1e-3 {
		return false
	}
	simd.MulAdd(p.X, u, widths, p.X)
	p.LogDensity, p.Factor = -basin.Value, basin.Factor
	for i := range x {
		simd.Div(p.Factor.Row(i), p.Factor.Row(i), widths)
	}
	return true
}

// unvisited returns how much mass about a peak the draws surely lack. The overlap
// ∫ min(p, q) of the target p and the peak's normal q is the mean of min(1, p/q)
// under q, and of min(1, q/p) under p. Both are bounded, so the two agree closely
// unless the draws are not from p.
func (r *searcher) unvisited(peak *sampling.Peak) float64 {
	d := r.draws
	x, z := make([]float64, d.Dim), make([]float64, d.Dim)
	top := peak.LogDensity - peak.LogIntegral() + r.seen.Log
	fresh := make([]float64, 200)
	for i := range fresh {
		for k := range z {
			z[k] = r.rng.NormFloat64()
		}
		peak.Colour(x, z)
		fresh[i] = math.Exp(min(0, r.eval.Try(nil, x)-top+simd.Dot(z, z)/2))
	}
	var own []float64
	for _, at := range thinned(d) {
		own = append(own, math.Exp(min(0, top-squaredDistance(peak, d.Point(at), z)/2-d.LogDensity[at])))
	}
	expected, sd := stat.MeanStdDev(fresh, nil)
	found, err := meanAndError(own, d.Chains)
	scaled := found * r.seen.Error
	return max(0, expected-found-5*math.Sqrt(sd*sd/float64(len(fresh))+err*err+scaled*scaled))
}

// weighPeaks integrates a target by importance sampling, from a mixture of t
// distributions that have the shapes of its peaks.
func weighPeaks(eval *sampling.Evaluator, peaks []*sampling.Peak, rng *rand.Rand) posterior.Evidence {
	const points = 4000
	dim := len(peaks[0].X)
	df, n := 4+float64(dim), float64(dim)
	shares, terms := make([]float64, len(peaks)), make([]float64, len(peaks))
	for j, p := range peaks {
		shares[j] = p.LogIntegral()
	}
	floats.AddConst(-floats.LogSumExp(shares), shares)
	for j, p := range peaks {
		terms[j] = math.Exp(shares[j])
		shares[j] += special.Lgamma((df+n)/2) - special.Lgamma(df/2) - n/2*math.Log(df*math.Pi) + linalg.LogDet(p.Factor)/2
	}
	x, z, ratios := make([]float64, dim), make([]float64, dim), make([]float64, points)
	for i, from := range sampling.Resample(terms, points, rng) {
		size := math.Sqrt(df / distuv.ChiSquared{K: df, Src: rng}.Rand())
		for k := range z {
			z[k] = size * rng.NormFloat64()
		}
		peaks[from].Colour(x, z)
		for j, p := range peaks {
			terms[j] = shares[j] - (df+n)/2*math.Log1p(squaredDistance(p, x, z)/df)
		}
		ratios[i] = eval.Try(nil, x) - floats.LogSumExp(terms)
	}
	total := floats.LogSumExp(ratios)
	floats.Scale(2, ratios)
	return posterior.Evidence{Log: total - math.Log(points), Error: math.Sqrt(max(0, math.Exp(floats.LogSumExp(ratios)-2*total)-1.0/points))}
}

// Importance returns the log integral of a target with one peak, by importance
// sampling about it. It needs no draws, and so can check [evidence.Laplace]. The search
// for the peak begins at start.
func Importance(ctx context.Context, target density.Target, start []float64, s evidence.Settings) (posterior.Evidence, error) {
	eval, stop := sampling.NewEvaluator(ctx, target, target)
	defer stop()
	peak, err := eval.Climb(start)
	if err != nil {
		return posterior.Evidence{}, err
	}
	return weighPeaks(eval, []*sampling.Peak{peak}, sampling.Stream(s.Seed, searchStream+1)), eval.Err()
}

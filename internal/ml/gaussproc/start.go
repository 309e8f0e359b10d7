package gaussproc

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A search is the space of one process's learnt parameters.
type search struct {
	*process
	learnt           []*covar.Param
	guess, low, high []float64 // their logs
	periods          []float64 // that the data suggest, likeliest first
}

func newSearch(text string, d data, s Settings) (*search, error) {
	e, err := covar.Prepare(text, d.sd)
	if err != nil {
		return nil, err
	}
	if !s.Ridge {
		e = e.WithVariances()
		shareVariance(e, d.power, d.pilot)
	}
	p := &process{kernel: e.Evaluator(), noise: &s.Noise, params: append(e.Params(), &s.Noise), profile: s.Ridge}
	signal := meanSelf(p.kernel, d.pilot)
	if !(signal <= math.MaxFloat64) {
		return nil, covar.ErrOverflow
	}
	if s.Noise.State == covar.Open {
		if s.Noise.Value = d.power / 10; s.Ridge {
			s.Noise.Value = cmp.Or(signal, 1) / 10
		}
	}
	found := &search{process: p}
	for _, param := range p.params {
		if param.State == covar.Fixed {
			continue
		}
		if param.Role == covar.Period && param.State == covar.Open {
			if found.periods == nil {
				found.periods = append(likelyPeriods(d.x, d.y), param.Value)
			}
			param.Value = found.periods[0]
		}
		reach := math.Log(1e5)
		if param.Role == covar.Variance {
			reach *= 2
		}
		at := math.Log(param.Value)
		found.learnt, found.guess = append(found.learnt, param), append(found.guess, at)
		found.low, found.high = append(found.low, at-reach), append(found.high, at+reach)
	}
	// Each of a few summits keeps a metric.
	n := float64(len(found.learnt))
	return found, memory.Afford((defaultStarts+3)*n*n, fmt.Sprintf("a search over %d settings of a kernel", len(found.learnt)), "let the columns share a length, or use fewer")
}

// shareVariance sets the variances that e leaves out, so that its terms share
// the total evenly.
func shareVariance(e *covar.Expr, total float64, x linalg.Matrix) {
	open := func(t *covar.Expr) bool { return t.Family == covar.Constant && t.Others[0].State == covar.Open }
	switch {
	case open(e):
		e.Others[0].Value = total
	case e.Family == covar.Sum:
		for _, t := range e.Terms {
			shareVariance(t, total/float64(len(e.Terms)), x)
		}
	case e.Family == covar.Product:
		for _, t := range e.Terms {
			shareVariance(t, 1, x)
		}
		i := slices.IndexFunc(e.Terms, func(t *covar.Expr) bool { return open(t) || t.Family == covar.Sum })
		if now := meanSelf(e.Evaluator(), x); i >= 0 && now > 0 {
			shareVariance(e.Terms[i], total/now, x)
		}
	}
}

func meanSelf(k *covar.Evaluator, x linalg.Matrix) float64 {
	var sum float64
	for i := range x.Rows {
		sum += k.Self(x.Row(i))
	}
	return sum / float64(x.Rows)
}

func (s *search) set(at []float64) {
	for i, p := range s.learnt {
		p.Value = math.Exp(at[i])
	}
}

func (s *search) height(ctx context.Context, e evidence, at []float64) float64 {
	if s.set(at); ctx.Err() == nil {
		if v := e.value(ctx); finite.Is(v) {
			return v
		}
	}
	return math.Inf(-1)
}

func (s *search) slope(e evidence) []float64 {
	all := make([]float64, len(s.params))
	e.differentiate(all)
	var slope []float64
	for i, p := range s.params {
		if p.State != covar.Fixed {
			slope = append(slope, all[i])
		}
	}
	return slope
}

// finer returns the point with its open lengths and noise divided as given.
func (s *search) finer(at []float64, lengths, noise float64) summit {
	at = slices.Clone(at)
	for i, p := range s.learnt {
		if p.State == covar.Open && p.Role == covar.Length {
			at[i] = max(at[i]-math.Log(lengths), s.low[i])
		} else if p.State == covar.Open && p == s.noise {
			at[i] = max(at[i]-math.Log(noise), s.low[i])
		}
	}
	return summit{at: at}
}

// start returns where the numbered climb begins: the first at the best of a few
// scales about the guess, and the others at the best of a few random points.
func (s *search) start(ctx context.Context, e evidence, number int, rng *rand.Rand) summit {
	var points []summit
	if number == 0 {
		for _, lengths := range []float64{1, 4, 16, 64} {
			points = append(points, s.finer(s.guess, lengths, 1), s.finer(s.guess, lengths, 100))
		}
		return s.highest(ctx, e, points)
	}
	for range 3 {
		at := s.finer(s.guess, math.Exp(5*rng.Float64()-1), math.Exp(7*rng.Float64()-2)).at
		for i, p := range s.learnt {
			switch {
			case p.Role != covar.Period:
				at[i] += rng.NormFloat64()
			case p.State == covar.Open:
				at[i] = math.Log(s.periods[rng.IntN(len(s.periods))])
			}
			at[i] = min(max(at[i], s.low[i]), s.high[i])
		}
		points = append(points, summit{at: at})
	}
	return s.highest(ctx, e, points)
}

// highest evaluates the points, but for repeats, and returns the best.
func (s *search) highest(ctx context.Context, e evidence, points []summit) summit {
	best := summit{at: points[0].at, value: math.Inf(-1)}
	for i, p := range points {
		if slices.ContainsFunc(points[:i], func(q summit) bool { return floats.Distance(p.at, q.at, math.Inf(1)) < 0.1 }) {
			continue
		}
		if p.value = s.height(ctx, e, p.at); p.value > best.value {
			best = p
		}
	}
	return best
}

// likelyPeriods returns the periods of the highest peaks in the periodograms of
// y, less a cubic trend, along each column. The evidence has a narrow peak at
// each, which a climb from elsewhere would miss.
func likelyPeriods(x linalg.Matrix, y []float64) []float64 {
	const oversampling, mostTerms = 8, 1 << 27
	type peak struct{ period, power float64 }
	var peaks []peak
	columns := x.Transposed()
	for j := range columns.Rows {
		t := columns.Row(j)
		distinct := slices.Compact(slices.Sorted(slices.Values(t)))
		span := distinct[len(distinct)-1] - distinct[0]
		if len(distinct) < 6 {
			continue
		}
		floats.AddConst(-distinct[0], t)
		floats.Scale(1/span, t)
		spectrum := make([]complex128, min(oversampling*(len(distinct)-1)/2, max(256, mostTerms/len(x.Data))))
		for i, residual := range detrended(t, y) {
			term, turn := complex(residual, 0), cmplx.Rect(1, 2*math.Pi*t[i]/oversampling)
			for f := range spectrum {
				spectrum[f] += term
				term *= turn
			}
		}
		for f := oversampling; f+1 < len(spectrum); f++ {
			below, at, above := cmplx.Abs(spectrum[f-1]), cmplx.Abs(spectrum[f]), cmplx.Abs(spectrum[f+1])
			if at > below && at >= above {
				vertex := float64(f) + (above-below)/(2*(2*at-above-below))
				peaks = append(peaks, peak{span * oversampling / vertex, at})
			}
		}
	}
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(b.power, a.power) })
	var periods []float64
	for _, p := range peaks[:min(3, len(peaks))] {
		periods = append(periods, p.period)
	}
	return periods
}

// detrended returns y less its least-squares cubic in t, by Gram and Schmidt.
func detrended(t, y []float64) []float64 {
	rest, basis := slices.Clone(y), linalg.New(4, len(t))
	simd.Fill(basis.Row(0), 1)
	for k := range basis.Rows {
		b := basis.Row(k)
		if k > 0 {
			simd.Mul(b, basis.Row(k-1), t)
		}
		for j := range k {
			simd.Axpy(b, -simd.Dot(b, basis.Row(j)), basis.Row(j))
		}
		floats.Scale(1/floats.Norm(b, 2), b)
		simd.Axpy(rest, -simd.Dot(rest, b), b)
	}
	return rest
}

package posterior

import (
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/num/simd"
	"gonum.org/v1/gonum/mathext"
)

// A Summary describes the draws of one variable. What is undefined, such as
// the R-hat of a constant, is NaN.
type Summary struct {
	density.Variable

	Mean, SD     float64
	Q5, Q50, Q95 float64

	MCSEMean float64 // the Monte Carlo standard error of Mean
	ESSBulk  float64 // effective sample size of the rank-normalised draws
	ESSTail  float64 // the lesser effective sample size of Q5 and Q95
	Rhat     float64 // the greater of the rank-normalised and folded split R-hat

	Constant  bool // all draws are equal, but for rounding
	NonFinite int  // how many draws are NaN or infinite
}

// Summarize describes every variable, on as many threads as given; 0 means
// GOMAXPROCS.
func (d *Draws) Summarize(ctx context.Context, threads int) ([]Summary, error) {
	if err := d.Validate(); err != nil {
		return nil, err
	}
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	summaries := make([]Summary, len(d.Variables))
	scores := normalScores(d.Chains * (d.PerChain &^ 1))
	var next atomic.Int64
	var group sync.WaitGroup
	// A thread is worth starting for about a millisecond of work.
	for range min(threads, 1+len(d.Values)/100_000) {
		group.Go(func() {
			s := newSummarizer(d, scores)
			for j := int(next.Add(1)) - 1; j < len(summaries) && ctx.Err() == nil; j = int(next.Add(1)) - 1 {
				summaries[j] = s.summarize(d.Column(j))
				summaries[j].Variable = d.Variables[j]
			}
		})
	}
	group.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return summaries, nil
}

// normalScores returns Φ⁻¹((r − 3/8) / (n + 1/4)) for r = 1, 1½, … n: ties share
// the mean of their ranks.
func normalScores(n int) []float64 {
	scores := make([]float64, max(2*n-1, 0))
	for i := range n - 1 {
		scores[i] = mathext.NormalQuantile((float64(i)/2 + 0.625) / (float64(n) + 0.25))
		scores[len(scores)-1-i] = -scores[i]
	}
	return scores
}

// An extent is the range of the draws that are not NaN.
type extent struct {
	lo, hi         float64
	nans, infinite int
}

func scan(x []float64) extent {
	e := extent{lo: math.Inf(1), hi: math.Inf(-1)}
	for _, v := range x {
		if v < e.lo {
			e.lo = v
		}
		if v > e.hi {
			e.hi = v
		}
	}
	if simd.InRange(x, -math.MaxFloat64, math.MaxFloat64) {
		return e
	}
	for _, v := range x {
		if math.IsNaN(v) {
			e.nans++
		} else if math.IsInf(v, 0) {
			e.infinite++
		}
	}
	return e
}

// flat allows a few roundings, as on the diagonal of a correlation matrix.
func (e extent) flat() bool {
	return e.nans+e.infinite == 0 && e.hi-e.lo <= 0x1p-49*math.Abs(e.hi)
}

// A summarizer holds the scratch memory for one variable at a time.
type summarizer struct {
	chains        int
	limit         float64 // no effective sample size exceeds it
	scores        []float64
	halves        *series
	buffer        []float64
	sorted, spare []ranked
}

func newSummarizer(d *Draws, scores []float64) *summarizer {
	s := &summarizer{
		chains: d.Chains,
		limit:  math.Inf(1),
		scores: scores,
		halves: newSeries(2*d.Chains, d.PerChain/2),
		buffer: make([]float64, d.Len()),
		sorted: make([]ranked, d.Len()),
		spare:  make([]ranked, d.Len()),
	}
	if w := d.Run.Weights; w != nil && w.ESS > 0 {
		// Resampling adds its own error to that of the weighted points.
		s.limit = 1 / (1/w.ESS + 1/float64(d.Len()))
	}
	return s
}

func (s *summarizer) summarize(x []float64) Summary {
	nan := math.NaN()
	e := scan(x)
	out := Summary{
		Mean: nan, SD: nan, Q5: nan, Q50: nan, Q95: nan, MCSEMean: nan, ESSBulk: nan, ESSTail: nan, Rhat: nan,
		NonFinite: e.nans + e.infinite, Constant: e.flat(),
	}
	if out.Constant {
		out.Mean, out.SD, out.Q5, out.Q50, out.Q95 = x[0], 0, x[0], x[0], x[0]
		return out
	}
	if e.nans > 0 {
		return out
	}
	out.Mean = simd.Sum(x) / float64(len(x))
	simd.Affine(s.buffer, 1, x, -out.Mean)
	out.SD = math.Sqrt(simd.Dot(s.buffer, s.buffer) / float64(len(x)-1))

	x = splitChains(s.buffer, x, s.chains)
	sorted := s.sorted[:len(x)]
	for i, v := range x {
		sorted[i] = ranked{value: v, at: int32(i)}
	}
	sortRanked(sorted, s.spare, e.lo, e.hi, 0)
	at := func(i int) float64 { return sorted[i].value }
	out.Q5, out.Q50, out.Q95 = quantile(len(x), at, 0.05), quantile(len(x), at, 0.5), quantile(len(x), at, 0.95)
	if s.halves.length < 2 {
		return out
	}

	sorted = dropFrom(sorted, len(s.halves.x))
	s.loadScores(sorted)
	out.Rhat, out.ESSBulk = s.halves.rhat(), min(s.halves.ess(), s.limit)
	if !math.IsInf(out.Q50, 0) && !math.IsNaN(out.Q50) {
		s.loadScores(fold(s.spare, sorted, out.Q50))
		if folded := s.halves.rhat(); folded > out.Rhat {
			out.Rhat = folded
		}
	}
	if e.infinite == 0 {
		out.ESSTail = min(s.quantileESS(sorted, out.Q5), s.quantileESS(sorted, out.Q95), s.limit)
		s.halves.load(x)
		out.MCSEMean = out.SD / math.Sqrt(min(s.halves.ess(), s.limit))
	}
	return out
}

// dropFrom removes the draws at positions from n on: the middle ones of chains
// of odd length.
func dropFrom(sorted []ranked, n int) []ranked {
	if len(sorted) == n {
		return sorted
	}
	kept := sorted[:0]
	for _, r := range sorted {
		if int(r.at) < n {
			kept = append(kept, r)
		}
	}
	return kept
}

// loadScores loads the normal score of each draw's rank.
func (s *summarizer) loadScores(sorted []ranked) {
	z, scores := s.halves.x, s.scores
	for i := 0; i < len(sorted); i++ {
		r := sorted[i]
		if i+1 == len(sorted) || sorted[i+1].value != r.value {
			z[r.at] = scores[2*i]
			continue
		}
		first := i
		for i+1 < len(sorted) && sorted[i+1].value == r.value {
			i++
		}
		for _, tied := range sorted[first : i+1] {
			z[tied.at] = scores[first+i]
		}
	}
	s.halves.load(z)
}

// fold returns the distances from the median in order. The greatest left is
// always at one end of the sorted draws, so no second sort is needed.
func fold(dst, sorted []ranked, median float64) []ranked {
	dst = dst[:len(sorted)]
	lo, hi := 0, len(sorted)-1
	for i := hi; i >= 0; i-- {
		// Either end is as likely, so this is written to compile without a branch.
		low := 0
		if median-sorted[lo].value > sorted[hi].value-median {
			low = 1
		}
		r := &sorted[hi+(lo-hi)&-low]
		dst[i].value, dst[i].at = math.Abs(r.value-median), r.at
		lo += low
		hi -= 1 - low
	}
	return dst
}

// quantileESS is the effective sample size of the indicator of x ≤ q. That of
// its complement is the same, so only the rarer side is marked.
func (s *summarizer) quantileESS(sorted []ranked, q float64) float64 {
	marks := s.halves.x
	clear(marks)
	if sorted[len(sorted)/2].value > q {
		for i := 0; sorted[i].value <= q; i++ {
			marks[sorted[i].at] = 1
		}
	} else {
		for i := len(sorted) - 1; sorted[i].value > q; i-- {
			marks[sorted[i].at] = 1
		}
	}
	s.halves.load(marks)
	return s.halves.ess()
}

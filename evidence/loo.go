package evidence

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Pointwise gives the log likelihood of each row of the data under posterior draws.
type Pointwise struct {
	Rows, Chains, PerChain int
	// LogLik stores in dst[i][s] the log likelihood of row rows[i] under draw
	// s. The draws run chain after chain. It is called concurrently.
	LogLik func(dst [][]float64, rows []int) error
	// Counts, if set, says how many identical observations each row stands for.
	// LogLik is then that of one, and one is left out.
	Counts []float64
	// Lone, if not nil, marks the rows that alone inform some parameter. Even
	// ratios then vouch for any other row whatever its Pareto k, which is often
	// high for a row that is predicted perfectly. They prove nothing of a lone row.
	Lone map[int]bool
	// Screen, if set, is a cheaper way for the rows of a large table that hardly
	// move the posterior. It stores their scores, and leaves the others NaN.
	Screen func(ctx context.Context, elpd, lpd []float64) error
}

// A LOO is the result of leave-one-out cross-validation. Its slices have an
// element for each row.
type LOO struct {
	Counts []float64 // as in [Pointwise]

	ELPD []float64 // the log density of the row, given the others
	LPD  []float64 // and given them all
	// ParetoK is −∞ where the score rests on no tail of importance ratios.
	ParetoK []float64
	// Threshold is the Pareto k above which an ELPD is unreliable.
	Threshold float64
}

// smoothed is about the most rows whose ratios are smoothed even if they need not be.
const smoothed = 2000

// LeaveOneOut estimates the density of each row given the others, by
// Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017). Its
// results equal those of R's loo, but that of over 2,000 rows, most whose ratios
// are nearly even are not smoothed. It holds the draws of a few rows at a time.
func LeaveOneOut(ctx context.Context, p Pointwise, s Settings) (*LOO, error) {
	draws := p.Chains * p.PerChain
	if p.Rows < 1 || p.Chains < 1 || draws < 25 {
		return nil, errors.New("leave-one-out cross-validation needs rows and at least 25 draws")
	}
	if p.Counts != nil && len(p.Counts) != p.Rows {
		return nil, fmt.Errorf("there are %d counts for %d rows", len(p.Counts), p.Rows)
	}
	blank := func(x float64) []float64 { return slices.Repeat([]float64{x}, p.Rows) }
	l := &LOO{Counts: p.Counts, ELPD: blank(math.NaN()), LPD: blank(math.NaN()), ParetoK: blank(math.Inf(-1)), Threshold: min(1-1/math.Log10(float64(draws)), 0.7)}
	step := 1
	if p.Rows > smoothed {
		if step = 2 * p.Rows / smoothed; p.Screen != nil {
			if err := p.Screen(ctx, l.ELPD, l.LPD); err != nil {
				return nil, err
			}
		}
	}
	var left []int
	for row, elpd := range l.ELPD {
		if row%step == 0 || math.IsNaN(elpd) || p.Lone[row] {
			left = append(left, row)
		}
	}
	// A call of LogLik may have a cost of its own that grows with the table.
	size := min(max(64, min(p.Rows/256, (1<<21)/draws)), len(left)/2+1)
	blocks := slices.Collect(slices.Chunk(left, size))
	err := parallel.For(ctx, len(blocks), s.Threads, func() func(int) error {
		var smoother psis.Smoother
		block := grid(size, draws)
		return func(b int) error {
			if err := p.LogLik(block[:len(blocks[b])], blocks[b]); err != nil {
				return err
			}
			for i, row := range blocks[b] {
				if !finite.All(block[i]) {
					return fmt.Errorf("the log likelihood of row %d is not finite in some draws", row+1)
				}
				score, even := smoother.Sum(block[i]).Score(psis.Even)
				if even = even && !p.Lone[row]; !even || row%step == 0 {
					if smooth := smoother.Score(block[i], p.Chains); !even || p.Lone == nil || smooth.K <= l.Threshold {
						score = smooth
					}
				}
				l.ELPD[row], l.LPD[row], l.ParetoK[row] = score.ELPD, score.LPD, score.K
			}
			return nil
		}
	})
	return l, err
}

func grid(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}

// Total returns the ELPD summed over all observations, its standard error as a
// sample of data, and the effective number of parameters.
func (l *LOO) Total() (elpd, se, p float64) {
	elpd = sum(l.ELPD, l.Counts)
	return elpd, StandardError(l.ELPD, l.Counts), sum(l.LPD, l.Counts) - elpd
}

func sum(scores, counts []float64) float64 {
	if counts == nil {
		return simd.Sum(scores)
	}
	return simd.Dot(scores, counts)
}

// StandardError returns that of a sum of scores, each taken as often as its
// count says. Nil counts are ones.
func StandardError(scores, counts []float64) float64 {
	n := float64(len(scores))
	if counts != nil {
		n = simd.Sum(counts)
	}
	return math.Sqrt(n * stat.Variance(scores, counts))
}

// Unreliable returns the rows whose Pareto k is too high.
func (l *LOO) Unreliable() (rows []int) {
	for row, k := range l.ParetoK {
		if k > l.Threshold {
			rows = append(rows, row)
		}
	}
	return rows
}

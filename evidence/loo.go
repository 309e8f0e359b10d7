package evidence

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/parallel"
	"github.com/occam-bayes/occam/internal/psis"
	"github.com/occam-bayes/occam/internal/simd"
	"github.com/occam-bayes/occam/posterior"
)

// Pointwise gives the log likelihood of each row of the data under posterior draws.
type Pointwise struct {
	Rows, Chains, PerChain int
	// LogLik stores in dst[i][s] the log likelihood of row rows[i] under draw
	// s·N/len(dst[i]) of the N, which run chain after chain. It is called concurrently.
	LogLik func(dst [][]float64, rows []int) error
}

// MaxScored is the most rows that [LeaveOneOut] scores. Of more it takes a
// sample, which depends on their number alone.
const MaxScored = 5000

// A LOO is the result of leave-one-out cross-validation. Its slices have an
// element for each row scored.
type LOO struct {
	Rows   int   // in all
	Scored []int // from 0

	ELPD    []float64 // the log density of the row, given the others
	LPD     []float64 // and given them all
	ParetoK []float64
	// Threshold is the Pareto k above which an ELPD is unreliable.
	Threshold float64

	// Of a sample: a rough score of each row scored, and its sum over all rows.
	rough      []float64
	roughTotal float64
}

// LeaveOneOut estimates the density of each row given the others, by
// Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017). Its
// results equal those of R's loo. It holds the draws of a few rows at a time.
func LeaveOneOut(ctx context.Context, p Pointwise, s Settings) (*LOO, error) {
	const chunk = 64
	draws := p.Chains * p.PerChain
	if p.Rows < 1 || p.Chains < 1 || draws < 25 {
		return nil, errors.New("leave-one-out cross-validation needs rows and at least 25 draws")
	}
	l := &LOO{Rows: p.Rows, Scored: learn.Sequence(p.Rows), Threshold: min(1-1/math.Log10(float64(draws)), 0.7)}
	if p.Rows > MaxScored {
		if err := l.subsample(ctx, p, s.Threads); err != nil {
			return nil, err
		}
	}
	n := len(l.Scored)
	l.ELPD, l.LPD, l.ParetoK = make([]float64, n), make([]float64, n), make([]float64, n)
	err := parallel.For(ctx, (n+chunk-1)/chunk, s.Threads, func() func(int) error {
		var smoother psis.Smoother
		block, work := grid(min(chunk, n/2+1), draws), make([]float64, draws)
		return func(c int) error {
			first := c * chunk
			for rows := range slices.Chunk(l.Scored[first:min(n, first+chunk)], len(block)) {
				if err := p.LogLik(block[:len(rows)], rows); err != nil {
					return err
				}
				for i, logLik := range block[:len(rows)] {
					if !simd.InRange(logLik, -math.MaxFloat64, math.MaxFloat64) {
						return fmt.Errorf("the log likelihood of row %d is not finite in some draws", rows[i]+1)
					}
					l.score(first+i, logLik, work, p.Chains, &smoother)
				}
				first += len(rows)
			}
			return nil
		}
	})
	return l, err
}

func grid(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}

func (l *LOO) score(i int, logLik, work []float64, chains int, smoother *psis.Smoother) {
	n, top := float64(len(logLik)), slices.Max(logLik)
	simd.Affine(work, 1, logLik, -top)
	simd.Exp(work, work)
	l.LPD[i] = top + math.Log(simd.Sum(work)/n)
	efficiency := posterior.ESS(work, chains) / n
	if !(efficiency > 0) {
		efficiency = 1
	}
	simd.Affine(work, -1, logLik, top)
	l.ParetoK[i] = smoother.Smooth(work, efficiency)
	simd.Axpy(work, 1, logLik)
	l.ELPD[i] = logSumExp(work)
}

// logSumExp overwrites x.
func logSumExp(x []float64) float64 {
	top := slices.Max(x)
	simd.Affine(x, 1, x, -top)
	simd.Exp(x, x)
	return top + math.Log(simd.Sum(x))
}

// subsample picks the rows to score. It also scores every row roughly, by a few
// draws, so that the sample need only estimate the difference (Magnusson,
// Andersen, Jonasson and Vehtari 2020).
func (l *LOO) subsample(ctx context.Context, p Pointwise, threads int) error {
	const chunk, few = 1 << 16, 16
	all, rough := l.Scored, make([]float64, p.Rows)
	err := parallel.Each(ctx, (p.Rows+chunk-1)/chunk, threads, func(c int) error {
		rows := all[c*chunk : min(p.Rows, (c+1)*chunk)]
		block := grid(len(rows), few)
		err := p.LogLik(block, rows)
		for i, row := range rows {
			rough[row] = simd.Sum(block[i]) / few
		}
		return err
	})
	l.Scored = slices.Sorted(slices.Values(learn.Rand(uint64(p.Rows), 0).Perm(p.Rows)[:MaxScored]))
	l.rough, l.roughTotal = learn.Pick(rough, l.Scored), simd.Sum(rough)
	return err
}

// Total returns the ELPD summed over all rows, its standard error as a sample
// of data, and the effective number of parameters.
func (l *LOO) Total() (elpd, se, p float64) {
	scale := float64(l.Rows) / float64(len(l.Scored))
	elpd = l.roughTotal + scale*(simd.Sum(l.ELPD)-simd.Sum(l.rough))
	return elpd, StandardError(l.ELPD, l.Rows), scale * (simd.Sum(l.LPD) - simd.Sum(l.ELPD))
}

// StandardError returns that of a sum over rows, given the scores of all or a
// sample of them.
func StandardError(scores []float64, rows int) float64 {
	return math.Sqrt(float64(rows) * stat.Variance(scores, nil))
}

// Unreliable returns the positions among the rows scored whose Pareto k is too high.
func (l *LOO) Unreliable() (positions []int) {
	for i, k := range l.ParetoK {
		if k > l.Threshold {
			positions = append(positions, i)
		}
	}
	return positions
}

// Repair replaces the score at a position, given the row's log likelihood under
// draws from a fit without it. Its Pareto k becomes −∞.
func (l *LOO) Repair(position int, logLik []float64) {
	l.ELPD[position], l.ParetoK[position] = logSumExp(slices.Clone(logLik))-math.Log(float64(len(logLik))), math.Inf(-1)
}

// Stack returns the weights, which sum to 1, of the mixture of models whose
// leave-one-out score is best (Yao, Vehtari, Simpson and Gelman 2018). elpd
// holds the scores of the same rows for each model.
func Stack(elpd [][]float64) []float64 {
	k, n := len(elpd), len(elpd[0])
	densities, best := grid(k, n), slices.Clone(elpd[0])
	for _, scores := range elpd {
		for i, score := range scores {
			best[i] = max(best[i], score)
		}
	}
	for m, scores := range elpd {
		simd.AddScaled(densities[m], scores, -1, best)
		simd.Exp(densities[m], densities[m])
	}
	// The objective is concave, so moving weight between the two models whose
	// slopes differ most ends at its maximum.
	weights, mixture, gap := slices.Repeat([]float64{1 / float64(k)}, k), best, make([]float64, n)
	slope := func(direction []float64, step float64) (sum float64) {
		for i, d := range direction {
			sum += d / (mixture[i] + step*d)
		}
		return sum
	}
	for range 200 * k {
		clear(mixture)
		for m, w := range weights {
			simd.Axpy(mixture, w, densities[m])
		}
		to, from, slopes := 0, -1, make([]float64, k)
		for m := range slopes {
			if slopes[m] = slope(densities[m], 0); slopes[m] > slopes[to] {
				to = m
			}
			if weights[m] > 0 && (from < 0 || slopes[m] < slopes[from]) {
				from = m
			}
		}
		if !(slopes[to]-slopes[from] > 1e-10*float64(n)) {
			break
		}
		simd.AddScaled(gap, densities[to], -1, densities[from])
		low, high := 0.0, weights[from]
		for i := 0; i < 60 && slope(gap, weights[from]*(1-1e-12)) < 0; i++ {
			if middle := (low + high) / 2; slope(gap, middle) > 0 {
				low = middle
			} else {
				high = middle
			}
		}
		weights[to], weights[from] = weights[to]+high, weights[from]-high
	}
	return weights
}

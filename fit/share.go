package fit

import (
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/posterior"
)

// AddShare adds to [Summary.Shares], and keeps the draws. A point estimate adds nothing.
func (f *Fit) AddShare(name, meaning string, draws []float64) {
	if len(draws) < 2 {
		return
	}
	p, q := blank(name, Exact), posterior.Quantiles(slices.Clone(draws), 0.05, 0.5, 0.95)
	p.Mean, p.SD = stat.MeanStdDev(draws, nil)
	p.Meaning, p.Q5, p.Q50, p.Q95 = meaning, q[0], q[1], q[2]
	f.SetVector(shareArray(len(f.Summary.Shares)), draws)
	f.Summary.Shares = append(f.Summary.Shares, p)
}

// ShareDraws returns those of the k-th of [Summary.Shares].
func (f *Fit) ShareDraws(k int) []float64 { return f.Arrays[shareArray(k)].Values }

func shareArray(k int) string { return "share_" + strconv.Itoa(k+1) }

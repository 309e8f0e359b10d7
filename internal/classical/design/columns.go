package design

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/table"
)

// indicators returns the ranges of columns of the terms that are made of factors alone.
func (d *Design) indicators() (ranges [][2]int) {
	for j, source := range d.Sources {
		switch {
		case source.Numbers > 0:
		case j > 0 && d.Sources[j-1] == source:
			ranges[len(ranges)-1][1]++
		default:
			ranges = append(ranges, [2]int{j, j + 1})
		}
	}
	return ranges
}

// Partitions counts the terms that have a column for every level, which sum to a constant.
func (d *Design) Partitions() (count int) {
	for _, r := range d.indicators() {
		all := r[1]-r[0] > 1
		for i := 0; all && i < len(d.Rows); i++ {
			all = slices.Max(d.X.RawRowView(i)[r[0]:r[1]]) > 0
		}
		if all {
			count++
		}
	}
	return count
}

// scale centres and scales the columns in place, as far as is wanted.
func (d *Design) scale(ctx context.Context, want Demand, shared *across.Coding) {
	if len(d.Names) == 0 {
		return
	}
	d.spread = standard.NewWeightedScaler(d.X, d.Weights)
	if want.Levels != Estimable {
		d.vet(ctx, want)
	}
	if want.Units == Raw || want.Units == Centred && d.NoIntercept {
		return
	}
	s := shared.Scaler(d.Names, standard.Scaler{Mean: slices.Clone(d.spread.Mean), SD: slices.Clone(d.spread.SD)})
	if want.Levels == EveryLevel {
		// A factor counts as one column, and any two of its levels are equally far apart.
		for _, r := range d.indicators() {
			copy(s.SD[r[0]:], slices.Repeat([]float64{floats.Norm(s.SD[r[0]:r[1]], 2)}, r[1]-r[0]))
		}
	}
	for j, sd := range s.SD {
		if want.Units == Centred {
			s.SD[j] = 1
		} else if d.NoIntercept {
			if s.Mean[j] = 0; sd == 0 { // a constant stands in for the intercept
				s.SD[j] = math.Abs(d.spread.Mean[j])
			}
		}
	}
	d.Scaler = &s
	s.Apply(d.X)
}

// vet warns of columns that do not do what their writer may think.
func (d *Design) vet(ctx context.Context, want Demand) {
	warn := func(format string, args ...any) { d.Warnings = append(d.Warnings, fmt.Sprintf(format, args...)) }
	var constant, labelled []string
	for j, sd := range d.spread.SD {
		if sd == 0 && (!d.NoIntercept || d.spread.Mean[j] == 0) {
			constant = append(constant, d.Names[j])
		}
	}
	if constant != nil && !want.Link {
		warn("these columns are constant, and so tell nothing: %s", spell.List(constant))
	}
	if !want.Link && want.Task != fit.Projection {
		// The columns of a factor's levels may be collinear by design.
		collinear := slices.DeleteFunc(rank.Near(ctx, d.X), func(j int) bool {
			return d.Sources[j].Factors > 0 && (want.Levels == EveryLevel || d.NoIntercept || isCell(d.Sources[j]))
		})
		if len(collinear) > 0 {
			warn("these columns are nearly collinear with earlier ones, so they add little but weight: %s", spell.List(subset.Pick(d.Names, collinear)))
		}
	}
	for _, name := range d.Coding.Columns(formula.Use{}) {
		if c, err := d.Table.Column(name); err == nil && c.Kind() == table.Text && d.Responses == nil {
			labelled = append(labelled, name)
		}
	}
	if labelled != nil {
		warn("%s holds labels, which enter as columns of 0 and 1; to leave it out, write '~ . - %s'", spell.List(labelled), labelled[0])
	}
}

// Dominant returns the column, if there is one, that in its own units all but
// decides the distances between rows, with its share of their variance.
func (d *Design) Dominant() (name string, share float64) {
	if d.Scaler != nil || len(d.Names) < 2 {
		return "", 0
	}
	sd := slices.Sorted(slices.Values(d.spread.SD))
	top := sd[len(sd)-1]
	if share = math.Pow(top/floats.Norm(sd, 2), 2); !(share > 2.0/3 && top > 3*sd[len(sd)-2]) {
		return "", 0
	}
	return d.Names[floats.MaxIdx(d.spread.SD)], share
}

// Unscale takes a row of X back to the columns' own units, in place.
func (d *Design) Unscale(row []float64) {
	if d.Scaler != nil {
		floats.Mul(row, d.Scaler.SD)
		floats.Add(row, d.Scaler.Mean)
	}
}

package design

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/rank"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// Cells records the columns of interactions that were left out because the
// others determine them, as when a combination of levels has no rows.
type Cells struct {
	Relations []rank.Relation `json:"relations"`
	// Of every column, before any was left out.
	Means []float64 `json:"means"`
	Sizes []float64 `json:"sizes"` // root mean squares
}

func isCell(s formula.Source) bool { return s.Factors > 0 && s.Factors+s.Numbers > 1 }

// dropCells leaves out redundant cells. Any other redundant column is the
// writer's doing, and is left for the model to refuse.
func (d *Design) dropCells(ctx context.Context) error {
	if !slices.ContainsFunc(d.Sources, isCell) {
		return nil
	}
	relations, err := rank.Redundant(ctx, d.X, d.NoIntercept)
	if relations = slices.DeleteFunc(relations, func(r rank.Relation) bool { return !isCell(d.Sources[r.Column]) }); err != nil || len(relations) == 0 {
		return err
	}
	spread := standard.NewWeightedScaler(d.X, d.Weights)
	d.Cells = &Cells{Relations: relations, Means: spread.Mean}
	for j, sd := range spread.SD {
		d.Cells.Sizes = append(d.Cells.Sizes, math.Hypot(sd, spread.Mean[j]))
	}
	var names []string
	for _, r := range relations {
		names = append(names, d.Names[r.Column])
	}
	d.Notes = append(d.Notes, fmt.Sprintf("the other columns determine %s, which as in R is left out", spell.List(names)))
	kept := d.Cells.kept()
	d.X, d.Names, d.Sources = narrow(d.X, kept), subset.Pick(d.Names, kept), subset.Pick(d.Sources, kept)
	return nil
}

func (c *Cells) kept() []int {
	kept := subset.Sequence(len(c.Means))
	for _, r := range c.Relations {
		kept[r.Column] = -1
	}
	return slices.DeleteFunc(kept, func(j int) bool { return j < 0 })
}

// fits reports whether c, which may come from a file, is of so many columns.
func (c *Cells) fits(columns int) bool {
	return len(c.Means) == columns && len(c.Sizes) == columns &&
		!slices.ContainsFunc(c.Relations, func(r rank.Relation) bool { return r.Column < 0 || r.Column >= columns || len(r.Slopes) != columns })
}

// estimable reports whether the fitted rows say what a row's mean is.
func (c *Cells) estimable(row []float64) bool {
	return !slices.ContainsFunc(c.Relations, func(r rank.Relation) bool { return !r.Holds(row, c.Sizes) })
}

// narrow returns some columns of x, in x's own memory.
func narrow(x *mat.Dense, columns []int) *mat.Dense {
	from := linalg.Of(x)
	to := linalg.Wrap(from.Rows, len(columns), from.Data)
	for i := range from.Rows {
		for a, j := range columns {
			to.Set(i, a, from.At(i, j))
		}
	}
	return to.Dense()
}

// Package design turns a table into what a classical model is fitted to. It
// deals once, for all kinds, with the intercept, offsets, weights, the levels of
// factors, redundant cells, units and the order of the rows, and refuses what a
// kind cannot honour.
package design

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/table"
)

// A Demand is what a kind of model asks of its design.
type Demand struct {
	Kind string   // its name, for messages
	Task fit.Task // "" means classes or numbers, as the response has
	// Features are those that it honours. A regression's offset is taken off the
	// response for it, unless it has a Link.
	Features formula.Features
	Link     bool

	Intercept Intercept
	Levels    Levels
	Units     Units

	Bare bool // it can do without columns
	// Sorted asks for the rows in an order that their cells decide, for a model
	// whose random choices or ties would otherwise go by the table's.
	Sorted       bool
	ClassWeights ClassWeights
}

// An Intercept is what a model makes of a formula that has none.
type Intercept uint8

// The kinds of intercept.
const (
	Irrelevant Intercept = iota // the model has nothing of the sort
	Optional                    // it can pass through the origin
	BuiltIn                     // it cannot, so the formula is refused
)

// Levels is how a model takes factors.
type Levels uint8

// The ways to take factors.
const (
	Contrasts  Levels = iota // each level against the first
	Estimable                // likewise, without the cells of interactions that the other columns determine
	EveryLevel               // a column for each, all on one scale
)

// Units is what is done to the columns. None is centred without an [Optional]
// intercept.
type Units uint8

// The treatments of columns.
const (
	Raw Units = iota
	Centred
	Standardised
)

// ClassWeights is a way to weigh classes. The zero value leaves the rows' weights alone.
type ClassWeights string

// Balanced gives every class the same total weight.
const Balanced ClassWeights = "balanced"

// A Design is the rows of a table, ready for a model.
type Design struct {
	Coder
	Task fit.Task
	// Coded is the formula's own design, in the table's order, but without its X.
	Coded *formula.Design
	Table *table.Table

	Rows    []int      // of Table; all that follows has an element for each
	X       *mat.Dense // it may have no columns
	Names   []string
	Sources []formula.Source

	// Responses holds numbers, less any offset that was taken off, and Labels
	// indices into Classes.
	Responses [][]float64
	Labels    []int

	Weights, Trials, Offset []float64 // all but the offset are positive; each may be nil
	// Balanced is Weights times each class's weight, or just Weights if none was asked.
	Balanced []float64

	// NoIntercept says that the model is to have none, and NoConstant that
	// not even the levels of a factor make up for the intercept.
	NoIntercept, NoConstant bool

	Warnings, Notes []string

	spread standard.Scaler // of the columns in their own units
}

// New codes the rows of t that count: those that have every cell that the
// formula uses, some weight and some trials. If t is one group of a table, it is
// coded as shared says.
func New(ctx context.Context, t *table.Table, f *formula.Formula, want Demand, shared *across.Coding) (*Design, error) {
	if want.ClassWeights != "" && want.ClassWeights != Balanced {
		return nil, fmt.Errorf("--class-weights %.40q: the only choice is balanced; for weights of your own, write y | weights(w) ~ x", want.ClassWeights)
	}
	want.Task = shared.Task(want.Task)
	if err := f.Allow(want.Kind, want.Features); err != nil {
		return nil, err
	}
	d := &Design{Table: t, Task: want.Task}
	if err := d.learn(f, want.Levels == EveryLevel, shared); err != nil {
		return nil, err
	}
	if len(d.Names) == 0 && !want.Bare {
		return nil, fmt.Errorf("%s needs at least one column after the ~", want.Kind)
	}
	if err := d.readIntercept(want); err != nil {
		return nil, err
	}
	if f.HasResponse() {
		if err := d.readResponse(want); err != nil {
			return nil, err
		}
	}
	if want.Sorted {
		d.sort()
	}
	if err := d.balance(want.ClassWeights == Balanced); err != nil {
		return nil, err
	}
	if want.Levels == Estimable {
		if err := d.dropCells(ctx); err != nil {
			return nil, err
		}
	}
	d.scale(ctx, want, shared)
	return d, shared.CheckClasses(d.Classes)
}

// Y returns the first response.
func (d *Design) Y() []float64 { return d.Responses[0] }

// learn codes the table. Rows that weigh nothing must not even lend a level to
// a factor, so it is coded again without any.
func (d *Design) learn(f *formula.Formula, everyLevel bool, shared *across.Coding) (err error) {
	if d.Coding, d.Coded, err = shared.Learn(f, d.Table, everyLevel); err != nil {
		return err
	}
	d.Warnings = slices.Clone(d.Coded.Notes)
	if rows := Counting(d.Coded); len(rows) == 0 {
		return fmt.Errorf("every row has a weight of 0 or no trials, so %s has nothing to fit", f)
	} else if len(rows) < len(d.Coded.Rows) {
		d.Notes = append(d.Notes, fmt.Sprintf("%d of the rows have a weight of 0 or no trials, and so add nothing", len(d.Coded.Rows)-len(rows)))
		if d.Coding, d.Coded, err = shared.Learn(f, d.Table.Subset(rows), everyLevel); err != nil {
			return err
		}
		d.Coded.Rows = rows
	}
	s := d.Coded
	d.Rows, d.X, d.Names, d.Sources = s.Rows, matrix(s), s.Names, s.Sources
	d.Weights, d.Trials, d.Offset, s.X = s.Weights, s.Trials, s.Offset, nil
	for _, w := range d.Weights {
		d.Noise += 1 / w / float64(len(d.Weights))
	}
	return nil
}

// Counting returns the table's rows that a design gives some weight and some trials.
func Counting(d *formula.Design) (rows []int) {
	for i, row := range d.Rows {
		if weighting.Weight(d.Weights, i) > 0 && weighting.Weight(d.Trials, i) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// matrix returns a design's X, which is not nil even if it is empty.
func matrix(d *formula.Design) *mat.Dense {
	if d.X == nil {
		return linalg.New(len(d.Rows), len(d.Names)).Dense()
	}
	return d.X
}

func (d *Design) readIntercept(want Demand) error {
	if d.Coded.Intercept || want.Intercept == Irrelevant {
		return nil
	}
	d.NoIntercept, d.NoConstant = want.Intercept == Optional, d.Partitions() == 0
	if want.Intercept == BuiltIn && d.NoConstant {
		return fmt.Errorf("%s always has an intercept; take the 0 + or - 1 out of the formula, or fit ols, ridge or kernel-ridge", want.Kind)
	}
	return nil
}

func (d *Design) readResponse(want Demand) error {
	r := d.Coded.Responses[0]
	zeroOrOne := !slices.ContainsFunc(r.Values, func(y float64) bool { return y != 0 && y != 1 })
	if want.Task == fit.Classification || want.Task == "" && (r.Levels != nil || zeroOrOne) {
		d.Task = fit.Classification
		if err := r.CheckClasses(); err != nil {
			return err
		}
		if d.Classes, d.Labels = r.Classes(); slices.Min(d.Labels) == slices.Max(d.Labels) {
			return fmt.Errorf("%s has a single class, %q; a classifier needs rows of at least two", r.Name, d.Classes[d.Labels[0]])
		}
		d.dropAbsentClasses()
		if d.Offset != nil && !want.Link {
			return fmt.Errorf("%s cannot use offset() for classes; take that out of the formula, or fit glm", want.Kind)
		}
		d.Responses = [][]float64{r.Values}
		return nil
	}
	d.Task, d.Shifted = fit.Regression, d.Offset != nil && !want.Link
	for _, r := range d.Coded.Responses {
		if r.Levels != nil && !slices.Equal(r.Levels, []string{"false", "true"}) {
			return fmt.Errorf("%s holds labels (%s), and this model needs numbers; for classes use glm, svm, knn, tree or mlp", r.Name, spell.List(r.Levels))
		}
		y := r.Values
		if d.Shifted {
			y = slices.Clone(y)
			for i, offset := range d.Offset {
				y[i] -= offset
			}
		}
		d.Responses = append(d.Responses, y)
	}
	if y := r.Values; want.Task == "" && len(y) >= 50 && !slices.ContainsFunc(y, func(y float64) bool { return y != math.Trunc(y) || math.Abs(y) > 20 }) {
		d.Notes = append(d.Notes, fmt.Sprintf("%s is taken as a number; if its values are classes, write factor(%[1]s)", r.Name))
	}
	return nil
}

// dropAbsentClasses leaves out the classes that no row has, to which no model can
// give a probability.
func (d *Design) dropAbsentClasses() {
	present := slices.Compact(slices.Sorted(slices.Values(d.Labels)))
	for i, label := range d.Labels {
		d.Labels[i], _ = slices.BinarySearch(present, label)
	}
	d.Classes = subset.Pick(d.Classes, present)
}

func (d *Design) balance(wanted bool) error {
	if d.Balanced = d.Weights; !wanted {
		return nil
	}
	if d.Labels == nil {
		return fmt.Errorf("--class-weights does not apply to a response of numbers; for classes, write factor(%s)", d.Coded.Responses[0].Name)
	}
	d.Balanced = subset.Pick(weighting.Balance(d.Labels, len(d.Classes), d.Weights), d.Labels)
	for i, w := range d.Weights {
		d.Balanced[i] *= w
	}
	d.Notes = append(d.Notes, "the classes are balanced, so labels and probabilities are those of a world where all are equally common")
	return nil
}

// FarFromZero reports whether the response is over three standard deviations
// from 0, which is too far for a model that shrinks it towards that.
func (d *Design) FarFromZero() bool {
	mean, sd := stat.PopMeanStdDev(d.Y(), d.Weights)
	return math.Abs(mean) > 3*sd
}

// Correlations returns that of each row's AR(1) noise with the noise of the row
// before, where neighbours in the table have rho. A row left out leaves a gap.
func (d *Design) Correlations(rho float64) []float64 {
	c := make([]float64, len(d.Rows))
	for i := 1; i < len(c); i++ {
		gap := d.Rows[i] - d.Rows[i-1]
		if d.Table.IsPart() { // a fold leaves gaps too
			gap = max(gap, d.Table.Row(d.Rows[i])-d.Table.Row(d.Rows[i-1]))
		}
		c[i] = math.Pow(rho, float64(gap))
	}
	return c
}

// R2 returns the share of the variation about the model's own baseline that
// predictions of some rows explain. That is the mean, or 0 if it has no constant.
func (d *Design) R2(rows []int, predicted []float64) float64 {
	y, weights := subset.Pick(d.Y(), rows), subset.Pick(d.Weights, rows)
	if d.NoConstant {
		return 1 - merit.WeightedMSE(y, predicted, weights)/merit.WeightedMSE(y, make([]float64, len(y)), weights)
	}
	return merit.R2(y, predicted, weights)
}

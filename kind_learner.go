package occam

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/model/neighbors"
	"github.com/occam-bayes/occam/model/neural"
	"github.com/occam-bayes/occam/model/tree"
	"github.com/occam-bayes/occam/table"
)

// learnerDemand is that of a model for classes or numbers that takes weights.
func learnerDemand(units design.Units, intercept design.Intercept) design.Demand {
	return design.Demand{Features: formula.Weights | formula.Offsets, Intercept: intercept, Levels: design.EveryLevel, Units: units, Sorted: true}
}

// either fits classes or numbers, as the response holds, and scores the result.
func either[M, S any](ctx context.Context, p *study, s S, predict forecaster[M], costly bool,
	classify func(context.Context, mat.Matrix, []int, S) (*M, error),
	regress func(context.Context, mat.Matrix, []float64, S) (*M, error),
) (model *M, err error) {
	if p.Classes != nil {
		model, err = classify(ctx, p.X, p.Labels, s)
	} else {
		model, err = regress(ctx, p.X, p.Y(), s)
	}
	if err != nil {
		return nil, err
	}
	return model, score(ctx, p, model, predict, costly)
}

// squaredLoss names the mean squared error of numbers, or of probabilities.
func (p *study) squaredLoss() string {
	if p.Classes != nil {
		return "cross-validated Brier score"
	}
	return "cross-validated mse"
}

// KNN is k nearest neighbours, for classes or numbers.
type KNN struct {
	K Choice[int] `json:"k,omitzero" help:"the neighbours, a ‹number› or auto (default: by cross-validation)"`
	Balancing
	Scaling
}

// Kind implements [Model].
func (KNN) Kind() Kind {
	return Kind{Name: "knn", About: "k nearest neighbours", Example: "knn 'species ~ .' iris.csv --k 5"}
}

func (m KNN) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	k, kErr := positive("k", m.K)
	want := learnerDemand(m.units(true), design.Irrelevant)
	want.Features &^= formula.Weights // k counts rows
	p, err := prepare(ctx, t, spec, m, want)
	if err := cmp.Or(kErr, err); err != nil {
		return nil, err
	}
	model, err := either(ctx, p, neighbors.Settings{K: k, Balanced: m.ClassWeights == Balanced}, predictKNN, true, neighbors.Classify, neighbors.Regress)
	if err != nil {
		return nil, err
	}
	p.holds("every fitted row")
	setMetric(p.Fit, "k", float64(model.K))
	p.choice("k", p.squaredLoss(), true, 1, nil, model.Losses, float64(model.K))
	return finish(p, "Nearest neighbours", model)
}

func (KNN) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictKNN) }

func predictKNN(ctx context.Context, m *neighbors.Model, q query) (*fit.Prediction, error) {
	return q.outputs(m.Predict(ctx, q.X))
}

// Tree is a decision tree, for classes or numbers.
type Tree struct {
	MaxDepth  Choice[int]    `json:"max-depth,omitzero" help:"the most splits on the way to a leaf, a ‹number› or auto (default: by cross-validation)"`
	MinLeaf   int            `json:"min-leaf,omitzero" help:"the fewest rows of a leaf (default 1)"`
	Criterion tree.Criterion `json:"criterion,omitzero" help:"the ‹impurity› of classes: gini (default) or entropy"`
	Balancing
	Scaling
}

// Kind implements [Model].
func (Tree) Kind() Kind {
	return Kind{Name: "tree", About: "a decision tree, printed as rules", Example: "tree 'species ~ .' iris.csv --max-depth 3"}
}

func (m Tree) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	depth, depthErr := positive("max-depth", m.MaxDepth)
	p, err := prepare(ctx, t, spec, m, learnerDemand(m.units(false), design.Irrelevant))
	if err := cmp.Or(depthErr, err); err != nil {
		return nil, err
	}
	model, err := either(ctx, p, tree.Settings{MaxDepth: depth, MinLeaf: m.MinLeaf, Criterion: m.Criterion, Weights: p.Balanced, Seed: spec.Seed}, predictTree, false, tree.Classify, tree.Regress)
	if err != nil {
		return nil, err
	}
	for j, share := range model.Importance() {
		if share > 0 {
			p.point("importance["+p.Names[j]+"]", share)
		}
	}
	if slices.Contains(model.Rows, 1) {
		p.holds("the response of each row that has a leaf to itself, which --min-leaf prevents")
	}
	p.Summary.Rules = model.Rules(p.Names, p.Classes)
	p.metrics(map[string]float64{"depth": float64(model.Depth), "leaves": float64(len(model.Left)/2 + 1), "root_impurity": model.Impurity[0]})
	if model.Losses != nil {
		p.choice("max-depth", p.squaredLoss(), true, 1, nil, model.Losses, float64(1+slices.Index(model.Losses, slices.Min(model.Losses))))
	}
	return finish(p, "Decision tree", model)
}

func (Tree) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictTree) }

func predictTree(_ context.Context, m *tree.Model, q query) (*fit.Prediction, error) {
	return q.outputs(m.Predict(q.X))
}

// Training holds the settings that the networks share.
type Training struct {
	Hidden       []int             `json:"hidden,omitzero" help:"the ‹units› of each hidden layer, such as 64,32 (default 32; for rnn 16)"`
	Activation   neural.Activation `json:"activation,omitzero" help:"the hidden units' ‹function›: relu, tanh or logistic (default relu; for rnn tanh)"`
	WeightDecay  *float64          `json:"weight-decay,omitzero" help:"adds this times ‖weights‖²/2 to the mean loss (default: 0.1 over the rows)"`
	Dropout      *float64          `json:"dropout,omitzero" help:"the share of hidden units silenced at each step (default 0)"`
	Holdout      *float64          `json:"holdout,omitzero" help:"the share of rows held out to stop training early; 0 never stops (default 0.15, or 0 if --epochs is given or the rows are under 200)"`
	Epochs       int               `json:"epochs,omitzero" help:"the most passes over the rows (default 200)"`
	BatchSize    int               `json:"batch-size,omitzero" help:"the rows of each step (default 32)"`
	LearningRate float64           `json:"learning-rate,omitzero" help:"a constant rate for Adam (default: 0.003, falling)"`
	Scaling
}

func (t Training) settings(rows int, seed uint64) neural.Settings {
	holdout := 0.15
	if t.Epochs > 0 || rows < 200 {
		holdout = 0
	}
	return neural.Settings{Hidden: t.Hidden, Activation: t.Activation, Epochs: t.Epochs, BatchSize: t.BatchSize, Rate: t.LearningRate, Seed: seed,
		Decay: *cmp.Or(t.WeightDecay, new(0.1/float64(rows))), Dropout: *cmp.Or(t.Dropout, new(0.0)), Holdout: *cmp.Or(t.Holdout, &holdout)}
}

func (p *study) history(h neural.History, weights int) {
	p.metrics(map[string]float64{"epochs": float64(h.Kept), "objective": h.Training[h.Kept-1], "weights": float64(weights)})
	c := fit.Curve{Name: "loss", Title: "Loss in training", XLabel: "epoch", YLabel: "mean loss", Mark: new(fit.Number(h.Kept)),
		Reading: "The loss should fall and level off. Where that of held-out rows rises, the network is learning noise; the vertical line is the epoch kept."}
	for i, losses := range [][]float64{h.Training, h.Holdout} {
		s := fit.Series{Name: []string{"fitted rows", "held-out rows"}[i], Y: fit.Numbers(losses)}
		for epoch := range losses {
			s.X = append(s.X, fit.Number(epoch+1))
		}
		if losses != nil {
			c.Series = append(c.Series, s)
		}
	}
	p.Curves = append(p.Curves, c)
	if n := len(h.Training); h.Holdout == nil && n >= 20 && h.Training[n-1] < 0.9*h.Training[n*9/10-1] && h.Training[n-1] > 0.02 {
		warn(p.Fit, "training has not converged: the loss was still falling fast after %d epochs; raise --epochs or --learning-rate", n)
	}
}

// MLP is a feed-forward neural network, for classes or numbers.
type MLP struct {
	Training
	Balancing
}

// Kind implements [Model].
func (MLP) Kind() Kind {
	return Kind{Name: "mlp", About: "a feed-forward neural network", Example: "mlp 'digit ~ .' digits.csv --hidden 64,32"}
}

func (m MLP) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	p, err := prepare(ctx, t, spec, m, learnerDemand(m.units(true), design.BuiltIn))
	if err != nil {
		return nil, err
	}
	s := m.settings(len(p.Rows), spec.Seed)
	s.Weights = p.Balanced
	model, err := either(ctx, p, s, predictMLP, false, neural.Classify, neural.Regress)
	if err != nil {
		return nil, err
	}
	p.history(model.History, len(model.Weights))
	return finish(p, fmt.Sprintf("Neural network with layers of %v units", model.Units), model)
}

func (MLP) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictMLP) }

func predictMLP(_ context.Context, m *neural.Network, q query) (*fit.Prediction, error) {
	return q.outputs(m.Predict(q.X))
}

// RNN is an Elman recurrent network, which predicts each row of a series from the
// rows before it. New rows continue the fitted series: one step ahead where they
// have the response, and as a forecast where they do not.
type RNN struct{ Training }

// Kind implements [Model].
func (RNN) Kind() Kind {
	return Kind{Name: "rnn", About: "a recurrent network, for rows in time order", Example: "rnn 'sunspots ~ 1' sunspots.csv", Series: true}
}

func (m RNN) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	p, err := prepare(ctx, t, spec, m, design.Demand{Task: fit.Regression, Intercept: design.BuiltIn, Levels: design.EveryLevel, Units: m.units(true), Bare: true})
	if err != nil {
		return nil, err
	}
	// A column that only rises is the time, which new rows take beyond all that was seen.
	for j, name := range p.Names {
		if column := mat.Col(nil, j, p.X); slices.IsSorted(column) && len(slices.Compact(column)) == len(p.Y()) && p.Scaler != nil {
			p.Scaler.SD[j] = 0
			p.X.SetCol(j, make([]float64, len(p.Y())))
			note(p.Fit, "%s only rises, so it is taken as the time and not as an input", name)
		}
	}
	model, err := neural.Sequence(ctx, columns(p.X), p.Y(), m.settings(len(p.Y()), spec.Seed))
	if err != nil {
		return nil, err
	}
	p.history(model.History, len(model.Weights))
	p.metrics(map[string]float64{"r2": merit.R2(p.Y()[1:], model.Fitted[1:], nil), "rmse": math.Sqrt(merit.MSE(p.Y()[1:], model.Fitted[1:])),
		"rmse_of_last_value": math.Sqrt(merit.MSE(p.Y()[1:], p.Y()[:len(p.Y())-1]))})
	p.holds("the last value of the series, and the predictions of its last 400")
	first := max(1, len(p.Y())-400)
	steps := make([]fit.Number, len(p.Y())-first)
	for i := range steps {
		steps[i] = fit.Number(first + i + 1)
	}
	p.Curves = append(p.Curves, fit.Curve{Name: "series", Title: "The series, one step ahead", XLabel: "row", YLabel: p.Data.Response,
		Reading: "Each prediction is made from the rows before it. One that merely trails the data has learnt only to repeat the last value.",
		Series:  []fit.Series{{Name: "observed", Observed: true, X: steps, Y: fit.Numbers(p.Y()[first:])}, {Name: "predicted", X: steps, Y: fit.Numbers(model.Fitted[first:])}}})
	return finish(p, "Recurrent network", model)
}

// columns returns x, or nil if it has none.
func columns(x *mat.Dense) mat.Matrix {
	if x.RawMatrix().Cols == 0 {
		return nil
	}
	return x
}

func (RNN) predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, func(_ context.Context, m *neural.Recurrent, q query) (*fit.Prediction, error) {
		if q.Rows[0] < 0 {
			return values([]float64{0}, nil)
		}
		y := slices.Repeat([]float64{math.NaN()}, q.Table.Len())
		if use := (formula.Use{Response: true}); !slices.ContainsFunc(q.Coding.Columns(use), func(name string) bool { return !q.Table.Has(name) }) {
			known, err := q.Coding.Design(q.Table, use)
			if err != nil {
				return nil, err
			}
			for i, row := range known.Rows {
				y[row] = known.Responses[0].Values[i]
			}
		}
		return values(m.Predict(columns(q.X), subset.Pick(y, q.Rows)))
	})
}

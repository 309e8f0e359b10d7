package occam

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/model/neural"
	"github.com/occam-bayes/occam/model/tree"
	"github.com/occam-bayes/occam/table"
)

// KNN is k nearest neighbours, for classes or numbers.
type KNN struct {
	K Choice[int] `json:"k,omitzero" help:"the neighbours, a ‹number› or auto (default: by cross-validation)"`
	Balancing
	Scaling
}

// Kind implements [Model].
func (KNN) Kind() Kind {
	return Kind{Name: "knn", About: "k nearest neighbours", Example: "knn 'species ~ .' iris.csv --k 5",
		Traits: fit.Traits{Cost: fit.LinearCost}}
}

func (m KNN) adapter() classical.Adapter {
	return classical.KNN{K: choice(m.K), ClassWeights: design.ClassWeights(m.ClassWeights), Standardize: m.Standardize}
}

func (m KNN) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m KNN) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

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

func (m Tree) adapter() classical.Adapter {
	return classical.Tree{MaxDepth: choice(m.MaxDepth), MinLeaf: m.MinLeaf, Criterion: m.Criterion, ClassWeights: design.ClassWeights(m.ClassWeights),
		Standardize: m.Standardize}
}

func (m Tree) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m Tree) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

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

func (m Training) training() classical.Training {
	return classical.Training{Hidden: m.Hidden, Activation: m.Activation, WeightDecay: m.WeightDecay, Dropout: m.Dropout,
		Holdout: m.Holdout, Epochs: m.Epochs, BatchSize: m.BatchSize, LearningRate: m.LearningRate,
		Standardize: m.Standardize}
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

func (m MLP) adapter() classical.Adapter {
	return classical.MLP{Training: m.training(), ClassWeights: design.ClassWeights(m.ClassWeights)}
}

func (m MLP) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m MLP) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// RNN is an Elman recurrent network, which predicts each row of a series from the
// rows before it. New rows continue the fitted series: one step ahead where they
// have the response, and as a forecast where they do not.
type RNN struct{ Training }

// Kind implements [Model].
func (RNN) Kind() Kind {
	return Kind{Name: "rnn", About: "a recurrent network, for rows in time order", Example: "rnn 'sunspots ~ 1' sunspots.csv",
		Traits: fit.Traits{Series: true}}
}

func (m RNN) adapter() classical.Adapter {
	return classical.RNN{Training: m.training()}
}

func (m RNN) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m RNN) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

package classical

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/model/tree"
)

// Tree is the adapter of occam.Tree, which documents its fields.
type Tree struct {
	MaxDepth     Choice[int]
	MinLeaf      int
	Criterion    tree.Criterion
	ClassWeights design.ClassWeights
	Standardize  *bool
}

// Fit implements [Adapter].
func (m Tree) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	depth, depthErr := m.MaxDepth.positive("max-depth")
	p, err := prepare(ctx, job, learnerDemand(units(m.Standardize, false), design.Irrelevant, m.ClassWeights))
	if err := cmp.Or(depthErr, err); err != nil {
		return nil, err
	}
	model, err := either(ctx, p, tree.Settings{MaxDepth: depth, MinLeaf: m.MinLeaf, Criterion: m.Criterion, Weights: p.Balanced, Seed: job.Seed}, predictTree, false, tree.Classify, tree.Regress)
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

// Predictor implements [Adapter].
func (Tree) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, fitsTree, outputColumns, predictTree)
}

func predictTree(_ context.Context, m *tree.Model, q query) (*fit.Prediction, error) {
	return q.outputs(m.Predict(q.X))
}

func fitsTree(m *tree.Model, columns, classes int) bool {
	n := len(m.Left)
	if m.Inputs != columns || m.Classes != classes || len(m.Column) != n || len(m.Threshold) != n || !vet.Shaped(m.Values, n, max(classes, 1)) {
		return false
	}
	for node, left := range m.Left {
		if left != 0 && (left <= node || left >= n-1 || m.Column[node] < 0 || m.Column[node] >= columns) {
			return false
		}
	}
	return true
}

package classical

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/model/cluster"
)

// HClust is the adapter of occam.HClust, which documents its fields.
type HClust struct {
	Components  Choice[int]
	Linkage     cluster.Linkage
	Standardize *bool
}

// Fit implements [Adapter].
func (m HClust) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	p, k, err := explore(ctx, job, m.Standardize, m.Components, clustering)
	if err != nil {
		return nil, err
	}
	model, err := cluster.Hierarchy(ctx, p.X, cluster.HierarchySettings{Clusters: k, Linkage: m.Linkage})
	if err != nil {
		return nil, err
	}
	var heights fit.Series
	for i, height := range slices.Backward(model.Heights[max(0, len(model.Heights)-20):]) {
		heights.X, heights.Y = append(heights.X, fit.Number(min(len(model.Heights), 20)-i+1)), append(heights.Y, fit.Number(height))
	}
	p.Curves = append(p.Curves, fit.Curve{Name: "merges", Title: "The last merges", XLabel: "clusters before the merge", YLabel: "distance merged",
		Reading: "A steep fall after some number of clusters means that those are well apart; the vertical line is the number kept.",
		Mark:    new(fit.Number(len(model.Sizes))), Series: []fit.Series{heights}})
	p.holds("every fitted row")
	return p.clusters("Hierarchical clusters, "+string(cmp.Or(m.Linkage, cluster.Ward))+" linkage", model)
}

// Predictor implements [Adapter].
func (HClust) Predictor(f *fit.Fit) (fit.Predictor, error) { return restoreClusters(f) }

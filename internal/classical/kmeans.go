package classical

import (
	"context"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/model/cluster"
)

// KMeans is the adapter of occam.KMeans, which documents its fields.
type KMeans struct {
	Components  Choice[int]
	Restarts    int
	Standardize *bool
}

// Fit implements [Adapter].
func (m KMeans) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	p, k, err := explore(ctx, job, m.Standardize, m.Components, clustering)
	if err != nil {
		return nil, err
	}
	model, err := cluster.KMeans(ctx, p.X, cluster.KMeansSettings{Clusters: k, Restarts: m.Restarts, Seed: job.Seed, Threads: job.Threads})
	if err != nil {
		return nil, err
	}
	p.metric("inertia", model.Inertia)
	if slices.Contains(model.Sizes, 1) {
		p.holds("each row that is a cluster by itself")
	}
	return p.clusters("k-means", model)
}

// Predictor implements [Adapter].
func (KMeans) Predictor(f *fit.Fit) (fit.Predictor, error) { return restoreClusters(f) }

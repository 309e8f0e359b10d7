package classical

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/model/cluster"
)

// DBSCAN is the adapter of occam.DBSCAN, which documents its fields.
type DBSCAN struct {
	Radius      float64
	MinPoints   int
	Standardize *bool
}

// Fit implements [Adapter].
func (m DBSCAN) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	p, _, err := explore(ctx, job, m.Standardize, Choice[int]{}, clustering)
	if err != nil {
		return nil, err
	}
	model, err := cluster.DBSCAN(ctx, p.X, cluster.DBSCANSettings{Radius: m.Radius, MinPoints: m.MinPoints})
	if err != nil {
		return nil, err
	}
	noise := len(model.Labels)
	for _, size := range model.Sizes {
		noise -= size
	}
	p.metrics(map[string]float64{"eps": model.Reach, "noise": float64(noise), "core_points": float64(len(model.Owners))})
	if len(model.Sizes) == 0 {
		p.warn("every row is noise; raise --eps, or lower --min-points")
	}
	p.holds("the core rows")
	return p.clusters("DBSCAN", model)
}

// Predictor implements [Adapter].
func (DBSCAN) Predictor(f *fit.Fit) (fit.Predictor, error) { return restoreClusters(f) }

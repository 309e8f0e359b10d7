package occam

import (
	"context"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical"
	"github.com/occam-bayes/occam/model/cluster"
	"github.com/occam-bayes/occam/model/mixture"
	"github.com/occam-bayes/occam/model/pca"
	"github.com/occam-bayes/occam/table"
)

// PCA is principal component analysis. Its predictions are the scores, and the
// log density under the probabilistic model.
type PCA struct {
	Components Choice[int]   `json:"components,omitzero" help:"the components kept, a ‹number› or auto (default: by the evidence)"`
	Criterion  pca.Criterion `json:"criterion,omitzero" help:"the ‹score› that chooses their number: evidence (default), bic or cv"`
	Whiten     bool          `json:"whiten,omitzero" help:"scale the scores to unit variance"`
	Scaling
}

// Kind implements [Model].
func (PCA) Kind() Kind {
	return Kind{Name: "pca", About: "principal components, with their number by the evidence", Example: "pca '~ . - species' iris.csv", Input: Unsupervised}
}

func (m PCA) adapter() classical.Adapter {
	return classical.PCA{Components: choice(m.Components), Criterion: m.Criterion, Whiten: m.Whiten, Standardize: m.Standardize}
}

func (m PCA) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m PCA) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// KMeans is k-means clustering.
type KMeans struct {
	Components Choice[int] `json:"components,omitzero" help:"the clusters, a ‹number› or auto (default: by the silhouette)"`
	Restarts   int         `json:"restarts,omitzero" help:"the total number of starts (default 10)"`
	Scaling
}

// Kind implements [Model].
func (KMeans) Kind() Kind {
	return Kind{Name: "kmeans", About: "k-means clusters", Example: "kmeans '~ .' faithful.csv --components 2 --standardize", Input: Unsupervised}
}

func (m KMeans) adapter() classical.Adapter {
	return classical.KMeans{Components: choice(m.Components), Restarts: m.Restarts, Standardize: m.Standardize}
}

func (m KMeans) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m KMeans) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// HClust is agglomerative hierarchical clustering.
type HClust struct {
	Components Choice[int]     `json:"components,omitzero" help:"the clusters, a ‹number› or auto (default: by the silhouette)"`
	Linkage    cluster.Linkage `json:"linkage,omitzero" help:"the ‹distance› between clusters: ward (default), single, complete or average"`
	Scaling
}

// Kind implements [Model].
func (HClust) Kind() Kind {
	return Kind{Name: "hclust", About: "agglomerative clusters", Example: "hclust '~ .' faithful.csv --standardize", Input: Unsupervised,
		Traits: fit.Traits{Cost: fit.LinearCost}}
}

func (m HClust) adapter() classical.Adapter {
	return classical.HClust{Components: choice(m.Components), Linkage: m.Linkage, Standardize: m.Standardize}
}

func (m HClust) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m HClust) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// DBSCAN is clustering by density, which leaves sparse rows as noise.
type DBSCAN struct {
	Radius    float64 `json:"eps,omitzero" help:"the radius of a neighbourhood (default: one that makes nine rows in ten core)"`
	MinPoints int     `json:"min-points,omitzero" help:"the rows within it, itself included, that make a row core (default 5)"`
	Scaling
}

// Kind implements [Model].
func (DBSCAN) Kind() Kind {
	return Kind{Name: "dbscan", About: "clusters of any shape, by density", Example: "dbscan '~ .' faithful.csv --standardize --eps 0.3", Input: Unsupervised,
		Traits: fit.Traits{Cost: fit.LinearCost}}
}

func (m DBSCAN) adapter() classical.Adapter {
	return classical.DBSCAN{Radius: m.Radius, MinPoints: m.MinPoints, Standardize: m.Standardize}
}

func (m DBSCAN) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m DBSCAN) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

// Mixture is a mixture of Gaussians. Its predictions are the likeliest
// component, the probability of each, and the log density.
type Mixture struct {
	Components Choice[int]    `json:"components,omitzero" help:"the components, a ‹number› or auto (default: by BIC)"`
	Sampler    mixture.Method `json:"sampler,omitzero" help:"the ‹method›: mle (default), map or gibbs"`
	Restarts   int            `json:"restarts,omitzero" help:"the total number of starts (default 10)"`
	Chains     int            `json:"chains,omitzero" help:"gibbs: number of chains (default 4)"`
	Draws      int            `json:"draws,omitzero" help:"gibbs: draws kept from each chain (default 1000)"`
	Scaling
}

// Kind implements [Model].
func (Mixture) Kind() Kind {
	return Kind{Name: "mixture", About: "a mixture of Gaussians", Example: "mixture '~ .' faithful.csv --sampler gibbs", Input: Unsupervised}
}

func (m Mixture) adapter() classical.Adapter {
	return classical.Mixture{Components: choice(m.Components), Sampler: m.Sampler, Restarts: m.Restarts, Chains: m.Chains,
		Draws: m.Draws, Standardize: m.Standardize}
}

func (m Mixture) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return fitClassical(ctx, m, t, spec)
}

func (m Mixture) predictor(f *fit.Fit) (fit.Predictor, error) { return m.adapter().Predictor(f) }

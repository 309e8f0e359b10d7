package occam

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/model/cluster"
	"github.com/occam-bayes/occam/model/mixture"
	"github.com/occam-bayes/occam/model/pca"
	"github.com/occam-bayes/occam/table"
)

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	return names
}

// explore prepares columns for a model of their distances, and reads the number
// of components.
func (s Scaling) explore(ctx context.Context, t *table.Table, spec Spec, m Model, components Choice[int], want design.Demand) (*study, int, error) {
	k, kErr := positive("components", components)
	want.Units = s.units(false)
	p, err := prepare(ctx, t, spec, m, want)
	if err := cmp.Or(kErr, err); err != nil {
		return nil, 0, err
	}
	if name, share := p.Dominant(); name != "" && want.Levels == design.EveryLevel {
		warn(p.Fit, "in the columns' own units %s has %.4g%% of the variance, so it all but decides the result; add --standardize to let every column count alike", name, math.Floor(1000*share)/10)
	}
	return p, k, nil
}

var clustering = design.Demand{Task: fit.Clustering, Levels: design.EveryLevel, Sorted: true}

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

func (m PCA) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	p, k, err := m.explore(ctx, t, spec, m, m.Components, design.Demand{Task: fit.Projection, Levels: design.EveryLevel, Sorted: m.Criterion == pca.ByCrossValidation})
	if err != nil {
		return nil, err
	} else if k > 0 && m.Criterion != "" {
		return nil, errConflict("--criterion", "when --components is given")
	}
	model, err := pca.Fit(ctx, p.X, pca.Settings{Components: k, Criterion: m.Criterion, Whiten: m.Whiten, Constraints: p.Partitions(), Seed: spec.Seed})
	if err != nil {
		return nil, err
	}
	k = model.Loadings.RawMatrix().Rows
	total, kept := floats.Sum(model.Variances), 0.0
	shares := mat.NewDense(k, 3, nil)
	for i, v := range model.Variances[:k] {
		kept += v
		shares.SetRow(i, []float64{v, v / total, kept / total})
	}
	p.addTable("variances", "Components", numbered("pc", k), []string{"variance", "share", "cumulative"}, shares)
	p.addTable("loadings", "Loadings", p.Names, numbered("pc", k), model.Loadings.T())
	p.SetVector(fit.Variances, model.Variances)
	p.metrics(map[string]float64{"components": float64(k), "explained_variance": kept / total, "noise_variance": model.Noise(k), "log_likelihood": model.LogLikelihood(k)})
	score := map[pca.Criterion]string{pca.ByBIC: "−BIC/2", pca.ByCrossValidation: "held-out log likelihood"}[m.Criterion]
	p.choice("components", cmp.Or(score, "log evidence"), false, 1, nil, model.Scores, float64(k))
	return finish(p, "Principal components", model)
}

func (PCA) predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, func(_ context.Context, m *pca.Model, q query) (*fit.Prediction, error) {
		scores, err := m.Transform(q.X)
		if err != nil {
			return nil, err
		}
		out := &fit.Prediction{}
		for j, name := range numbered("pc", scores.RawMatrix().Cols) {
			out.Extra = append(out.Extra, table.Numbers(name, mat.Col(nil, j, scores)))
		}
		densities, err := m.LogDensity(q.X)
		out.Extra = append(out.Extra, table.Numbers(fit.LogDensity, densities))
		return out, err
	})
}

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

func (m KMeans) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	p, k, err := m.explore(ctx, t, spec, m, m.Components, clustering)
	if err != nil {
		return nil, err
	}
	model, err := cluster.KMeans(ctx, p.X, cluster.KMeansSettings{Clusters: k, Restarts: m.Restarts, Seed: spec.Seed, Threads: spec.Threads})
	if err != nil {
		return nil, err
	}
	setMetric(p.Fit, "inertia", model.Inertia)
	if slices.Contains(model.Sizes, 1) {
		p.holds("each row that is a cluster by itself")
	}
	return p.clusters("k-means", model)
}

// HClust is agglomerative hierarchical clustering.
type HClust struct {
	Components Choice[int]     `json:"components,omitzero" help:"the clusters, a ‹number› or auto (default: by the silhouette)"`
	Linkage    cluster.Linkage `json:"linkage,omitzero" help:"the ‹distance› between clusters: ward (default), single, complete or average"`
	Scaling
}

// Kind implements [Model].
func (HClust) Kind() Kind {
	return Kind{Name: "hclust", About: "agglomerative clusters", Example: "hclust '~ .' faithful.csv --standardize", Input: Unsupervised}
}

func (m HClust) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	p, k, err := m.explore(ctx, t, spec, m, m.Components, clustering)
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

// DBSCAN is clustering by density, which leaves sparse rows as noise.
type DBSCAN struct {
	Radius    float64 `json:"eps,omitzero" help:"the radius of a neighbourhood (default: one that makes nine rows in ten core)"`
	MinPoints int     `json:"min-points,omitzero" help:"the rows within it, itself included, that make a row core (default 5)"`
	Scaling
}

// Kind implements [Model].
func (DBSCAN) Kind() Kind {
	return Kind{Name: "dbscan", About: "clusters of any shape, by density", Example: "dbscan '~ .' faithful.csv --standardize --eps 0.3", Input: Unsupervised}
}

func (m DBSCAN) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	p, _, err := m.explore(ctx, t, spec, m, Choice[int]{}, clustering)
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
		warn(p.Fit, "every row is noise; raise --eps, or lower --min-points")
	}
	p.holds("the core rows")
	return p.clusters("DBSCAN", model)
}

func (p *study) clusters(title string, m *cluster.Model) (*fit.Fit, error) {
	silhouette, err := cluster.Silhouette(p.X, m.Labels)
	if err != nil {
		return nil, err
	}
	k := len(m.Sizes)
	p.metrics(map[string]float64{"clusters": float64(k), "silhouette": silhouette})
	p.choice("components", "silhouette", false, 2, nil, m.Silhouettes, float64(k))
	if k > 0 {
		centres := mat.NewDense(k, 1+len(p.Names), nil)
		for i, label := range m.Labels {
			if label != cluster.Noise {
				row := centres.RawRowView(label)
				floats.AddScaled(row[1:], 1/float64(m.Sizes[label]), p.X.RawRowView(i))
				row[0]++
			}
		}
		for label := range k {
			p.Unscale(centres.RawRowView(label)[1:])
		}
		p.addTable("centres", "Clusters, with their means in the columns' own units", numbered("", k), append([]string{"rows"}, p.Names...), centres)
	}
	return finish(p, title, m)
}

func (KMeans) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictCluster) }
func (HClust) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictCluster) }
func (DBSCAN) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictCluster) }

func predictCluster(_ context.Context, m *cluster.Model, q query) (*fit.Prediction, error) {
	labels, distances, err := m.Predict(q.X)
	out := &fit.Prediction{Label: make([]string, len(labels)), Extra: []*table.Column{table.Numbers(fit.Distance, distances)}}
	for i, label := range labels {
		if out.Label[i] = "noise"; label != cluster.Noise {
			out.Label[i] = strconv.Itoa(label + 1)
		}
	}
	return out, err
}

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

func (m Mixture) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	// A full covariance makes up for any units, and any baseline of a factor.
	p, k, err := m.explore(ctx, t, spec, m, m.Components, design.Demand{Task: fit.Clustering, Sorted: true})
	if err != nil {
		return nil, err
	}
	model, err := mixture.Fit(ctx, p.X, mixture.Settings{Components: k, Method: m.Sampler, Restarts: m.Restarts,
		Chains: m.Chains, Draws: m.Draws, Names: p.Names, Seed: spec.Seed, Threads: spec.Threads})
	if err != nil {
		return nil, err
	}
	if model.Draws == nil {
		names, estimates := model.Describe(p.Names)
		for i, name := range names {
			p.point(name, estimates[i])
		}
	} else {
		sampled, err := fit.FromDraws(ctx, model.Draws, spec.Threads)
		if err != nil {
			return nil, err
		}
		sampled.Summary.Warnings = append(p.Summary.Warnings, sampled.Summary.Warnings...)
		p.Summary, p.Draws = sampled.Summary, model.Draws
		note(p.Fit, "the components of each draw are relabelled to match the posterior mode, at which the log likelihood and BIC are taken")
	}
	if prior := model.Prior; prior != nil {
		p.Summary.Priors = []fit.Prior{
			{Of: "weight", Distribution: fmt.Sprintf("dirichlet(%g)", prior.Concentration), Default: true},
			{Of: "mean", Distribution: fmt.Sprintf("normal(%.4g, covariance / %g)", prior.Mean, prior.Kappa), Default: true},
			{Of: "covariance", Distribution: fmt.Sprintf("inv_wishart(%g, diag(%.4g))", prior.DF, prior.Scale), Default: true},
		}
	}
	k = model.Weights.RawMatrix().Cols
	p.metrics(map[string]float64{"components": float64(k), "log_likelihood": model.LogLikelihood, "bic": model.BIC, "parameters": float64(model.Parameters)})
	p.choice("components", "bic", true, 1, nil, model.BICs, float64(k))
	if i := slices.IndexFunc(model.BICs, math.IsNaN); i >= 0 {
		note(p.Fit, "with %d components one collapses onto a few rows, so that number has no BIC; --sampler map prevents it", i+1)
	}
	if !model.Converged {
		p.Summary.Fail("expectation-maximisation did not converge, as when components overlap; ask for fewer")
	}
	return finish(p, "Gaussian mixture, by "+string(cmp.Or(m.Sampler, mixture.MaximumLikelihood)), model)
}

func (Mixture) predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, func(_ context.Context, m *mixture.Model, q query) (*fit.Prediction, error) {
		memberships, densities, err := m.Predict(q.X)
		q.Coder = &design.Coder{Classes: numbered("", m.Weights.RawMatrix().Cols)}
		out, err := q.outputs(memberships, err)
		if err == nil {
			out.Extra = []*table.Column{table.Numbers(fit.LogDensity, densities)}
		}
		return out, err
	})
}

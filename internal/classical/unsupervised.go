package classical

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/model/cluster"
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
func explore(ctx context.Context, job Job, standardize *bool, components Choice[int], want design.Demand) (*study, int, error) {
	k, kErr := components.positive("components")
	want.Units = units(standardize, false)
	p, err := prepare(ctx, job, want)
	if err := cmp.Or(kErr, err); err != nil {
		return nil, 0, err
	}
	if name, share := p.Dominant(); name != "" && want.Levels == design.EveryLevel {
		p.warn("in the columns' own units %s has %.4g%% of the variance, so it all but decides the result; add --standardize to let every column count alike", name, math.Floor(1000*share)/10)
	}
	return p, k, nil
}

var clustering = design.Demand{Task: fit.Clustering, Levels: design.EveryLevel, Sorted: true}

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

func restoreClusters(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, numeric(fitsClusters), func(*cluster.Model, query) columns { return columns{label: true, extra: []string{fit.Distance}} }, predictCluster)
}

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

func fitsClusters(m *cluster.Model, columns int) bool {
	return m.Anchors == nil && len(m.Owners) == 0 || vet.Shaped(m.Anchors, len(m.Owners), columns) && slices.Min(m.Owners) >= 0
}

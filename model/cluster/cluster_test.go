package cluster_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/model/cluster"
)

func TestKMeansReference(t *testing.T) {
	reftest.RunCases(t, "unsupervised.json", "kmeans_", func(t *testing.T, c reftest.Case) reftest.Values {
		x := mltest.Features(t, c)
		means := func(k float64) *cluster.Model {
			return reftest.Must(cluster.KMeans(t.Context(), x, cluster.KMeansSettings{Clusters: int(k), Restarts: 200}))
		}
		if !strings.HasSuffix(c.Name, "per_k") {
			m := means(mltest.Suffix(c.Name, "_k"))
			return reftest.Values{"inertia": {m.Inertia}, "sizes": mltest.Floats(m.Sizes...), "centres": m.Anchors.RawMatrix().Data,
				"silhouette": {reftest.Must(cluster.Silhouette(x, m.Labels))}}
		}
		v := reftest.Values{"k": c.Numbers(t, "k")}
		for _, k := range v["k"] {
			v["inertia"] = append(v["inertia"], means(k).Inertia)
		}
		return v
	})
}

func TestDBSCANReference(t *testing.T) {
	reftest.RunCases(t, "unsupervised.json", "dbscan_", func(t *testing.T, c reftest.Case) reftest.Values {
		s := cluster.DBSCANSettings{Radius: mltest.Suffix(c.Name, "eps_")}
		if strings.Contains(c.Setup, "at least 8") {
			s.MinPoints = 8
		}
		x := mltest.Features(t, c)
		m := reftest.Must(cluster.DBSCAN(t.Context(), x, s))
		cores, sizes := make([]float64, len(m.Sizes)), mltest.Floats(m.Sizes...)
		for _, owner := range m.Owners {
			cores[owner]++
		}
		if again, _, _ := m.Predict(x); !slices.Equal(again, m.Labels) {
			t.Error("the fitted rows are predicted other labels")
		}
		slices.SortFunc(cores, func(a, b float64) int { return cmp.Compare(b, a) })
		return reftest.Values{"clusters": mltest.Floats(len(m.Sizes)), "noise": {float64(len(m.Labels)) - floats.Sum(sizes)},
			"core_points": mltest.Floats(len(m.Owners)), "core_sizes": cores, "sizes": sizes}
	})
}

func TestHierarchyReference(t *testing.T) {
	reftest.RunCases(t, "unsupervised.json", "agglomerative_", func(t *testing.T, c reftest.Case) reftest.Values {
		s := cluster.HierarchySettings{Clusters: len(c.Numbers(t, "sizes")), Linkage: cluster.Linkage(strings.Split(c.Name, "_")[2])}
		m := reftest.Must(cluster.Hierarchy(t.Context(), mltest.Features(t, c), s))
		return reftest.Values{"sizes": mltest.Floats(m.Sizes...), "last_3_merge_heights": m.Heights[len(m.Heights)-3:]}
	})
}

func TestBadInput(t *testing.T) {
	_, err := cluster.KMeans(t.Context(), mat.NewDense(3, 1, []float64{1, 2, 3}), cluster.KMeansSettings{Clusters: 4})
	reftest.Refused(t, err, "4", "3")
	_, err = cluster.Hierarchy(t.Context(), mat.NewDense(1_000_000, 1, nil), cluster.HierarchySettings{Clusters: 1})
	reftest.Refused(t, err, "GiB", "means")
}

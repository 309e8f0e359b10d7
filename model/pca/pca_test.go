package pca_test

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/ml/mltest"
	"github.com/occam-bayes/occam/model/pca"
)

func TestReference(t *testing.T) {
	components := func(t *testing.T, c reftest.Case, s pca.Settings) (*mat.Dense, *pca.Model) {
		x := mltest.Features(t, c)
		return x, reftest.Must(pca.Fit(t.Context(), x, s))
	}
	reftest.RunCases(t, "unsupervised.json", "pca_", func(t *testing.T, c reftest.Case) reftest.Values {
		columns := mltest.Features(t, c).RawMatrix().Cols
		_, m := components(t, c, pca.Settings{Components: len(c.Numbers(t, "loadings")) / columns})
		n := len(c.Numbers(t, "variances"))
		return reftest.Values{"variances": m.Variances[:n], "loadings": mat.DenseCopyOf(m.Loadings).RawMatrix().Data,
			"variance_ratios": floats.ScaleTo(make([]float64, n), 1/floats.Sum(m.Variances), m.Variances[:n])}
	})
	reftest.RunCases(t, "unsupervised.json", "whitening_", func(t *testing.T, c reftest.Case) reftest.Values {
		x, m := components(t, c, pca.Settings{Components: 4, Whiten: true})
		steps := mat.NewDense(4, 4, nil)
		steps.Apply(func(i, j int, _ float64) float64 { return m.Mean[j] + map[bool]float64{true: 1}[i == j] }, steps)
		scores := reftest.Must(m.Transform(x))
		var covariance mat.SymDense
		stat.CovarianceMatrix(&covariance, scores, nil)
		return reftest.Values{"matrix": mat.DenseCopyOf(reftest.Must(m.Transform(steps)).T()).RawMatrix().Data,
			"first_3_rows": scores.RawMatrix().Data[:12], "covariance": mat.DenseCopyOf(&covariance).RawMatrix().Data}
	})
	reftest.RunCases(t, "unsupervised.json", "ppca_", func(t *testing.T, c reftest.Case) reftest.Values {
		v := reftest.Values{"k": c.Numbers(t, "k")}
		for _, k := range v["k"] {
			x, m := components(t, c, pca.Settings{Components: int(k)})
			v["noise_variance"] = append(v["noise_variance"], m.Noise(int(k)))
			v["log_likelihood"] = append(v["log_likelihood"], floats.Sum(reftest.Must(m.LogDensity(x))))
			reftest.Near(t, "the closed form", m.LogLikelihood(int(k)), v["log_likelihood"][len(v["log_likelihood"])-1], 1e-10)
		}
		return v
	})
	chosen := func(t *testing.T, c reftest.Case) reftest.Values {
		_, m := components(t, c, pca.Settings{})
		return reftest.Values{"k": mltest.Floats(subset.Sequence(len(m.Scores) + 1)[1:]...), "log_evidence": m.Scores, "best_k": mltest.Floats(m.Loadings.RawMatrix().Rows)}
	}
	reftest.RunCases(t, "unsupervised.json", "minka_", chosen)
	reftest.RunCases(t, "worked-examples.json", "minka_", func(t *testing.T, c reftest.Case) reftest.Values {
		if strings.HasSuffix(c.Name, "one_sample") {
			return chosen(t, c)
		}
		experiment := int(c.Name[len("minka_experiment_")] - '1')
		rows, columns := []int{100, 10, 60}[experiment], []int{10, 15, 100}[experiment]
		spectra, v := make([][]float64, 60), reftest.Values{"correct_of_60": {0}}
		for cells := range slices.Chunk(reftest.ReadTable(t, "../../examples/minka/"+c.Data).Matrix("experiment", "replication", "eigenvalue").RawMatrix().Data, 3) {
			if int(cells[0]) == experiment+1 {
				spectra[int(cells[1])-1] = append(spectra[int(cells[1])-1], cells[2])
			}
		}
		for _, spectrum := range spectra {
			k := 1 + floats.MaxIdx(pca.Evidence(append(spectrum, make([]float64, columns-len(spectrum))...), rows))
			if v["chosen_k"] = append(v["chosen_k"], float64(k)); k == 5 {
				v["correct_of_60"][0]++
			}
		}
		return v
	})
}

func TestEveryCriterionFindsAClearDimension(t *testing.T) {
	rng, x := seeded.Rand(1, 0), mat.NewDense(400, 8, nil)
	x.Apply(func(_, j int, _ float64) float64 { return rng.NormFloat64() * max(1, 12-4*float64(j)) }, x)
	for _, criterion := range []pca.Criterion{pca.ByEvidence, pca.ByBIC, pca.ByCrossValidation} {
		if k := reftest.Must(pca.Fit(t.Context(), x, pca.Settings{Criterion: criterion})).Loadings.RawMatrix().Rows; k != 3 {
			t.Errorf("%s finds %d components, want 3", criterion, k)
		}
	}
}

package occam_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/table"
)

func evidenceFault(name, file string) string {
	return filepath.Join("testdata", "faults", "evidence", name, file)
}

func fitEvidenceFault(t *testing.T, name, file string, seed uint64, s occam.Sampling) *fit.Fit {
	t.Helper()
	m := occam.Stan{File: evidenceFault(name, file), DataFile: evidenceFault(name, "data.json"), Sampling: s}
	return must(occam.Fit(t.Context(), nil, occam.Spec{Model: m, Seed: seed}))
}

// rightEvidence fails the test unless a fit has a reliable evidence within four of its errors of want.
func rightEvidence(t *testing.T, f *fit.Fit, want float64) *fit.Evidence {
	t.Helper()
	e := f.Summary.Evidence
	if e == nil || !e.Reliable || e.Error > 0.05 {
		t.Fatalf("the evidence is %+v: %q", e, f.Summary.Warnings)
	}
	within(t, "the log evidence", e.Log, want, 4*float64(e.Error)+0.005)
	return e
}

// noEvidence fails the test unless a fit has no evidence, for a reason with some phrase.
func noEvidence(t *testing.T, f *fit.Fit, phrase string) {
	t.Helper()
	if e := f.Summary.Evidence; e != nil {
		t.Errorf("there is an evidence, %+v", *e)
	}
	says(t, f.Summary.Warnings, phrase)
}

func compared(a, b *fit.Fit) (*fit.Comparison, error) {
	return occam.Compare(occam.Candidate{Name: "a", Fit: a}, occam.Candidate{Name: "b", Fit: b})
}

// elpdError is four Monte Carlo errors of an elpd of some tens of rows, from 4,000 draws.
// Few rows with an outlier need more draws.
const elpdError = 0.25

func TestEvidenceFaults(t *testing.T) {
	for name, c := range map[string]struct {
		seed     uint64
		sampling occam.Sampling
		rival    string // a program of the same data, which fits them worse
		rows     int
	}{
		"bound_max": {}, "censored_count": {rows: 40}, "censored_regression": {rows: 40}, "tobit_std": {rows: 40}, "spike_slab": {},
		"custom_kernel": {}, "refused_jacobian": {sampling: occam.Sampling{Draws: 8000}}, "refused_missing": {rows: 20}, "refused_truncation_loo": {rows: 30},
		"sens_raw": {seed: 2}, "sens_std_normal": {seed: 2}, "mixture_labels": {seed: 3, sampling: occam.Sampling{NoLOO: true}},
		"funnel_importance":       {seed: 7, sampling: occam.Sampling{Sampler: occam.Importance, NoLOO: true}},
		"conflict_modes":          {sampling: occam.Sampling{Sampler: occam.SMC}},
		"laplace_evidence":        {sampling: occam.Sampling{Evidence: fit.EvidenceLaplace, NoLOO: true, Draws: 500}, rival: "pooled.stan"},
		"refused_mixture_compare": {rival: "one.stan", rows: 50},
		"refused_zip_compare":     {rival: "pois.stan", rows: 40},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var file struct {
				Truth struct {
					Log                       *float64 `json:"log_evidence"`
					LOO, Wider, Narrower, Fit *float64
					Mu, Tau                   []float64
				}
			}
			if err := json.Unmarshal(must(os.ReadFile(evidenceFault(name, "truth.json"))), &file); err != nil {
				t.Fatal(err)
			}
			f, truth := fitEvidenceFault(t, name, "model.stan", c.seed, c.sampling), file.Truth
			if name == "mixture_labels" && f.Usable() != nil { // the chains found both labellings
				noEvidence(t, f, "not mixed")
				return
			}
			if truth.Log != nil {
				e := rightEvidence(t, f, *truth.Log)
				for what, pair := range map[*float64]*fit.Number{truth.Wider: e.Wider, truth.Narrower: e.Narrower, truth.Fit: e.Fit} {
					if what != nil {
						within(t, "a part of the evidence", *pair, *what, 0.1)
					}
				}
			}
			if truth.LOO != nil {
				within(t, "the elpd", f.Summary.LOO.ELPD, *truth.LOO, elpdError)
			}
			for name, want := range map[string][]float64{"mu": truth.Mu, "tau": truth.Tau} {
				if want != nil {
					p := parameter(t, f, name)
					within(t, name, p.Mean, want[0], 4*p.MCSEMean)
				}
			}
			if c.rows != 0 && (f.Data.Rows != c.rows || f.Summary.LOO.Rows != c.rows) {
				t.Errorf("there are %d rows, and %d are scored; want %d", f.Data.Rows, f.Summary.LOO.Rows, c.rows)
			}
			if c.rival != "" {
				best := must(compared(f, fitEvidenceFault(t, name, c.rival, 0, c.sampling))).Models
				if best[0].Name != "a" || !(best[1].LogBayesFactor < -5) {
					t.Errorf("the comparison is %+v", best)
				}
			}
		})
	}
}

func TestEvidenceOfAPriorThatSumsToZero(t *testing.T) {
	t.Parallel()
	noEvidence(t, fitEvidenceFault(t, "sum_to_zero", "model.stan", 2, occam.Sampling{NoLOO: true}), "improper")

	source := strings.Replace(string(must(os.ReadFile(evidenceFault("sum_to_zero", "model.stan")))), "y ~", "target += log(tau); y ~", 1)
	rightEvidence(t, fitted(t, nil, "", occam.Stan{Source: source, DataFile: evidenceFault("sum_to_zero", "data.json"), Sampling: occam.Sampling{NoLOO: true}}), -29.51953515085168)
}

func TestEvidenceOfShapesThatNoNormalFits(t *testing.T) {
	t.Parallel()
	rightEvidence(t, fitEvidenceFault(t, "funnel_importance", "model.stan", 1, occam.Sampling{NoLOO: true}), -31.365203801124867)
	rightEvidence(t, fitEvidenceFault(t, "mixture_labels", "model.stan", 1, occam.Sampling{Sampler: occam.Tempering, NoLOO: true, Draws: 500}), -211.31911325415115)
}

func TestEvidenceOfUnlikeMeasuresIsRefused(t *testing.T) {
	t.Parallel()
	const name = "compare_qualifiers"
	rows := must(table.ReadFile(evidenceFault(name, "table.csv"), table.Settings{}))
	quick := occam.Sampling{NoLOO: true}
	plain, weighted := fitEvidenceFault(t, name, "model.stan", 0, quick), fitEvidenceFault(t, name, "weighted.stan", 0, quick)
	formula := func(text string) *fit.Fit { return fitted(t, rows, text, occam.Regression{Sampling: quick}) }
	byWeights := formula("y | weights(w, scale = FALSE) ~ x")
	for _, other := range []*fit.Fit{weighted, byWeights, formula("y | cens(c) ~ x")} {
		_, err := compared(plain, other)
		reftest.Refused(t, err, "weights or censoring")
	}
	for _, pair := range [][2]*fit.Fit{{plain, formula("y ~ x")}, {weighted, byWeights}} {
		if c := must(compared(pair[0], pair[1])); math.IsNaN(float64(c.Models[1].LogBayesFactor)) {
			t.Errorf("like fits have no Bayes factor: %q", c.Warnings)
		}
	}
}

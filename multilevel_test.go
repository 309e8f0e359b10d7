package occam_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

type moments struct{ Mean, SD float64 }

// A multilevel is a model whose posterior is known by quadrature.
type multilevel struct {
	Name, Data, Formula     string
	Priors                  map[string]string
	LogEvidence             float64 `json:"log_evidence"`
	ELPD                    float64 `json:"exact_elpd_loo"`
	Parameters, Predictions map[string]moments
	Effects                 map[string]moments `json:"group_effects"`
}

func multilevels(t testing.TB) []multilevel {
	return reftest.Load[struct{ Models []multilevel }](t, "multilevel.json").Models
}

// ourName translates a name of the reference file.
func ourName(name string) string {
	name = strings.ReplaceAll(name, "Intercept", "intercept")
	switch parts := strings.SplitN(name, "_", 3); {
	case name == "intercept" || name == "sigma":
		return name
	case parts[0] == "sd":
		return "sd[" + parts[1] + ":" + parts[2] + "]"
	case parts[0] == "cor":
		return "cor[subject:intercept,days]"
	case strings.Contains(name, "["):
		return "r[" + strings.NewReplacer("[", "=", "]_", ":").Replace(name) + "]"
	}
	return "b[" + strings.Replace(name, "period", "factor(period)=", 1) + "]"
}

func (m multilevel) fit(t testing.TB, seed uint64, s occam.Sampling) *fit.Fit {
	model := occam.Regression{Sampling: s}
	if strings.HasSuffix(m.Name, "poisson") {
		model.Family = occam.Poisson
	}
	for _, name := range slices.Sorted(maps.Keys(m.Priors)) {
		of := strings.Replace(ourName(name), "cor[subject:intercept,days]", "cor", 1)
		model.Priors = append(model.Priors, of+" ~ "+strings.TrimPrefix(m.Priors[name], "half_"))
	}
	return must(occam.Fit(t.Context(), data(t, m.Data), occam.Spec{Formula: m.Formula, Model: model, Seed: seed}))
}

func TestMultilevelMoments(t *testing.T) {
	for _, m := range multilevels(t) {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			f := reloaded(m.fit(t, 1, occam.Sampling{}))
			if !f.Summary.Verdict.OK() {
				t.Error(f.Summary.Verdict.Problems)
			}
			maps.Copy(m.Parameters, m.Effects)
			for name, want := range m.Parameters {
				p := parameter(t, f, ourName(name))
				within(t, "the mean of "+p.Name, p.Mean, want.Mean, 4.5*p.MCSEMean)
				within(t, "the sd of "+p.Name, p.SD, want.SD, 4.5*want.SD/math.Sqrt(min(p.ESSTail, p.ESSBulk)))
			}
			if m.Predictions == nil {
				return
			}
			p := must(f.Predict(t.Context(), csv("days,subject\n0,999\n9,1000\n"), fit.PredictSettings{}))
			says(t, p.Warnings, "999")
			for i, name := range []string{"new_subject_day_0", "new_subject_day_9"} {
				want := m.Predictions[name]
				within(t, name, p.Value[i], want.Mean, 4*want.SD/math.Sqrt(2000))
				within(t, "the sd of "+name, p.SD[i], want.SD, 4*want.SD/math.Sqrt(4000))
			}
		})
	}
}

func TestMultilevelEvidenceAndItsError(t *testing.T) {
	const seeds = 20
	for _, m := range multilevels(t) {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			squares, stated, covered := 0.0, 0.0, 0
			for seed := range uint64(seeds) {
				e := m.fit(t, seed+1, occam.Sampling{NoLOO: true}).Summary.Evidence
				gap := float64(e.Log) - m.LogEvidence
				if squares, stated = squares+gap*gap/seeds, stated+float64(e.Error)/seeds; math.Abs(gap) <= 2*float64(e.Error) && e.Reliable {
					covered++
				}
			}
			rms := math.Sqrt(squares)
			if t.Logf("rms error %.4f, stated %.4f, covered %d of %d", rms, stated, covered, seeds); !(rms <= 0.07 && covered >= 16 && stated <= 2*rms) {
				t.Fail()
			}
		})
	}
}

func TestRefitReachesExactLOO(t *testing.T) {
	for _, m := range multilevels(t)[:3] {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			var elpd []float64
			for seed := range uint64(6) {
				l := m.fit(t, seed+1, occam.Sampling{Refit: true, NoEvidence: true}).Summary.LOO
				if elpd = append(elpd, float64(l.ELPD)); l.Unreliable != nil {
					t.Errorf("rows %v are still unreliable", l.Unreliable)
				}
			}
			mean, sd := stat.MeanStdDev(elpd, nil)
			t.Logf("elpd %.2f, with sd %.2f over seeds; exact %.2f", mean, sd, m.ELPD)
			// 4.03 is the 99% point of t with 5 degrees of freedom.
			within(t, "the elpd", mean, m.ELPD, 4.03*sd/math.Sqrt(6))
		})
	}
}

func TestSMCEvidenceOfAMultilevelModel(t *testing.T) {
	t.Parallel()
	m := multilevels(t)[0]
	e := m.fit(t, 1, occam.Sampling{Sampler: occam.SMC, NoLOO: true}).Summary.Evidence
	t.Logf("%.3f ± %.3f, exact %.3f", e.Log, e.Error, m.LogEvidence)
	within(t, "the log evidence", e.Log, m.LogEvidence, 3*min(float64(e.Error), 0.3))
}

// One subject of sleepstudy has outliers at both ends, which a guide built on
// each row's own curvature follows too closely.
func TestStudentSlopesMix(t *testing.T) {
	for seed := range uint64(3) {
		f := must(occam.Fit(t.Context(), data(t, "sleepstudy.csv"), occam.Spec{
			Formula: "reaction ~ days + (days | subject)", Model: occam.Regression{Family: occam.Student}, Seed: seed + 1}))
		if !f.Summary.Verdict.OK() {
			t.Errorf("seed %d:\n%s", seed+1, occam.Describe(f))
		}
	}
}

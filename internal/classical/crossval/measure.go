package crossval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/ml/merit"
	"github.com/occam-bayes/occam/internal/ml/weighting"
)

// pool joins the rows of some parts, which have the same classes.
func pool(parts []Score) (s Score) {
	for _, t := range parts {
		s.Rows, s.Averaged = s.Rows+t.Rows, s.Averaged+t.Averaged
		s.Classes, s.Labels, s.Guesses = t.Classes, append(s.Labels, t.Labels...), append(s.Guesses, t.Guesses...)
		from := t.numbers()
		for i, to := range s.numbers() {
			*to = append(*to, *from[i]...)
		}
	}
	return s
}

func (s *Score) numbers() []*[]float64 {
	return []*[]float64{&s.Weights, &s.Observed, &s.Predicted, &s.Q5, &s.Q95, &s.Baseline, &s.Probabilities, &s.Decisions, &s.LogDensity, &s.Distance}
}

// mean returns that of a term of each row, by their weights.
func (s *Score) mean(term func(i int) float64) float64 {
	var sum float64
	for i := range s.Rows {
		sum += weighting.Weight(s.Weights, i) * term(i)
	}
	return sum / weighting.TotalWeight(s.Weights, s.Rows)
}

func (s *Score) share(holds func(i int) bool) float64 {
	return s.mean(func(i int) float64 {
		if holds(i) {
			return 1
		}
		return 0
	})
}

func (s *Score) confusion() merit.Confusion {
	return merit.NewConfusion(s.Labels, s.Guesses, len(s.Classes), s.Weights)
}

// measure returns the scores of some parts together.
func measure(parts []Score) map[string]float64 {
	m, s := map[string]float64{}, pool(parts)
	if y := s.Observed; y != nil {
		m["rmse"], m["baseline_rmse"] = math.Sqrt(merit.WeightedMSE(y, s.Predicted, s.Weights)), math.Sqrt(merit.WeightedMSE(y, s.Baseline, s.Weights))
		m["mae"], m["r2"] = s.mean(func(i int) float64 { return math.Abs(y[i] - s.Predicted[i]) }), merit.R2(y, s.Predicted, s.Weights)
		if len(s.Q5) == s.Rows {
			m["coverage_90"] = s.share(func(i int) bool { return s.Q5[i] <= y[i] && y[i] <= s.Q95[i] })
		}
	}
	if s.Labels != nil {
		measureClasses(m, s, parts)
	}
	if s.LogDensity != nil {
		m["log_density"] = stat.Mean(s.LogDensity, s.Weights)
		measureErrors(m, parts)
	}
	if s.Distance != nil {
		m["rms_distance"] = floats.Norm(s.Distance, 2) / math.Sqrt(float64(s.Rows))
	}
	return m
}

func measureClasses(m map[string]float64, all Score, parts []Score) {
	k, confusion := len(all.Classes), all.confusion()
	if m["accuracy"] = confusion.Accuracy(); all.Probabilities != nil {
		m["log_loss"] = merit.LogLoss(all.Labels, mat.NewDense(all.Rows, k, all.Probabilities), all.Weights)
	}
	for _, s := range parts {
		share, commonest := weighting.TotalWeight(s.Weights, s.Rows)/weighting.TotalWeight(all.Weights, all.Rows), floats.MaxIdx(s.Rates)
		m["baseline_accuracy"] += share * s.share(func(i int) bool { return s.Labels[i] == commonest })
		m["baseline_log_loss"] -= share * s.mean(func(i int) float64 { return math.Log(s.Rates[s.Labels[i]]) })
	}
	each := map[string][]float64{}
	for c := range k {
		// A class is judged if some fit that knew it met it.
		knowing := slices.DeleteFunc(slices.Clone(parts), func(s Score) bool { return !s.Seen[c] })
		if k == 2 && c == 0 || k > 2 && !slices.ContainsFunc(knowing, func(s Score) bool { return slices.Contains(s.Labels, c) }) {
			continue
		}
		precision, recall, f1 := confusion.Rates(c)
		if math.IsNaN(precision) { // never predicted, which scikit-learn also counts as 0
			precision = 0
		}
		each["precision"], each["recall"], each["f1"] = append(each["precision"], precision), append(each["recall"], recall), append(each["f1"], f1)
		if all.Probabilities != nil || k == 2 && all.Decisions != nil {
			each["auc"] = append(each["auc"], auc(knowing, c))
		}
	}
	for name, values := range each {
		m[name] = stat.Mean(values, nil)
	}
}

// auc returns the mean AUC of a class over the parts that have one. The scores
// of different fits do not rank together, so they are pooled only if none has.
func auc(parts []Score, class int) float64 {
	var each []float64
	for _, s := range parts {
		if x := s.auc(class); !math.IsNaN(x) {
			each = append(each, x)
		}
	}
	if all := pool(parts); each == nil {
		return all.auc(class)
	}
	return stat.Mean(each, nil)
}

func (s *Score) auc(class int) float64 {
	scores := s.Decisions
	if s.Probabilities != nil {
		scores = mat.Col(nil, class, mat.NewDense(s.Rows, len(s.Classes), s.Probabilities))
	}
	return merit.AUC(s.Labels, class, scores, s.Weights)
}

package classical

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/model/svm"
	"github.com/occam-bayes/occam/table"
)

// SVM is the adapter of occam.SVM, which documents its fields.
type SVM struct {
	KernelChoice
	C             Choice[float64]
	HardMargin    bool
	Epsilon       *float64
	Probabilities bool
	ClassWeights  design.ClassWeights
	Standardize   *bool
}

// A machine holds one of its two models.
type machine struct {
	Classifier *svm.Classifier `json:"classifier"`
	Regression *svm.Regression `json:"regression"`
	// ByProbability says that the label is the most probable class. Otherwise the
	// pairs of classes vote.
	ByProbability bool `json:"by_probability,omitzero"`
}

func (m *machine) fits(columns, classes int) bool {
	if m.Regression != nil {
		return m.Regression.Fits(columns) && classes == 0
	}
	c := m.Classifier
	return c != nil && c.Fits(columns, classes) && (c.Calibration != nil || !m.ByProbability)
}

// Fit implements [Adapter].
func (m SVM) Fit(ctx context.Context, job Job) (*fit.Fit, error) {
	k, kernelErr := m.kernel()
	c, costErr := m.C.positive("c")
	p, err := prepare(ctx, job, learnerDemand(units(m.Standardize, true), design.BuiltIn, m.ClassWeights))
	if err := cmp.Or(kernelErr, costErr, err); err != nil {
		return nil, err
	}
	s, model := svm.Settings{Kernel: k, C: c, Weights: p.Balanced, Epsilon: m.Epsilon, Probabilities: m.Probabilities, Seed: job.Seed}, &machine{ByProbability: m.Probabilities}
	if m.HardMargin {
		s.C = math.Inf(1)
	}
	var shared svm.Machine
	title, loss := "Support vector classifier", "cross-validated error rate"
	switch {
	case m.HardMargin && (m.C.Fixed || m.C.Auto):
		err = fitting.Conflict("--c", "with --hard-margin")
	case p.Classes == nil && (m.Probabilities || m.HardMargin):
		err = fitting.Conflict("--probabilities or --hard-margin", "to a response of numbers; for classes, write factor("+p.Data.Response+")")
	case p.Classes != nil && m.Epsilon != nil:
		err = fitting.Conflict("--epsilon", "to a response of classes")
	case p.Classes == nil:
		if model.Regression, err = svm.Regress(ctx, p.X, p.Y(), s); err == nil {
			shared, title, loss = model.Regression.Machine, "Support vector regression", "cross-validated mse"
			p.metrics(map[string]float64{"bias": model.Regression.Bias, "epsilon": model.Regression.Epsilon})
		}
	default:
		if model.Classifier, err = svm.Classify(ctx, p.X, p.Labels, s); err == nil {
			if shared = model.Classifier.Machine; len(p.Classes) == 2 {
				p.metrics(map[string]float64{"bias": model.Classifier.Biases[0], "margin": model.Classifier.Margins[0]})
			}
		}
	}
	if err != nil {
		return nil, err
	}
	p.holds("the columns of the rows that are support vectors")
	p.kernel(shared.Kernel.String(), shared.Warnings, shared.Converged, "the solver did not converge; standardise the columns, or lower --c")
	p.metrics(map[string]float64{"c": shared.C, "dual_objective": shared.DualObjective, "support_vectors": float64(len(shared.Support)), "at_bound": float64(shared.AtBound)})
	p.choice("c", loss, true, 0, shared.Cs, shared.Losses, shared.C)
	if err := score(ctx, p, model, predictSVM, true); err != nil {
		return nil, err
	}
	return finish(p, title, model)
}

// Predictor implements [Adapter].
func (SVM) Predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, (*machine).fits, (*machine).columns, predictSVM)
}

// decision is the column of a row's signed distance from the boundary of two classes.
const decision = "decision"

func (m *machine) columns(q query) columns {
	if m.Regression != nil {
		return columns{value: true}
	}
	c := columns{label: true}
	if m.Classifier.Calibration != nil {
		c.classes = q.Classes
	}
	if len(q.Classes) == 2 {
		c.extra = []string{decision}
	}
	return c
}

func predictSVM(_ context.Context, m *machine, q query) (out *fit.Prediction, err error) {
	if m.Regression != nil {
		return values(m.Regression.Predict(q.X))
	}
	if out = new(fit.Prediction); m.Classifier.Calibration != nil {
		if out, err = q.outputs(m.Classifier.Probabilities(q.X)); err != nil {
			return nil, err
		}
	}
	if !m.ByProbability && len(q.Classes) > 2 {
		labels, err := m.Classifier.Predict(q.X)
		if err != nil {
			return nil, err
		}
		out.Label = subset.Pick(q.Classes, labels)
	}
	if len(q.Classes) == 2 {
		decisions, err := m.Classifier.Decisions(q.X)
		if err != nil {
			return nil, err
		}
		out.Extra = []*table.Column{table.Numbers(decision, decisions.RawMatrix().Data)}
		if !m.ByProbability {
			out.Label = nil
			for _, d := range decisions.RawMatrix().Data {
				out.Label = append(out.Label, q.Classes[slices.Index([]bool{false, true}, d > 0)])
			}
		}
	}
	return out, nil
}

package occam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/kernel"
	"github.com/occam-bayes/occam/model/gp"
	"github.com/occam-bayes/occam/model/kernelridge"
	"github.com/occam-bayes/occam/model/svm"
	"github.com/occam-bayes/occam/table"
)

// GP is Gaussian process regression. Its kernel's lengths and periods, whether
// given or learnt, are in the columns' own units.
type GP struct {
	Kernel    kernel.Kernel `json:"kernel,omitzero" help:"a ‹kernel›, such as 'rbf + periodic * matern32' or '2000 * rbf(length=5)' (default: the Matérn or rbf with most evidence)"`
	PerColumn bool          `json:"ard,omitzero" help:"give each column a length scale of its own"`
	Noise     float64       `json:"noise-variance,omitzero" help:"the variance of the noise (default: by the evidence)"`
	Inducing  int           `json:"inducing,omitzero" help:"approximate by this many inducing points, for tables too large for the exact process"`
	Restarts  int           `json:"restarts,omitzero" help:"the total number of starts (default 5, or 1 above 400 rows)"`
	Scaling
}

// Kind implements [Model].
func (GP) Kind() Kind {
	return Kind{Name: "gp", About: "Gaussian process regression", Example: "gp 'accel ~ times' mcycle.csv --kernel matern52"}
}

const notConverged = "the search for the kernel's parameters did not converge; simplify the kernel, or add restarts"

func kernelDemand(units design.Units) design.Demand {
	return design.Demand{Task: fit.Regression, Features: formula.Offsets, Intercept: design.Optional, Levels: design.EveryLevel, Units: units, Sorted: true}
}

func (m GP) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	written, err := covar.Parse(cmp.Or(m.Kernel.String(), "rbf"))
	if err != nil {
		return nil, err
	}
	// What is written in the columns' units keeps them, and the lengths left out
	// are then learnt for each column instead.
	units := m.units(true)
	freed := units == design.Standardised && written.HasUnits()
	if freed || units == design.Raw {
		units = design.Centred
	}
	p, err := prepare(ctx, t, spec, m, kernelDemand(units))
	if err != nil {
		return nil, err
	}
	if freed && len(p.Names) > 1 {
		written.FreeOfUnits()
		m.Kernel = kernel.MustParse(written.String())
	}
	model, err := gp.Fit(ctx, p.X, p.Y(), gp.Settings{Kernel: m.Kernel, PerColumn: m.PerColumn, NoIntercept: p.NoConstant,
		Noise: m.Noise, Inducing: m.Inducing, Restarts: m.Restarts, Seed: spec.Seed})
	if err != nil {
		return nil, err
	}
	shown, err := covar.Parse(model.Kernel.String())
	if err != nil {
		return nil, err
	}
	if units == design.Standardised {
		if shown.Unscale(p.Scaler.SD); !shown.Stationary() {
			note(p.Fit, "the linear and polynomial kernels are of the standardised columns")
		}
	}
	p.kernel(shown.Settled(-1), model.Warnings, model.Converged, notConverged)
	p.holds("the columns of the fitted rows, and weights that give their responses")
	p.point("noise_variance", model.Noise)
	for _, v := range p.Summary.Parameters {
		if !strings.Contains(v.Name, "[") {
			setMetric(p.Fit, v.Name, v.Estimate)
		}
	}
	setMetric(p.Fit, "log_marginal_likelihood", model.LogEvidence)
	p.Summary.Evidence = &fit.Evidence{Log: fit.Number(model.LogEvidence), Method: fit.EvidenceExact, Reliable: true}
	// The level is set to the mean, not integrated over.
	if model.Maximised || model.InducingRoot != nil || !p.NoConstant {
		p.Summary.Evidence.Method = fit.EvidenceMaximised
	}
	if model.InducingRoot != nil {
		note(p.Fit, "with inducing points the evidence is a lower bound, which more of them raise")
	}
	if err := score(ctx, p, model, func(_ context.Context, m *gp.Model, q query) (*fit.Prediction, error) { return values(m.Predict(q.X)) }, true); err != nil {
		return nil, err
	}
	return finish(p, "Gaussian process", model)
}

func (GP) predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, func(_ context.Context, m *gp.Model, q query) (*fit.Prediction, error) {
		at, err := m.Posterior(q.X)
		if err != nil {
			return nil, err
		}
		out, err := q.interval(at.Mean, at.LatentSD, m.Noise, math.Inf(1))
		if err == nil && q.Mean && q.Replicates > 0 { // whole functions, not each row apart
			draws, err := m.Draw(q.X, q.Replicates, q.Seed)
			if err != nil {
				return nil, err
			}
			for r := range out.Replicates {
				out.Replicates[r] = linalg.Of(draws).Row(r)
			}
		}
		return out, err
	})
}

var (
	kernelNumber = regexp.MustCompile(`(?:(\w+)=)?(\[[^\]]*\]|\b\d[\d.]*(?:e[-+]?\d+)?)`)
	kernelNames  = map[string]string{"": "signal_variance", "length": "length_scale"}
)

// kernel records a fitted kernel, with a parameter for each of its numbers.
func (p *study) kernel(k string, warnings []string, converged bool, cure string) {
	found, total, seen := kernelNumber.FindAllStringSubmatch(k, -1), map[string]int{}, map[string]int{}
	for _, match := range found {
		total[match[1]]++
	}
	for _, match := range found {
		numbers := strings.Split(strings.Trim(match[2], "[]"), ",")
		seen[match[1]]++
		for j, text := range numbers {
			var labels []string
			if total[match[1]] > 1 {
				labels = append(labels, strconv.Itoa(seen[match[1]]))
			}
			if len(numbers) > 1 {
				labels = append(labels, p.Names[j])
			}
			name := cmp.Or(kernelNames[match[1]], match[1])
			if labels != nil {
				name += "[" + strings.Join(labels, ":") + "]"
			}
			x, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
			p.point(name, x)
		}
	}
	note(p.Fit, "the kernel is %s", regexp.MustCompile(`\d+\.\d{5,}(e[-+]?\d+)?`).ReplaceAllStringFunc(k, func(text string) string {
		x, _ := strconv.ParseFloat(text, 64)
		return fmt.Sprintf("%.4g", x)
	}))
	if p.Summary.Warnings = append(p.Summary.Warnings, warnings...); !converged {
		p.Summary.Fail(cure)
	}
}

// KernelChoice is the kernel of a machine that has no variance to learn.
type KernelChoice struct {
	Kernel kernel.Kernel `json:"kernel,omitzero" help:"a ‹kernel›, such as linear or 'polynomial(degree=2)' (default rbf)"`
	Gamma  float64       `json:"gamma,omitzero" help:"the gamma of exp(−gamma‖x − x′‖²), or of a polynomial (default: chosen)"`
}

func (k KernelChoice) kernel() (kernel.Kernel, error) {
	if k.Gamma == 0 {
		return k.Kernel, nil
	}
	name, args, _ := strings.Cut(strings.TrimSuffix(cmp.Or(k.Kernel.String(), "rbf"), ")"), "(")
	if name != "rbf" && name != "polynomial" || strings.ContainsAny(args, "()") {
		return k.Kernel, errors.New("--gamma applies to one rbf or polynomial kernel; in an expression, write rbf(gamma=…)")
	}
	return kernel.Parse(fmt.Sprintf("%s(%sgamma=%v)", name, strings.TrimPrefix(args+", ", ", "), k.Gamma))
}

// KernelRidge is kernel ridge regression, about the mean of the response.
type KernelRidge struct {
	KernelChoice
	Lambda Choice[float64] `json:"lambda,omitzero" help:"the penalty, a ‹number› or auto (default: by the evidence)"`
	Scaling
}

// Kind implements [Model].
func (KernelRidge) Kind() Kind {
	return Kind{Name: "kernel-ridge", About: "kernel ridge regression", Example: "kernel-ridge 'accel ~ times' mcycle.csv"}
}

// positive returns a choice's number, or 0 to leave it open.
func positive[T int | float64](flag string, c Choice[T]) (T, error) {
	x, fixed := c.Value()
	if fixed && (x <= 0 || math.IsNaN(float64(x))) {
		return 0, fmt.Errorf("--%s %v: give a number above 0, or auto", flag, x)
	}
	return x, nil
}

func (m KernelRidge) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	k, kernelErr := m.kernel()
	lambda, lambdaErr := positive("lambda", m.Lambda)
	written, err := covar.Parse(cmp.Or(k.String(), "rbf"))
	if err := cmp.Or(kernelErr, lambdaErr, err); err != nil {
		return nil, err
	}
	units := m.units(true)
	p, err := prepare(ctx, t, spec, m, kernelDemand(units))
	if err != nil {
		return nil, err
	}
	// Settings that leave nothing open spell out the textbook estimator, if the
	// columns are raw or the kernel has its own constant. It suits only a response near 0.
	textbook := lambda > 0 && len(written.Learnt()) == 0 && (units == design.Raw || written.HasIntercept()) && !p.FarFromZero()
	intercept := !p.NoConstant && !textbook
	if !intercept {
		note(p.Fit, "no intercept is added, as in scikit-learn's KernelRidge")
	} else if units == design.Raw {
		if p, err = prepare(ctx, t, spec, m, kernelDemand(design.Centred)); err != nil {
			return nil, err
		}
	}
	model, err := kernelridge.Fit(ctx, p.X, p.Y(), kernelridge.Settings{Kernel: k, Lambda: lambda, Intercept: intercept, Seed: spec.Seed})
	if err != nil {
		return nil, err
	}
	p.kernel(model.Kernel.String(), model.Warnings, model.Converged, notConverged)
	p.holds("the columns of the fitted rows, and weights that give their responses")
	setMetric(p.Fit, "lambda", model.Lambda)
	p.choice("lambda", "log evidence", false, 0, model.Lambdas, model.LogEvidences, model.Lambda)
	if err := score(ctx, p, model, predictKernelRidge, true); err != nil {
		return nil, err
	}
	return finish(p, "Kernel ridge regression", model)
}

func (KernelRidge) predictor(f *fit.Fit) (fit.Predictor, error) {
	return restore(f, predictKernelRidge)
}

func predictKernelRidge(_ context.Context, m *kernelridge.Model, q query) (*fit.Prediction, error) {
	return values(m.Predict(q.X))
}

// SVM is a support vector machine, for classes or numbers.
type SVM struct {
	KernelChoice
	C             Choice[float64] `json:"c,omitzero" help:"the cost of violating the margin, a ‹number› or auto (default: by cross-validation)"`
	HardMargin    bool            `json:"hard-margin,omitzero" help:"allow no violation of the margin"`
	Epsilon       *float64        `json:"epsilon,omitzero" help:"for numbers: the error that costs nothing (default: a tenth of the response's standard deviation)"`
	Probabilities bool            `json:"probabilities,omitzero" help:"for classes: calibrate probabilities, at five times the cost"`
	Balancing
	Scaling
}

// Kind implements [Model].
func (SVM) Kind() Kind {
	return Kind{Name: "svm", About: "a support vector machine, for classes or numbers", Example: "svm 'diagnosis ~ .' breast_cancer.csv --probabilities"}
}

// A machine holds one of its two models.
type machine struct {
	Classifier *svm.Classifier `json:"classifier"`
	Regression *svm.Regression `json:"regression"`
	// ByProbability says that the label is the most probable class. Otherwise the
	// pairs of classes vote.
	ByProbability bool `json:"by_probability,omitzero"`
}

func (m *machine) Fits(columns, classes int) bool {
	if m.Regression != nil {
		return m.Regression.Fits(columns) && classes == 0
	}
	c := m.Classifier
	return c != nil && c.Fits(columns, classes) && (c.Calibration != nil || !m.ByProbability)
}

func (m SVM) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	k, kernelErr := m.kernel()
	c, costErr := positive("c", m.C)
	p, err := prepare(ctx, t, spec, m, learnerDemand(m.units(true), design.BuiltIn))
	if err := cmp.Or(kernelErr, costErr, err); err != nil {
		return nil, err
	}
	s, model := svm.Settings{Kernel: k, C: c, Weights: p.Balanced, Epsilon: m.Epsilon, Probabilities: m.Probabilities, Seed: spec.Seed}, &machine{ByProbability: m.Probabilities}
	if m.HardMargin {
		s.C = math.Inf(1)
	}
	var shared svm.Machine
	title, loss := "Support vector classifier", "cross-validated error rate"
	switch {
	case m.HardMargin && m.C != (Choice[float64]{}):
		err = errConflict("--c", "with --hard-margin")
	case p.Classes == nil && (m.Probabilities || m.HardMargin):
		err = errConflict("--probabilities or --hard-margin", "to a response of numbers; for classes, write factor("+p.Data.Response+")")
	case p.Classes != nil && m.Epsilon != nil:
		err = errConflict("--epsilon", "to a response of classes")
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

func (SVM) predictor(f *fit.Fit) (fit.Predictor, error) { return restore(f, predictSVM) }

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
		out.Extra = []*table.Column{table.Numbers("decision", decisions.RawMatrix().Data)}
		if !m.ByProbability {
			out.Label = nil
			for _, d := range decisions.RawMatrix().Data {
				out.Label = append(out.Label, q.Classes[slices.Index([]bool{false, true}, d > 0)])
			}
		}
	}
	return out, nil
}

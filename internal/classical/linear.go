package classical

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical/design"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/model/linear"
)

func coefficientNeeds(standardize *bool, byDefault bool) across.Needs {
	return across.Needs{Sharing: formula.Sharing{Baselines: true}, Standardized: units(standardize, byDefault) == design.Standardised}
}

// coefficientNames returns those of the intercept and the slopes, for one of several responses or classes if that is named.
func (p *study) coefficientNames(of string) []string {
	names, prefix := []string{"intercept"}, ""
	if of != "" {
		names[0], prefix = "intercept["+of+"]", of+":"
	}
	for _, name := range p.Names {
		names = append(names, "b["+prefix+name+"]")
	}
	return names
}

func listed(c linear.Coefficients) []float64 { return append([]float64{c.Intercept}, c.Slopes...) }

func (p *study) coefficients(of string, c linear.Coefficients, se *linear.Coefficients) {
	estimates, errors := listed(c), slices.Repeat([]float64{math.NaN()}, 1+len(c.Slopes))
	if se != nil {
		errors = listed(*se)
	}
	for j, name := range p.coefficientNames(of) {
		if j > 0 || p.Coded.Intercept {
			p.Summary.Parameters = append(p.Summary.Parameters, fit.PointParameter(name, estimates[j], errors[j]))
		}
	}
	if remark := "the coefficients are those of the standardised columns"; p.Scaler != nil && !slices.Contains(p.Summary.Notes, remark) {
		p.note("%s", remark)
	}
}

func (p *study) tests(of string, c linear.Coefficients) {
	first := 1
	if p.Coded.Intercept {
		first = 0
	}
	values := listed(c)[first:]
	p.addTable("tests", "Two-sided tests that a coefficient is zero", p.coefficientNames(of)[first:], []string{"p-value"}, mat.NewDense(len(values), 1, values))
}

func (p *study) report(r linear.Report) {
	for _, w := range r.Warnings {
		if !slices.Contains(p.Summary.Warnings, w) {
			p.warn("%s", w)
		}
	}
	for _, problem := range r.Problems {
		p.Summary.Fail(problem)
	}
}

func (p *study) curve(over string, c *linear.Curve, best float64) {
	if c != nil && c.Evidence {
		p.choice(over, "log evidence", false, 0, c.Values, c.Scores, best)
	} else if c != nil {
		p.choice(over, "cross-validated mse", true, 0, c.Values, c.Scores, best)
	}
}

func fitsUncertainty(u linear.Uncertainty, columns int) bool {
	return len(u.Centre) == columns && vet.Shaped(u.Root, columns+1, -1)
}

package occam

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// Regression is a Bayesian regression, perhaps multilevel. docs/formulas.md
// describes its families and priors.
type Regression struct {
	Family Family `json:"family,omitzero" help:"the response's ‹family›:"`
	Link   Link   `json:"link,omitzero" help:"the ‹link›:"`
	// Priors replace the defaults, as in "b ~ normal(0, 1)".
	Priors    []string `json:"prior,omitzero" help:"a ‹prior›, such as 'b ~ normal(0, 1)' or 'sd[subject:days] ~ exponential(1)'; may be repeated"`
	PriorOnly bool     `json:"prior-only,omitzero" help:"ignore the response, to see what the priors imply"`
	// NonLinear and Matrices are described in docs/structure.md.
	NonLinear bool     `json:"nonlinear,omitzero" help:"the formula is arithmetic on parameters that have formulas and priors of their own"`
	Matrices  []string `json:"matrix,omitzero" help:"a square CSV that the formula names, as ‹NAME=FILE›; may be repeated"`

	Sampling
}

// A Family is a distribution of the response. Several responses may each have
// their own, as in "gaussian; k=poisson".
type Family string

// Choices lists the families, for help.
func (Family) Choices() string {
	return strings.Join(family.Names(), ", ") + " (default: gaussian for numbers)"
}

// Set adds a flag's value, such as "k=poisson" for one of several responses.
func (f *Family) Set(text string) error {
	*f = Family(regression.Choose(string(*f), text))
	return nil
}

// The families. The zero value is Gaussian for numbers, Bernoulli for two labels,
// Binomial with trials() and Lognormal with Surv().
const (
	Gaussian                Family = "gaussian"
	Student                 Family = "student"
	Lognormal               Family = "lognormal"
	Gamma                   Family = "gamma"
	Beta                    Family = "beta"
	Bernoulli               Family = "bernoulli"
	Binomial                Family = "binomial"
	Poisson                 Family = "poisson"
	NegBinomial             Family = "negbinomial"
	ZeroInflatedPoisson     Family = "zero_inflated_poisson"
	ZeroInflatedNegBinomial Family = "zero_inflated_negbinomial"
	Ordinal                 Family = "ordinal"
	Categorical             Family = "categorical"
)

// A Link maps the response's mean to the scale on which the model is linear.
type Link string

// Choices lists the links, for help.
func (Link) Choices() string {
	return strings.Join(family.LinkNames(), ", ") + " (default: the family's)"
}

// Set is as [Family.Set].
func (l *Link) Set(text string) error {
	*l = Link(regression.Choose(string(*l), text))
	return nil
}

// The links. The zero value is the family's usual one.
const (
	Identity Link = "identity"
	Log      Link = "log"
	Logit    Link = "logit"
	Probit   Link = "probit"
)

// Kind implements [Model].
func (Regression) Kind() Kind {
	return Kind{Name: formulaKind, About: "a Bayesian regression, perhaps multilevel",
		Example: "'reaction ~ days + (days | subject)' sleepstudy.csv",
		Traits:  fit.Traits{Groups: true, Noise: fit.SimulatedNoise}}
}

// Program returns the Stan program that the regression is fitted by, and its data.
func (m Regression) Program(t *table.Table, formula string) (source string, data stan.Values, err error) {
	return m.request().Program(context.Background(), t, formula)
}

func (m Regression) request() regression.Request {
	return regression.Request{Family: string(m.Family), Link: string(m.Link), Priors: m.Priors, PriorOnly: m.PriorOnly,
		NonLinear: m.NonLinear, Matrices: m.Matrices, Sampling: m.Sampling}
}

// Parsed returns the spec's formula, as its model reads it beside a table. Of several
// responses it is the first one's, which knows the others.
func (s Spec) Parsed(t *table.Table) (*formula.Formula, error) {
	model, err := s.model()
	if m, ok := model.(Regression); ok && err == nil {
		return m.request().Formula(t, s.Formula)
	}
	return formula.Parse(s.Formula)
}

func (m Regression) withoutFolders(bool) Model {
	m.Matrices = slices.Clone(m.Matrices)
	for k, given := range m.Matrices {
		name, path, _ := strings.Cut(given, "=")
		m.Matrices[k] = name + "=" + filepath.Base(path)
	}
	return m
}

func (m Regression) fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	return m.request().Fit(ctx, t, spec.run())
}

func (Regression) predictor(f *fit.Fit) (fit.Predictor, error) { return regression.Revive(f) }

func (m Regression) simulate(ctx context.Context, t *table.Table, run fitting.Run, n int) (bayes.Simulator, error) {
	return m.request().Simulator(ctx, t, run, n)
}

func (m Regression) sampling() Sampling { return m.Sampling }

func (m Regression) with(s Sampling) Model {
	m.Sampling = s
	return m
}

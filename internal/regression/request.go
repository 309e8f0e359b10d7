package regression

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// A Request is what a user asks of a regression, beside its formula and table.
type Request struct {
	Family, Link string
	Priors       []string
	PriorOnly    bool
	NonLinear    bool
	Matrices     []string // each NAME=FILE
	Sampling     bayes.Sampling
}

// Written returns a formula with what the request's settings add to it.
func (r Request) Written(text string) string {
	if r.NonLinear {
		return formula.NonLinear(text)
	}
	return text
}

// giveMatrices replaces formulas with ones that have the matrices which they name.
func (r Request) giveMatrices(all []*formula.Formula) error {
	squares := map[string]formula.Square{}
	for _, given := range r.Matrices {
		name, path, ok := strings.Cut(given, "=")
		if _, twice := squares[name]; !ok || twice || !slices.ContainsFunc(all, func(f *formula.Formula) bool { return f.Mentions(name) }) {
			return fmt.Errorf("--matrix %q: give NAME=FILE, once for each name that the formula has, as in (1 | gr(g, cov = NAME))", given)
		}
		t, err := table.ReadFile(path, table.Settings{Header: true})
		if err == nil {
			squares[name], err = formula.NewSquare(t)
		}
		if err != nil {
			return fmt.Errorf("--matrix %s: %w", given, err)
		}
	}
	for k, f := range all {
		all[k] = f.WithSquares(squares)
	}
	return nil
}

// Formula returns a formula as it is written, or if it has several responses, as [Request.Parse] does.
func (r Request) Formula(t *table.Table, text string) (*formula.Formula, error) {
	if s, err := r.split(t, text); err == nil && len(s.Responses) == 1 {
		all := make([]*formula.Formula, 1)
		if all[0], err = formula.Parse(r.Written(text)); err == nil {
			err = r.giveMatrices(all)
		}
		return all[0], err
	}
	f, _, err := r.Parse(t, text)
	return f, err
}

// Parse returns the formula as it is fitted to t, and the columns of t that it may read.
// Of several responses it returns the first one's, which knows the others.
func (r Request) Parse(t *table.Table, text string) (*formula.Formula, *table.Table, error) {
	s, err := r.split(t, text)
	if err != nil {
		return nil, nil, err
	}
	all := make([]*formula.Formula, 1)
	if len(s.Responses) > 1 {
		all, err = r.parseSeveral(t, s)
	} else if all[0], t, err = r.parseOne(t, text); err == nil {
		err = r.giveMatrices(all)
	}
	if err != nil {
		return nil, nil, err
	}
	return all[0], t, nil
}

func (r Request) parseOne(t *table.Table, text string) (*formula.Formula, *table.Table, error) {
	f, err := formula.Parse(r.Written(text))
	if err != nil {
		return nil, nil, err
	}
	if !f.HasResponse() {
		return nil, nil, errors.New("a regression needs a response before the ~; for columns alone, choose a kind such as pca or kmeans")
	}
	if takesTrials(r.Family) {
		if f, err = f.Binomial(t); err != nil {
			return nil, nil, err
		}
	}
	if r.PriorOnly {
		return f.WithoutResponse(t)
	}
	return f, t, nil
}

func (r Request) build(ctx context.Context, t *table.Table, run fitting.Run) (*Model, *formula.Coding, error) {
	f, t, err := r.Parse(t, run.Formula)
	if err != nil {
		return nil, nil, err
	}
	coding, design, err := run.Shared.Learn(f, t, false)
	if err != nil {
		return nil, nil, err
	}
	if err := coding.CheckWeights(t, design); err != nil {
		return nil, nil, err
	}
	m, err := newModel(ctx, design, t, r.settings(f))
	return m, coding, err
}

func (r Request) settings(f *formula.Formula) settings {
	return settings{Family: r.Family, Link: r.Link, Priors: r.Priors, Survival: f.Survival(), Unguided: r.PriorOnly || r.method().FromPrior}
}

// author returns the model of a formula of any number of responses.
func (r Request) author(ctx context.Context, t *table.Table, run fitting.Run) (author, error) {
	switch s, err := r.split(t, run.Formula); {
	case err != nil:
		return nil, err
	case len(s.Responses) > 1:
		return r.buildJoint(ctx, t, s, run)
	}
	m, _, err := r.build(ctx, t, run)
	return m, err
}

// method returns the way of fitting. Inference reports a fault in its settings.
func (r Request) method() bayes.Method {
	m, _ := bayes.Choose(bayes.Sampling{Sampler: r.Sampling.Sampler})
	return m
}

// rows returns the rows of the design that the likelihood takes: nil is all.
func (r Request) rows() []int {
	if r.PriorOnly {
		return []int{}
	}
	return nil
}

// Program returns the Stan program that a formula is fitted by, and its data.
func (r Request) Program(ctx context.Context, t *table.Table, text string) (source string, data stan.Values, err error) {
	m, err := r.author(ctx, t, fitting.Run{Formula: text})
	if err != nil {
		return "", nil, err
	}
	source, data = m.Program(r.rows())
	return source, data, nil
}

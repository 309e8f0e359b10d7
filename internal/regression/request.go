package regression

import (
	"context"
	"errors"
	"fmt"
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

// withMatrices reads the matrices that a formula names.
func (r Request) withMatrices(f *formula.Formula) (*formula.Formula, error) {
	squares := map[string]formula.Square{}
	for _, given := range r.Matrices {
		name, path, ok := strings.Cut(given, "=")
		if _, twice := squares[name]; !ok || twice || !f.Mentions(name) {
			return nil, fmt.Errorf("--matrix %q: give NAME=FILE, once for each name that the formula has, as in (1 | gr(g, cov = NAME))", given)
		}
		t, err := table.ReadFile(path, table.Settings{Header: true})
		if err == nil {
			squares[name], err = formula.NewSquare(t)
		}
		if err != nil {
			return nil, fmt.Errorf("--matrix %s: %w", given, err)
		}
	}
	return f.WithSquares(squares), nil
}

// Parse returns the formula as it is fitted to t, and the columns of t that it may read.
func (r Request) Parse(t *table.Table, text string) (*formula.Formula, *table.Table, error) {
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
	if f, err = r.withMatrices(f); err != nil {
		return nil, nil, err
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
	m, err := newModel(ctx, design, t, settings{
		Family: r.Family, Link: r.Link, Priors: r.Priors, Survival: f.Survival(), Unguided: r.PriorOnly || r.method().FromPrior || design.Curve != nil,
	})
	return m, coding, err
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
	m, _, err := r.build(ctx, t, fitting.Run{Formula: text})
	if err != nil {
		return "", nil, err
	}
	source, data = m.Program(r.rows())
	return source, data, nil
}

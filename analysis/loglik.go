package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// WithLogLik returns a fit's draws with log_lik[i], the weighted log likelihood of
// the i-th fitted row. t is the fitted table, or nil to look for it.
func WithLogLik(ctx context.Context, f *fit.Fit, t *table.Table) (_ *posterior.Draws, err error) {
	defer f.Guard(&err)
	const name = "log_lik"
	if f.Draws == nil {
		return nil, errors.New("the fit has no draws")
	}
	if slices.ContainsFunc(f.Draws.Variables, func(v density.Variable) bool { return spell.Base(v.Name) == name }) {
		return f.Draws, nil
	}
	model, ok, err := fitting.Ability[interface {
		LogLik(context.Context, *posterior.Draws, *table.Table) ([]float64, error)
	}](f)
	switch {
	case err != nil:
		return nil, err
	case f.Traits.Program:
		return nil, errors.New("a Stan program says itself what a row is; give it a vector log_lik in generated quantities")
	case !ok || f.Data == nil || f.Data.Response == "":
		return nil, fmt.Errorf("this %s fit has no pointwise log likelihood", f.Summary.Kind)
	case t == nil:
		t, err = FittedRows(f)
	default:
		t, err = FittedIn(f, t)
	}
	if err != nil {
		return nil, err
	}
	if err := memory.Afford(2*float64(t.Len()+len(f.Draws.Variables))*float64(f.Draws.Len()), fmt.Sprintf("the log likelihood of %d rows in %d draws", t.Len(), f.Draws.Len()), "fit with fewer --draws"); err != nil {
		return nil, err
	}
	values, err := model.LogLik(ctx, f.Draws, t)
	if err != nil {
		return nil, err
	}
	d := *f.Draws
	d.Values, d.Variables = slices.Concat(d.Values, values), slices.Clone(d.Variables)
	for i := range len(values) / d.Len() {
		d.Variables = append(d.Variables, density.Variable{Name: fmt.Sprintf("%s[%d]", name, i+1), Role: density.Generated})
	}
	return &d, nil
}

package occam

import (
	"context"
	"fmt"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical"
	"github.com/occam-bayes/occam/table"
)

// Scaling is the setting that the classical models share.
type Scaling struct {
	// Standardize centres each column of the design, and divides it by its
	// standard deviation with divisor n. Nil means the kind's default. A model that
	// passes through the origin has its columns divided, but not centred.
	Standardize *bool `json:"standardize,omitzero" help:"centre and scale the columns (default: on for ridge, lasso, basis, kernel-ridge, gp, svm, knn, mlp and rnn)"`
}

// Balancing is the setting that the classifiers share.
type Balancing struct {
	ClassWeights ClassWeights `json:"class-weights,omitzero" help:"for classes: the ‹weights› balanced give every class the same total weight (default: none)"`
}

// ClassWeights is a way to weigh classes. The zero value leaves the rows' weights alone.
type ClassWeights string

// Balanced weighs each row by the inverse of its class's share.
const Balanced ClassWeights = "balanced"

// A classicalModel is fitted by an adapter of its settings.
type classicalModel interface {
	Kind() Kind
	adapter() classical.Adapter
}

func fitClassical(ctx context.Context, m classicalModel, t *table.Table, spec Spec) (*fit.Fit, error) {
	f, err := formula.Parse(spec.Formula)
	kind := m.Kind()
	switch {
	case err != nil:
		return nil, err
	case kind.Input == Supervised && !f.HasResponse():
		return nil, fmt.Errorf("%s needs a response before the ~, as in: %s", kind.Name, kind.Example)
	case kind.Input == Unsupervised && f.HasResponse():
		return nil, fmt.Errorf("%s takes no response; list its columns after the ~, as in '~ a + b' or '~ . - label'", kind.Name)
	}
	return classical.Fit(ctx, m.adapter(), classical.Job{Kind: kind.Name, Table: t, Formula: f, Shared: spec.shared, Seed: spec.Seed, Threads: spec.Threads})
}

func choice[T int | float64](c Choice[T]) classical.Choice[T] {
	return classical.Choice[T]{Value: c.value, Fixed: c.fixed, Auto: c.auto}
}

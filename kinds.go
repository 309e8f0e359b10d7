package occam

import (
	"context"
	"fmt"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// Models returns a model of every kind, with default settings.
func Models() []Model {
	return []Model{
		Regression{},
		Stan{},
		OLS{}, GLM{}, Ridge{}, Lasso{}, Basis{},
		KernelRidge{}, GP{}, SVM{},
		KNN{}, Tree{}, MLP{}, RNN{},
		PCA{}, KMeans{}, Mixture{}, DBSCAN{}, HClust{},
	}
}

// A Model is a kind of model with its settings: one of the structs that
// [Models] lists. Its zero value is ready to use.
//
// A field with a help tag is also a flag of the command line, under its JSON
// name, so a kind accepts exactly the settings that apply to it.
type Model interface {
	Kind() Kind

	// fit need not set the summary's kind, formula and rows, the origin or the
	// predictor.
	fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error)
	// predictor rebuilds a predictor from what fit stored. The fit may come from
	// a damaged file.
	predictor(f *fit.Fit) (fit.Predictor, error)
}

// A Kind describes a family of models.
type Kind struct {
	Name    string // on the command line and in a fit's summary
	About   string // a few words
	Example string // the arguments of an occam fit command
	Input   Input

	Traits fit.Traits // of its fits
}

// An Input is what a kind of model is fitted to.
type Input uint8

// The inputs of a model.
const (
	Supervised   Input = iota // a formula with a response, and a table
	Unsupervised              // a formula of columns alone, and a table
	NoTable                   // what its own settings name
)

// formulaKind is the kind of a [Spec] that has no model.
const formulaKind = "formula"

func modelNamed(name string) (Model, error) {
	var names []string
	for _, m := range Models() {
		if m.Kind().Name == name {
			return m, nil
		}
		names = append(names, m.Kind().Name)
	}
	return nil, fmt.Errorf("there is no model of kind %q; the kinds are %s", name, spell.List(names))
}

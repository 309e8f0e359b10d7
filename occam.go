// Package occam fits, saves, loads and predicts with every kind of model that
// the occam command has.
//
// A [Spec] describes a fit: a [Model], which is a struct of the settings that
// apply to its kind, with a formula and a seed. [Fit] returns a [fit.Fit], which
// has the summary and can predict and save itself. [Load] reads it back.
//
// A program that only samples Stan programs or its own densities can import
// packages stan and mcmc instead, and link much less.
package occam

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/show/render"
	"github.com/occam-bayes/occam/table"
)

// Fit fits a model to the rows of t, which is nil for a [Stan] program. When ctx
// is cancelled it stops promptly and returns the context's error.
func Fit(ctx context.Context, t *table.Table, spec Spec) (*fit.Fit, error) {
	model, err := spec.model()
	if err != nil {
		return nil, err
	}
	kind := model.Kind()
	switch {
	case kind.Input == NoTable && (t != nil || spec.Formula != ""):
		return nil, fmt.Errorf("a %s model takes no formula or table", kind.Name)
	case kind.Input != NoTable && (t == nil || spec.Formula == ""):
		return nil, fmt.Errorf("a %s model needs a formula and a table", kind.Name)
	case spec.Threads < 0:
		return nil, errors.New("the number of threads cannot be negative")
	case spec.KeepData && spec.NoData:
		return nil, fitting.Conflict("--keep-data", "with --no-data")
	}
	recorded, err := json.Marshal(spec.recorded())
	if err != nil {
		return nil, err
	}
	f, err := model.fit(ctx, t, spec)
	if err != nil {
		return nil, err
	}
	f.Origin = fit.Origin{Version: Version(), Kernels: Kernels(), Spec: recorded}
	f.Summary.Formula = cmp.Or(f.Summary.Formula, spec.Formula)
	if f.Summary.Warnings == nil {
		f.Summary.Warnings = []string{}
	}
	if f.Data != nil {
		f.Summary.Rows = cmp.Or(f.Summary.Rows, f.Data.Rows)
	}
	f = fitting.Refer(f, t, spec.keep())
	attach(f, model)
	return f, nil
}

// Load reads a fit that [fit.Fit.Save] or occam fit -o wrote, ready to predict.
func Load(path string) (*fit.Fit, error) {
	f, err := fit.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := revive(f); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Read is [Load] for a file's contents, of the given size.
func Read(r io.ReaderAt, size int64) (*fit.Fit, error) {
	f, err := fit.Read(r, size)
	if err != nil {
		return nil, err
	}
	if err := revive(f); err != nil {
		return nil, err
	}
	return f, nil
}

func revive(f *fit.Fit) error {
	model, err := modelNamed(f.Summary.Kind)
	if f.Origin.Spec == nil { // not made by Fit: it is only a summary and draws
		if err == nil {
			f.Traits = model.Kind().Traits
		}
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w: this one has no model of kind %q; upgrade occam", fit.ErrNewer, f.Summary.Kind)
	}
	var spec Spec
	if err := json.Unmarshal(f.Origin.Spec, &spec); err != nil {
		return fmt.Errorf("%w: its settings are unreadable: %w", fit.ErrDamaged, err)
	}
	attach(f, spec.Model)
	return nil
}

// attach gives f the name, traits and predictor of its kind. The last is rebuilt
// on first use, unless fitting left one.
func attach(f *fit.Fit, model Model) {
	kind := model.Kind()
	if f.Summary.Kind, f.Traits = kind.Name, kind.Traits; kind.Input == NoTable {
		return
	}
	made := f.Predictor
	f.Predictor = predictor{kind, f, sync.OnceValues(func() (fit.Predictor, error) {
		if made != nil {
			return made, nil
		}
		return model.predictor(f)
	})}
}

// A predictor refuses the settings that its kind would ignore.
type predictor struct {
	kind Kind
	fit  *fit.Fit
	get  func() (fit.Predictor, error)
}

func (p predictor) Predict(ctx context.Context, t *table.Table, s fit.PredictSettings) (_ *fit.Prediction, err error) {
	defer p.fit.Guard(&err)
	if s.Population && !p.kind.Traits.Groups {
		return nil, fmt.Errorf("--population does not apply: a %s fit has no group effects", p.kind.Name)
	}
	if s.Replicates < 0 {
		return nil, errors.New("the number of draws cannot be negative")
	}
	const column = 64 // the weight of one, in numbers
	if err := memory.Afford(float64(s.Replicates)*float64(2*t.Len()+column), fmt.Sprintf("making %d draws at %d rows", s.Replicates, t.Len()), "ask for fewer"); err != nil {
		return nil, err
	}
	inner, err := p.get()
	if err != nil {
		return nil, err
	}
	result, err := inner.Predict(ctx, t, s)
	if err == nil && p.fit.Unchecked {
		_, err = result.Table() // whose columns an edit can leave unequal
	}
	if err == nil && s.Mean && result.SD == nil && !p.kind.Traits.Groups {
		return nil, fmt.Errorf("--mean does not apply: this %s fit gives no intervals", p.kind.Name)
	}
	return result, err
}

// Describe returns the summary of a fit as the command prints it.
func Describe(f *fit.Fit) string { return render.Text(f, render.Style{}) }

// Version returns the version of this module, or "devel" for a build from an
// untagged tree.
func Version() string { return version() }

var version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == "github.com/occam-bayes/occam" && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
})

// Kernels names the instruction set that does the arithmetic on this machine.
// Equal seeds give equal fits for one version and one set of kernels.
func Kernels() string { return simd.Name() }

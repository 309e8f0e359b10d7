package occam

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/table"
)

// Across returns the spec by which to [Fit] each of the groups of t, so that a
// name means the same in all the fits: factors have one first level, the response
// one set of classes, and scale(), poly() and s() one basis. A group that cannot
// use that coding fails. The signature changes whenever the coding does.
//
// JSON does not keep the coding.
func (s Spec) Across(t *table.Table, groups []table.Group) (_ Spec, signature []byte, err error) {
	model, err := s.model()
	if err != nil {
		return s, nil, err
	}
	f, err := formula.Parse(s.Formula)
	if err != nil {
		return s, nil, err
	}
	s.shared = new(shared)
	if m, ok := model.(Regression); ok {
		// The whole table settles how the response is written. If it cannot, each group says why.
		if read, rows, err := m.parse(t, s.Formula); err == nil {
			if f, t = read, rows; !m.PriorOnly {
				s.shared.formula = f
			}
		}
	}
	if s.shared.coding, err = f.Share(t); err != nil {
		// One group's bad cell must not stop the others.
		var sound []int
		for _, g := range groups {
			if _, err := f.Share(t.Subset(g.Rows)); err == nil {
				sound = append(sound, g.Rows...)
			}
		}
		if sound == nil {
			return s, nil, err
		}
		slices.Sort(sound)
		t = t.Subset(sound)
		if s.shared.coding, err = f.Share(t); err != nil {
			return s, nil, err
		}
	}
	if s.shared.suit(model) {
		if err := s.shared.standardize(f, t); err != nil {
			return s, nil, err
		}
	}
	signature, err = s.shared.coding.Signature()
	if signature = fmt.Append(signature, s.shared.moments); s.shared.classify {
		signature = fmt.Appendf(signature, "%q", s.shared.coding.Classes())
	}
	return s, fmt.Append(signature, s.shared.coding.Numeric()), err
}

// suit sets what a model needs of the coding, and reports whether it has
// coefficients of standardised columns. One that has no coefficients needs no baseline.
func (s *shared) suit(model Model) (standardized bool) {
	linear := func(scaling Scaling, byDefault bool) {
		s.Baselines, standardized = true, scaling.Standardize == nil && byDefault || scaling.Standardize != nil && *scaling.Standardize
	}
	switch m := model.(type) {
	case Regression:
		s.Baselines, s.AllClasses = true, true
		s.classify = s.hasClasses(m.Family)
	case OLS:
		linear(m.Scaling, false)
	case GLM:
		linear(m.Scaling, false)
		s.classify, s.symmetric = s.hasClasses(m.Family), m.Lambda != Choice[float64]{}
	case Ridge:
		linear(m.Scaling, true)
	case Lasso:
		linear(m.Scaling, true)
	case Basis:
		linear(m.Scaling, true)
	}
	return standardized
}

// hasClasses reports whether a family may take the response as classes.
func (s *shared) hasClasses(family Family) bool {
	return !s.coding.Numeric() || !slices.Contains([]Family{"", Gaussian, Student, Lognormal, Gamma, Beta, Poisson, NegBinomial, ZeroInflatedPoisson, ZeroInflatedNegBinomial}, family)
}

func (s *shared) standardize(f *formula.Formula, t *table.Table) error {
	t, err := t.Declare(table.Settings{Missing: "drop"}) // each group answers for its own gaps
	if err != nil {
		return err
	}
	_, d, err := s.coding.Learn(f, t, formula.Sharing{})
	if err != nil {
		return fmt.Errorf("all groups are standardised alike, unless --no-standardize is given: %w", err)
	}
	if s.moments = map[string][2]float64{}; d.X != nil {
		scaler := standard.NewScaler(d.X)
		for j, name := range d.Names {
			s.moments[name] = [2]float64{scaler.Mean[j], scaler.SD[j]}
		}
	}
	return nil
}

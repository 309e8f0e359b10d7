package occam

import (
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/classical"
	"github.com/occam-bayes/occam/internal/fitting/across"
	"github.com/occam-bayes/occam/internal/regression/family"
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
	f, err := s.Parsed(t)
	if err != nil {
		return s, nil, err
	}
	var needs across.Needs
	switch m := model.(type) {
	case sharer:
		f, t, needs = m.share(f, t, s.Formula)
	case classicalModel:
		if a, ok := m.adapter().(classical.Linear); ok {
			needs = a.Needs()
		}
	}
	if s.shared, err = across.New(t, groups, f, needs); err != nil {
		return s, nil, err
	}
	signature, err = s.shared.Signature()
	return s, signature, err
}

// A sharer says how the whole table reads its formula, and what it needs of the coding.
type sharer interface {
	share(f *formula.Formula, t *table.Table, text string) (*formula.Formula, *table.Table, across.Needs)
}

func (m Regression) share(f *formula.Formula, t *table.Table, text string) (*formula.Formula, *table.Table, across.Needs) {
	needs := across.Needs{Sharing: formula.Sharing{Baselines: true, AllClasses: true}}
	if f.Several() {
		return f, t, needs
	}
	if named, _, err := family.Find(string(m.Family), ""); err == nil {
		needs.Classes = named.Outcome >= family.Successes
	}
	// The whole table settles how the response is written. If it cannot, each group says why.
	if read, rows, err := m.request().Parse(t, text); err == nil {
		f, t, needs.Settled = read, rows, !m.PriorOnly
	}
	return f, t, needs
}

package occam

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/table"
)

// shared is the one coding of all the groups of a table. Nil is for a fit that
// stands alone.
type shared struct {
	coding  *formula.Shared
	formula *formula.Formula // as the whole table reads it, or nil
	formula.Sharing
	classify  bool                  // the response may be taken as classes
	symmetric bool                  // each class's coefficients are relative to all the others
	moments   map[string][2]float64 // the mean and sd of each column, if coefficients are of standardised ones
}

// learn codes the rows of one fit.
func (s *shared) learn(f *formula.Formula, t *table.Table, everyLevel bool) (*formula.Coding, *formula.Design, error) {
	switch {
	case s != nil:
		how := s.Sharing
		how.EveryLevel = everyLevel
		return s.coding.Learn(cmp.Or(s.formula, f), t, how)
	case everyLevel:
		return f.LearnEveryLevel(t)
	}
	return f.Learn(t)
}

// task keeps a group whose numbers happen to be 0 and 1 from being classified.
func (s *shared) task(asked fit.Task) fit.Task {
	if s != nil && asked == "" && s.coding.Numeric() {
		return fit.Regression
	}
	return asked
}

// checkClasses refuses a group whose coefficients would compare other classes
// than those of the same name in another group.
func (s *shared) checkClasses(own []string) error {
	if s == nil || !s.Baselines || own == nil {
		return nil
	}
	all, named := s.coding.Classes(), 1
	switch {
	case len(own) == 2: // the names then mention neither
		named = 2
	case s.symmetric:
		named = len(all)
	}
	if min(len(own), len(all)) >= named && slices.Equal(own[:named], all[:named]) {
		return nil
	}
	return fmt.Errorf("this group has the classes %s, and the whole table %s, so its coefficients would mean something else than the other groups' do; make the response one class against the rest, as in I(y == %q), or leave out glm and give --family categorical",
		spell.List(own), spell.List(all), own[len(own)-1])
}

// scaler returns the whole table's scaler for the named columns, if it has one.
func (s *shared) scaler(names []string, own standard.Scaler) standard.Scaler {
	if s == nil || s.moments == nil {
		return own
	}
	for j, name := range names {
		if m, ok := s.moments[name]; ok {
			own.Mean[j], own.SD[j] = m[0], m[1]
		}
	}
	return own
}

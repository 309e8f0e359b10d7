// Package across codes all the groups of a table alike, so that a name means the
// same in the fit of each.
package across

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

// Needs is what a model asks of a shared coding. The zero value suits one that
// has no coefficients.
type Needs struct {
	formula.Sharing
	Settled      bool // each group takes the formula as the whole table reads it
	Classes      bool // a response of numbers may be taken as classes
	Symmetric    bool // each class's coefficients are relative to all the others
	Standardized bool // the coefficients are of standardised columns
}

// A Coding is the one coding of all the groups of a table. Nil is for a fit that
// stands alone, and learns its own.
type Coding struct {
	shared  *formula.Shared
	needs   Needs
	formula *formula.Formula      // if it is settled
	moments map[string][2]float64 // the mean and sd of each column, if they are standardised
}

// New learns the coding of t, leaving out any group that f cannot code.
func New(t *table.Table, groups []table.Group, f *formula.Formula, needs Needs) (_ *Coding, err error) {
	c := &Coding{needs: needs}
	if needs.Settled {
		c.formula = f
	}
	if c.shared, err = f.Share(t); err != nil {
		// One group's bad cell must not stop the others.
		var sound []int
		for _, g := range groups {
			if _, err := f.Share(t.Subset(g.Rows)); err == nil {
				sound = append(sound, g.Rows...)
			}
		}
		if sound == nil {
			return nil, err
		}
		slices.Sort(sound)
		t = t.Subset(sound)
		if c.shared, err = f.Share(t); err != nil {
			return nil, err
		}
	}
	if needs.Standardized {
		if err := c.standardize(f, t); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Coding) standardize(f *formula.Formula, t *table.Table) error {
	t, err := t.Declare(table.Settings{Missing: "drop"}) // each group answers for its own gaps
	if err != nil {
		return err
	}
	_, d, err := c.shared.Learn(f, t, formula.Sharing{})
	if err != nil {
		return fmt.Errorf("all groups are standardised alike, unless --no-standardize is given: %w", err)
	}
	if c.moments = map[string][2]float64{}; d.X != nil {
		scaler := standard.NewScaler(d.X)
		for j, name := range d.Names {
			c.moments[name] = [2]float64{scaler.Mean[j], scaler.SD[j]}
		}
	}
	return nil
}

// Signature changes whenever the coding does.
func (c *Coding) Signature() ([]byte, error) {
	signature, err := c.shared.Signature()
	signature = fmt.Append(signature, c.moments)
	if c.needs.Baselines && (c.needs.Classes || !c.shared.Numeric()) {
		signature = fmt.Appendf(signature, "%q", c.shared.Classes())
	}
	return fmt.Append(signature, c.shared.Numeric()), err
}

// Learn codes the rows of one fit.
func (c *Coding) Learn(f *formula.Formula, t *table.Table, everyLevel bool) (*formula.Coding, *formula.Design, error) {
	switch {
	case c != nil:
		how := c.needs.Sharing
		how.EveryLevel = everyLevel
		return c.shared.Learn(cmp.Or(c.formula, f), t, how)
	case everyLevel:
		return f.LearnEveryLevel(t)
	}
	return f.Learn(t)
}

// Task keeps a group whose numbers happen to be 0 and 1 from being classified.
func (c *Coding) Task(asked fit.Task) fit.Task {
	if c != nil && asked == "" && c.shared.Numeric() {
		return fit.Regression
	}
	return asked
}

// CheckClasses refuses a group whose coefficients would compare other classes
// than those of the same name in another group.
func (c *Coding) CheckClasses(own []string) error {
	if c == nil || !c.needs.Baselines || own == nil {
		return nil
	}
	all, named := c.shared.Classes(), 1
	switch {
	case len(own) == 2: // the names then mention neither
		named = 2
	case c.needs.Symmetric:
		named = len(all)
	}
	if min(len(own), len(all)) >= named && slices.Equal(own[:named], all[:named]) {
		return nil
	}
	return fmt.Errorf("this group has the classes %s, and the whole table %s, so its coefficients would mean something else than the other groups' do; make the response one class against the rest, as in I(y == %q), or leave out glm and give --family categorical",
		spell.List(own), spell.List(all), own[len(own)-1])
}

// Scaler returns the whole table's scaler for the named columns, if it has one.
// It may change own.
func (c *Coding) Scaler(names []string, own standard.Scaler) standard.Scaler {
	if c == nil {
		return own
	}
	for j, name := range names {
		if m, ok := c.moments[name]; ok {
			own.Mean[j], own.SD[j] = m[0], m[1]
		}
	}
	return own
}

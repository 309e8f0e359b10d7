package formula

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// A Shared is what a whole table teaches the codings of its parts, so that a
// name means one thing in them all: each factor's first level, the response's
// classes, and the numbers of scale(), poly(), s() and their kin. It is immutable.
type Shared struct {
	learnt  map[string]*learnt
	classes []string             // of a response that may have them
	values  map[string][]float64 // of the classes of each response that is numbers
	numeric bool                 // the response is numbers, and not only 0 and 1
}

// mostClasses is more than any model allows a response.
const mostClasses = 1001

// Share learns from all of t. It builds no design, so t may have more levels and
// cells than one could hold.
func (f *Formula) Share(t *table.Table) (*Shared, error) {
	if !f.Several() {
		return f.share(t)
	}
	all := &Shared{learnt: map[string]*learnt{}, values: map[string][]float64{}}
	for _, each := range f.together {
		s, err := each.share(t)
		if err != nil {
			return nil, err
		}
		maps.Copy(all.learnt, s.learnt)
		maps.Copy(all.values, s.values)
	}
	return all, nil
}

func (f *Formula) share(t *table.Table) (*Shared, error) {
	c, err := f.newCoding(t)
	if err != nil {
		return nil, err
	}
	used, err := t.Select(c.Columns(Use{Response: true})...)
	if err != nil {
		return nil, err
	}
	rows, gaps, err := c.complete(used, c.inputs(Use{Response: true}), true)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("no row has a value in every column that the formula uses; missing are " + explain(gaps, t))
	}
	e := &coder{coding: c, table: used.Subset(rows), learning: true, notes: new([]string), members: anyMembers}
	s := &Shared{learnt: c.saved.Learnt, values: map[string][]float64{}}
	for _, n := range f.responses {
		r, err := e.response(n)
		if err != nil {
			return nil, err
		}
		s.learnClasses(r)
	}
	for _, m := range c.everyModel() {
		for _, n := range m.inputs(false) {
			if call, ok := specialOf(n); call.finish != nil && ok {
				continue // each part has its own series, points and areas
			} else if ok {
				_, err = e.special(new(Predictor), n, call)
			} else {
				_, err = e.variable(n)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *Shared) learnClasses(r Response) {
	if s.classes = r.Levels; r.Levels != nil {
		return
	}
	s.numeric = slices.ContainsFunc(r.Values, func(y float64) bool { return y != 0 && y != 1 })
	if countDistinct(r.Values, mostClasses) < mostClasses {
		s.values[r.Name] = slices.Compact(slices.Sorted(slices.Values(r.Values)))
		s.classes, _ = r.Classes()
	}
}

// everyModel returns the right-hand sides, and the effects of their group terms.
func (c *Coding) everyModel() []*model {
	all := slices.Clone(c.models)
	for _, m := range c.models {
		for _, b := range m.bars {
			all = append(all, b.effects)
		}
	}
	return all
}

// Classes returns what [Response.Classes] gives for the whole table, or nil if
// they are too many for any model.
func (s *Shared) Classes() []string { return s.classes }

// Numeric reports whether the response is numbers, and not only 0 and 1.
func (s *Shared) Numeric() bool { return s.numeric }

// Sharing says what a model needs of a part's coding.
type Sharing struct {
	// EveryLevel is as in [Formula.LearnEveryLevel].
	EveryLevel bool
	// Baselines refuses a part that lacks a level which others are set against.
	Baselines bool
	// AllClasses gives the response the classes of the whole table, even those
	// that the part lacks.
	AllClasses bool
}

// Learn is [Formula.Learn] for a part of the table. A level that the part lacks
// gets no column.
func (s *Shared) Learn(f *Formula, part *table.Table, how Sharing) (*Coding, *Design, error) {
	c, err := f.newCoding(part)
	if err != nil {
		return nil, nil, err
	}
	c.saved.EveryLevel = how.EveryLevel
	for key, l := range s.learnt {
		if l.Numbers != nil || l.Logical {
			c.saved.Learnt[key] = l
		}
	}
	for _, n := range f.responses {
		if key := levelsKey(n); how.AllClasses && s.learnt[key] != nil {
			c.saved.Learnt[key] = s.learnt[key]
		}
	}
	d, err := c.design(part, Use{Response: true}, true)
	if err != nil {
		return nil, nil, err
	}
	if how.AllClasses && len(d.Responses) == 1 {
		d.Responses[0].others = append(d.Responses[0].others, s.values[d.Responses[0].Name]...)
	}
	if how.Baselines {
		for _, m := range c.everyModel() {
			if err := s.checkBaselines(c, m); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, p := range append([]Predictor{d.Predictor}, d.Others...) {
		d.Notes = append(d.Notes, s.coarseCurves(p)...)
	}
	return c, d, nil
}

func levelsKey(n *expr.Node) string { return "levels " + n.String() }

func (s *Shared) checkBaselines(c *Coding, m *model) error {
	spanned := m.intercept || c.hasOnes(m) // as in [coder.columns]
	for i, t := range m.terms {
		for _, k := range t {
			n := m.variables[k]
			own, whole := c.saved.Learnt[levelsKey(n)], s.learnt[levelsKey(n)]
			if own != nil && whole != nil && spanned && m.contrasted(i, k) && own.Levels[0] != whole.Levels[0] {
				return fmt.Errorf("the levels of %s are set against %q in every group, and this one starts at %q; name a level that all groups have, as in relevel(%s, %[3]q), or write 0 + %[4]s for a mean of each",
					describe(n), whole.Levels[0], own.Levels[0], n)
			}
			spanned = spanned || own != nil
		}
	}
	return nil
}

// coarseCurves warns of each spline that has few knots among a part's rows.
func (s *Shared) coarseCurves(p Predictor) (notes []string) {
	for _, curve := range p.Smooths {
		at := slices.Index(p.Names, curve.Name)
		if at < 0 || !strings.HasPrefix(curve.Name, "s(") { // a surface or a cycle has no one straight line
			continue
		}
		line, least := mat.Col(nil, at, p.X), 1.0
		for key, l := range s.learnt {
			if l.Numbers != nil && strings.HasSuffix(key, " "+curve.Name) {
				least = min(least, (floats.Max(line)-floats.Min(line))/(l.Numbers[1]-l.Numbers[0]))
			}
		}
		if least < 0.25 {
			notes = append(notes, fmt.Sprintf("the knots of %s span the whole table, and this group covers %.0f%% of that, so its curve is stiffer than it would be alone; raise k", curve.Name, 100*least))
		}
	}
	return notes
}

// Signature changes whenever the coding of an unchanged part might: with the
// numbers, the first levels and the classes of labels, but not with a new level
// that comes after the first.
func (s *Shared) Signature() ([]byte, error) {
	taught := map[string]learnt{}
	for key, l := range s.learnt {
		first := *l
		if !l.Logical {
			first.Levels = l.Levels[:min(len(l.Levels), 1)]
		}
		taught[key] = first
	}
	return json.Marshal(taught)
}

// Columns returns the columns of t whose cells the formula reads, and then those
// that it only names, as after a minus.
func (f *Formula) Columns(t *table.Table) (read, named []string, err error) {
	c, err := f.newCoding(t)
	if err != nil {
		return nil, nil, err
	}
	read = c.columnsOf(c.needs(Use{Response: true}, true))
	var all []*expr.Node
	for _, m := range c.everyModel() {
		all = append(all, m.variables...)
	}
	return read, slices.DeleteFunc(c.columnsOf(all), func(name string) bool { return slices.Contains(read, name) }), nil
}

package term

import (
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
)

func init() { specials["cs"] = func() learner { return new(Specific) } }

// Specific is coefficients that differ between the thresholds of an ordinal response.
// They add nothing to the predictor: the model lowers each threshold by them.
type Specific struct {
	Columns    []string `json:"columns"`
	Thresholds int      `json:"thresholds"` // the model sets it

	at    Place
	first int           // the position of the first threshold's coefficients, and then the next's
	x     linalg.Matrix // the fitted columns, less their means
	means []float64
}

// Specifics returns the part's calls of cs().
func (p *Part) Specifics() (all []*Specific) {
	for _, s := range p.Specials {
		if t, ok := s.Term.(*Specific); ok {
			all = append(all, t)
		}
	}
	return all
}

// Learn implements [learner].
func (s *Specific) Learn(call formula.Special) error {
	s.Columns, s.x = call.Terms.Names, linalg.Of(call.Terms.X).Clone()
	for j, name := range s.Columns {
		x := mat.Col(nil, j, call.Terms.X)
		if s.means = append(s.means, stat.Mean(x, nil)); slices.Min(x) == slices.Max(x) {
			return fmt.Errorf("%s does not vary; leave it out", name)
		}
	}
	for i := range s.x.Rows {
		simd.Axpy(s.x.Row(i), -1, s.means)
	}
	return nil
}

func (s *Specific) name(threshold, column int) string {
	return s.at.Name("bcs", s.Columns[column], strconv.Itoa(threshold+1))
}

// Variables implements [Term].
func (s *Specific) Variables(at Place, w *Walk) {
	if w.Stage == Leading {
		s.at, s.first = at, w.Next()
		w.Each(s.Thresholds*len(s.Columns), func(k int) { w.Add(s.name(k/len(s.Columns), k%len(s.Columns)), code.Indexed("bcs"+at.ID, k)) })
	}
}

// Bind implements [Term].
func (s *Specific) Bind(at Place, rows *formula.Predictor, _ Draws) (add Adder, _ error) {
	if len(rows.Specials[at.Number].Terms.Names) != len(s.Columns) {
		return nil, ErrShape
	}
	return add, nil
}

// add adds to the draws of each threshold's predictor the term's value in a row.
func (s *Specific) add(eta [][]float64, rows *formula.Predictor, row int, d Draws) {
	for k := range min(len(eta), s.Thresholds) {
		d.AddProduct(eta[k], s.first+k*len(s.Columns), rows.Specials[s.at.Number].Terms.X.RawRowView(row))
	}
}

func (s *Specific) matrix() string {
	return fmt.Sprintf("to_matrix(bcs%s, %d, %d)", s.at.ID, len(s.Columns), s.Thresholds)
}

// AtMeans returns the Stan of its value for each threshold at the columns' means.
func (s *Specific) AtMeans(p *code.Program) string {
	return fmt.Sprintf("%s' * %s", s.matrix(), p.Numbers("means"+s.at.ID, s.means, ""))
}

// Centred returns the Stan of its values less those, with a row for each row.
func (s *Specific) Centred(p *code.Program) string {
	return p.Columns("X"+s.at.ID, s.x, " // the columns, less their means") + " * " + s.matrix()
}

// Declare implements [Term].
func (s *Specific) Declare(at Place, _ *formula.Predictor) Writer {
	w := specificWriter{Specific: s}
	for k := range s.Thresholds {
		for j, column := range s.Columns {
			w.slots = append(w.slots, prior.Free(s.name(k, j), at.Name("bcs", column), at.All("bcs"), at.All("b")))
		}
	}
	return w
}

type specificWriter struct {
	*Specific
	slots
}

func (w specificWriter) Defaults(scale Scale) {
	for k, s := range w.slots {
		size := stat.PopStdDev(mat.Col(nil, k%len(w.Columns), w.x.Dense()), nil)
		s.Fill("", "normal", 0, prior.ThreeDigits(scale.Widest()/size))
		s.Reach = scale.Unit / size / float64(2*len(w.Columns))
	}
}

func (w specificWriter) Write(p *code.Program) []string {
	prior.Vector(p, "bcs"+w.at.ID, w.slots, code.Comment(w.Columns...)+", for each threshold")
	return nil
}

func (w specificWriter) Start(start Start) { start.Values["bcs"+w.at.ID] = w.near0(start) }

// SpecificGroups returns the Stan of what each group term with cs() gives the thresholds,
// with a row for each row, and the number of thresholds that it has.
func (p *Part) SpecificGroups() (names []string, thresholds []int) {
	for _, t := range p.terms() {
		if s, ok := t.Term.(*Structured); ok && s.Thresholds > 0 {
			names, thresholds = append(names, "specific"+t.at.ID), append(thresholds, s.Thresholds)
		}
	}
	return names, thresholds
}

// BindSpecifics returns what adds all the part's calls of cs() to the draws of each threshold's
// predictor, or nil if it has none. The rows are ones that [Part.Predictor] takes.
func (p *Part) BindSpecifics(rows *formula.Predictor, d Draws) func(eta [][]float64, row int) {
	var groups [][]Adder
	for n := range p.Structured {
		if p.Structured[n].Thresholds > 0 {
			members, _ := p.Structured[n].members(n, rows, d)
			groups = append(groups, members)
		}
	}
	all := p.Specifics()
	if all == nil && groups == nil {
		return nil
	}
	return func(eta [][]float64, row int) {
		for _, s := range all {
			s.add(eta, rows, row, d)
		}
		for _, members := range groups {
			for k, add := range members[:min(len(members), len(eta))] {
				add(eta[k], row)
			}
		}
	}
}

package term

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
)

// A Part is one linear predictor, as a saved fit keeps it.
type Part struct {
	Owner
	Coefficients
	Groups     []Group      `json:"groups,omitempty"`
	Structured []Structured `json:"structured,omitempty"`
	Smooths    []Smooth     `json:"smooths,omitempty"`
	Specials   []Special    `json:"specials,omitempty"`

	// Own means that a class has a formula of its own, as in muB ~ x.
	Own bool `json:"own,omitempty"`

	// Suffix tells its Stan variables from another part's. The model sets it.
	Suffix string `json:"-"`
	// Scope is as in a [Place].
	Scope string `json:"-"`
}

// ErrShape is the error of a saved model that does not agree with its draws or its coding.
var ErrShape = errors.New("its variables do not match its model")

// NewPart returns the terms of a right-hand side.
func NewPart(owner Owner, rows *formula.Predictor) (Part, error) {
	p := Part{Owner: owner, Own: owner.Class != "" && rows.Parameter != "", Coefficients: Coefficients{Intercept: rows.Intercept, Columns: rows.Names}}
	for _, g := range rows.Groups {
		p.Groups = append(p.Groups, newGroup(g))
	}
	for _, g := range rows.Structured {
		s, err := newStructured(g)
		if err != nil {
			return p, err
		}
		p.Structured = append(p.Structured, s)
	}
	for _, s := range rows.Smooths {
		p.Smooths = append(p.Smooths, Smooth{Name: s.Name, Size: s.Z.RawMatrix().Cols})
	}
	for _, call := range rows.Specials {
		s, err := newSpecial(call)
		if err != nil {
			return p, err
		}
		p.Specials = append(p.Specials, s)
	}
	return p, nil
}

// Formula returns what stands before the ~ of the part's second formula, if it has one.
func (p *Part) Formula() string {
	if p.Own {
		return "mu" + p.Class
	}
	return p.Parameter
}

// Of returns the part's right-hand side in a design.
func (p *Part) Of(d *formula.Design) *formula.Predictor {
	if i := slices.IndexFunc(d.Others, func(o formula.Predictor) bool { return o.Parameter == p.Formula() }); i >= 0 {
		return &d.Others[i]
	}
	return &d.Predictor
}

type placed struct {
	Term
	at Place
}

// terms lists the part's terms, the coefficients first. Saved fits rest on the order.
func (p *Part) terms() (all []placed) {
	add := func(t Term, n int, id string) {
		at := Place{part: p, Owner: p.Owner, Scope: p.Scope, Number: n, ID: p.Suffix + id, DataID: p.Suffix + id}
		if p.Class != "" && !p.Own {
			at.DataID = id
		}
		all = append(all, placed{t, at})
	}
	add(&p.Coefficients, 0, "")
	add(offset{}, 0, "")
	for n := range p.Groups {
		add(&p.Groups[n], n, groupID(n))
	}
	for n := range p.Structured {
		add(&p.Structured[n], n, "_gr"+strconv.Itoa(n+1))
	}
	for n := range p.Smooths {
		add(&p.Smooths[n], n, "_"+strconv.Itoa(n+1))
	}
	for n, s := range p.Specials {
		add(s.Term, n, specialID(s.Function, n))
	}
	return all
}

func groupID(n int) string { return "_" + strconv.Itoa(n+1) }

// Walk adds the variables of every term at the walk's stage.
func (p *Part) Walk(w *Walk) {
	for _, t := range p.terms() {
		t.Variables(t.at, w)
	}
}

// Predictor returns what stores in eta the part's value in a row of a design, under
// each draw. If the design has no group terms they count as 0.
func (p *Part) Predictor(design *formula.Design, d Draws) (func(eta []float64, row int), error) {
	rows := p.Of(design)
	if rows.Groups != nil && len(rows.Groups) != len(p.Groups) || rows.Structured != nil && len(rows.Structured) != len(p.Structured) || len(rows.Smooths) != len(p.Smooths) ||
		!slices.EqualFunc(p.Specials, rows.Specials, func(a Special, b formula.Special) bool { return a.Function == b.Function }) {
		return nil, ErrShape
	}
	var adders []Adder
	for _, t := range p.terms() {
		add, err := t.Bind(t.at, rows, d)
		if err != nil {
			return nil, err
		} else if add != nil {
			adders = append(adders, add)
		}
	}
	return func(eta []float64, row int) {
		clear(eta)
		for _, add := range adders {
			add(eta, row)
		}
	}, nil
}

// A Sum is a part that is being fitted. A copy may be guided anew.
type Sum struct {
	Linear
	others []Writer
}

// Sum readies the part for a fit to the design that it was made from.
func (p *Part) Sum(design *formula.Design) (s Sum) {
	for _, t := range p.terms() {
		w := t.Declare(t.at, p.Of(design))
		if l, ok := w.(*Linear); ok {
			s.Linear = *l
		} else {
			s.others = append(s.others, w)
		}
	}
	return s
}

func (s *Sum) all() []Writer { return append([]Writer{&s.Linear}, s.others...) }

// OtherSlots lists the slots of all but the coefficients.
func (s *Sum) OtherSlots() (slots []*prior.Slot) {
	for _, w := range s.others {
		slots = append(slots, w.Slots()...)
	}
	return slots
}

// FillDefaults gives every term its default priors, on the sum's own scale.
func (s *Sum) FillDefaults() {
	for _, w := range s.all() {
		w.Defaults(s.Scale)
	}
}

// Write writes every term. The summands lack the level, and the [Sum.Effects].
func (s *Sum) Write(p *code.Program) (summands []string) {
	for _, w := range s.others {
		summands = append(summands, w.Write(p)...)
	}
	// The coefficients are declared last, since their spread rests on the others' scales.
	return append(s.Linear.Write(p), summands...)
}

// Effects lists those of each [Gaussian] term.
func (s *Sum) Effects() (all []Effects) {
	for _, w := range s.others {
		if g, ok := w.(Gaussian); ok {
			all = append(all, g.Effects())
		}
	}
	return all
}

// Start is [Writer.Start] for every term.
func (s *Sum) Start(start Start) {
	for _, w := range s.all() {
		w.Start(start)
	}
}

// DrawPrior is [Writer.DrawPrior] for every term.
func (s *Sum) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	for _, w := range s.all() {
		w.DrawPrior(drawn, rng)
	}
}

// Bent reports whether any of the part's groups is.
func (p *Part) Bent() bool {
	return slices.ContainsFunc(p.Groups, func(g Group) bool { return g.Bent })
}

package term

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// monotonic is the [unknown] of mo(). The value after x of D steps is D times the sum
// of the first x shares of a simplex (Bürkner and Charpentier 2020, doi:10.1111/bmsp.12195).
type monotonic struct {
	Simplexes []simplex `json:"simplexes"`

	first []int // the position of each one's shares
}

type simplex struct {
	Name  string `json:"name"`
	Steps int    `json:"steps"`
}

// A use is a call in a product.
type use struct{ product, call int }

// simplexesOf returns one for each use of mo(), or for all that have one id, and says which is whose.
func simplexesOf(s formula.Special) (all []simplex, of map[use]int, err error) {
	of = map[use]int{}
	for k, p := range s.Products {
		for _, call := range p.Calls {
			c := s.Calls[call]
			if c.Function != "mo" {
				continue
			}
			own := simplex{p.Name, int(c.Learnt[1] - c.Learnt[0])}
			if id, shared := c.Arguments["id"]; shared {
				own.Name = id.Text
			} else if len(p.Calls) > 1 {
				own.Name += ":" + c.Arguments["x"].Text
			}
			at := slices.IndexFunc(all, func(o simplex) bool { return o.Name == own.Name })
			if at < 0 {
				at, all = len(all), append(all, own)
			} else if all[at] != own {
				return nil, nil, fmt.Errorf("calls with the id %s share their steps, but have %d and %d", own.Name, all[at].Steps, own.Steps)
			}
			of[use{k, call}] = at
		}
	}
	return all, of, nil
}

func newMonotonic(s formula.Special) (*monotonic, error) {
	all, _, err := simplexesOf(s)
	if all == nil {
		return nil, err
	}
	return &monotonic{Simplexes: all}, nil
}

func sharesName(at Place, k int) string { return fmt.Sprintf("simo%s_%d", at.ID, k+1) }

// shares is the number of its shares that are variables. A single step is all of it.
func (s simplex) shares() int {
	if s.Steps == 1 {
		return 0
	}
	return s.Steps
}

func (m *monotonic) Variables(at Place, w *Walk) {
	if w.Stage != Scales {
		return
	}
	m.first = nil
	for k, s := range m.Simplexes {
		m.first = append(m.first, w.Next())
		w.Each(s.shares(), func(j int) { w.Add(at.Name("simo", s.Name, strconv.Itoa(j+1)), code.Indexed(sharesName(at, k), j)) })
	}
}

func (m *monotonic) bind(s formula.Special, d Draws) (truth, error) {
	all, of, err := simplexesOf(s)
	if err != nil || !slices.Equal(all, m.Simplexes) {
		return nil, ErrShape
	}
	heights := make([]Draws, len(all)) // after each number of steps
	for k, own := range all {
		h := Draws{Len: d.Len, Values: make([]float64, (own.Steps+1)*d.Len)}
		for j := 1; j < own.Steps; j++ {
			floats.AddScaledTo(h.Column(j), h.Column(j-1), float64(own.Steps), d.Column(m.first[k]+j-1))
		}
		floats.AddConst(float64(own.Steps), h.Column(own.Steps))
		heights[k] = h
	}
	return func(product, call, i int) []float64 {
		return heights[of[use{product, call}]].Column(int(s.Calls[call].Column[i]))
	}, nil
}

func (m *monotonic) declare(at Place, s formula.Special) unknownWriter {
	w := &monotonicWriter{monotonic: m, at: at, s: s, shares: make([][]*prior.Slot, len(m.Simplexes))}
	_, w.of, _ = simplexesOf(s) // as it was learnt
	for k, own := range m.Simplexes {
		for j := range own.shares() {
			w.shares[k] = append(w.shares[k], &prior.Slot{Name: at.Name("simo", own.Name, strconv.Itoa(j+1)),
				Classes: []string{at.Name("simo", own.Name), at.All("simo")}, Upper: 1, Dist: prior.New(prior.Dirichlet, 1)})
		}
	}
	return w
}

type monotonicWriter struct {
	*monotonic
	at     Place
	s      formula.Special
	of     map[use]int
	shares [][]*prior.Slot // of each simplex
}

func (w *monotonicWriter) Slots() []*prior.Slot { return slices.Concat(w.shares...) }

func (w *monotonicWriter) Defaults(Scale) {}

func concentrations(shares []*prior.Slot) (all []float64) {
	for _, s := range shares {
		all = append(all, s.Args[0])
	}
	return all
}

func (w *monotonicWriter) Write(p *code.Program) []string {
	for k, shares := range w.shares {
		if name := sharesName(w.at, k); shares != nil {
			p.Parameters.Add("simplex[%d] %s;%s", len(shares), name, code.Comment(w.Simplexes[k].Name))
			p.Priors.Add("target += dirichlet_lpdf(%s | %s);", name, p.Numbers("concentration_"+name, concentrations(shares), ""))
		}
	}
	return nil
}

func (w *monotonicWriter) value(p *code.Program, product, call int) string {
	k, shares := w.of[use{product, call}], "[1.0]'"
	if w.shares[k] != nil {
		shares = sharesName(w.at, k)
	}
	p.Define(`// A monotonic effect: the shares of the steps below each row's level, in average steps.
vector mo(vector shares, array[] int level) {
  return append_row(0, rows(shares) * cumulative_sum(shares))[level];
}`)
	c := w.s.Calls[call]
	return fmt.Sprintf("mo(%s, %s)", shares, p.Datum("array[N] int<lower=1>", fmt.Sprintf("level%s_%d", w.at.DataID, call+1), code.Ints(c.Column, p.Rows, 1), code.Comment(c.Name)))
}

func (w *monotonicWriter) Start(start Start) {
	for k, shares := range w.shares {
		if x := concentrations(shares); x != nil {
			for j := range x {
				x[j] *= 1 + start.Jitter()/2
			}
			floats.Scale(1/floats.Sum(x), x)
			start.Values[sharesName(w.at, k)] = stan.Reals(x)
		}
	}
}

func (w *monotonicWriter) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	for _, shares := range w.shares {
		total := floats.Sum(concentrations(shares))
		for _, s := range shares[:min(len(shares), Pictured)] {
			drawn[s.Name] = prior.New("beta", s.Args[0], total-s.Args[0]).Sample(0, 1, rng)
		}
	}
}

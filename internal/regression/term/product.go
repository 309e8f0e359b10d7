package term

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

func init() { specials["products"] = func() learner { return new(products) } }

// products corrects the columns that hold stand-ins: see [formula.Product]. It adds each
// one's coefficient times its true value less its stand-in. So the coefficient is one of
// the [Coefficients], with their priors, and only the correction is not linear.
type products struct {
	Columns   []string   `json:"columns"`
	Monotonic *monotonic `json:"mo,omitempty"`
	Measured  *measured  `json:"me,omitempty"`

	b []int // the position of each column's coefficient
}

// An unknown finds the true values of all a predictor's calls of one function.
type unknown interface {
	Variables(at Place, w *Walk)
	declare(at Place, s formula.Special) unknownWriter
	bind(s formula.Special, d Draws) (truth, error)
}

// A truth returns the draws of a call's value in a product and a row. They last until its next use.
type truth func(product, call, row int) []float64

type unknownWriter interface {
	Writer
	// value returns the Stan of a call's values in a product, as a vector of length N.
	value(p *code.Program, product, call int) string
}

// unknownFunctions is in the order of [products.unknowns].
var unknownFunctions = []string{"mo", "me"}

func (t *products) unknowns() []unknown {
	all := make([]unknown, len(unknownFunctions))
	if t.Monotonic != nil {
		all[0] = t.Monotonic
	}
	if t.Measured != nil {
		all[1] = t.Measured
	}
	return all
}

func kindOf(call formula.Special) int { return slices.Index(unknownFunctions, call.Function) }

// Learn implements [learner].
func (t *products) Learn(s formula.Special) (err error) {
	for _, p := range s.Products {
		t.Columns = append(t.Columns, p.Name)
	}
	if t.Monotonic, err = newMonotonic(s); err == nil {
		t.Measured, err = newMeasured(s)
	}
	return err
}

// Variables implements [Term].
func (t *products) Variables(at Place, w *Walk) {
	if w.Stage == Scales {
		t.b = nil
		for _, column := range t.Columns {
			name := at.Name("b", column)
			t.b = append(t.b, slices.IndexFunc(w.Variables, func(v Variable) bool { return v.Name == name }))
		}
	}
	for _, u := range t.unknowns() {
		if u != nil {
			u.Variables(at, w)
		}
	}
}

// Bind implements [Term].
func (t *products) Bind(at Place, rows *formula.Predictor, d Draws) (Adder, error) {
	s := rows.Specials[at.Number]
	truths, err := t.truths(s, d)
	if err != nil {
		return nil, err
	}
	slopes := make([][]func(eta []float64, row int, weight float64), len(s.Products)) // that groups add to each coefficient
	for n, g := range rows.Groups {
		for _, v := range g.Products {
			if g.Z == nil {
				continue
			}
			alone := g
			alone.Z = mat.NewDense(len(g.Index), len(g.Effects), nil)
			alone.Z.SetCol(v.Effect, slices.Repeat([]float64{1}, len(g.Index)))
			add, err := at.part.Groups[n].adder(alone, 1, d)
			if err != nil {
				return nil, err
			}
			slopes[v.Product] = append(slopes[v.Product], add)
		}
	}
	x, b := make([]float64, d.Len), make([]float64, d.Len)
	return func(eta []float64, i int) {
		for k, p := range s.Products {
			straight := p.Rest[i]
			for _, call := range p.Calls {
				straight *= s.Calls[call].Column[i]
			}
			trueValue(x, s, truths, k, i)
			simd.Affine(x, 1, x, -straight)
			copy(b, d.Column(t.b[k]))
			for _, add := range slopes[k] {
				add(b, i, 1)
			}
			simd.MulAdd(eta, x, b, eta)
		}
	}, nil
}

// trueValue stores that of a product in a row.
func trueValue(x []float64, s formula.Special, truths []truth, product, row int) {
	simd.Fill(x, s.Products[product].Rest[row])
	for _, call := range s.Products[product].Calls {
		simd.Mul(x, x, truths[kindOf(s.Calls[call])](product, call, row))
	}
}

// bentValues returns the true value that each effect of a group multiplies, where that is
// a product's. The rows are ones that [Part.Predictor] takes.
func (p *Part) bentValues(rows *formula.Predictor, g formula.Group, d Draws) map[int]factor {
	t, n := find[*products](p)
	if n < 0 || g.Products == nil {
		return nil
	}
	truths, _ := t.truths(rows.Specials[n], d)
	values, x := map[int]factor{}, make([]float64, d.Len)
	for _, v := range g.Products {
		values[v.Effect] = func(row int) []float64 {
			trueValue(x, rows.Specials[n], truths, v.Product, row)
			return x
		}
	}
	return values
}

func (t *products) truths(s formula.Special, d Draws) (truths []truth, err error) {
	all := t.unknowns()
	if len(s.Products) != len(t.Columns) || slices.Contains(t.b, -1) || slices.ContainsFunc(s.Calls, func(c formula.Special) bool { return all[kindOf(c)] == nil }) {
		return nil, ErrShape
	}
	truths = make([]truth, len(all))
	for k, u := range all {
		if u != nil && err == nil {
			truths[k], err = u.bind(s, d)
		}
	}
	return truths, err
}

// Declare implements [Term].
func (t *products) Declare(at Place, rows *formula.Predictor) Writer {
	w := &productsWriter{at: at, s: rows.Specials[at.Number], groups: rows.Groups, kinds: map[int]unknownWriter{}}
	for k, u := range t.unknowns() {
		if u != nil {
			w.kinds[k] = u.declare(at, w.s)
			w.writers = append(w.writers, w.kinds[k])
		}
	}
	return w
}

type productsWriter struct {
	writers
	at     Place
	s      formula.Special
	groups []formula.Group
	kinds  map[int]unknownWriter
}

func (w *productsWriter) Write(p *code.Program) []string {
	summands := w.writers.Write(p)
	for k, product := range w.s.Products {
		var values []string
		for _, call := range product.Calls {
			values = append(values, w.kinds[kindOf(w.s.Calls[call])].value(p, k, call))
		}
		id := fmt.Sprintf("%s_%d", w.at.DataID, k+1)
		coefficient, times := code.Indexed("b"+w.at.part.Suffix, product.Place), "*"
		for n, g := range w.groups {
			for _, v := range g.Products {
				if v.Product == k {
					coefficient, times = "("+coefficient+" + "+slopeName(w.at.part.Suffix+groupID(n), v)+")", ".*"
				}
			}
		}
		summand := fmt.Sprintf("%s %s (%s - %s)", coefficient, times, strings.Join(values, " .* "),
			p.Column("straight"+id, w.s.Straight(product), code.Comment(product.Name)+": what X holds in its place"))
		if slices.Min(product.Rest) != 1 || slices.Max(product.Rest) != 1 {
			summand += " .* " + p.Column("times"+id, product.Rest, "")
		}
		summands = append(summands, summand)
	}
	return summands
}

// readsCoefficients reports whether a term of the predictor needs b in the model block.
func readsCoefficients(rows *formula.Predictor) bool {
	return slices.ContainsFunc(rows.Specials, func(s formula.Special) bool { return s.Products != nil })
}

// writers is several as one [Writer].
type writers []Writer

func (all writers) Slots() (slots []*prior.Slot) {
	for _, w := range all {
		slots = append(slots, w.Slots()...)
	}
	return slots
}

func (all writers) Defaults(s Scale) {
	for _, w := range all {
		w.Defaults(s)
	}
}

func (all writers) Write(p *code.Program) (summands []string) {
	for _, w := range all {
		summands = append(summands, w.Write(p)...)
	}
	return summands
}

func (all writers) Start(s Start) {
	for _, w := range all {
		w.Start(s)
	}
}

func (all writers) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	for _, w := range all {
		w.DrawPrior(drawn, rng)
	}
}

// slots is the part of a [Writer] that follows from independent priors.
type slots []*prior.Slot

func (all slots) Slots() []*prior.Slot { return all }

// near0 returns starting values within each one's reach of 0.
func (all slots) near0(start Start) stan.Value {
	var x []float64
	for _, s := range all {
		x = append(x, s.Within(s.Reach*start.Jitter()))
	}
	return stan.Reals(x)
}

func (all slots) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	for _, s := range all {
		if s.Form != prior.LKJ {
			drawn[s.Name] = s.Draws(rng)
		}
	}
}

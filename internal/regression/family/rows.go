package family

import (
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/library"
)

// Rows are many distributions of one family: one observation under many draws, or
// many under one. A column has a value for each, or a single one that all share.
type Rows struct {
	Link *Link
	// Y counts classes from 0, and is quickest when they share one. Y and Trials
	// may be nil where they are not used.
	Y, Trials  []float64
	Eta        [][]float64 // one, or one for each class but the first
	Parameters [][]float64
	Cuts       [][]float64

	// The k-th result is of row Pick[k] or, if Pick is nil, of row From + k.
	Pick []int
	From int
}

const dataColumns = 2 // Y and Trials

// columns is how many columns there are, and column returns one, in the order of a program's inputs.
func (r *Rows) columns() int { return dataColumns + len(r.Parameters) + len(r.Eta) + len(r.Cuts) }

func (r *Rows) column(j int) []float64 {
	switch eta := dataColumns + len(r.Parameters); {
	case j == 0:
		return r.Y
	case j == 1:
		return r.Trials
	case j < eta:
		return r.Parameters[j-dataColumns]
	case j < eta+len(r.Eta):
		return r.Eta[j-eta]
	default:
		return r.Cuts[j-eta-len(r.Eta)]
	}
}

// load fills dst with a column's values for n results from first on, and then with the last of them.
func (r *Rows) load(dst, column []float64, first, n int) {
	switch {
	case len(column) == 0:
		dst[0], n = 1, 1
	case len(column) == 1:
		dst[0], n = column[0], 1
	case r.Pick == nil:
		copy(dst, column[r.From+first:][:n])
	default:
		for k, row := range r.Pick[first:][:n] {
			dst[k] = column[row]
		}
	}
	if n < len(dst) {
		simd.Fill(dst[n:], dst[n-1])
	}
}

// Log stores a log probability of each row. It is −Inf where Stan would reject the parameters.
func (f *Family) Log(dst []float64, form Form, r *Rows) {
	f.evaluate(form, r, 0, len(dst), nil, func(first, n int, out []float64) { copy(dst[first:][:n], out) })
}

// Cost is roughly the nanoseconds of one log likelihood among many such rows.
func (f *Family) Cost(r *Rows) float64 { return f.program(LogLik, r, wide).cost }

// Means stores each row's expected response, for an outcome that has one.
func (f *Family) Means(dst []float64, r *Rows) { f.Log(dst, mean, r) }

// Chances stores each row's probability of a class.
func (f *Family) Chances(dst []float64, class int, r Rows) {
	r.Y = []float64{float64(class)}
	f.Log(dst, LogLik, &r)
	simd.Exp(dst, dst)
}

// Draw stores a response for each row, or NaN where its parameters define no distribution.
func (f *Family) Draw(dst []float64, r *Rows, rng *rand.Rand) {
	if !f.Outcome.HasMean() {
		f.drawClasses(dst, r, rng)
		return
	}
	draw := f.released
	if draw == nil {
		draw = library.Generator(f.Stan.Name)
	}
	if draw == nil {
		f.evaluate(random, r, 0, len(dst), rng, func(first, _ int, out []float64) { dst[first] = out[0] })
		return
	}
	args := make([]float64, len(f.Stan.Args))
	f.evaluate(arguments, r, 0, len(dst), nil, func(first, n int, out []float64) {
		width := len(out) / len(args)
		for k := range n {
			for j := range args {
				args[j] = out[j*width+k]
			}
			dst[first+k] = draw(rng, args)
		}
	})
}

// drawClasses inverts the distribution function, so a family of classes needs no generator.
func (f *Family) drawClasses(dst []float64, r *Rows, rng *rand.Rand) {
	left, chance := make([]float64, len(dst)), make([]float64, len(dst))
	for k := range left {
		left[k], dst[k] = rng.Float64(), 0
	}
	for class := range max(len(r.Cuts), len(r.Eta)) {
		f.Chances(chance, class, *r)
		for k := range left {
			if left[k] -= chance[k]; left[k] >= 0 {
				dst[k]++
			}
		}
	}
}

// evaluate passes use the n results from first on, a few at a time. A form of
// several values has them one after another in out, each as long as the rest.
func (f *Family) evaluate(form Form, r *Rows, first, n int, rng *rand.Rand, use func(first, n int, out []float64)) {
	p := f.program(form, r, n)
	m := p.machines.Get().(*machine)
	defer p.machines.Put(m)
	m.Rand = rng
	for end := first + n; first < end; first += p.width {
		n := min(p.width, end-first)
		for _, in := range p.inputs {
			r.load(m.in[in.at:][:in.size], r.column(in.column), first, min(n, in.size))
		}
		switch {
		case m.Forward(m.out, m.in):
		case p.width > 1: // find which rows are at fault
			for k := range n {
				f.evaluate(form, r, first+k, 1, rng, use)
			}
			continue
		case form < mean:
			m.out[0] = math.Inf(-1)
		default:
			simd.Fill(m.out, math.NaN())
		}
		use(first, n, m.out)
	}
}

package family

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family/lanes"
	"github.com/occam-bayes/occam/internal/stan/library"
)

// Rows are many distributions of one family: one observation under many draws, or
// many under one. A column has a value for each, or a single one that all share.
type Rows struct {
	Link *Link
	// Y counts classes from 0, and is quickest when they share one. It may be nil where it is not used.
	Y []float64
	Known
	Eta        [][]float64 // one, or one for each class but the first
	Parameters [][]float64
	Cuts       [][]float64

	// The k-th result is of row Pick[k] or, if Pick is nil, of row From + k.
	Pick []int
	From int

	held uint64 // a bit for each parameter that is held, and heldCuts
	memo lanes.Memo
}

// Known is what a table says of rows beside their response. A column that the family does not use is nil.
type Known struct {
	Trials, SE, Exposure []float64
	Lower, Upper         []float64   // of a truncation
	End                  []float64   // of a censoring interval
	Wide                 [][]float64 // a response of several columns, by class
}

// KnownNames are the names in Stan of [Known.Columns].
var KnownNames = [...]string{"trials", "se", "exposure", "lb", "ub", "end"}

// Columns lists them all.
func (k *Known) Columns() [len(KnownNames)]*[]float64 {
	return [...]*[]float64{&k.Trials, &k.SE, &k.Exposure, &k.Lower, &k.Upper, &k.End}
}

// IsWhole reports whether the known column of that name holds integers.
func (f *Family) IsWhole(name string) bool {
	return f.Outcome.IsDiscrete() && name != "exposure"
}

const heldCuts = 1 << 63

// Hold promises that the thresholds, and the parameters that steady accepts, will
// not change. What depends on them alone, such as the log of a scale, is then computed
// once, for r and its copies.
func (r *Rows) Hold(steady func(parameter int) bool) {
	r.held, r.memo = heldCuts, lanes.Memo{}
	for k := range min(len(r.Parameters), 63) {
		if steady(k) {
			r.held |= 1 << k
		}
	}
}

const dataColumns = 1 + len(KnownNames)

// column returns a program's j-th input.
func (r *Rows) column(j int) []float64 {
	switch eta := dataColumns + len(r.Parameters); {
	case j == 0:
		return r.Y
	case j < dataColumns:
		return *r.Columns()[j-1]
	case j < eta:
		return r.Parameters[j-dataColumns]
	case j < eta+len(r.Eta):
		return r.Eta[j-eta]
	case j < eta+len(r.Eta)+len(r.Cuts):
		return r.Cuts[j-eta-len(r.Eta)]
	default:
		return r.Wide[j-eta-len(r.Eta)-len(r.Cuts)]
	}
}

// run stores the values of a form in dst.
func (f *Family) run(form Form, r *Rows, rng *rand.Rand, rejected float64, dst ...[]float64) {
	f.program(form, r).Run(dst, &lanes.Run{Column: r.column, N: len(dst[0]), From: r.From, Pick: r.Pick, Memo: r.memo, Rand: rng, Rejected: rejected})
}

// Log stores a log probability of each row. It is −Inf where Stan would reject the parameters.
func (f *Family) Log(dst []float64, form Form, r *Rows) { f.run(form, r, nil, math.Inf(-1), dst) }

// Cost is roughly the nanoseconds of one log likelihood among many such rows.
func (f *Family) Cost(r *Rows) float64 { return f.program(LogLik, r).Cost() }

// Means stores each row's expected response, for an outcome that has one.
func (f *Family) Means(dst []float64, r *Rows) { f.run(mean, r, nil, math.NaN(), dst) }

// Chances stores each row's probability of a class, which is its expected share of a wide response.
func (f *Family) Chances(dst []float64, class int, r Rows) {
	if r.Y = []float64{float64(class)}; f.Wide != Narrow {
		f, r.Parameters = categorical, nil
	}
	f.Log(dst, LogLik, &r)
	simd.Exp(dst, dst)
}

// Draw stores a response for each row, or NaN where its parameters define no distribution.
func (f *Family) Draw(dst []float64, r *Rows, rng *rand.Rand) {
	switch {
	case f.draw != nil:
		f.draw(dst, r, rng)
	case f.Outcome.HasMean():
		f.drawCall(dst, r, rng)
	default:
		f.drawClasses(dst, r, rng)
	}
}

func (f *Family) drawCall(dst []float64, r *Rows, rng *rand.Rand) {
	draw := f.released
	if draw == nil {
		draw = library.Generator(f.Stan.Name)
	}
	if draw == nil {
		f.run(random, r, rng, math.NaN(), dst)
		return
	}
	// The arguments are found a few rows at a time, to stay in cache.
	const few = 256
	columns, args, some := make([][]float64, len(f.Stan.Args)), make([]float64, len(f.Stan.Args)), *r
	for j := range columns {
		columns[j] = make([]float64, min(few, len(dst)))
	}
	for part := range slices.Chunk(dst, few) {
		for j := range columns {
			columns[j] = columns[j][:len(part)]
		}
		f.run(arguments, &some, nil, math.NaN(), columns...)
		for k := range part {
			for j, column := range columns {
				args[j] = column[k]
			}
			part[k] = draw(rng, args)
		}
		if some.From += len(part); some.Pick != nil {
			some.Pick = some.Pick[len(part):]
		}
	}
}

// drawClasses inverts the distribution function, so a family of classes needs no generator.
func (f *Family) drawClasses(dst []float64, r *Rows, rng *rand.Rand) {
	left, chance := make([]float64, len(dst)), make([]float64, len(dst))
	for k := range left {
		left[k], dst[k] = rng.Float64(), 0
	}
	for class := range max(len(r.Cuts)+f.Gated, len(r.Eta)) {
		f.Chances(chance, class, *r)
		for k := range left {
			if left[k] -= chance[k]; left[k] >= 0 {
				dst[k]++
			}
		}
	}
}

package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// A truncation keeps the responses from @lb to @ub, both included.
type truncation struct {
	whole        *Family
	lower, upper bool // which bounds there are
}

func (f *Family) truncated(lower, upper bool) *Family {
	g, t := f.derived(), &truncation{f, lower, upper}
	g.truncation, g.draw, g.Mean = t, t.draw(g), f.mean()
	excess := func(at string) string {
		return fmt.Sprintf("%s / exp(%s)", strings.ReplaceAll(f.excess, "@y", at), t.mass())
	}
	if lower {
		g.Mean += " + " + excess(t.start())
	}
	if upper {
		g.Mean += " - " + excess("@ub")
	}
	return g
}

// start is the greatest value below the bounds, or "" if there is none.
func (t *truncation) start() string {
	switch {
	case !t.lower:
		return ""
	case t.whole.Outcome.IsDiscrete():
		return "(@lb - 1)"
	}
	return "@lb"
}

func (t *truncation) end() string {
	if t.upper {
		return "@ub"
	}
	return ""
}

// mass is the log probability of the bounds.
func (t *truncation) mass() string { return t.whole.between(t.start(), t.end()) }

// everywhere extends a form to responses outside the bounds, if there is a truncation. A program needs none of that.
func (t *truncation) everywhere(form Form, text string) string {
	if t == nil || form == LogBetween {
		return text
	}
	const never, always = "negative_infinity()", "0"
	outside := map[Form][2]string{LogLik: {never, never}, LogBelow: {never, always}, LogAbove: {always, never}}[form]
	if t.lower {
		text = fmt.Sprintf("(@y < @lb ? %s : %s)", outside[0], text)
	}
	if t.upper {
		text = fmt.Sprintf("(@y > @ub ? %s : %s)", outside[1], text)
	}
	return text
}

// draw tries the whole distribution a few times, and inverts the truncated one in the rows that are left.
func (t *truncation) draw(f *Family) func([]float64, *Rows, *rand.Rand) {
	return func(dst []float64, r *Rows, rng *rand.Rand) {
		const tries = 12
		bounds := func(row int) (lower, upper float64) {
			lower, upper = math.Inf(-1), math.Inf(1)
			if t.lower {
				lower = at(r.Lower, row)
			}
			if t.upper {
				upper = at(r.Upper, row)
			}
			return lower, upper
		}
		left, y := r.pending(len(dst)), make([]float64, len(dst))
		for try := 0; try < tries && len(left.places) > 0; try++ {
			t.whole.Draw(y[:len(left.places)], &left.Rows, rng)
			left.drop(func(k, place, row int) bool {
				lower, upper := bounds(row)
				dst[place] = y[k]
				return !(y[k] < lower || y[k] > upper)
			})
		}
		f.invert(dst, left, bounds, rng)
	}
}

func at(column []float64, row int) float64 { return column[min(row, len(column)-1)] }

// pending is the rows that still lack a result, and where each result goes.
type pending struct {
	Rows
	places []int
}

func (r *Rows) pending(n int) *pending {
	p := &pending{*r, make([]int, n)}
	p.Pick = make([]int, n)
	for k := range n {
		p.places[k], p.Pick[k] = k, r.From+k
	}
	copy(p.Pick, r.Pick)
	return p
}

func (p *pending) drop(done func(k, place, row int) bool) {
	kept := 0
	for k, place := range p.places {
		if !done(k, place, p.Pick[k]) {
			p.places[kept], p.Pick[kept] = place, p.Pick[k]
			kept++
		}
	}
	p.places, p.Pick = p.places[:kept], p.Pick[:kept]
}

// invert draws by bisection of the distribution function. Each row has a finite bound,
// from which the search strides out if it has no other.
func (f *Family) invert(dst []float64, left *pending, bounds func(row int) (lower, upper float64), rng *rand.Rand) {
	if len(left.places) == 0 {
		return
	}
	// The draw lies in (low, high].
	type search struct{ low, high, stride, logU float64 }
	searches, logP, whole := make([]search, len(dst)), make([]float64, len(dst)), f.Outcome.IsDiscrete()
	for k, place := range left.places {
		s := &searches[place]
		if s.low, s.high = bounds(left.Pick[k]); whole {
			s.low = max(s.low, 0) - 1
		} else if f.Support.Rule != "" {
			s.low = max(s.low, 0)
		}
		s.stride, s.logU = 1, -rng.ExpFloat64()
	}
	// Rows may be picked twice, so each takes a copy of its columns, and has its own y.
	left.Rows = left.gathered()
	for left.Y = make([]float64, len(left.Pick)); len(left.places) > 0; {
		for k, place := range left.places {
			s := &searches[place]
			y := s.low/2 + s.high/2
			if s.stride *= 2; math.IsInf(y, 1) {
				y = s.low + s.stride
			} else if math.IsInf(y, -1) {
				y = s.high - s.stride
			}
			if whole {
				y = math.Ceil(y)
			}
			left.Y[left.Pick[k]] = y
		}
		f.run(LogBelow, &left.Rows, nil, math.NaN(), logP[:len(left.places)])
		left.drop(func(k, place, row int) bool {
			s, y := &searches[place], left.Y[row]
			if math.IsNaN(logP[k]) || math.IsInf(y, 0) {
				dst[place] = math.NaN()
				return true
			}
			stuck := y == s.low || y == s.high
			if logP[k] < s.logU {
				s.low = y
			} else {
				s.high = y
			}
			dst[place] = s.high
			// A millionth of the probability is finer than any summary of draws.
			return stuck || !whole && math.Abs(logP[k]-s.logU) < 1e-6 && y == s.high
		})
	}
}

// gathered returns the picked rows as columns of their own.
func (r *Rows) gathered() Rows {
	g := Rows{Link: r.Link, Known: r.Known, Eta: slices.Clone(r.Eta), Parameters: slices.Clone(r.Parameters), Pick: make([]int, len(r.Pick))}
	gather := func(column *[]float64) {
		if all := *column; len(all) > 1 {
			*column = make([]float64, len(r.Pick))
			for k, row := range r.Pick {
				(*column)[k] = all[row]
			}
		}
	}
	for _, column := range g.Columns() {
		gather(column)
	}
	for _, columns := range [][][]float64{g.Eta, g.Parameters} {
		for j := range columns {
			gather(&columns[j])
		}
	}
	for k := range g.Pick {
		g.Pick[k] = k
	}
	return g
}

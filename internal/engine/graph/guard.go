package graph

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Range is a closed interval. NaN lies in none.
type Range struct{ Lo, Hi float64 }

// The ranges that argument checks commonly ask for.
var (
	NotNaN            = Range{math.Inf(-1), math.Inf(1)}
	Finite            = Range{-math.MaxFloat64, math.MaxFloat64}
	Positive          = Range{math.SmallestNonzeroFloat64, math.Inf(1)}
	PositiveFinite    = Range{math.SmallestNonzeroFloat64, math.MaxFloat64}
	NonNegative       = Range{0, math.Inf(1)}
	NonNegativeFinite = Range{0, math.MaxFloat64}
	Probability       = Range{0, 1}
)

// Contains reports whether x lies in r.
func (r Range) Contains(x float64) bool { return r.Lo <= x && x <= r.Hi }

// ContainsAll reports whether all of x lies in r.
func (r Range) ContainsAll(x []float64) bool {
	if len(x) >= MinBatch {
		return simd.InRange(x, r.Lo, r.Hi)
	}
	for _, v := range x {
		if !r.Contains(v) {
			return false
		}
	}
	return true
}

// Intersect returns what lies in both ranges.
func (r Range) Intersect(s Range) Range { return Range{max(r.Lo, s.Lo), min(r.Hi, s.Hi)} }

// A Guard rejects every point at which a value leaves a range.
type Guard struct {
	v Val
	r Range
}

// Value returns what the guard checks.
func (g Guard) Value() Val { return g.v }

// Range returns the values that pass the guard.
func (g Guard) Range() Range { return g.r }

// Guard requires v to lie in r wherever the current path is taken.
func (b *Builder) Guard(v Val, r Range) {
	if v.IsConst() && r.Contains(v.Float()) {
		return
	}
	g := Guard{b.Select(b.path, v, Const(min(max(0, r.Lo), r.Hi))), r}
	// A loop over rows checks the same few arguments again and again.
	for _, recent := range b.guards[max(0, len(b.guards)-4):] {
		if recent == g {
			return
		}
	}
	b.guards = append(Grow(b.guards, 1), g)
}

// Require rejects every point at which the current path is taken and cond is 0.
func (b *Builder) Require(cond Val) { b.Guard(b.Truth(cond), Range{1, 1}) }

// Guards returns the guards recorded so far.
func (b *Builder) Guards() []Guard { return b.guards[:len(b.guards):len(b.guards)] }

// Path is 1 where the code being recorded runs and 0 elsewhere. Outside any
// branch on a node it is the constant 1.
func (b *Builder) Path() Val { return b.path }

// Assume narrows the path to where cond is not 0, so that guards recorded for
// one side of a branch bind only there. It returns the path to give Restore.
func (b *Builder) Assume(cond Val) (previous Val) {
	previous, b.path = b.path, b.And(b.path, cond)
	return previous
}

// Restore sets the path.
func (b *Builder) Restore(path Val) { b.path = path }

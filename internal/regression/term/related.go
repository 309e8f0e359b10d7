package term

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/frame"
)

// A Related is effects whose levels are correlated, as those of gr(cov = ) and car() are.
// Only a term that is being fitted has one.
type Related struct {
	*Group // for the positions of the effects and their scales
	Rows   *formula.Group
	// Given returns a level's effects less their mean given the other levels', and
	// the share of a level's covariance that the others leave.
	Given func(d Draws, level int) (beyond [][]float64, left []float64)
}

// Related lists those of a part, in the design that it was made from.
func (p *Part) Related(design *formula.Design) (all []Related) {
	rows := p.Of(design)
	for n := range p.Structured {
		if s := &p.Structured[n]; s.root.Rows > 0 && s.Link == "" {
			all = append(all, Related{&s.Group, &rows.Structured[n].Group, s.given()})
		}
	}
	for n, call := range p.Specials {
		// To move one effect of those that sum to 0 is to move the intercept a little.
		if s, ok := call.Term.(*spatial); ok && (p.Intercept || spatialTypes[s.Type].share != "") {
			g := rows.Specials[n].Arguments["gr"]
			all = append(all, Related{&Group{Effects: []string{"intercept"}, Levels: s.Areas, SD: s.scale, R: s.first},
				&formula.Group{Levels: g.Levels, Index: g.Index, Z: mat.NewDense(len(g.Index), 1, slices.Repeat([]float64{1}, len(g.Index)))}, s.given()})
		}
	}
	return all
}

func (s *Structured) given() func(Draws, int) ([][]float64, []float64) {
	inverse := sync.OnceValue(func() linalg.Matrix {
		q := linalg.New(s.Levels, s.Levels)
		linalg.Transpose(q, s.root)
		linalg.CholeskyInvert(q)
		for i := range q.Rows {
			for j := range i {
				q.Set(i, j, q.At(j, i))
			}
		}
		return q
	})
	return func(d Draws, level int) (beyond [][]float64, _ []float64) {
		precision := inverse().Row(level)
		for e := range s.Effects {
			x := make([]float64, d.Len)
			d.AddProduct(x, s.R+e*s.Levels, precision)
			simd.Affine(x, 1/precision[level], x, 0)
			beyond = append(beyond, x)
		}
		return beyond, slices.Repeat([]float64{1 / precision[level]}, d.Len)
	}
}

// given rests on the precision of the effects being dual · diag(each pattern's) · dualᵀ.
func (s *spatial) given() func(Draws, int) ([][]float64, []float64) {
	type weights struct{ precisions, pulls Draws } // of the patterns
	var lock sync.Mutex
	kind, known := spatialTypes[s.Type], map[int]weights{} // by the number of draws, which may be thinned
	weigh := func(d Draws) weights {
		lock.Lock()
		defer lock.Unlock()
		if w, ok := known[d.Len]; ok {
			return w
		}
		effects := linalg.Wrap(s.Areas, d.Len, d.Values[s.first*d.Len:])
		w := weights{Draws{Len: d.Len, Values: make([]float64, s.Areas*d.Len)}, Draws{Len: d.Len, Values: frame.Product(linalg.Of(mat.DenseCopyOf(s.dual.Dense().T())), effects).Data}}
		for k, x := range s.spectrum {
			for draw, share := range d.Column(s.scale + 1) { // another variable, if it has no share
				w.precisions.Column(k)[draw] = kind.precision(share, x)
			}
		}
		simd.Mul(w.pulls.Values, w.pulls.Values, w.precisions.Values)
		known[d.Len] = w
		return w
	}
	return func(d Draws, area int) ([][]float64, []float64) {
		w, beyond, left, squares := weigh(d), make([]float64, d.Len), make([]float64, d.Len), make([]float64, s.Areas)
		simd.Mul(squares, s.dual.Row(area), s.dual.Row(area))
		w.precisions.AddProduct(left, 0, squares)
		w.pulls.AddProduct(beyond, 0, s.dual.Row(area))
		simd.Inv(left, left)
		simd.Mul(beyond, beyond, left)
		return [][]float64{beyond}, left
	}
}

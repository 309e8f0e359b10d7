package misfit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Column is a predictor's value in each row.
type Column struct {
	Values []float64
	Levels int // if the values are the codes of so many labels
}

// A Pattern is the column along which the residuals change most surely.
type Pattern struct {
	Column int
	Fitted []float64 // the change, in each row
	Failed bool
}

// Curve looks for a mean of the residuals that bends along a numeric column, in a way
// that the columns of the design do not. It reports false if there is none to look along.
func (r *Residuals) Curve(columns []Column, design [][]float64) (Pattern, bool) {
	known := extend(nil, append([][]float64{constant(r.Len())}, design...))
	p, ok := r.strongest(r.mean, known, columns, func(c Column) (bends [][]float64) {
		if c.Levels > 0 {
			return nil
		}
		sorted := slices.Sorted(slices.Values(c.Values))
		for _, share := range []float64{0.5, 0.2, 0.8} {
			knot, bend := sorted[int(share*float64(len(sorted)))], make([]float64, len(sorted))
			for i, x := range c.Values {
				bend[i] = math.Abs(x - knot)
			}
			bends = append(bends, bend)
		}
		return bends
	})
	p.Failed = p.Failed && stat.PopVariance(p.Fitted, nil) > 0.01*stat.PopVariance(r.mean, nil)
	return p, ok
}

// Spread looks for a size of the residuals that changes along a column. It also returns
// how many times larger they are at one extreme than at the other.
func (r *Residuals) Spread(columns []Column) (p Pattern, ratio float64, ok bool) {
	p, ok = r.strongest(r.size, extend(nil, [][]float64{constant(r.Len())}), columns, func(c Column) (basis [][]float64) {
		if c.Levels > 0 {
			for range c.Levels {
				basis = append(basis, make([]float64, len(c.Values)))
			}
			for i, code := range c.Values {
				basis[int(code)][i] = 1
			}
			return basis
		}
		rank := ranks(c.Values)
		return [][]float64{rank, floats.MulTo(make([]float64, len(rank)), rank, rank)}
	})
	if !ok {
		return p, 1, false
	}
	// The sizes are compared between the rows that the pattern puts lowest and highest.
	sorted := slices.Sorted(slices.Values(p.Fitted))
	low, high, margin := sorted[len(sorted)/5], sorted[len(sorted)*4/5], 1e-9
	if high-low < margin {
		low, high = sorted[0], sorted[len(sorted)-1]
	}
	var small, large []float64
	for i, x := range p.Fitted {
		if x <= low+margin {
			small = append(small, r.size[i])
		} else if x >= high-margin {
			large = append(large, r.size[i])
		}
	}
	ratio = stat.Mean(large, nil) / stat.Mean(small, nil)
	p.Failed = p.Failed && ratio > 1.25
	return p, ratio, true
}

// strongest regresses y on each column's basis in turn, beside orthonormal known columns.
func (r *Residuals) strongest(y []float64, known [][]float64, columns []Column, basis func(Column) [][]float64) (best Pattern, ok bool) {
	y = slices.Clone(y)
	project(y, known)
	least, tests := math.Inf(1), 0.0
	for j, c := range columns {
		added := extend(known, basis(c))[len(known):]
		freedom := len(y) - len(known) - len(added)
		if len(added) == 0 || freedom < 5 {
			continue
		}
		tests++
		if fitted, p := regress(y, added, float64(freedom)); p < least {
			best, least = Pattern{Column: j, Fitted: fitted}, p
		}
	}
	best.Failed = least*tests < r.level()
	return best, best.Fitted != nil
}

// regress returns the fit of y by orthonormal columns, and the chance of one as good
// by luck. That is the larger of the F test's and of one that lets each row have a
// variance of its own (White 1980), and allows for rows that follow their neighbours.
func regress(y []float64, columns [][]float64, freedom float64) (fitted []float64, p float64) {
	k, rest := len(columns), slices.Clone(y)
	b := mat.NewVecDense(k, project(rest, columns))
	fitted = floats.SubTo(make([]float64, len(y)), y, rest)
	statistic := mat.Dot(b, b) / (simd.Dot(rest, rest) / freedom)

	scores, covariance := mat.NewDense(k, len(y), nil), mat.NewSymDense(k, nil)
	for j, column := range columns {
		floats.MulTo(scores.RawRowView(j), column, rest)
		for l := range j + 1 {
			covariance.SetSym(j, l, simd.Dot(scores.RawRowView(j), scores.RawRowView(l))*float64(len(y))/freedom)
		}
	}
	var (
		root   mat.Cholesky
		solved mat.VecDense
	)
	if root.Factorize(covariance) && root.SolveVecTo(&solved, b) == nil {
		statistic = min(statistic, mat.Dot(b, &solved))
	}
	if both := neighbourly(rest) * neighbourly(fitted); both > 0 {
		statistic *= (1 - both) / (1 + both)
	}
	if !(statistic < math.Inf(1)) { // there is no noise to judge by
		return fitted, 1
	}
	return fitted, distuv.F{D1: float64(k), D2: freedom}.Survival(statistic / float64(k))
}

// neighbourly returns the correlation of centred values with the next.
func neighbourly(x []float64) float64 { return simd.Dot(x[1:], x[:len(x)-1]) / simd.Dot(x, x) }

// project takes orthonormal columns out of y, and returns their coefficients.
func project(y []float64, columns [][]float64) (b []float64) {
	for _, column := range columns {
		b = append(b, simd.Dot(y, column))
		simd.Axpy(y, -b[len(b)-1], column)
	}
	return b
}

// extend returns orthonormal columns and, made so in place, those of more that add to them.
func extend(columns, more [][]float64) [][]float64 {
	columns = slices.Clip(columns)
	for _, x := range more {
		before := simd.Dot(x, x)
		project(x, columns)
		if after := simd.Dot(x, x); after > 1e-12*before {
			floats.Scale(1/math.Sqrt(after), x)
			columns = append(columns, x)
		}
	}
	return columns
}

func constant(n int) []float64 { return slices.Repeat([]float64{1}, n) }

// ranks returns the rank of each value, from −1 to 1. Ties share theirs.
func ranks(x []float64) []float64 {
	sorted, order, rank := slices.Clone(x), make([]int, len(x)), make([]float64, len(x))
	floats.Argsort(sorted, order)
	for from, to := 0, 0; from < len(x); from = to {
		for to++; to < len(x) && sorted[to] == sorted[from]; {
			to++
		}
		for _, i := range order[from:to] {
			rank[i] = float64(from+to)/float64(len(x)) - 1
		}
	}
	return rank
}

package covar

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// An Evaluator computes a kernel between one point and a tile of points, at the
// current values of the expression's parameters. It serves one goroutine.
type Evaluator struct {
	*Expr
	terms []*Evaluator

	// What the last call of Row left for Differentiate.
	point []float64
	tile  linalg.Matrix
	value []float64
	s     []float64 // the squared distance in length scales, or a polynomial's base
	slope []float64 // −2 ∂value/∂s, or for a polynomial ∂value/∂s

	work, memory []float64
}

// Evaluator returns an evaluator of e, which must be bound to its columns.
func (e *Expr) Evaluator() *Evaluator {
	for i, p := range e.Params() {
		p.index = i
	}
	return e.evaluator()
}

func (e *Expr) evaluator() *Evaluator {
	v := &Evaluator{Expr: e, memory: make([]float64, 4*linalg.TileSize)}
	for _, t := range e.Terms {
		v.terms = append(v.terms, t.evaluator())
	}
	return v
}

// Row returns the kernel of the point with each point of the tile. The result
// lasts until the next call, and must not be changed.
func (v *Evaluator) Row(point []float64, tile linalg.Matrix) []float64 {
	v.point, v.tile = point, tile
	if n := tile.Cols; n != len(v.value) {
		const size = linalg.TileSize
		v.value, v.s, v.slope, v.work = v.memory[:n], v.memory[size:][:n], v.memory[2*size:][:n], v.memory[3*size:][:n]
	}
	switch v.Family {
	case Sum, Product:
		so := v.terms[0].Row(point, tile)
		for _, t := range v.terms[1:] {
			if v.Family == Sum {
				simd.AddScaled(v.value, so, 1, t.Row(point, tile))
			} else {
				simd.Mul(v.value, so, t.Row(point, tile))
			}
			so = v.value
		}
	case Constant:
		simd.Fill(v.value, v.Others[0].Value)
	case Linear:
		clear(v.value)
		linalg.AddAtx(v.value, tile, point)
	case Polynomial:
		v.polynomial()
	default:
		v.profile(v.distances())
	}
	return v.value
}

// Self returns the kernel of a point with itself.
func (v *Evaluator) Self(point []float64) float64 {
	return v.Row(point, linalg.Wrap(len(point), 1, point))[0]
}

func (v *Evaluator) polynomial() {
	degree, gamma, offset := v.Others[0].Value, v.Others[1].Value, v.Others[2].Value
	clear(v.work)
	linalg.AddAtx(v.work, v.tile, v.point)
	simd.Affine(v.s, gamma, v.work, offset)
	simd.Fill(v.slope, 1)
	for range int(degree) - 1 {
		simd.Mul(v.slope, v.slope, v.s)
	}
	simd.Mul(v.value, v.slope, v.s)
}

func (v *Evaluator) length(column int) *Param { return v.Lengths[min(column, len(v.Lengths)-1)] }

// gaps sets work to the differences in one column, in its length scale.
func (v *Evaluator) gaps(column int) {
	simd.Affine(v.work, 1, v.tile.Row(column), -v.point[column])
	scale := 1 / v.length(column).Value
	if v.Family == Periodic {
		scale *= 2
		frequency := math.Pi / v.Others[0].Value
		for i, gap := range v.work {
			v.work[i] = math.Sin(frequency * gap)
		}
	}
	simd.Affine(v.work, scale, v.work, 0)
}

// distances fills s, but for a factor that it returns.
func (v *Evaluator) distances() (factor float64) {
	if len(v.Lengths) == 1 && v.Family != Periodic {
		linalg.Distances(v.s, v.tile, v.point)
		return 1 / (v.Lengths[0].Value * v.Lengths[0].Value)
	}
	clear(v.s)
	for column := range v.point {
		v.gaps(column)
		simd.MulAdd(v.s, v.work, v.work, v.s)
	}
	return 1
}

// profile turns distances into the kernel. It leaves in slope what slopes needs.
func (v *Evaluator) profile(factor float64) {
	switch v.Family {
	case RBF, Periodic:
		simd.Affine(v.value, -factor/2, v.s, 0)
		simd.Exp(v.value, v.value)
	case RationalQuadratic:
		alpha := v.Others[0].Value
		simd.Affine(v.slope, factor/(2*alpha), v.s, 0)
		simd.Log1p(v.value, v.slope)
		simd.Affine(v.value, -alpha, v.value, 0)
		simd.Exp(v.value, v.value)
	default:
		t, decay := v.slope, v.value
		simd.Affine(t, float64(1+2*(v.Family-Matern12))*factor, v.s, 0)
		simd.Sqrt(t, t)
		simd.Affine(decay, -1, t, 0)
		simd.Exp(decay, decay)
		switch v.Family {
		case Matern32:
			simd.MulAdd(v.value, t, decay, decay)
		case Matern52:
			simd.Affine(v.work, 1.0/3, t, 1)
			simd.Mul(v.work, v.work, t)
			simd.MulAdd(v.value, v.work, decay, decay)
		}
	}
}

// Differentiate adds to gradient, which is indexed as Params is, the derivative
// of Σ weights·row with respect to the log of each parameter, where row is the
// last result of Row. It may be called once for each row.
func (v *Evaluator) Differentiate(gradient, weights []float64) {
	switch v.Family {
	case Sum:
		for _, t := range v.terms {
			t.Differentiate(gradient, weights)
		}
	case Product:
		for i, t := range v.terms {
			so := weights
			for j, other := range v.terms {
				if j != i {
					simd.Mul(v.work, so, other.value)
					so = v.work
				}
			}
			t.Differentiate(gradient, v.work)
		}
	case Constant:
		gradient[v.Others[0].index] += simd.Dot(v.value, weights)
	case Linear:
	case Polynomial:
		degree, gamma, offset := v.Others[0], v.Others[1], v.Others[2]
		simd.Mul(v.slope, v.slope, weights)
		gradient[gamma.index] += degree.Value * gamma.Value * simd.Dot(v.slope, v.work)
		gradient[offset.index] += degree.Value * offset.Value * simd.Sum(v.slope)
	default:
		v.slopes(gradient, weights)
		v.differentiateDistances(gradient)
	}
}

// slopes sets slope to −2·weights·∂value/∂s, and differentiates by alpha.
func (v *Evaluator) slopes(gradient, weights []float64) {
	t := v.slope // as profile left it
	switch v.Family {
	case RBF, Periodic:
		simd.Mul(t, v.value, weights)
		return
	case RationalQuadratic:
		alpha := v.Others[0]
		simd.Log1p(v.work, t)
		for i, u := range t {
			gradient[alpha.index] += alpha.Value * weights[i] * v.value[i] * (u/(1+u) - v.work[i])
		}
		simd.Affine(t, 1, t, 1)
	case Matern12:
		simd.Affine(t, 1, t, 1e-100) // where t is 0, so is the gap that multiplies the slope
	case Matern32:
		simd.Affine(t, 1.0/3, t, 1.0/3)
	case Matern52:
		simd.Affine(v.work, 5, t, 5)
		simd.Mul(t, t, t)
		simd.Div(t, t, v.work)
		simd.Affine(t, 1, t, 0.6)
	}
	simd.Div(t, v.value, t)
	simd.Mul(t, t, weights)
}

func (v *Evaluator) differentiateDistances(gradient []float64) {
	if length := v.Lengths[0]; len(v.Lengths) > 1 {
		for column, length := range v.Lengths {
			v.gaps(column)
			simd.Mul(v.work, v.work, v.work)
			gradient[length.index] += simd.Dot(v.slope, v.work)
		}
	} else if v.Family == Periodic {
		gradient[length.index] += simd.Dot(v.slope, v.s)
	} else {
		gradient[length.index] += simd.Dot(v.slope, v.s) / (length.Value * length.Value)
	}
	if v.Family != Periodic || v.Others[0].State == Fixed {
		return
	}
	period := v.Others[0]
	for column, at := range v.point {
		var sum float64
		for i, x := range v.tile.Row(column) {
			angle := 2 * math.Pi * (x - at) / period.Value
			sum += v.slope[i] * angle * math.Sin(angle)
		}
		length := v.length(column).Value
		gradient[period.index] += sum / (length * length)
	}
}

// Package misfit tests a regression's quantile residuals for what its model misses.
// It knows no family: a residual is where a response lies in its own distribution.
//
// Under a true model, and any one draw of its posterior, the residuals are
// independent standard normals, however many parameters were fitted (Johnson 2007,
// Bayesian Analysis 2, 719). Each test averages over some draws, which only makes
// it more cautious.
package misfit

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/special"
)

// level is how often each test may fail a true model. At most four apply to one.
const level = 0.005

// Residuals are randomised quantile residuals (Dunn and Smyth 1996), with the
// randomisation integrated out. The zero value has no rows.
type Residuals struct {
	// Siblings is how many other sets of residuals are tested for the same faults.
	Siblings int

	each       [][]float64 // E z, by row and draw
	mean, size []float64   // E z and E |z| of each row, over the draws
	squares    float64     // the sum over the rows of E z²
	blur       float64     // and of the variance of z² that is the randomisation's
}

func (r *Residuals) level() float64 { return level / float64(1+r.Siblings) }

// Len returns the number of rows.
func (r *Residuals) Len() int { return len(r.mean) }

// Add adds a row whose response lies, under draw s, between the quantiles low[s] and high[s].
func (r *Residuals) Add(low, high []float64) {
	each, k := make([]float64, len(low)), float64(len(low))
	var mean, size float64
	for s := range low {
		m := between(low[s], high[s])
		each[s], mean, size = m.first, mean+m.first/k, size+m.size/k
		r.squares += m.second / k
		r.blur += (m.fourth - m.second*m.second) / k
	}
	r.each, r.mean, r.size = append(r.each, each), append(r.mean, mean), append(r.size, size)
}

// AddSide adds a row of a quantile regression, which says only that a share of the
// responses is below the fit. Its place under each draw gives its side, and its size.
func (r *Residuals) AddSide(places []float64, share float64) {
	low, high, size := make([]float64, len(places)), make([]float64, len(places)), 0.0
	for s, place := range places {
		if low[s], high[s] = 0, share; place > share {
			low[s], high[s] = share, 1
		}
		size += math.Abs(Score(place)-Score(share)) / float64(len(places))
	}
	r.Add(low, high)
	r.size[len(r.size)-1] = size
}

// Remove takes a curve that [Residuals.Curve] found out of the residuals, so that
// later tests do not find it again.
func (r *Residuals) Remove(curve []float64) {
	for i, each := range r.each {
		r.mean[i], r.size[i] = r.mean[i]-curve[i], 0
		for s := range each {
			each[s] -= curve[i]
			r.size[i] += math.Abs(each[s]) / float64(len(each))
		}
	}
}

// edge is the least probability that counts, so that no one row decides a test.
const edge = 1e-7

// Score returns the normal quantile of p, within about ±5.
func Score(p float64) float64 { return special.InvPhi(min(max(p, edge), 1-edge)) }

type moments struct{ first, size, second, fourth float64 }

// between returns the moments of a standard normal between two of its quantiles.
func between(low, high float64) moments {
	low, high = max(low, edge), min(high, 1-edge)
	mass := high - low
	if mass < 10*edge {
		z := Score((low + high) / 2)
		return moments{z, math.Abs(z), z * z, z * z * z * z}
	}
	a, b := Score(low), Score(high)
	da, db := special.NormalDensity(a)/mass, special.NormalDensity(b)/mass
	m := moments{first: da - db, size: math.Abs(da - db), second: 1 + a*da - b*db}
	if m.fourth = 3*m.second + a*a*a*da - b*b*b*db; a < 0 && b > 0 {
		m.size = 2*special.NormalDensity(0)/mass - da - db
	}
	return m
}

func twoSided(z float64) float64 { return 2 * special.Phi(-math.Abs(z)) }

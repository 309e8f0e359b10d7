package prior

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// student has quick quantiles at 3 degrees of freedom, which every default has. The general
// method would take a sixth of a small fit's time.
type student struct{ distuv.StudentsT }

// Quantile solves φ − sin φ = 2π × the tail's mass, where the quantile is √3 cot(φ/2).
func (s student) Quantile(p float64) float64 {
	mass := 2 * math.Pi * min(p, 1-p)
	if s.Nu != 3 || mass < 1e-6 {
		return s.StudentsT.Quantile(p)
	}
	angle := math.Cbrt(6 * mass)
	for range 4 {
		sin, cos := math.Sincos(angle)
		angle -= (angle - sin - mass) / (1 - cos)
	}
	return s.Mu + s.Sigma*math.Copysign(math.Sqrt(3)/math.Tan(angle/2), p-0.5)
}

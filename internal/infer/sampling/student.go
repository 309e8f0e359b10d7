package sampling

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// DrawStudent stores a draw of the standard multivariate t distribution.
func DrawStudent(z []float64, df float64, rng *rand.Rand) {
	size := math.Sqrt(df / distuv.ChiSquared{K: df, Src: rng}.Rand())
	for i := range z {
		z[i] = size * rng.NormFloat64()
	}
}

// LogStudent returns its log density.
func LogStudent(z []float64, df float64) float64 {
	dim := float64(len(z))
	return special.Lgamma((df+dim)/2) - special.Lgamma(df/2) - dim/2*math.Log(df*math.Pi) - (df+dim)/2*math.Log1p(simd.Dot(z, z)/df)
}

package regression

import (
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// newNoise returns what replaces the present row's means with a response for each draw.
// Every row reads one stream from its start, so normal noise is drawn only once.
func (c *cursor) newNoise(seed uint64) func(means []float64) {
	if !c.family.Normal || c.family.Outcome != family.Continuous {
		return func(x []float64) { c.family.Draw(x, &c.rows, seeded.Rand(seed, noiseStream)) }
	}
	rng, noise := seeded.Rand(seed, noiseStream), make([]float64, c.draws)
	for s := range noise {
		noise[s] = rng.NormFloat64()
	}
	return func(x []float64) {
		if sigma := c.rows.Parameters[0]; len(sigma) == 1 {
			simd.Axpy(x, sigma[0], noise)
		} else {
			simd.MulAdd(x, sigma, noise, x)
		}
	}
}

package optimize

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
)

// Anneal is simulated annealing: Metropolis moves on exp(−f/T), one coordinate
// at a time, while the temperature T falls geometrically. Each coordinate's step
// follows its acceptance rate (Corana et al. 1987). The zero value is ready to use.
type Anneal struct {
	Sweeps    int     // over all coordinates; 0 means 10,000
	Hot, Cold float64 // the first and last temperatures; 0 means 100 and 1e-4
}

// Minimize moves x to the lowest point that it finds.
func (o Anneal) Minimize(ctx context.Context, f func(x []float64) float64, x []float64, rng *rand.Rand) (Result, error) {
	const stages = 10
	sweeps, hot, cold := cmp.Or(o.Sweeps, 10_000), cmp.Or(o.Hot, 100), cmp.Or(o.Cold, 1e-4)
	at, value := slices.Clone(x), f(x)
	if !finite.Is(value) {
		return Result{}, cmp.Or(ctx.Err(), ErrStart)
	}
	r, steps := Result{Value: value}, slices.Repeat([]float64{1}, len(x))
	for ; r.Iterations < sweeps; r.Iterations++ {
		if err := ctx.Err(); err != nil {
			return r, err
		}
		temperature := hot * math.Pow(cold/hot, float64(r.Iterations)/float64(max(sweeps-1, 1)))
		// A hot chain may wander off for good, so each stage starts from the best point.
		if r.Iterations%max(sweeps/stages, 1) == 0 {
			copy(at, x)
			value = r.Value
		}
		for i, was := range at {
			// Cauchy steps still reach other basins once they have shrunk to fit one.
			at[i] += steps[i] * rng.NormFloat64() / rng.NormFloat64()
			if next := f(at); finite.Is(next) && next-value < temperature*rng.ExpFloat64() {
				value, steps[i] = next, min(steps[i]*1.2, 1e100)
			} else {
				at[i], steps[i] = was, max(steps[i]*0.94, 1e-100)
			}
			if value < r.Value {
				r.Value = value
				copy(x, at)
			}
		}
	}
	return r, nil
}

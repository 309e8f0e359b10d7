// Package finite tells numbers from NaN and the infinities.
package finite

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// Is reports whether x is finite.
func Is(x float64) bool { return x-x == 0 }

// Not is the opposite of [Is], for a search.
func Not(x float64) bool { return !Is(x) }

// All reports whether every element is finite.
func All(x []float64) bool { return simd.InRange(x, -math.MaxFloat64, math.MaxFloat64) }

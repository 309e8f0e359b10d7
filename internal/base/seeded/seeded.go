// Package seeded makes the random streams that a seed stands for.
package seeded

import "math/rand/v2"

// Rand returns the generator of one numbered use of a seed.
func Rand(seed, stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }

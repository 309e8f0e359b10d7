package density

// Parts is a set of the kinds of term that add up to a log posterior.
type Parts uint8

// The parts of a log posterior.
const (
	Prior      Parts = 1 << iota // on the parameters' own scale
	Likelihood                   // the terms of the data
	Jacobian                     // of the map from ℝⁿ to the parameters
)

// A Selector is a Target that can leave out some of its terms. The mode of the
// posterior on the parameters' own scale maximises Prior|Likelihood. Unlike a
// [Splitter], it needs no proper prior.
type Selector interface {
	Target
	// Select returns the sum of the given parts, on the same space. The error
	// says why they cannot be told from the others.
	Select(Parts) (Target, error)
}

// A Batcher is a Target whose data can be taken a share at a time, as
// stochastic gradient descent does.
type Batcher interface {
	Target
	// Batches returns from 1 to n targets whose log densities sum to the whole.
	// Each has a like share of the likelihood's terms, and an equal fraction of
	// all the others.
	Batches(n int) ([]Target, error)
}

// Package posterior holds draws from a posterior distribution, summarises them
// and judges whether they can be trusted.
//
// The diagnostics are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner
// (2021), "Rank-normalization, folding, and localization", and equal those of
// R's posterior package.
package posterior

import (
	"errors"
	"fmt"
	"math"

	"github.com/occam-bayes/occam/density"
	"gonum.org/v1/gonum/stat"
)

// Draws is a sample from a posterior: Chains × PerChain equally weighted draws
// of named variables. Every slice with an element for each draw runs chain
// after chain.
type Draws struct {
	Chains   int
	PerChain int

	Variables []density.Variable
	// Values holds all the draws of the first variable, then of the second,
	// and so on.
	Values []float64

	// Points holds each draw in the target's own, unconstrained coordinates,
	// one row of Dim numbers after another. Draws read from CSV files have none.
	Dim    int
	Points []float64
	// LogDensity is the target's log density at each draw, or nil.
	LogDensity []float64

	Stats Stats
	Run   Run
}

// Stats holds what a sampler reports about each draw. What the sampler does
// not have is nil.
type Stats struct {
	Accept    []float64 // mean acceptance probability of the moves that led to the draw
	StepSize  []float64
	Energy    []float64 // the Hamiltonian
	TreeDepth []int32
	Leapfrogs []int32
	Divergent []bool
}

// Run records how draws were made. It holds only finite numbers, so it encodes
// as JSON.
type Run struct {
	Sampler      string  `json:"sampler"` // such as "nuts"
	Seed         uint64  `json:"seed"`
	Warmup       int     `json:"warmup"` // iterations of each chain before the first draw
	Thin         int     `json:"thin"`   // iterations for each draw kept
	TargetAccept float64 `json:"target_accept,omitempty"`
	MaxDepth     int     `json:"max_depth,omitempty"` // NUTS's limit on the tree depth

	// Gradients counts the evaluations with a gradient and Evaluations those
	// without, over all chains, warm-up included.
	Gradients   int64 `json:"gradients"`
	Evaluations int64 `json:"evaluations"`

	// Metrics holds each chain's adapted metric, where the sampler has one.
	Metrics []Metric `json:"metrics,omitempty"`
	// Evidence is set by samplers that integrate the target as they go.
	Evidence *Evidence `json:"evidence,omitempty"`
	// Weights is set when the draws were resampled from weighted points.
	Weights *Weights `json:"weights,omitempty"`
	// Warnings are the sampler's own doubts, which the verdict repeats.
	Warnings []string `json:"warnings,omitempty"`
	// Notes say what the sampler decided on the user's behalf.
	Notes []string `json:"notes,omitempty"`
	// Tempered is set by samplers that weigh separate modes by tempering.
	Tempered bool `json:"tempered,omitempty"`
	// Pooled is set if warm-up moved some chain to another. Their agreement then says less about other modes.
	Pooled bool `json:"pooled,omitempty"`
	// Improper is set if the chains ran off with nothing to pull them back, so
	// that the sampler gave up.
	Improper bool `json:"improper,omitempty"`
}

// A Metric is an estimate of the covariance of the unconstrained draws, which
// Hamiltonian samplers use as their inverse mass matrix:
//
//	Σ = D (I + ∑ₖ (λₖ − 1) uₖuₖᵀ) D
//
// D is diag(Scale), and the uₖ are orthonormal. A diagonal metric has no uₖ,
// and a dense one has as many as there are dimensions. If NUTS has taken
// other coordinates, the metric is the last that it had in the target's.
type Metric struct {
	Scale      []float64   `json:"scale"`
	Directions [][]float64 `json:"directions,omitempty"` // uₖ
	Variances  []float64   `json:"variances,omitempty"`  // λₖ
}

// Evidence is the logarithm of a target's integral, with its standard error.
type Evidence struct {
	Log   float64 `json:"log"`
	Error float64 `json:"error"`
}

// Weights describes the weights by which draws were resampled.
type Weights struct {
	Points  int     `json:"points"`   // how many were weighted
	ESS     float64 `json:"ess"`      // (∑w)² / ∑w²
	ParetoK float64 `json:"pareto_k"` // the shape of their tail; over 0.7 is unreliable
}

// Len returns the number of draws in all chains together.
func (d *Draws) Len() int { return d.Chains * d.PerChain }

// Index returns the position of a variable in Variables, or -1.
func (d *Draws) Index(name string) int {
	for j, v := range d.Variables {
		if v.Name == name {
			return j
		}
	}
	return -1
}

// Column returns the draws of the j-th variable. They are shared, not copied.
func (d *Draws) Column(j int) []float64 {
	n := d.Len()
	return d.Values[j*n : (j+1)*n : (j+1)*n]
}

// Of returns the draws of a named variable, shared, or nil if there is none.
func (d *Draws) Of(name string) []float64 {
	if j := d.Index(name); j >= 0 {
		return d.Column(j)
	}
	return nil
}

// Point returns the unconstrained coordinates of the i-th draw, shared.
func (d *Draws) Point(i int) []float64 {
	return d.Points[i*d.Dim : (i+1)*d.Dim : (i+1)*d.Dim]
}

// Mean returns the mean of a named variable, or NaN if there is none.
func (d *Draws) Mean(name string) float64 {
	x := d.Of(name)
	if len(x) == 0 {
		return math.NaN()
	}
	return stat.Mean(x, nil)
}

// Divergences returns the number of draws whose trajectory diverged.
func (d *Draws) Divergences() int {
	n := 0
	for _, divergent := range d.Stats.Divergent {
		if divergent {
			n++
		}
	}
	return n
}

// Acceptance returns the mean acceptance probability, or NaN if the sampler
// has none.
func (d *Draws) Acceptance() float64 {
	if len(d.Stats.Accept) == 0 {
		return math.NaN()
	}
	return stat.Mean(d.Stats.Accept, nil)
}

// Validate checks that the lengths of the slices agree, as every method
// assumes. Draws from a sampler always pass; call it on draws put together
// from a file.
func (d *Draws) Validate() error {
	if d.Chains < 1 || d.PerChain < 1 || d.PerChain > math.MaxInt32/d.Chains || d.Dim < 0 {
		return fmt.Errorf("%d chains of %d draws in %d dimensions is not a possible shape", d.Chains, d.PerChain, d.Dim)
	}
	n := d.Len()
	var errs []error
	check := func(what string, got, each int, optional bool) {
		if (got%n != 0 || got/n != each) && (!optional || got != 0) {
			errs = append(errs, fmt.Errorf("%s has %d elements where %d draws need %d each", what, got, n, each))
		}
	}
	check("Values", len(d.Values), len(d.Variables), false)
	check("Points", len(d.Points), d.Dim, true)
	check("LogDensity", len(d.LogDensity), 1, true)
	check("Accept", len(d.Stats.Accept), 1, true)
	check("StepSize", len(d.Stats.StepSize), 1, true)
	check("Energy", len(d.Stats.Energy), 1, true)
	check("TreeDepth", len(d.Stats.TreeDepth), 1, true)
	check("Leapfrogs", len(d.Stats.Leapfrogs), 1, true)
	check("Divergent", len(d.Stats.Divergent), 1, true)
	for c, m := range d.Run.Metrics {
		fits := len(m.Scale) == d.Dim && len(m.Directions) == len(m.Variances)
		for _, u := range m.Directions {
			fits = fits && len(u) == d.Dim
		}
		if !fits {
			errs = append(errs, fmt.Errorf("the metric of chain %d is not of dimension %d", c+1, d.Dim))
		}
	}
	return errors.Join(errs...)
}

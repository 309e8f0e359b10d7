package posterior

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/num/simd"
)

// A series is several runs of equal length, each centred on its own mean.
type series struct {
	runs, length int
	x            []float64
	means        []float64
	variance     float64 // the mean of the runs' variances, with divisor length
	between      float64 // the variance of the means

	lags []float64 // every autocovariance, once a slow chain has needed the FFT
	fft  *fourier.FFT
}

func newSeries(runs, length int) *series {
	return &series{runs: runs, length: length, x: make([]float64, runs*length), means: make([]float64, runs)}
}

// load takes the runs from x, which may be s.x.
func (s *series) load(x []float64) {
	for r := range s.runs {
		run := x[r*s.length : (r+1)*s.length]
		s.means[r] = simd.Sum(run) / float64(s.length)
		simd.Affine(s.x[r*s.length:(r+1)*s.length], 1, run, -s.means[r])
	}
	s.variance = simd.Dot(s.x, s.x) / float64(len(s.x))
	s.between = 0
	if s.runs > 1 {
		s.between = stat.Variance(s.means, nil)
	}
	s.lags = s.lags[:0]
}

// directLags is where summing products, lag by lag, has cost about as much as
// one FFT for all lags. Chains that mix well stop within ten.
const directLags = 512

// autocovariance returns the mean over the runs, with divisor length.
func (s *series) autocovariance(lag int) float64 {
	if lag >= directLags {
		if len(s.lags) == 0 {
			s.transform()
		}
		return s.lags[lag]
	}
	sum := 0.0
	for r := range s.runs {
		run := s.x[r*s.length : (r+1)*s.length]
		sum += simd.Dot(run[:s.length-lag], run[lag:])
	}
	return sum / float64(len(s.x))
}

func (s *series) transform() {
	size := 1 << bits.Len(uint(2*s.length-1))
	if s.fft == nil {
		s.fft = fourier.NewFFT(size)
	}
	padded := make([]float64, size)
	coefficients := make([]complex128, size/2+1)
	power := make([]complex128, size/2+1)
	for r := range s.runs {
		copy(padded, s.x[r*s.length:(r+1)*s.length])
		for k, c := range s.fft.Coefficients(coefficients, padded) {
			power[k] += complex(real(c)*real(c)+imag(c)*imag(c), 0)
		}
	}
	s.lags = s.fft.Sequence(padded, power)[:s.length]
	simd.Affine(s.lags, 1/(float64(size)*float64(len(s.x))), s.lags, 0)
}

// rhat is +Inf for runs that differ and never move.
func (s *series) rhat() float64 {
	n := float64(s.length)
	within := s.variance * n / (n - 1)
	if within < 1e-24*s.between { // only the rounding of the means is left
		return math.Inf(1)
	}
	return math.Sqrt(s.between/within + (n-1)/n)
}

// ess estimates the effective sample size by Geyer's initial monotone sequence:
// it sums pairs of autocorrelations while they are positive, and lets no pair
// exceed the one before. The estimate is capped at S·log₁₀ S for S draws.
func (s *series) ess() float64 {
	n := float64(s.length)
	within, total := s.variance*n/(n-1), s.variance+s.between
	if s.length < 3 || !(total > 0 && total <= math.MaxFloat64) {
		return math.NaN()
	}
	rho := func(lag int) float64 { return 1 - (within-s.autocovariance(lag))/total }
	even, pair := 1.0, 1+rho(1)
	sum, ceiling := 0.0, math.Inf(1)
	lag := 0
	for ; lag < s.length-5 && pair > 0; lag += 2 {
		ceiling = min(ceiling, pair)
		sum += ceiling
		even = rho(lag + 2)
		pair = even + rho(lag+3)
	}
	if lag == 0 {
		sum = 1 // too short to tell: half the draws, as in R
	}
	tau := 2*sum - 1
	if even > 0 || pair >= 0 {
		tau += even // lessens the variance of the estimate for antithetic chains
	}
	size := float64(len(s.x))
	return size / max(tau, 1/math.Log10(size))
}

// splitChains returns x with the middle draws of chains of odd length moved to
// the end, so that it starts with 2 × chains runs of equal length.
func splitChains(buffer, x []float64, chains int) []float64 {
	length := len(x) / chains
	if length%2 == 0 {
		return x
	}
	buffer = buffer[:0]
	for c := range chains {
		chain := x[c*length : (c+1)*length]
		buffer = append(append(buffer, chain[:length/2]...), chain[length/2+1:]...)
	}
	for c := range chains {
		buffer = append(buffer, x[c*length+length/2])
	}
	return buffer
}

// ESS returns the effective sample size of the mean of x, which holds the given
// number of chains one after another. It is NaN if x is constant, not finite,
// or does not divide into chains of at least six draws.
func ESS(x []float64, chains int) float64 {
	if chains < 1 || len(x) < 6*chains || len(x)%chains != 0 || scan(x).flat() {
		return math.NaN()
	}
	s := newSeries(2*chains, len(x)/chains/2)
	s.load(splitChains(nil, x, chains))
	return s.ess()
}

// AutocorrelationTime returns τ = 1 + 2∑ρₜ, the number of draws of x that are
// worth one independent draw. See [ESS] for the arguments.
func AutocorrelationTime(x []float64, chains int) float64 {
	return float64(len(x)) / ESS(x, chains)
}

// Autocorrelation returns ρ₀ to ρ at maxLag, or as far as the chains are long,
// averaged over the chains that x holds one after another. It is nil if x is
// constant or does not divide into chains.
func Autocorrelation(x []float64, chains, maxLag int) []float64 {
	if chains < 1 || maxLag < 0 || len(x) < chains || len(x)%chains != 0 || scan(x).flat() {
		return nil
	}
	s := newSeries(chains, len(x)/chains)
	s.load(x)
	rho := make([]float64, min(maxLag, s.length-1)+1)
	for lag := range rho {
		rho[lag] = s.autocovariance(lag) / s.variance
	}
	return rho
}

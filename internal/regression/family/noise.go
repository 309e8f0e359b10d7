package family

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// Noise is [Family.Draw] for row after row, each under the same draws and from the start
// of the same random stream. What the rows then have in common is drawn only once.
type Noise struct {
	family  *Family
	stream  func() *rand.Rand
	respond responder
	args    [][]float64

	uniforms, scores, gates []float64 // scores are the uniforms' normal quantiles
	order                   []int     // the draw that each uniform is for
	shape, unit             []float64
	scratch                 []float64
}

// A responder stores a response for each value of a call's arguments, which are
// finite and its own to change. It reports false to leave them to the generator.
type responder func(n *Noise, dst []float64, args [][]float64) bool

// Responders, by Stan's name of the distribution. The scaled give just what the generator would.
var (
	scaled = map[string]responder{
		"normal": (*Noise).normal, "lognormal": (*Noise).lognormal, "student_t": (*Noise).student,
		"gamma": (*Noise).gamma, "bernoulli": (*Noise).bernoulli,
	}
	inverted = map[string]responder{
		"binomial": (*Noise).binomial, "poisson": (*Noise).poisson, "neg_binomial_2": (*Noise).negBinomial,
		"zero_inflated_poisson": withZeros((*Noise).poisson), "zero_inflated_negbinomial": withZeros((*Noise).negBinomial),
	}
)

// NewNoise returns the noise of that many draws. If invert is set, counts are the
// quantiles of shared uniforms, and so differ from the generator's by chance.
func (f *Family) NewNoise(draws int, stream func() *rand.Rand, invert bool) *Noise {
	n := &Noise{family: f, stream: stream, respond: scaled[f.Stan.Name]}
	if n.respond == nil && invert {
		n.respond = inverted[f.Stan.Name]
	}
	if n.respond == nil || f.draw != nil {
		n.respond = nil
		return n
	}
	for range f.Stan.Args {
		n.args = append(n.args, make([]float64, draws))
	}
	n.scratch = make([]float64, draws)
	return n
}

// Draw replaces a row's expected responses, one for each draw, with responses.
func (n *Noise) Draw(dst []float64, r *Rows) {
	if f := n.family; n.respond != nil {
		if f.Mean == "" && slices.Equal(f.Stan.Args, []string{"MEAN"}) {
			copy(n.args[0], dst)
		} else {
			f.run(arguments, r, nil, math.NaN(), n.args...)
		}
		if !slices.ContainsFunc(n.args, func(x []float64) bool { return !finite.All(x) }) && n.respond(n, dst, n.args) {
			return
		}
	}
	n.family.Draw(dst, r, n.stream())
}

// standard returns a variate of location 0 and scale 1 for each shape, which seldom differs from the last row's.
func (n *Noise) standard(shape []float64, draw func(rng *rand.Rand, shape float64) float64) []float64 {
	if n.unit == nil || !slices.Equal(shape, n.shape) {
		rng := n.stream()
		n.shape, n.unit = append(n.shape[:0], shape...), slices.Grow(n.unit[:0], len(n.scratch))
		for k := range n.scratch {
			own := 0.0
			if shape != nil {
				own = shape[k]
			}
			n.unit = append(n.unit, draw(rng, own))
		}
	}
	return n.unit
}

// shareUniforms draws a uniform in each of equal strata, which lessens the noise. They stay in
// order, so that the processor can guess each count from the last. Their stream is not standard's.
func (n *Noise) shareUniforms() {
	if n.uniforms != nil {
		return
	}
	seeds := n.stream()
	rng := rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))
	n.order = rng.Perm(len(n.scratch))
	for k := range n.order {
		u := (float64(k) + (float64(rng.Uint32())+0.5)/(1<<32)) / float64(len(n.order))
		n.uniforms, n.scores, n.gates = append(n.uniforms, u), append(n.scores, special.InvPhi(u)), append(n.gates, rng.Float64())
	}
}

func allPositive(x []float64) bool {
	return simd.InRange(x, math.SmallestNonzeroFloat64, math.MaxFloat64)
}

func (n *Noise) normal(dst []float64, args [][]float64) bool {
	simd.MulAdd(dst, args[1], n.standard(nil, func(rng *rand.Rand, _ float64) float64 { return rng.NormFloat64() }), args[0])
	return allPositive(args[1])
}

func (n *Noise) lognormal(dst []float64, args [][]float64) bool {
	ok := n.normal(dst, args)
	simd.Exp(dst, dst)
	return ok
}

func (n *Noise) student(dst []float64, args [][]float64) bool {
	unit := n.standard(args[0], func(rng *rand.Rand, nu float64) float64 { return drawStudent(rng, []float64{nu, 0, 1}) })
	simd.MulAdd(dst, unit, args[2], args[1])
	return true
}

func unitGamma(rng *rand.Rand, shape float64) float64 { return drawGamma(rng, []float64{shape, 1}) }

func (n *Noise) gamma(dst []float64, args [][]float64) bool {
	simd.Div(dst, n.standard(args[0], unitGamma), args[1])
	return allPositive(args[1])
}

func (n *Noise) bernoulli(dst []float64, args [][]float64) bool {
	simd.AddScaled(dst, n.standard(nil, func(rng *rand.Rand, _ float64) float64 { return rng.Float64() }), -1, args[0])
	for k, gap := range dst {
		dst[k] = float64(int64(math.Float64bits(gap) >> 63))
	}
	return simd.InRange(args[0], math.SmallestNonzeroFloat64, 1-0x1p-53) // a certainty spends no random number
}

// withZeros is [inflated] for a responder.
func withZeros(counted responder) responder {
	return func(n *Noise, dst []float64, args [][]float64) bool {
		if simd.Exp(args[0], args[0]); !counted(n, dst, args) {
			return false
		}
		for k, zero := range args[len(args)-1] {
			dst[k] *= float64(int64(math.Float64bits(zero-n.gates[k]) >> 63))
		}
		return true
	}
}

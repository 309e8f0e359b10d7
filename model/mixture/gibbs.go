package mixture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

const (
	gibbsWarmup, gibbsThin = 300, 2
	maxAveraged            = 400 // mixtures that a prediction averages
)

// sample runs Gibbs chains from the mode. Each sweep draws every row's
// component, and then the parameters given those.
func (c *climb) sample(ctx context.Context, s Settings) (*Model, error) {
	k, n := len(c.mixture), c.xt.Cols
	d := &posterior.Draws{Chains: cmp.Or(s.Chains, 4), PerChain: cmp.Or(s.Draws, 1000), Variables: c.variables(s.Names),
		Run: posterior.Run{Sampler: "gibbs", Seed: s.Seed, Warmup: gibbsWarmup, Thin: gibbsThin}}
	if err := sampling.AffordDraws(d.Chains, d.PerChain, len(d.Variables), cmp.Or(s.Threads, runtime.GOMAXPROCS(0))); err != nil {
		return nil, err
	}
	d.Values = make([]float64, d.Len()*len(d.Variables))
	every := 1 + (d.Len()-1)/maxAveraged
	kept := make([]mixture, 1+(d.Len()-1)/every)
	modal, densities := linalg.New(k, n), make([]float64, n)
	c.assign(modal, densities, c.xt)
	err := parallel.Each(ctx, d.Chains, s.Threads, func(chain int) error {
		rng, mix := seeded.Rand(s.Seed, uint64(1<<20+chain)), c.mixture
		shares, densities := linalg.New(k, n), make([]float64, n)
		for sweep := -gibbsWarmup; sweep < d.PerChain*gibbsThin && ctx.Err() == nil; sweep++ {
			if !mix.assign(shares, densities, c.xt) {
				return errors.New("a covariance became singular; standardise the columns")
			}
			pick(shares, rng)
			if mix = c.draw(shares, rng); sweep < 0 || sweep%gibbsThin != 0 {
				continue
			}
			i, matched := chain*d.PerChain+sweep/gibbsThin, relabel(mix, shares, modal)
			for j, x := range matched.flatten() {
				d.Column(j)[i] = x
			}
			if i%every == 0 {
				kept[i/every] = matched
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	m := pack(kept)
	m.Draws = d
	return m, nil
}

// pick replaces each column of shares with a draw from it.
func pick(shares linalg.Matrix, rng *rand.Rand) {
	for i := range shares.Cols {
		u := rng.Float64()
		for k := range shares.Rows {
			p := &shares.Data[k*shares.Stride+i]
			if u -= *p; u < 0 || k == shares.Rows-1 && u < 2 {
				*p, u = 1, math.Inf(1)
			} else {
				*p = 0
			}
		}
	}
}

// draw returns a mixture given the members of each component. A covariance comes
// by Bartlett's decomposition.
func (c *climb) draw(members linalg.Matrix, rng *rand.Rand) mixture {
	mix, p, d, total := make(mixture, members.Rows), c.prior, c.xt.Rows, 0.0
	for k := range mix {
		s, bartlett := c.gather(members.Row(k)), linalg.New(d, d)
		for i := range d {
			bartlett.Set(i, i, math.Sqrt(distuv.ChiSquared{K: p.DF + s.weight - float64(i), Src: rng}.Rand()))
			for j := i + 1; j < d; j++ {
				bartlett.Set(i, j, rng.NormFloat64())
			}
		}
		// With Ψ = UᵀU and BᵀB a standard Wishart, Σ = RᵀR for R = B⁻ᵀU.
		root, z := s.covariance, make([]float64, d)
		linalg.Cholesky(root)
		linalg.SolveUt(bartlett, root)
		for i := range z {
			z[i] = rng.NormFloat64() / math.Sqrt(p.Kappa+s.weight)
		}
		linalg.AddAtx(s.mean, root, z)
		mix[k] = component{distuv.Gamma{Alpha: p.Concentration + s.weight, Beta: 1, Src: rng}.Rand(), s.mean, linalg.New(d, d)}
		linalg.AddAtA(mix[k].covariance, 1, root)
		total += mix[k].weight
	}
	for k := range mix {
		mix[k].weight /= total
	}
	return mix
}

// relabel orders a draw's components as those of the mode that they share most rows with.
func relabel(mix mixture, members, modal linalg.Matrix) mixture {
	k := len(mix)
	overlap, matched := linalg.New(k, k), make(mixture, k)
	linalg.AddABt(overlap, 1, members, modal)
	for range k {
		at := slices.Index(overlap.Data, slices.Max(overlap.Data))
		matched[at%k] = mix[at/k]
		simd.Fill(overlap.Row(at/k), -1)
		for i := range k {
			overlap.Set(i, at%k, -1)
		}
	}
	return matched
}

// each visits a mixture's scalars: weights, means, standard deviations and
// correlations, with the columns that each is of.
func (mix mixture) each(visit func(name string, component int, x float64, columns ...int)) {
	for k, c := range mix {
		visit("weight", k, c.weight)
	}
	for k, c := range mix {
		for j, x := range c.mean {
			visit("mean", k, x, j)
		}
	}
	for k, c := range mix {
		for j := range c.mean {
			visit("sd", k, math.Sqrt(c.covariance.At(j, j)), j)
		}
	}
	for k, c := range mix {
		for j := range c.mean {
			for i := range j {
				visit("cor", k, c.covariance.At(i, j)/math.Sqrt(c.covariance.At(i, i)*c.covariance.At(j, j)), i, j)
			}
		}
	}
}

func (mix mixture) flatten() (values []float64) {
	mix.each(func(_ string, _ int, x float64, _ ...int) { values = append(values, x) })
	return values
}

func (mix mixture) variables(names []string) (all []density.Variable) {
	mix.each(func(name string, k int, _ float64, columns ...int) {
		label := strconv.Itoa(k + 1)
		for i, j := range columns {
			column := strconv.Itoa(j + 1)
			if j < len(names) {
				column = names[j]
			}
			label += ":,"[i:i+1] + column
		}
		all = append(all, density.Variable{Name: fmt.Sprintf("%s[%s]", name, label)})
	})
	return all
}

// Describe names the weights, means, standard deviations and correlations of the
// first mixture, as Draws does, and gives their values.
func (m *Model) Describe(columns []string) (names []string, values []float64) {
	mix := m.mixture(0)
	for _, v := range mix.variables(columns) {
		names = append(names, v.Name)
	}
	return names, mix.flatten()
}

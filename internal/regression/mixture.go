package regression

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// sortedParts returns the predictors of a mixture whose levels must rise, or nil.
func (m *Model) sortedParts() []sum {
	if m.family.Components == nil || !m.family.Sorted {
		return nil
	}
	return m.sums[:m.means()]
}

// unlabelled reports whether the model is a mixture whose parts could trade places unseen.
// Chains then keep to one labelling, and an evidence would leave out the others.
func (m *Model) unlabelled() bool { return m.family.Components != nil && !m.family.Sorted }

// orderParts puts each part's level above the last, once the priors are known.
func (m *Model) orderParts() error {
	parts := m.sortedParts()
	for k, s := range parts {
		const cure = `; or write order = "none" in mixture()`
		switch {
		case s.Level == nil || prior.Bounds(s.Level) != "":
			return errors.New("a mixture tells its parts apart by the order of their intercepts, so each needs one, with a prior on the whole line" + cure)
		case k > 0 && (s.SampledLevel() == s.AtMeans()) != (parts[0].SampledLevel() == parts[0].AtMeans()):
			return errors.New("a mixture orders its intercepts where their priors hold, so give a prior to every part's intercept, or to none" + cure)
		case k > 0:
			s.Level.Above = parts[k-1].SampledLevel()
		case s.SampledLevel() != s.AtMeans(): // so that it is sampled at zero too, and the parts can trade places
			s.Level.Above = "negative_infinity()"
		}
	}
	if parts != nil && finite.Not(m.logOrderings()) {
		return errors.New("the parts of a mixture are in the order of their intercepts, from the lowest, and their priors rule that order out")
	}
	return nil
}

// logOrderings returns minus the log prior probability that the levels rise. For like priors
// it counts the labellings, so the evidence is that of the mixture without an order.
func (m *Model) logOrderings() float64 {
	parts := m.sortedParts()
	if !slices.ContainsFunc(parts, func(s sum) bool { return s.Level.Dist != parts[0].Level.Dist }) {
		return special.LogFactorial(float64(len(parts)))
	}
	// rising[j] is the chance that the levels so far rise, and end at one of the first j quantiles.
	last, rising := []float64{math.Inf(-1)}, []float64{0, 1}
	for _, s := range parts {
		quantiles, next := s.Level.Draws(seeded.Rand(0, 0)), []float64{0}
		slices.Sort(quantiles)
		for j, x := range quantiles {
			below, tied := slices.BinarySearch(last, x)
			chance := rising[below]
			if tied {
				chance = (chance + rising[below+1]) / 2
			}
			next = append(next, next[j]+chance/float64(len(quantiles)))
		}
		last, rising = quantiles, next
	}
	return -math.Log(rising[len(last)])
}

func (m *Model) writeOrder(p *code.Program) {
	if m.sortedParts() != nil {
		p.Priors.Add("target += %s; // the intercepts rise, so this counts the other labellings", code.Number(m.logOrderings()))
	}
}

// startInOrder gives the parts starting levels that rise.
func (m *Model) startInOrder(start term.Start) {
	last := math.Inf(-1)
	for _, s := range m.sortedParts() {
		last = max(s.StartLevel(start), last+s.Unit/100)
		start.Values[s.SampledLevel()] = stan.Real(last)
	}
}

// splitPilot returns the best of several fits of a mixture, each from other quantiles of the response.
func (m *Model) splitPilot(ctx context.Context) *pilot {
	const tries = 6
	var best *pilot
	y, _ := m.linearResponse()
	rng, n, middle := seeded.Rand(0, 0), m.means(), stat.Mean(y, nil)
	for try := range tries {
		p := newPilot(m)
		ranks := rng.Perm(n)
		if m.family.Sorted {
			slices.Sort(ranks)
		}
		for part, rank := range ranks {
			share := (float64(rank) + 0.5) / float64(n)
			if try > 1 {
				share = (float64(rank) + rng.Float64()) / float64(n)
			}
			// A little of the mean keeps a quantile of counts off the edge of the link.
			at := 0.95*posterior.Quantiles(y, share)[0] + 0.05*middle
			if shift := m.link.Apply(at) - m.link.Apply(middle); finite.Is(shift) && m.sums[part].Level != nil {
				p.b[part][0] += shift
			}
			for j := 1; j < len(p.b[part]) && try > 2; j++ { // lines may cross
				p.b[part][j] = rng.NormFloat64() * m.sums[part].Unit / m.sums[part].Sizes[j-1] / float64(len(p.b[part]))
			}
		}
		if p.climb(ctx, true, 1); best == nil || p.merit() > best.merit() {
			best = p
		}
	}
	if m.family.Sorted {
		best.sortParts()
	}
	return best
}

// merit is the log likelihood, unless a part has closed in on a few rows, where that has no bound.
func (p *pilot) merit() float64 {
	for k, a := range p.family.Parameters {
		if a.Role == family.Scale && p.auxPrior[k] != nil && p.aux[k] < p.residual/1e4 {
			return math.Inf(-1)
		}
	}
	return p.total()
}

// sortParts relabels a mixture so that its levels rise, if the parts are alike enough to trade places.
func (p *pilot) sortParts() {
	n := p.means()
	if len(p.sums) > n || len(p.Fixed) > 0 || len(p.design.Others) > 0 || len(slices.Compact(slices.Clone(p.family.Components))) > 1 {
		return
	}
	order := subset.Sequence(n)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p.b[a][0], p.b[b][0]) })
	p.b, p.eta = subset.Pick(p.b, order), subset.Pick(p.eta, order)
	each, was := len(p.aux)/n-1, slices.Clone(p.aux)
	for to, from := range order {
		copy(p.aux[to*each:], was[from*each:][:each])
		p.aux[n*each+to] = was[n*each+from]
	}
}

// layOutComponents returns the parts of a mixture's means. Each has the main formula, unless it has its own.
func (m *Model) layOutComponents() (parts []term.Part, err error) {
	for k := range m.family.Components {
		named := term.Part{Owner: term.Owner{Response: m.Response, Parameter: fmt.Sprint("mu", k+1)}}
		part, err := term.NewPart(named.Owner, named.Of(m.design))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (m *Model) mixed() bool { return m.family.Components != nil }

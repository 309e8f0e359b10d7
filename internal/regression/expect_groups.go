package regression

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// maxVarying is the most linear predictors that are integrated over new groups at once.
const maxVarying = 3

// entangled reports whether a part's new effects are other than a normal of its own.
func entangled(p term.Part) bool {
	return len(p.Structured) > 0 || slices.ContainsFunc(p.Groups, func(g term.Group) bool {
		return slices.ContainsFunc(g.Partners, func(other term.Partner) bool { return other.Response == p.Response })
	})
}

// A varying is a part that new groups move: in the present row it is normal.
type varying struct {
	fixed, variance func(dst []float64, row int)
	mean, sd        []float64 // by draw
	z               float64   // the present node
}

// overNewGroups returns what moves the cursor through the nodes of a row's integral
// over the effects of new groups, and calls add with the weight of each. The effects
// of a part sum to one normal, so there is a dimension for each part that has any.
//
// Where the quantity is linear in the first part, or its exponential, the integral is the
// value at the mean plus tilt times the variance. Otherwise tilt is NaN.
func (c *cursor) overNewGroups(tilt float64) func(row int, weight float64, add func(weight float64)) error {
	bare := withoutGroups(c.design)
	fixed, _ := c.bind(bare, 1) // the cursor's own design did bind
	var parts []*varying
	for k := range c.Parts {
		v := &varying{fixed: fixed[k], variance: c.Parts[k].Variance(c.design, c.seeded(0))}
		if v.variance != nil && k == 0 && !math.IsNaN(tilt) {
			variance := make([]float64, c.draws)
			c.parts[k] = func(eta []float64, row int) {
				v.fixed(eta, row)
				v.variance(variance, row)
				simd.Axpy(eta, tilt, variance)
			}
		} else if v.variance != nil {
			v.mean, v.sd, parts = make([]float64, c.draws), make([]float64, c.draws), append(parts, v)
			c.parts[k] = func(eta []float64, _ int) { simd.AddScaled(eta, v.mean, v.z, v.sd) }
		}
	}
	return func(row int, weight float64, add func(float64)) error {
		if len(parts) > maxVarying {
			return fmt.Errorf("--groups average integrates over at most %d linear predictors with group effects, and this model has %d; use --groups fitted or zero", maxVarying, len(parts))
		}
		for _, v := range parts {
			v.fixed(v.mean, row)
			v.variance(v.sd, row)
			for s, variance := range v.sd {
				v.sd[s] = max(variance, 0)
			}
			simd.Sqrt(v.sd, v.sd)
		}
		var nest func(k int, weight float64)
		nest = func(k int, weight float64) {
			if k == len(parts) {
				c.move(row)
				add(weight)
				return
			}
			nodes, weights := fitting.NormalRule(slices.Max(parts[k].sd))
			for j, z := range nodes {
				parts[k].z = z
				nest(k+1, weight*weights[j])
			}
		}
		nest(0, weight)
		return nil
	}
}

func withoutGroups(d *formula.Design) *formula.Design {
	bare := *d
	bare.Groups, bare.Others = nil, slices.Clone(d.Others)
	for i := range bare.Others {
		bare.Others[i].Groups = nil
	}
	return &bare
}

package regression

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// correlate gives the residuals a correlation if the formula asks, or as in brms, if
// mvbind() binds responses that are Gaussian or Student-t.
func (j *joint) correlate(s formula.Several) error {
	asked := s.Bound && !slices.ContainsFunc(j.models, func(m *Model) bool {
		return m.Family != j.models[0].Family || m.Family != family.Gaussian.Name() && m.Family != "student"
	})
	if s.Rescor != nil {
		asked = *s.Rescor
	}
	for k, m := range j.models {
		if asked && (m.family != family.Gaussian || !s.Responses[k].Plain || j.gaps[k] != nil) {
			return fmt.Errorf("a residual correlation needs Gaussian responses with nothing such as cens() or mi() beside them, and %s is not one; add '; rescor = FALSE', and correlate the responses by a group term such as (1 | ID | row)", m.Response)
		}
	}
	if asked {
		j.rescor = term.Correlation("rescor")
	}
	return nil
}

func (j *joint) writeCorrelated(p *code.Program) {
	if j.rescor == nil {
		return
	}
	var residuals []string
	k := len(j.models)
	term.WriteFactor(p, "L_rescor", k, j.rescor)
	p.Generated.Add("matrix[%d, %[1]d] rescor = multiply_lower_tri_self_transpose(L_rescor);", k)
	for k, m := range j.models {
		scope, logScale := code.Scope(k), "N * log(%ssigma)"
		if m.auxPrior[0] == nil {
			logScale = "sum(log(%ssigma))"
		}
		residuals = append(residuals, fmt.Sprintf("((%sy - %s) ./ %[1]ssigma)'", scope, m.link.Call(scope+"mu")))
		p.Likelihood.Add("target += -"+logScale+";", scope)
	}
	p.Likelihood.Add("// Each row's residuals are multi_normal_cholesky(0, L_rescor).\nmatrix[%d, N] residuals = [%s];", k, strings.Join(residuals, ",\n  "))
	p.Likelihood.Add("target += std_normal_lpdf(to_vector(mdivide_left_tri_low(L_rescor, residuals))) - N * sum(log(diagonal(L_rescor)));")
}

// A coupling is the draws of the residual correlation R.
type coupling struct {
	roots  []linalg.Matrix // upper, under each draw
	excess [][]draws       // the upper triangle of R⁻¹ − I, by column
	logDet draws
}

// coupling returns that of the joint's draws, or nil if it has none.
func (j *joint) coupling(values []float64) *coupling {
	if j.rescor == nil {
		return nil
	}
	k, n, first := len(j.models), len(values)/len(j.variables), 0
	for _, m := range j.models {
		first += len(m.variables)
	}
	c := &coupling{excess: zeros(k, k, n), logDet: make(draws, n)}
	for s := range n {
		r, at := linalg.New(k, k), first
		for a := range k {
			for b := range a {
				r.Set(b, a, values[at*n+s])
				at++
			}
		}
		r.AddDiagonal(1 + 1e-15)
		linalg.Cholesky(r)
		c.roots = append(c.roots, r.Clone())
		for a := range k {
			c.logDet[s] += 2 * math.Log(r.At(a, a))
		}
		linalg.CholeskyInvert(r)
		r.AddDiagonal(-1)
		for a := range k {
			for b := range a + 1 {
				c.excess[a][b][s] = r.At(b, a)
			}
		}
	}
	return c
}

// addLogRatio adds what the joint log density of the scorers' present row, i,
// has beyond the sum of its margins: −(log |R| + zᵀ(R⁻¹ − I)z) / 2.
func (c *coupling) addLogRatio(dst draws, scorers []*scorer, i int) {
	z, product := zeros(1, len(scorers), len(dst))[0], make(draws, len(dst))
	simd.Axpy(dst, -0.5, c.logDet)
	for a, s := range scorers {
		s.family.Means(z[a], &s.rows)
		for d, sigma := range s.rows.Parameters[0] {
			z[a][d] = (s.y[i] - z[a][d]) / sigma
		}
		for b := range a + 1 {
			simd.Mul(product, z[a], z[b])
			if simd.Mul(product, product, c.excess[a][b]); a == b {
				simd.Axpy(dst, -0.5, product)
			} else {
				simd.Axpy(dst, -1, product)
			}
		}
	}
}

package regression

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// The rule over a stretch is in its normal scores, so that its weights are the same under every draw.
var stretchScores, stretchWeights = fitting.NormalRule(1, 0)

// A stretch is one of Student-t effects, with its draws at each node of the rule.
type stretch struct {
	term.Stretch
	nodes []draws
}

func (e *expectation) newStretch(of term.Stretch) stretch {
	s := stretch{of, zeros(1, len(stretchScores), len(of.DF))[0]}
	for draw, df := range of.DF {
		values, found := e.stretched.Load(df)
		if !found {
			var x []float64
			for _, z := range stretchScores {
				x = append(x, df/2/mathext.GammaIncRegInv(df/2, distuv.UnitNormal.CDF(z)))
			}
			values, _ = e.stretched.LoadOrStore(df, x)
		}
		for node, x := range values.([]float64) {
			s.nodes[node][draw] = x
		}
	}
	return s
}

// pick sets the stretch to the node at which the weights add up to u.
func (s stretch) pick(u float64) {
	node := 0
	for ; node < len(s.nodes)-1 && u > stretchWeights[node]; node++ {
		u -= stretchWeights[node]
	}
	copy(s.Value, s.nodes[node])
}

// integrateRow adds a row over a product rule in some stretches, and in the normal.
func (w *walker) integrateRow(row int, stretches []stretch, weight float64, add func(weight float64)) {
	if len(stretches) == 0 {
		w.centre(row)
		w.integrate(row, 0, weight, add)
		return
	}
	for node, values := range stretches[0].nodes {
		copy(stretches[0].Value, values)
		w.integrateRow(row, stretches[1:], weight*stretchWeights[node], add)
	}
}

// unsettle sets each stretch to a value of its own, so that rows whose variances are
// equal in sum, but not in their parts, can be told apart.
func (w *walker) unsettle() {
	for k, s := range w.stretches {
		simd.Fill(s.Value, math.Pow(math.Pi, float64(k+1)))
	}
}

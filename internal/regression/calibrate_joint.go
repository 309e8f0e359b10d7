package regression

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/regression/term"
)

func (j *joint) checkSimulable() (err error) {
	for _, m := range j.models {
		err = cmp.Or(err, m.checkSimulable())
	}
	return err
}

// parameters counts the variables before the imputed values.
func (j *joint) parameters() int {
	if k := slices.IndexFunc(j.gaps, func(g *gaps) bool { return g != nil }); k >= 0 {
		return j.gaps[k].First
	}
	return len(j.variables)
}

// closeGaps leaves the imputed values out of a prior, since a simulation draws them with the known ones.
func (j *joint) closeGaps() {
	j.variables = j.variables[:j.parameters()]
	for _, g := range j.gaps {
		if g != nil {
			g.rows = nil
		}
	}
}

// hidden returns the true value of one that a simulation leaves to be imputed.
func (j *joint) hidden(name string) (float64, bool) {
	at := slices.IndexFunc(j.variables, func(v term.Variable) bool { return v.Name == name })
	for _, g := range j.gaps {
		if g != nil && g.First <= at && at < g.First+len(g.hidden) {
			return g.hidden[at-g.First], true
		}
	}
	return 0, false
}

// simulated takes draws without imputed values.
func (j *joint) simulated(values []float64, draw int, rng *rand.Rand) (author, error) {
	one, n := make([]float64, len(j.variables)), j.parameters()
	for v := range n {
		one[v] = values[v*len(values)/n+draw]
	}
	y, err := j.drawResponses(one, rng)
	if err != nil {
		return nil, err
	}
	other := *j
	other.models, other.gaps = nil, make([]*gaps, len(j.gaps))
	for k, m := range j.models {
		if j.gaps[k] != nil {
			g := *j.gaps[k]
			other.gaps[k], g.hidden, g.moved = &g, subset.Pick(y[k], g.rows), make([]float64, len(m.y))
			for _, i := range g.rows {
				y[k][i] = g.StandIn
			}
			for i := range m.y {
				g.moved[i] = y[k][i] - m.y[i]
			}
		}
		if other.models = append(other.models, m.recording(y[k])); m.imputed != nil {
			other.models[k].imputed = other.gaps
		}
	}
	return &other, nil
}

// drawResponses returns every response's values under one draw, each after those that predict it.
func (j *joint) drawResponses(one []float64, rng *rand.Rand) ([][]float64, error) {
	y, posteriors, truths := make([][]float64, len(j.models)), j.posteriors(one), make([]truth, len(j.models))
	if c := j.coupling(one); c != nil {
		return c.simulate(j.models, posteriors, rng), nil
	}
	for k, m := range j.models {
		truths[k] = func(row int) []float64 {
			i, _ := slices.BinarySearch(m.design.Rows, row)
			return []float64{j.gaps[k].StandIn + y[k][i] - m.y[i]}
		}
	}
	for range j.models {
		for k, m := range j.models {
			if y[k] != nil || slices.ContainsFunc(imputedIn(m.design), func(w string) bool { return y[gapsOf(j.gaps, w)] == nil }) {
				continue
			}
			c := posteriors[k].newCursor(m.design, 0)
			c.impute(j.gaps, truths)
			if y[k] = m.simulateRows(c, rng); y[k] == nil {
				return nil, errBeyondRange
			}
		}
	}
	return y, nil
}

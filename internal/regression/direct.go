package regression

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/direct"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// leastDirect is the fewest rows that repay a [direct.Target].
const leastDirect = 5000

// quickest is [Model.problem], by a [direct.Target] where that serves, and takes less time or memory.
func (m *Model) quickest(ctx context.Context, t *table.Table, rows []int, s bayes.Sampling, seed uint64) (bayes.Problem, error) {
	if rows == nil && len(m.y) >= leastDirect && bayes.TakesDirect(s) {
		if m.isIndexed() && m.gainsByDirect() {
			if p, ok := m.directProblem(ctx, t, bayes.Chains(s), seed); ok {
				return p, nil
			}
		}
		if size := m.pieceRows(); len(m.y) > 2*size && m.series() == nil {
			if p, ok := m.piecedProblem(ctx, t, size, bayes.Chains(s), seed); ok {
				return p, nil
			}
		}
	}
	return m.problem(ctx, t, rows, bayes.Chains(s), seed)
}

// isLinear reports whether the model is one predictor, of columns and blocks.
func (m *Model) isLinear() bool {
	return len(m.sums) == 1 && !m.unguided && m.cutPrior == nil && len(m.Parts[0].Specials) == 0 && m.sums[0].X.Cols < len(m.y)/2 &&
		!slices.Contains(m.auxPrior, nil)
}

// isIndexed reports whether, besides, each block is one effect in a grouping.
func (m *Model) isIndexed() bool {
	return m.isLinear() && !slices.ContainsFunc(m.sums[0].blocks, func(b *block) bool {
		return b.index == nil || b.width != 1 || b.members[0].Mean != "" || b.members[0].Measure != nil
	})
}

// directProblem fails if the model has anything that the target does not express.
// The program then serves, and reports any fault.
func (m *Model) directProblem(ctx context.Context, t *table.Table, chains int, seed uint64) (p bayes.Problem, ok bool) {
	bare := *m
	bare.sums = []sum{m.sums[0]}
	bare.sums[0].blocks = nil
	p, err := bare.problem(ctx, t, []int{}, chains, seed)
	if err != nil {
		return p, false
	}
	prior, err := m.directPrior(ctx, p.Model, bare.write([]int{}))
	if err != nil || !m.show(prior, m.sums[0].blocks) {
		return p, false
	}
	target := *prior
	if m.isSquares() {
		target.Likelihood = m.directSquares(ctx, prior.Blocks)
	} else if target.Likelihood, err = m.directRows(ctx); err != nil {
		return p, false
	}
	rng := seeded.Rand(seed, 0x1418)
	for c := range p.Init {
		for len(p.Init[c]) < target.Dim() {
			p.Init[c] = append(p.Init[c], 2*rng.Float64()-1)
		}
		if logp, _ := target.NewEvaluator().LogDensity(p.Init[c]); math.IsInf(logp, -1) {
			return p, false
		}
	}
	return m.directly(p, t, &target, prior), m.hasPrior(ctx, prior, p.Init[0]) && m.scoresEveryRow(&target, prior, p.Init[0])
}

// directly completes a problem whose Model is the target's Outer.
func (m *Model) directly(p bayes.Problem, t *table.Table, target, prior *direct.Target) bayes.Problem {
	source, _ := m.Program([]int{})
	p.Direct, p.Generated = &bayes.Direct{Target: target, Prior: prior, Source: source}, directGenerated{generated{m, t}, p.Model}
	return p
}

// show gives a target the variables that users see, and reports whether it has them all.
func (m *Model) show(t *direct.Target, blocks []*block) bool {
	places := map[string]int{}
	for j, v := range t.Outer.Variables() {
		places[v.Name] = j + 1
	}
	for _, b := range blocks {
		for level := range b.levels {
			places[code.Indexed(b.members[0].Name, level, 0)] = len(places) + 1
		}
	}
	for _, v := range m.variables {
		t.Shown, t.Sources = append(t.Shown, density.Variable{Name: v.Name}), append(t.Sources, places[v.Stan]-1)
	}
	return !slices.Contains(t.Sources, -1)
}

// directPrior returns the target without a likelihood. outer is the model without
// rows or effects, and p its program, which it changes.
func (m *Model) directPrior(ctx context.Context, outer *stan.Model, p *code.Program) (*direct.Target, error) {
	s, t := &m.sums[0], &direct.Target{Outer: outer, Auxiliaries: len(m.auxPrior)}
	var known []string
	if s.blocks != nil {
		known = append(known, m.guideWeight(0))
	}
	for _, b := range s.blocks {
		known, t.Blocks = append(known, b.members[0].Factor), append(t.Blocks, b.direct())
	}
	var err error
	t.Linked, err = m.naturalValues(ctx, p, known, nil)
	return t, err
}

// naturalValues compiles a program without rows, which it changes, to give after its density some known
// numbers, the auxiliaries, the level, the columns' coefficients and the effects of its first blocks.
func (m *Model) naturalValues(ctx context.Context, p *code.Program, known []string, blocks []*block) (*engine.Program, error) {
	s := &m.sums[0]
	for _, a := range m.auxPrior {
		known = append(known, a.Name)
	}
	values, size := "["+strings.Join(append(known, s.AtMeans()), ", ")+"]'", len(known)+1+s.X.Cols
	add := func(vector string) { values = "append_row(" + values + ", " + vector + ")" }
	if s.X.Cols > 0 {
		add(s.Sampled())
	}
	for i, b := range blocks {
		if size += b.size(); b.turn.Rows > 0 {
			add(turnedBack(m.blockID(0, i)))
			continue
		}
		for _, e := range b.members {
			add("to_vector(" + e.Name + ")")
		}
	}
	p.Transformed.Add("vector[%d] natural = %s;", size, values)
	model, err := stan.Compile(ctx, p.Source(""), p.Values)
	if err != nil {
		return nil, err
	}
	return (*compiled.Model)(model).BareWith(ctx, []string{"natural"})
}

// guideWeight returns the Stan of what a part's guides are multiplied by.
func (m *Model) guideWeight(part int) string {
	if m.scaledGuide(part) {
		return "inv_square(sigma)"
	}
	return "1"
}

// A direct target is compared with its model in two halves, at a point x. So whatever a
// model can have beside what the target knows of sends it to its program.

// hasPrior reports whether a prior is the program's.
func (m *Model) hasPrior(ctx context.Context, prior *direct.Target, x []float64) bool {
	// Without guides the program is quick to compile, and no guide changes a posterior.
	plain, unguided := *m, *prior
	plain.unguided, unguided.Blocks = true, nil
	for _, b := range prior.Blocks {
		none := make([]float64, len(b.Score))
		unguided.Blocks = append(unguided.Blocks, direct.Block{Information: none, Score: none})
	}
	program, err := plain.compile(ctx, []int{})
	return err == nil && program.Dim() == len(x) && isNear(densityAt(&unguided, x), densityAt(program, x))
}

// scoresEveryRow reports whether a target adds to its prior the likelihood that the terms give every row.
func (m *Model) scoresEveryRow(target, prior *direct.Target, x []float64) bool {
	values := make([]float64, len(m.variables))
	if target.NewRecorder().Record(values, x, seeded.Rand(0, 0)) != nil {
		return false
	}
	c, logLik, row := m.newScorer(m.Posterior(values)), 0.0, make([]float64, 1)
	for i := range m.y {
		weight := 1.0
		if m.design.Weights != nil {
			weight = m.design.Weights[i]
		}
		c.move(i)
		c.logLik(row, 0, i, weight)
		logLik += row[0]
	}
	return isNear(densityAt(target, x)-densityAt(prior, x), logLik)
}

// densityAt is NaN where a target fails.
func densityAt(t density.Target, x []float64) float64 {
	logp, err := t.NewEvaluator().LogDensity(x)
	if err != nil {
		return math.NaN()
	}
	return logp
}

func isNear(a, b float64) bool { return math.Abs(a-b) < 1e-7+1e-10*math.Abs(b) }

// directGenerated is for a target whose variables are already those that users see.
type directGenerated struct {
	generated
	outer *stan.Model
}

func (g directGenerated) Prior(context.Context) (*stan.Model, error) { return g.outer, nil }

func (directGenerated) Present(d *posterior.Draws) (*posterior.Draws, error) { return d, nil }

package regression

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// A Predictor predicts new rows from draws and the coding of the fitted rows.
type Predictor struct {
	*Posterior
	Coding *formula.Coding

	impute func(*cursor) // if the response is one of [Several]
	ends   []float64     // where a series left off: see [Posterior.follow]
}

// The random streams of a prediction. Every row reads the first from its start,
// so that its prediction does not depend on the others.
const (
	noiseStream = 1 << 40
	rowStreams  = noiseStream + 1
)

// Predict implements [fit.Predictor].
func (p Predictor) Predict(ctx context.Context, t *table.Table, s fit.PredictSettings) (*fit.Prediction, error) {
	use := formula.Use{NoGroups: s.Population, AverageUnseen: s.EveryRow}
	lacking := func(use formula.Use) bool {
		return slices.ContainsFunc(p.Coding.Columns(use), func(name string) bool { return !t.Has(name) })
	}
	out := &fit.Prediction{}
	if lacking(use) && !lacking(formula.Use{NoGroups: s.Population, NoTrials: true}) {
		use.NoTrials = true
		out.Warnings = append(out.Warnings, p.Coding.Formula().Assumed())
	}
	d, err := p.Coding.Design(t, use)
	if err != nil {
		if !s.Population && lacking(use) && !lacking(formula.Use{NoGroups: true, NoTrials: true}) {
			return nil, fmt.Errorf("%w; add it, or predict without the groups by --population", err)
		}
		return nil, err
	}
	lacksGroups := slices.ContainsFunc(p.Parts, func(part term.Part) bool { return len(part.Of(d).Groups) < len(part.Groups) })
	if _, err := p.bind(d, 0); err != nil || lacksGroups && !s.Population {
		return nil, fmt.Errorf("%w: %w", fit.ErrDamaged, term.ErrShape)
	}
	out.Warnings = append(out.Warnings, d.Notes...)
	for _, predictor := range append([]formula.Predictor{d.Predictor}, d.Others...) {
		out.Averaged = append(out.Averaged, subset.Pick(d.Rows, predictor.Averaged)...)
	}
	slices.Sort(out.Averaged)
	out.Averaged = slices.Compact(out.Averaged)
	finish, err := p.forecast(t, d, use, s, p.ends)
	if err != nil {
		return nil, err
	}
	p.allocate(out, t.Len(), s)
	defer finish(out)
	p.markNew(out, d, t.Len())
	var last atomic.Pointer[cursor]
	err = parallel.For(ctx, len(d.Rows), s.Threads, func() func(int) error {
		c := p.newCursor(d, s.Seed)
		last.Store(c)
		if p.impute != nil {
			p.impute(c)
		}
		return func(i int) error {
			c.move(i)
			w := p.workspace(s.Seed)
			c.predict(out, d.Rows[i], s, w.values, w.noise)
			workspaces.Put(w)
			if len(out.Replicates) > 0 {
				c.replicate(out, d.Rows[i], s, seeded.Rand(s.Seed, rowStreams+uint64(t.Row(d.Rows[i]))))
			}
			return nil
		}
	})
	if c := last.Load(); c != nil {
		c.release()
	}
	p.addCounts(out, d)
	if out.SD != nil && slices.ContainsFunc(d.Rows, func(row int) bool { return math.IsNaN(out.SD[row]) }) {
		out.Warnings = append(out.Warnings, fmt.Sprintf("in some rows the %s link gives a mean that the %s family cannot have, so they have no interval", p.Link, p.Family))
	}
	return out, err
}

func (p Predictor) allocate(out *fit.Prediction, n int, s fit.PredictSettings) {
	blank := func() []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
	out.Classes = p.Classes
	for range p.Classes {
		out.Probabilities = append(out.Probabilities, blank())
	}
	for range min(s.Replicates, max(p.draws, 100)) {
		out.Replicates = append(out.Replicates, blank())
	}
	if !p.family.Outcome.HasMean() {
		out.Label = make([]string, n)
		return
	}
	if out.Value = blank(); p.draws > 1 {
		out.SD, out.Q5, out.Q50, out.Q95 = blank(), blank(), blank(), blank()
	}
}

// markNew adds a column that names the groupings in which a row's level is new, if any is.
func (p Predictor) markNew(out *fit.Prediction, d *formula.Design, n int) {
	marks, seen := make([]string, n), map[string]bool{}
	for _, predictor := range append([]formula.Predictor{d.Predictor}, d.Others...) {
		groups := slices.Clone(predictor.Structured)
		for _, g := range predictor.Groups {
			groups = append(groups, formula.Structured{Group: g, Members: []formula.Member{{Index: g.Index}}})
		}
		for _, g := range groups {
			if len(g.New) == 0 || seen[g.Name] {
				continue
			}
			seen[g.Name] = true
			out.Warnings = append(out.Warnings, fmt.Sprintf("%s has levels that were not fitted (%s); their effects are drawn from those of the population", g.Name, spell.List(g.New)))
			for i, row := range d.Rows {
				if slices.ContainsFunc(g.Members, func(m formula.Member) bool { return m.Index[i] >= len(g.Levels) }) {
					marks[row] = strings.TrimPrefix(marks[row]+" "+g.Name, " ")
				}
			}
		}
	}
	if len(seen) > 0 {
		out.Extra = append(out.Extra, table.Strings("new_group", marks))
	}
}

// predict fills in one row of out from the cursor's present row.
func (c *cursor) predict(out *fit.Prediction, row int, s fit.PredictSettings, x []float64, noise *family.Noise) {
	f := c.family
	if !f.Outcome.HasMean() {
		best := 0
		for class, probabilities := range out.Probabilities {
			f.Chances(x, class, c.rows)
			if probabilities[row] = stat.Mean(x, nil); probabilities[row] > out.Probabilities[best][row] {
				best = class
			}
		}
		out.Label[row] = c.Classes[best]
		return
	}
	f.Means(x, &c.rows)
	if out.Value[row] = stat.Mean(x, nil); f.Outcome == family.Binary {
		out.Probabilities[0][row], out.Probabilities[1][row] = 1-out.Value[row], out.Value[row]
	}
	if out.SD == nil {
		return
	}
	if !s.Mean {
		noise.Draw(x, &c.rows)
	}
	q := posterior.Quantiles(x, 0.05, 0.5, 0.95)
	if s.Interval.Asked() {
		q[0], q[2] = s.Interval.Of(x)
	}
	simd.Affine(x, 1, x, -simd.Sum(x)/float64(len(x)))
	out.SD[row], out.Q5[row], out.Q50[row], out.Q95[row] = math.Sqrt(simd.Dot(x, x)/float64(len(x)-1)), q[0], q[1], q[2]
}

// replicate fills in one row of out's replicates, from evenly spaced draws.
func (c *cursor) replicate(out *fit.Prediction, row int, s fit.PredictSettings, rng *rand.Rand) {
	some, x := c.rows, make([]float64, len(out.Replicates))
	some.Pick = make([]int, len(x))
	for r := range x {
		some.Pick[r] = r * c.draws / len(x)
	}
	if s.Mean && c.family.Outcome.HasMean() {
		c.family.Means(x, &some)
	} else {
		c.family.Draw(x, &some, rng)
	}
	for r, replicate := range out.Replicates {
		replicate[row] = x[r]
	}
}

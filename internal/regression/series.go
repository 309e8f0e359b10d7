package regression

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/table"
)

// series returns the model's ARMA term, or nil.
func (l *Layout) series() *term.Series { return l.Parts[0].Series() }

// checkSeries refuses a series of a response that has no plain residuals.
func (m *Model) checkSeries() error {
	s, d := m.series(), m.design
	if s == nil {
		return nil
	}
	call := s.Call(&d.Predictor)
	var err error
	switch {
	case m.Family != "gaussian" && m.Family != "student" || m.link != family.Identity:
		err = errors.New("needs the gaussian or student family with the identity link, whose residuals it carries on; for any other, let the predictor drift with gp(time) or s(time)")
	case s.Form != "" && !m.family.Normal:
		err = errors.New("needs the gaussian family, with nothing after a |; ar() and ma() without cov = TRUE take student too")
	case !m.plain():
		err = errors.New("needs every row's residual, so the response can have nothing after a |")

	}
	if err != nil {
		return fmt.Errorf("%s %w", call.Name, err)
	}
	const usualDraws = 4000
	if err := affordSeries(len(m.y), usualDraws); err != nil {
		return err
	}
	var before, after []float64
	order, group := call.InTime(), call.Arguments["gr"].Index
	for k, i := range order[1:] {
		if group[i] == group[order[k]] {
			before, after = append(before, m.y[order[k]]), append(after, m.y[i])
		}
	}
	s.Explosive = math.Abs(stat.Covariance(before, after, nil)) > stat.Variance(before, nil)
	m.Notes = append(m.Notes, fmt.Sprintf("under %s a row's likelihood is given the rows before it, so leave-one-out scores predictions one step ahead", call.Name))
	if s.Spans != nil && s.Interval == 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("%s is unevenly spaced, and as in brms only its order counts; for a correlation that fades with the time between rows, write gp(%[1]s, cov = \"exponential\")", call.Arguments["time"].Text))
	}
	return nil
}

func affordSeries(rows, draws int) error {
	return memory.Afford(3*float64(rows)*float64(draws), fmt.Sprintf("a series of %d rows under %d draws", rows, draws), "take fewer rows at a time")
}

// scoring returns the model with all its rows, of which only some count. A series needs the others too.
func (m *Model) scoring(rows []int) *Model {
	other, d := *m, *m.design
	other.design, d.Weights = &d, make([]float64, len(m.y))
	for _, i := range rows {
		d.Weights[i] = 1
	}
	return &other
}

// writeHidden writes what needs both the predictors and the response: a series, or the true values of me().
func (m *Model) writeHidden(p *code.Program) {
	m.writeTrueValues(p)
	if s := m.series(); s != nil {
		s.Apply(p, s.Call(&m.design.Predictor), "mu", "y")
	}
}

// A passage is what is known of a series as it passes through the rows of a design.
type passage struct {
	y    []float64 // NaN where it is not known
	ends []float64 // as [Posterior.follow] gave them for the fitted rows, or nil
	seed uint64
	// unknown stores a response for the cursor's row, or for a step that lies just before it.
	unknown func(dst []float64, c *cursor, row int)
}

// follow returns the posterior with what its series carries into each row of a design, as
// further variables. It also returns the draws of each group's past after its last row.
func (p *Posterior) follow(d *formula.Design, known passage) (*Posterior, []float64) {
	s := p.series()
	if s == nil {
		return p, nil
	}
	own := *p
	if own.followed != nil {
		own.values, own.followed = own.values[:len(own.values)-own.hidden(own.followed)*p.draws], nil
	}
	call, c, n := s.Call(&d.Predictor), own.newCursor(d, known.seed), p.draws
	time, g := call.Arguments["time"].Values, call.Arguments["gr"]
	hidden := own.hidden(d)
	values := slices.Concat(own.values, make([]float64, hidden*n))
	carried, ends := term.Draws{Len: n, Values: values[len(own.values):]}, make([]float64, len(g.Levels)*s.Lags()*n)
	var past [][]float64
	plain, sigma, each := make([]float64, n), slices.Repeat([]float64{1}, n), hidden/max(len(d.Rows), 1)
	step := func(row int, y float64) {
		next := s.Step(past, time[row], own.seeded(0))
		simd.Mul(carried.Column(row*each), next.Carried, sigma)
		simd.AddScaled(c.eta[0], plain, 1, carried.Column(row*each))
		if next.Spread != nil {
			copy(carried.Column(row*each+1), next.Spread)
			simd.Mul(c.rows.Parameters[0], next.Spread, sigma)
		}
		residual := slices.Repeat([]float64{y}, n)
		if math.IsNaN(y) {
			known.unknown(residual, c, row)
		}
		simd.Axpy(residual, -1, plain)
		simd.Div(residual, residual, sigma)
		past = next.Then(residual)
	}
	before := -1
	for _, i := range call.InTime() {
		var skipped int
		group := g.Index[i]
		switch {
		case before < 0 || g.Index[before] != group:
			past, skipped = s.Resume(group, time[i], known.ends, n)
		case time[before] == time[i]: // another case of the same moment
			copy(carried.Values[i*each*n:], carried.Values[before*each*n:][:each*n])
			continue
		default:
			skipped = s.Skipped(time[before], time[i])
		}
		c.move(i)
		if copy(plain, c.eta[0]); own.spreads() {
			copy(sigma, c.rows.Parameters[0])
		}
		for range skipped {
			step(i, math.NaN())
		}
		if step(i, known.y[i]); group < len(g.Levels) {
			for k, x := range past[:min(len(past), s.Lags())] {
				copy(ends[(group*s.Lags()+k)*n:], x)
			}
		}
		before = i
	}
	own.values, own.followed = values, d
	return &own, ends
}

// spreads reports whether the series also gives each row its own standard deviation.
func (l *Layout) spreads() bool { return l.series() != nil && l.series().Form != "" }

// hidden is the number of variables that following a design adds: what is carried into each row, and any spread.
func (l *Layout) hidden(d *formula.Design) int {
	if l.spreads() {
		return 2 * len(d.Rows)
	}
	return len(d.Rows)
}

// carry gives a row what its series carries into it. Where no series was followed
// through the design it adds nothing, which is right on average.
func (c *cursor) carry(i int) {
	if c.sigma != nil {
		copy(c.rows.Parameters[0], c.sigma)
	}
	if c.followed != c.design {
		return
	}
	first := len(c.values)/c.draws - c.hidden(c.design)
	if c.spreads() {
		i *= 2
		simd.Mul(c.rows.Parameters[0], c.rows.Parameters[0], c.column(first+i+1))
	}
	simd.Axpy(c.eta[0], 1, c.column(first+i))
}

// followFitted is [Posterior.follow] through the fitted rows.
func (m *Model) followFitted(p *Posterior) (*Posterior, []float64) {
	return p.follow(m.design, passage{y: m.y})
}

// simulateSeries returns a response under a posterior of one draw.
func (m *Model) simulateSeries(p *Posterior, rng *rand.Rand) []float64 {
	y := make([]float64, len(m.y))
	p.follow(m.design, passage{y: slices.Repeat([]float64{math.NaN()}, len(y)), unknown: func(dst []float64, c *cursor, row int) {
		m.family.Draw(dst, &c.rows, rng)
		y[row] = dst[0]
	}})
	return y
}

const endsArray = "series_ends"

// keepEnds saves where a fit's series left off, for forecasts.
func (m *Model) keepEnds(f *fit.Fit, p *Posterior) []float64 {
	_, ends := m.followFitted(p)
	if ends != nil {
		f.SetVector(m.name(endsArray), ends)
	}
	return ends
}

// forecast readies the predictor for a design of t, whose responses it uses where t has them,
// unless its draws are a prior's. The function that it returns makes out's replicates whole paths.
func (p *Predictor) forecast(t *table.Table, d *formula.Design, use formula.Use, s fit.PredictSettings, ends []float64) (finish func(out *fit.Prediction), err error) {
	if p.series() == nil || s.Mean && p.spreads() { // as in brms, a covariance leaves the mean alone
		return func(*fit.Prediction) {}, nil
	}
	if err := affordSeries(len(d.Rows), p.draws); err != nil {
		return nil, err
	}
	y := slices.Repeat([]float64{math.NaN()}, len(d.Rows))
	if use.Response = true; ends != nil && !slices.ContainsFunc(p.Coding.Columns(use), func(name string) bool { return !t.Has(name) }) {
		seen, err := p.Coding.Design(t, use)
		if err != nil {
			return nil, err
		}
		for k, row := range seen.Rows {
			i, _ := slices.BinarySearch(d.Rows, row)
			y[i] = seen.Responses[0].Values[k]
		}
	}
	rng, paths, replicates := seeded.Rand(s.Seed, noiseStream-1), map[int][]float64{}, min(s.Replicates, max(p.draws, 100))
	p.Posterior, _ = p.follow(d, passage{y: y, ends: ends, seed: s.Seed, unknown: func(dst []float64, c *cursor, row int) {
		if s.Mean || p.draws == 1 {
			copy(dst, c.eta[0])
			return
		}
		p.family.Draw(dst, &c.rows, rng)
		for k := 1; k < len(dst); k += 2 { // opposite signs keep most of the noise out of the mean
			dst[k] = c.eta[0][k] - math.Copysign(dst[k]-c.eta[0][k], dst[k-1]-c.eta[0][k-1])
		}
		if paths[row] = nil; math.IsNaN(y[row]) {
			for r := range replicates {
				paths[row] = append(paths[row], dst[r*p.draws/replicates])
			}
		}
	}})
	return func(out *fit.Prediction) {
		for row, path := range paths {
			for r, x := range path {
				out.Replicates[r][d.Rows[row]] = x
			}
		}
	}, nil
}

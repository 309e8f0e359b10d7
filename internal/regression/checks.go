package regression

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/misfit"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// What the checks look at, so that they take a small part of any fit's time.
const (
	checkedCells   = 12_000 // rows × draws, but from 10 to 24 draws
	checkedRows    = 2000
	checkedColumns = 30
	checkedLevels  = 12
	checkedClasses = 6
	fewestRows     = 8
)

// A checker sets some of a model's rows against their distributions. Its messages
// name columns and give totals, but never a cell, since a saved fit keeps them.
type checker struct {
	*Model
	amend   amender
	oneDraw bool // the table was completed by the first draw, and so goes with no other
	class   int  // that is looked at, of a response with a column for each

	rows      []int        // of the design; one that counts several observations comes as often
	table     *table.Table // those rows
	residuals misfit.Residuals
	hasZeros  bool // a count may be 0, and is known if it is
	zeros     misfit.Zeros
	fitted    []float64 // the linear predictor

	used    []string // the columns that the formula reads, beside the response
	names   []string // of the predictors
	columns []misfit.Column
}

// checks returns those that apply to the model. unlimited names the coefficients that
// only their default prior limits.
func (m *Model) checks(p *Posterior, t *table.Table, coding *formula.Coding, unlimited []string) []fit.Check {
	return checker{Model: m, amend: amender{own: coding.Formula().String()}}.run(p, t, coding, unlimited)
}

func (c checker) run(p *Posterior, t *table.Table, coding *formula.Coding, unlimited []string) (all []fit.Check) {
	switch {
	case p.draws == 1 && c.HasEffects(): // effects at their modes leave residuals that are too small
	case c.family.Wide == family.Narrow:
		all = c.residualChecks(p, t, coding)
	default:
		all = c.classChecks(p, t, coding)
	}
	if p.draws > 1 && c.separable() {
		all = append(all, c.separation(unlimited)...)
	}
	return all
}

func (c checker) residualChecks(p *Posterior, t *table.Table, coding *formula.Coding) []fit.Check {
	d := c.design
	c.hasZeros = c.counts() && c.family.Wide == family.Narrow && d.Censored == nil && (d.Lower == nil || slices.Max(d.Lower) <= 0)
	if !c.observe(p) {
		return nil
	}
	c.table = t.Subset(subset.Pick(d.Rows, c.rows))
	c.used = coding.Columns(formula.Use{})
	c.readPredictors(coding.Columns(formula.Use{NoGroups: true, NoTrials: true}))
	dispersion, zeros := c.dispersion(), c.countZeros()
	shape := c.shape() // first, since it takes the curve that it finds out of the residuals
	all := slices.Concat(dispersion, zeros, c.autocorrelation(), shape)
	if _, sides := c.quantile(); sides && shape != nil && !shape[0].OK { // no curve can be taken out of their sizes
		return all
	}
	return append(all, c.spread()...)
}

// classChecks sets each of some classes against the rest, and keeps each check's first failure.
func (c checker) classChecks(p *Posterior, t *table.Table, coding *formula.Coding) (all []fit.Check) {
	classes := spaced(len(c.Classes), checkedClasses)
	if len(classes) == 2 { // the other mirrors it
		classes = classes[1:]
	}
	c.residuals.Siblings = len(classes) - 1
	for _, c.class = range classes {
		for _, check := range c.residualChecks(p, t, coding) {
			check.Message = "for " + c.Classes[c.class] + ", " + check.Message
			if at := slices.IndexFunc(all, func(other fit.Check) bool { return other.Name == check.Name }); at < 0 {
				all = append(all, check)
			} else if all[at].OK && !check.OK {
				all[at] = check
			}
		}
	}
	return all
}

// chooseRows takes all the observations, or runs of them, which keep their neighbours.
// Weights that are no counts are chances of being taken, which undoes a survey's design.
func (c *checker) chooseRows() {
	const run = 50
	n, weights := len(c.y), c.design.Weights
	switch {
	case weights == nil && n <= checkedRows:
		c.rows = subset.Sequence(n)
	case weights == nil:
		for k := range checkedRows {
			c.rows = append(c.rows, k/run*n/(checkedRows/run)+k%run)
		}
	case c.Counted():
		step, left := max(1, floats.Sum(weights)/checkedRows), 0.5
		for i, w := range weights {
			for left += w / step; left >= 1; left-- {
				c.rows = append(c.rows, i)
			}
		}
		// Copies that stood together would pass for a series.
		seeded.Rand(0, 0).Shuffle(len(c.rows), func(a, b int) { c.rows[a], c.rows[b] = c.rows[b], c.rows[a] })
	default:
		rng, sure := seeded.Rand(0, 0), max(posterior.Quantiles(slices.Clone(weights), 0.9)[0], floats.Sum(weights)/checkedRows)
		for i, w := range weights {
			if rng.Float64()*sure < w {
				c.rows = append(c.rows, i)
			}
		}
	}
}

// observe finds the residuals, and reports whether there are enough.
func (c *checker) observe(p *Posterior) bool {
	c.chooseRows()
	if len(c.rows) < fewestRows {
		return false
	}
	if p = p.Thinned(min(24, max(10, checkedCells/len(c.rows)))); c.oneDraw {
		p = p.Thinned(1)
	}
	at := newLocator(p.newCursor(c.design, 0))
	at.class = c.class
	for _, i := range c.rows {
		if !at.locate(i, c.y[i]) {
			return false
		}
		if quantile, only := c.quantile(); only {
			c.residuals.AddSide(at.low, quantile)
		} else {
			c.residuals.Add(at.low, at.high)
		}
		if c.fitted = append(c.fitted, stat.Mean(at.eta[0], nil)); c.hasZeros {
			at.chance(at.spare, family.LogLik, 0)
			c.zeros.Add(c.y[i] == 0, at.spare)
		}
	}
	return true
}

// quantile returns that of a quantile regression, whose likelihood claims no more of the
// response than the share of it that is below the fit.
func (m *Model) quantile() (share float64, fixed bool) {
	if !m.family.Kinked || m.design.Censored != nil || m.design.Truncated() {
		return 0, false
	}
	share, fixed = m.Fixed[m.family.Parameters[1].Name]
	return share, fixed
}

// counts reports whether the response is a count that may pass 1.
func (m *Model) counts() bool {
	return m.family.Outcome == family.Count || m.family.Wide == family.Counts || m.family.Outcome == family.Successes && slices.Max(m.design.Trials) > 1
}

func (c *checker) readPredictors(names []string) {
	for _, name := range names {
		column, err := c.table.Column(name)
		if err != nil || len(c.names) == checkedColumns {
			continue
		}
		values, err := column.Numbers()
		levels := 0
		if err != nil {
			labels, codes := column.Levels()
			if levels, values = len(labels), nil; levels > checkedLevels || slices.Min(codes) < 0 {
				continue
			}
			for _, code := range codes {
				values = append(values, float64(code))
			}
		}
		if !slices.ContainsFunc(values, math.IsNaN) {
			c.names, c.columns = append(c.names, name), append(c.columns, misfit.Column{Values: values, Levels: levels})
		}
	}
}

func passed(name fit.CheckName, format string, args ...any) []fit.Check {
	return []fit.Check{{Name: name, OK: true, Message: fmt.Sprintf(format, args...)}}
}

func failed(name fit.CheckName, found, cure string) []fit.Check {
	return []fit.Check{{Name: name, Message: found + "; try " + cure}}
}

// familyFlag returns the flag of the first of some families that exists and is not the model's.
func (c *checker) familyFlag(names ...string) string {
	for _, name := range names {
		if f, _, err := family.Find(name, ""); err == nil && f != c.family {
			return "--family " + c.whose(name)
		}
	}
	return ""
}

// whose returns a family as --family takes it for this response.
func (c *checker) whose(name string) string {
	if c.Response == "" {
		return name
	}
	return spell.Quote(c.Response + "=" + name)
}

// dispersion is for counts, and for a continuous family that cannot choose its spread.
func (c *checker) dispersion() []fit.Check {
	if !c.counts() && (c.Discrete() || len(c.family.Parameters) > 0) {
		return nil
	}
	ratio, bad := c.residuals.Dispersion()
	found := fmt.Sprintf("the residuals have %.2g times the variance that the model allows", ratio)
	if ratio >= 10 {
		found = "the residuals have over 10 times the variance that the model allows"
	}
	switch {
	case !bad:
		return passed(fit.Dispersion, "%s, which is near enough to 1", found)
	case ratio < 1:
		return failed(fit.Dispersion, found+" (underdispersion), so the intervals are too wide", c.narrower())
	}
	return failed(fit.Dispersion, found+" (overdispersion), so the intervals are too narrow", c.wider())
}

func (c *checker) countZeros() []fit.Check {
	if !c.hasZeros {
		return nil
	}
	expected, bad := c.zeros.Test()
	n := float64(len(c.rows))
	found := fmt.Sprintf("%.0f%% of the responses are zero, and the model expects %.0f%%", 100*c.zeros.Seen/n, 100*expected/n)
	if !bad {
		return passed(fit.Zeros, "%s", found)
	}
	return failed(fit.Zeros, found, c.otherZeros(c.zeros.Seen > expected))
}

func (c *checker) shape() []fit.Check {
	var design [][]float64
	if x := c.design.X; x != nil && len(c.design.Names) <= 2*checkedColumns {
		for j := range c.design.Names {
			column := make([]float64, len(c.rows))
			for k, i := range c.rows {
				column[k] = x.At(i, j)
			}
			design = append(design, column)
		}
	}
	curve, ok := c.residuals.Curve(c.columns, design)
	if !ok {
		return nil
	} else if !curve.Failed {
		return passed(fit.Shape, "the residuals show no curve along any predictor")
	}
	c.residuals.Remove(curve.Fitted)
	name, cure := c.names[curve.Column], c.amend.unbent(c.names[curve.Column], distinct(c.columns[curve.Column].Values))
	if c.Curve == nil {
		cure = c.amend.curved(name, distinct(c.columns[curve.Column].Values))
	}
	return failed(fit.Shape, "the residuals bend along "+name+", so the formula misses a curve", cure)
}

func distinct(x []float64) int { return len(slices.Compact(slices.Sorted(slices.Values(x)))) }

// spread is for a continuous family whose first parameter sets its noise.
func (c *checker) spread() []fit.Check {
	if c.Discrete() || len(c.family.Parameters) == 0 || c.family.Parameters[0].Role == family.Share || c.family.Components != nil {
		return nil
	}
	noise := c.family.Parameters[0].Name
	own, ratio, ok := c.residuals.Spread(c.columns)
	if own.Failed {
		name, x := c.names[own.Column], c.columns[own.Column]
		bent := x.Levels == 0 && distinct(x.Values) >= curveValues && math.Abs(stat.Correlation(own.Fitted, x.Values, nil)) < 0.6
		return failed(fit.Spread, fmt.Sprintf("the residuals are %.1f times as wide at some values of %s as at others", ratio, name), c.amend.predicting(noise, bent, name))
	}
	// Several predictors, or the groups, may do together what none does alone.
	if len(c.columns) > 1 || c.HasEffects() {
		if joint, ratio, _ := c.residuals.Spread([]misfit.Column{{Values: c.fitted}}); joint.Failed {
			return failed(fit.Spread, fmt.Sprintf("the residuals are %.1f times as wide at some fitted values as at others", ratio), c.evener(noise))
		}
	} else if !ok {
		return nil
	}
	return passed(fit.Spread, "the residuals are about as wide everywhere")
}

// separable reports whether a row can be predicted perfectly, and nothing else is as likely
// to leave a coefficient open: a predicted disc, or a link that flattens within the response's range.
func (m *Model) separable() bool {
	if m.Discrete() {
		return m.family.Outcome != family.Ordered || !slices.ContainsFunc(m.family.Parameters, func(a family.Parameter) bool { return a.Link == family.Log && m.predicted(a) >= 0 })
	}
	return m.design.Censored != nil && (m.family.Support.Rule != "" || m.link == family.Identity)
}

func (c *checker) separation(unlimited []string) []fit.Check {
	if unlimited == nil {
		return passed(fit.Separation, "no coefficient is limited only by its default prior")
	}
	var priors []string
	for _, name := range unlimited[:min(len(unlimited), 5)] {
		priors = append(priors, "--prior "+spell.Quote(name+" ~ normal(0, 2.5)"))
	}
	return failed(fit.Separation, "some rows are predicted perfectly, or nearly, so only the default prior limits "+spell.List(unlimited)+
		"; choose one that suits each predictor's units", strings.Join(priors, " "))
}

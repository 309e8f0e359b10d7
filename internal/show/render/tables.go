package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// ends names those of an interval.
func ends(i fit.Interval) (low, high string) {
	if i.HDI {
		return i.String() + " low", "high"
	}
	return fit.Percent((1 - i.Mass()) / 2), fit.Percent((1 + i.Mass()) / 2)
}

// bounds returns the interval that was asked for, or else the usual one.
func bounds(p fit.Parameter) (lower, upper float64) {
	if p.Bounded {
		return p.Lower, p.Upper
	}
	return p.Q5, p.Q95
}

// rounded writes some of a quantity's numbers to two digits of its spread. That is
// taken from its quantiles, since a skewed one's sd may be far larger.
func rounded(p fit.Parameter, numbers ...float64) (cells []string) {
	spread := p.SE
	if p.Basis != fit.Point {
		spread = min(p.Q95-p.Q50, p.Q50-p.Q5) / 1.645
	} else if p.Bounded {
		spread = min(spread, p.Estimate-p.Lower, p.Upper-p.Estimate)
	}
	if spread < 1e-9*math.Abs(numbers[0]) { // only rounding
		spread = 0
	}
	lower, upper := bounds(p)
	for _, x := range numbers {
		if lower > 0 && upper > 20*lower { // each has a size of its own
			spread = math.Abs(x)
		}
		cells = append(cells, Rounded(x, spread/20))
	}
	return cells
}

func describeShare(p fit.Parameter, interval fit.Interval) string {
	lower, upper := bounds(p)
	text := fmt.Sprintf("%s (%s %s to %s) %s", Fixed(p.Mean, 3), interval, Fixed(lower, 3), Fixed(upper, 3), p.Meaning)
	return strings.TrimSpace(text)
}

// Tabled returns the rows of a summary's table for a paper: the parameters, with their
// details only if all are wanted, and then what was derived. Ratios stand in for the parameters.
func Tabled(s *fit.Summary, all, ratios bool) (rows []fit.Parameter) {
	for _, p := range s.Parameters {
		if !ratios && (all || !p.Folded) {
			rows = append(rows, p)
		}
	}
	return append(rows, s.Derived...)
}

// SummaryGrid returns a table of parameters without their diagnostics. If all are
// ratios they go by their medians.
func SummaryGrid(rows []fit.Parameter, interval fit.Interval) Grid {
	some := func(has func(fit.Parameter) bool) bool { return slices.ContainsFunc(rows, has) }
	posterior := some(func(p fit.Parameter) bool { return p.Basis != fit.Point })
	moments := some(func(p fit.Parameter) bool { return p.Meaning == "" })
	low, high := ends(interval)
	g := Grid{Labels: 1, Header: []string{"quantity"}}
	if some(func(p fit.Parameter) bool { return p.Meaning != "" }) {
		g.Labels, g.Header = 2, append(g.Header, "meaning")
	}
	names := []string{"estimate", "se", "mean", "sd", "median", low, high}
	shown := []bool{some(func(p fit.Parameter) bool { return p.Basis == fit.Point }), moments && some(func(p fit.Parameter) bool { return !math.IsNaN(p.SE) }),
		posterior && moments, posterior && moments, posterior}
	ranged := posterior || some(func(p fit.Parameter) bool { return p.Bounded && !math.IsNaN(p.Lower) })
	shown = append(shown, ranged, ranged)
	keep := func(cells []string) (kept []string) {
		for k, cell := range cells {
			if shown[k] {
				kept = append(kept, cell)
			}
		}
		return kept
	}
	g.Header = append(g.Header, keep(names)...)
	for _, p := range rows {
		lower, upper := bounds(p)
		cells := append(rounded(p, p.Estimate, p.SE), rounded(p, p.Mean, p.SD, p.Q50, lower, upper)...)
		g.Rows = append(g.Rows, append([]string{p.Name, p.Meaning}[:g.Labels], keep(cells)...))
	}
	return g
}

// SummaryColumns returns a table of parameters at full precision.
func SummaryColumns(rows []fit.Parameter) []*table.Column {
	var names, meanings []string
	for _, p := range rows {
		names, meanings = append(names, p.Name), append(meanings, p.Meaning)
	}
	columns := []*table.Column{table.Strings("name", names)}
	if slices.Max(meanings) != "" {
		columns = append(columns, table.Strings("meaning", meanings))
	}
	return append(columns, numberColumns(rows)...)
}

// numberColumns returns the fields that some of the parameters have, under their names in JSON.
func numberColumns(parameters []fit.Parameter) (columns []*table.Column) {
	names := []string{"estimate", "se", "mean", "sd", "q5", "q50", "q95", "lower", "upper", "mcse_mean", "ess_bulk", "ess_tail", "rhat"}
	values := make([][]float64, len(names))
	for _, p := range parameters {
		if !p.Bounded {
			p.Lower, p.Upper = math.NaN(), math.NaN()
		}
		for k, x := range []float64{p.Estimate, p.SE, p.Mean, p.SD, p.Q5, p.Q50, p.Q95, p.Lower, p.Upper, p.MCSEMean, p.ESSBulk, p.ESSTail, p.Rhat} {
			values[k] = append(values[k], x)
		}
	}
	for k, name := range names {
		if slices.ContainsFunc(values[k], isNumber) {
			columns = append(columns, table.Numbers(name, values[k]))
		}
	}
	return columns
}

func isNumber(x float64) bool { return !math.IsNaN(x) }

// ComparisonTable returns a comparison as one table: rounded, and at full precision.
func ComparisonTable(c *fit.Comparison) (Grid, []*table.Column) {
	fields := []struct {
		name, title string
		decimals    int
	}{{"log_evidence", "log evidence", 2}, {"log_bayes_factor", "log Bayes factor", 2}, {"probability", "probability", 3},
		{"elpd", "loo elpd", 1}, {"elpd_diff", "difference", 1}, {"se_diff", "se", 1}, {"weight", "stacking weight", 3}}
	g, values := Grid{Header: []string{"model"}}, make([][]float64, len(fields))
	var names []string
	for _, m := range c.Models {
		names, g.Rows = append(names, m.Name), append(g.Rows, []string{m.Name})
		for k, x := range []fit.Number{m.LogEvidence, m.LogBayesFactor, m.Probability, m.ELPD, m.ELPDDiff, m.SEDiff, m.Weight} {
			values[k] = append(values[k], float64(x))
		}
	}
	columns := []*table.Column{table.Strings("name", names)}
	for k, field := range fields {
		if columns = append(columns, table.Numbers(field.name, values[k])); slices.ContainsFunc(values[k], isNumber) {
			g.Header = append(g.Header, field.title)
			for i, x := range values[k] {
				g.Rows[i] = append(g.Rows[i], Fixed(x, field.decimals))
			}
		}
	}
	return g, columns
}

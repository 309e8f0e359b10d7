package render

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/finite"
)

// A Grid is a table of text. Its first columns hold labels and the rest numbers.
type Grid struct {
	Labels int // how many; 0 means 1
	Title  string
	Header []string
	Rows   [][]string
	Footer string // what was left out
}

func (g Grid) labels() int { return max(g.Labels, 1) }

// A Fact is a labelled line.
type Fact struct{ Label, Text string }

// Title returns the model in a few words.
func Title(s *fit.Summary) string { return cmp.Or(s.Title, s.Kind) }

// Setting says what was fitted and how, such as "180 rows; 4 chains × 1000 draws
// by nuts, seed 1".
func Setting(s *fit.Summary) string {
	var parts []string
	if s.Rows > 0 {
		parts = append(parts, spell.Count(s.Rows, "row"))
	}
	if r := s.Sampler; r != nil {
		parts = append(parts, fmt.Sprintf("%s × %s by %s, seed %d", spell.Count(r.Chains, "chain"), spell.Count(r.Draws, "draw"), cmp.Or(r.Name, "an unknown sampler"), r.Seed))
	}
	return strings.Join(parts, "; ")
}

// Prior writes a prior as --prior takes it, and says where it came from.
func Prior(p fit.Prior) (statement, remark string) {
	if remark = p.Note; p.Default {
		remark = strings.TrimSuffix("default, "+p.Note, ", ")
	}
	return p.Of + " ~ " + p.Distribution, remark
}

// Estimates returns a grid for the parameters of each basis. A sampled row is
// rounded by its Monte Carlo error, and any other by its uncertainty.
func Estimates(parameters []fit.Parameter) []Grid { return estimates(parameters, fit.Interval{}) }

// estimates shows the interval of the parameters that are bounded, which is the one given.
func estimates(parameters []fit.Parameter, interval fit.Interval) []Grid {
	low, high := ends(interval)
	bounded := slices.ContainsFunc(parameters, func(p fit.Parameter) bool { return p.Bounded })
	grids := []Grid{
		fit.Sampled: {Header: []string{"", "mean", "sd", low, "50%", high, "ess", "r-hat"}},
		fit.Exact:   {Header: []string{"", "mean", "sd", low, "50%", high}},
		fit.Point:   {Header: []string{"", "estimate", "se"}},
	}
	anySE := slices.ContainsFunc(parameters, func(p fit.Parameter) bool { return p.Basis == fit.Point && !math.IsNaN(p.SE) })
	if !anySE {
		grids[fit.Point].Header = []string{"", "estimate"}
	} else if bounded {
		grids[fit.Point].Header = append(grids[fit.Point].Header, low, high)
	}
	for _, p := range parameters {
		p.Q5, p.Q95 = bounds(p)
		row := []string{p.Name}
		add := func(err float64, values ...float64) {
			for _, x := range values {
				row = append(row, Rounded(x, err))
			}
		}
		switch {
		case p.Basis == fit.Point:
			if add(p.SE/200, p.Estimate); anySE {
				add(p.SE/200, p.SE)
			}
			if anySE && bounded {
				add(p.SE/200, p.Q5, p.Q95)
			}
		case p.Basis == fit.Exact:
			add(p.SD/200, p.Mean, p.SD, p.Q5, p.Q50, p.Q95)
		case p.Constant:
			row = append(row, Number(p.Mean), "0", "", "", "", "", "")
		default:
			add(min(p.MCSEMean, p.SD/4), p.Mean, p.SD, p.Q5, p.Q50, p.Q95)
			ess := p.ESSBulk
			if p.ESSTail < ess {
				ess = p.ESSTail
			}
			row = append(row, Fixed(ess, 0), Fixed(p.Rhat, 2))
		}
		grids[p.Basis].Rows = append(grids[p.Basis].Rows, row)
	}
	return slices.DeleteFunc(grids, func(g Grid) bool { return g.Rows == nil })
}

// Calibration returns the grid of a calibration's parameters.
func Calibration(tests []fit.RankTest) Grid {
	g := Grid{Header: []string{"", "mean rank", "in 90% interval", "p", "verdict"}}
	for _, t := range tests {
		g.Rows = append(g.Rows, []string{t.Name, Fixed(float64(t.MeanRank), 2), Fixed(float64(t.Coverage), 2), Fixed(float64(t.P), 4), string(t.Verdict)})
	}
	return g
}

// Table returns up to that many rows and columns of t.
func Table(t fit.Table, maxRows, maxColumns int) Grid {
	rows, columns := min(len(t.Rows), maxRows), min(len(t.Columns), maxColumns)
	g := Grid{Title: t.Title, Header: append([]string{""}, t.Columns[:columns]...)}
	for _, label := range t.Rows[:rows] {
		g.Rows = append(g.Rows, []string{label})
	}
	for j := range columns {
		// A column shares the decimals of its largest cell, unless it holds counts.
		largest, whole := 0.0, true
		for _, cells := range t.Cells[:rows] {
			if x := math.Abs(float64(cells[j])); finite.Is(x) {
				largest, whole = max(largest, x), whole && x == math.Trunc(x)
			}
		}
		for i, cells := range t.Cells[:rows] {
			x := float64(cells[j])
			text := Number(x)
			if !whole && largest < 1e4 && math.Abs(x) > largest/100 {
				text = Rounded(x, largest/2000)
			} else if !whole {
				text = digits(x, 3)
			}
			g.Rows[i] = append(g.Rows[i], text)
		}
	}
	var left []string
	if n := len(t.Rows) - rows; n > 0 {
		left = append(left, spell.Count(n, "row"))
	}
	if n := len(t.Columns) - columns; n > 0 {
		left = append(left, spell.Count(n, "column"))
	}
	g.Footer = strings.Join(left, " and ")
	return g
}

// Facts returns the evidence, the cross-validation, the metrics and the tests.
func Facts(s *fit.Summary) []Fact {
	var facts []Fact
	if e := s.Evidence; e != nil {
		text := Fixed(float64(e.Log), 2)
		if e.Error > 0 {
			text += " ± " + Fixed(max(float64(e.Error), 0.01), 2)
		}
		how := string(e.Method)
		if !e.Reliable {
			how += "; unreliable"
		}
		if text += " (" + how + ")"; e.Fit != nil && e.OccamFactor != nil {
			text += fmt.Sprintf(" = fit %s + Occam factor %s", Fixed(float64(*e.Fit), 1), Fixed(float64(*e.OccamFactor), 1))
		}
		facts = append(facts, Fact{"log evidence", text})
		var moves []string
		for i, move := range []*fit.Number{e.Wider, e.Narrower} {
			if move != nil {
				moves = append(moves, fmt.Sprintf("%+.1f if the priors are %s as wide", *move, []string{"twice", "half"}[i]))
			}
		}
		if moves != nil {
			if e.Unwidened != nil {
				moves[len(moves)-1] += " (but for " + spell.List(e.Unwidened) + ")"
			}
			facts = append(facts, Fact{"  it moves", strings.Join(moves, ", ")})
		}
	}
	if l := s.LOO; l != nil {
		facts = append(facts, Fact{"loo elpd", describeLOO(l)})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Metrics)) {
		fact := Fact{strings.ReplaceAll(name, "_", " "), digits(float64(s.Metrics[name]), 5)}
		if i := slices.IndexFunc(s.Shares, func(p fit.Parameter) bool { return p.Name == name }); i >= 0 {
			fact = Fact{name, describeShare(s.Shares[i], s.Interval)}
		}
		facts = append(facts, fact)
	}
	for _, t := range s.Tests {
		text := Fixed(float64(t.Probability), 3)
		if t.MCSE > 0 {
			text += " ± " + Fixed(max(float64(t.MCSE), 0.001), 3)
		} else if t.Probability == 0 || t.Probability == 1 {
			text = map[fit.Number]string{0: "near 0: it holds in no draw", 1: "near 1: it holds in every draw"}[t.Probability]
		}
		facts = append(facts, Fact{"P(" + t.Expression + ")", text})
	}
	return facts
}

// Verdict returns the sentence that ends a summary. Its problems follow it.
func Verdict(s *fit.Summary) string {
	has := func(b fit.Basis) bool {
		return slices.ContainsFunc(s.Parameters, func(p fit.Parameter) bool { return p.Basis == b })
	}
	var text string
	switch {
	case s.Kind == fit.Calibration && !s.Verdict.OK():
		return "The calibration failed:"
	case s.Kind == fit.Calibration:
		text = "The calibration passed: the ranks of the true values are consistent with uniform."
	case s.Kind == fit.CrossValidation && s.Verdict.OK():
		text = "Each row was scored by a fit that had not seen it."
	case s.Unusable() != "":
		return "Do not trust this fit yet. Its draws are unusable, and predict and compare refuse it:"
	case !s.Verdict.OK():
		return "Do not trust this fit yet:"
	case s.Sampler != nil && s.Sampler.Approximate:
		text = "These draws are approximate. They passed their checks, which cannot see what the approximation never reaches."
	case s.Sampler != nil && s.Sampler.Chains == 1:
		text = "These draws are trustworthy as far as one chain can tell: its halves agree."
	case s.Sampler != nil:
		text = "These draws are trustworthy: the chains agree, and there are enough effective draws."
	case has(fit.Exact):
		text = "This posterior is in closed form, so it has no Monte Carlo error."
	case has(fit.Point):
		text = "The fit passed its checks. These are point estimates, not a posterior."
	default:
		text = "The fit passed its checks."
	}
	if n := len(s.Warnings); n > 0 {
		text += " Mind the " + strings.TrimPrefix(spell.Count(n, "warning"), "1 ") + "."
	}
	return text
}

package analysis

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/table"
)

// Means averages a model's expected response over rows, within each draw. For ols and
// glm it gives estimates, with standard errors by the delta method.
//
// A binomial's expected response is its probability, and a response such as log(y)
// is taken back to y, noise included. Classes have a line each.
func Means(ctx context.Context, f *fit.Fit, q Question) (_ *Answer, err error) {
	defer f.Guard(&err)
	s, err := newStudy(ctx, f, q)
	if err != nil {
		return nil, err
	}
	cells, err := s.cells()
	if err != nil {
		return nil, err
	}
	var lines []line
	for _, c := range cells {
		means, err := s.sum(c.rows())
		if err != nil {
			return nil, err
		}
		lines = append(lines, s.lines(c, Line{}, means)...)
	}
	a := s.answer("The "+s.quantity(), 0)
	a.Means, err = s.summarise(a, lines)
	return a, err
}

// A cell is the rows that have one value of each of By, with one of each of At.
type cell struct {
	labels []Label
	within population // whose weights sum to 1
	at     []value
}

func (c cell) rows() population {
	p := c.within
	for _, v := range c.at {
		p = p.set(v.cell)
	}
	return p
}

func (s *study) cells() ([]cell, error) {
	rows, _ := s.rows.Select(slices.DeleteFunc(s.rows.Names(), func(name string) bool {
		return !slices.Contains(slices.Concat(s.needed, s.By, s.gaps, s.groupings()), name) && name != s.rows.Names()[0]
	})...)
	if rows == nil { // its first column is spoilt
		rows = s.rows.Table
	}
	cells := []cell{{within: population{rows, s.rows.weights}}}
	tooMany := fmt.Errorf("--by and --at give over %d lines; for a column of many numbers, choose some with --at", maxLines)
	for _, name := range s.By {
		var finer []cell
		for _, c := range cells {
			groups, err := c.within.GroupBy(name)
			if err != nil {
				return nil, err
			} else if len(finer)+len(groups) > maxLines {
				return nil, tooMany
			}
			if in, err := s.input(name); err == nil {
				slices.SortStableFunc(groups, func(a, b table.Group) int { return slices.Index(in.Levels, a.Key) - slices.Index(in.Levels, b.Key) })
			}
			for _, g := range groups {
				part, label := c.within.subset(g.Rows), Label{name, g.Key, math.NaN()}
				if column, _ := part.Column(name); column.Kind() == table.Number || column.Kind() == table.Date {
					x, _ := column.Numbers()
					label.Number = x[0]
				}
				finer = append(finer, cell{labels: append(slices.Clip(c.labels), label), within: part})
			}
		}
		cells = finer
	}
	for i, c := range cells {
		total := simd.Sum(c.within.weights)
		if !(total > 0 && total < math.Inf(1)) {
			return nil, fmt.Errorf("--row-weights: those of %s sum to %g", Line{By: c.labels}.name("the rows"), total)
		}
		cells[i].within.weights = make([]float64, len(c.within.weights))
		simd.Affine(cells[i].within.weights, 1/total, c.within.weights, 0)
	}
	for _, values := range s.at {
		if len(cells)*len(values) > maxLines {
			return nil, tooMany
		}
		var finer []cell
		for _, c := range cells {
			for _, v := range values {
				finer = append(finer, cell{append(slices.Clip(c.labels), v.Label), c.within, append(slices.Clip(c.at), v)})
			}
		}
		cells = finer
	}
	return cells, s.afford(len(cells))
}

// afford refuses more means than fit in memory.
func (s *study) afford(means int) error {
	if s.fit.Draws == nil {
		return nil
	}
	lines := means * len(s.Outcomes) * max(1, len(s.SurvivalAt))
	return memory.Afford(3*float64(lines)*float64(s.fit.Draws.Len()), fmt.Sprintf("a table of %d lines", lines), "ask for fewer")
}

// groupings lists the columns that stand for new groups.
func (s *study) groupings() (names []string) {
	for _, in := range s.inputs {
		if s.Groups == AverageGroups && !slices.Contains(s.needed, in.Name) {
			names = append(names, in.Name)
		}
	}
	return names
}

// sum returns the weighted sum of the question's quantity, for each outcome and time.
func (s *study) sum(p population) ([]uncertain, error) {
	return s.sumReduced(s.reduced(p))
}

func (s *study) sumReduced(p population) ([]uncertain, error) {
	return s.quantities(func(times []float64) ([][]float64, error) { return s.Sum(s.ctx, p.Table, p.weights, times) })
}

// sumEach is [study.sum] for each side of a contrast.
func (s *study) sumEach(sides []population) (sums [][]uncertain, err error) {
	var tables []*table.Table
	alike := s.SumAlike != nil
	for k := range sides {
		sides[k] = s.reduced(sides[k])
		tables, alike = append(tables, sides[k].Table), alike && slices.Equal(sides[k].weights, sides[0].weights)
	}
	if alike {
		all, err := s.quantities(func(times []float64) ([][]float64, error) { return s.SumAlike(s.ctx, tables, sides[0].weights, times) })
		if err != nil {
			return nil, err
		} else if all != nil {
			return slices.Collect(slices.Chunk(all, len(all)/len(sides))), nil
		}
	}
	sums = make([][]uncertain, len(sides))
	for k := 0; k < len(sides) && err == nil; k++ {
		sums[k], err = s.sumReduced(sides[k])
	}
	return sums, err
}

// reduced returns the rows as the model takes them, with those that are equal merged.
func (s *study) reduced(p population) population {
	p = p.inNewGroups(s.groupings())
	return p.merged(slices.Concat(s.needed, s.groupings(), slices.DeleteFunc(slices.Clone(s.gaps), func(name string) bool { return !p.Has(name) })))
}

// quantities returns the question's, from the model's sums at any times.
func (s *study) quantities(at func(times []float64) ([][]float64, error)) ([]uncertain, error) {
	if s.RestrictedMean > 0 {
		return integrate(at, s.RestrictedMean)
	}
	if s.SurvivalAt == nil {
		return at(nil)
	}
	// Everything lasts beyond 0, where a family may have no tail to evaluate.
	times := slices.Clone(s.SurvivalAt)
	for k, t := range times {
		times[k] = max(t, 1e-300)
	}
	return at(times)
}

// integrate returns the area from 0 to end under each curve, whose values come in turn, by the tanh-sinh rule, which
// bears an infinite slope at 0. Each halving of its step about squares the error.
func integrate(curves func(times []float64) ([][]float64, error), end float64) (areas [][]float64, _ error) {
	const reach, coarsest, finest, tolerance = 3, 4, 256, 1e-5
	for n := coarsest; n <= finest; n *= 2 {
		var times, weights []float64
		for k := -reach * n; k <= reach*n; k++ {
			if u := float64(k) / float64(n); n == coarsest || k%2 != 0 {
				share := 1 / (1 + math.Exp(-math.Pi*math.Sinh(u)))
				times, weights = append(times, end*share), append(weights, end*math.Pi*math.Cosh(u)*share*(1-share)/float64(n))
			}
		}
		values, err := curves(times)
		if values == nil || err != nil {
			return nil, err
		}
		settled := areas != nil
		for c := range len(values) / len(times) {
			if n == coarsest {
				areas = append(areas, make([]float64, len(values[0])))
			}
			finer := make([]float64, len(values[0]))
			simd.Axpy(finer, 0.5, areas[c])
			for k, w := range weights {
				simd.Axpy(finer, w, values[c*len(times)+k])
			}
			settled = settled && !(floats.Distance(finer, areas[c], 1) > tolerance*floats.Norm(finer, 1))
			areas[c] = finer
		}
		if settled {
			return areas, nil
		}
	}
	return nil, fmt.Errorf("the survival curve is too steep to integrate up to %g; choose an earlier time", end)
}

// A line is a [Line] that is not yet summarised.
type line struct {
	Line
	value uncertain
}

// lines labels a cell's values, of which there is one for each outcome and time.
func (s *study) lines(c cell, l Line, values []uncertain) (lines []line) {
	for k, v := range values {
		if l.By = slices.Clip(c.labels); s.SurvivalAt != nil {
			t := s.SurvivalAt[k%len(s.SurvivalAt)]
			l.By, k = append(l.By, Label{s.timeLabel(), short(t), t}), k/len(s.SurvivalAt)
		}
		l.Response, l.Class = s.Outcomes[k].Response, s.Outcomes[k].Class
		if l.Response == "" || l.Response != l.Of && !s.isSet(l.Response) { // one that is changed or set is no result
			lines = append(lines, line{l, v})
		}
	}
	return lines
}

// timeLabel is [Time], unless a column of that name labels the lines too.
func (s *study) timeLabel() string {
	if s.isSet(Time) || slices.Contains(s.By, Time) {
		return "survival " + Time
	}
	return Time
}

func (s *study) quantity() string {
	switch {
	case s.SurvivalAt != nil:
		return "probability of survival"
	case s.RestrictedMean > 0:
		return "restricted mean of " + s.Response + " up to " + short(s.RestrictedMean)
	}
	return s.Quantity
}

func (s *study) answer(lead string, changed int) *Answer {
	a := &Answer{Quantity: s.quantity(), About: s.about(lead, changed), Groups: s.Groups, Rows: s.Rows, Warnings: []string{},
		Interval: fit.Interval{Probability: s.Interval.Mass(), HDI: s.Interval.HDI}}
	if s.SurvivalAt == nil && s.RestrictedMean == 0 {
		a.Response = s.Response
	}
	if s.fit.Draws != nil {
		a.Chains = s.fit.Draws.Chains
	}
	for _, w := range s.Warnings {
		if !slices.Contains(a.Warnings, w) {
			a.Warnings = append(a.Warnings, w)
		}
	}
	return a
}

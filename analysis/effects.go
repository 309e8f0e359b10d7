package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/table"
)

// Changes says which effects are wanted. The zero value asks for the difference that
// each predictor makes.
type Changes struct {
	// Of lists the columns. Values, if there are any, replace a factor's levels or a number's slope.
	Of       []Setting
	As       Measure // "" means Difference
	Pairwise bool    // compare every pair of values, not each with the first
	// Contrasts are written in a factor's levels, as "treated = (b + c) / 2 - a", and
	// replace its usual comparisons.
	Contrasts []string
	// CompareBy replaces the effects by their differences, or the ratios of ratios, between
	// every two values of a column of By or, if there is none, of At.
	CompareBy bool
}

// A Measure is how two means are compared.
type Measure string

// The measures.
const (
	Difference Measure = "difference"
	Ratio      Measure = "ratio"
	OddsRatio  Measure = "odds-ratio"
)

func (m Measure) isRatio() bool { return m == Ratio || m == OddsRatio }

// label names the comparison of two things.
func (m Measure) label(to, from string) string {
	if m.isRatio() {
		return to + " / " + from
	}
	return to + " - " + from
}

// Slope is the [Line.Contrast] of a number's effect.
const Slope = "slope"

// Effects averages the change that one column makes, the others staying as they are:
// the slope for a number, 0 to 1 for a column of only those, and each level against
// the first for a factor. A ratio is of the averages. See [Means] for what is averaged.
func Effects(ctx context.Context, f *fit.Fit, q Question, c Changes) (_ *Answer, err error) {
	defer f.Guard(&err)
	var named []string
	for _, of := range c.Of {
		named = append(named, of.Column)
	}
	s, err := newStudy(ctx, f, q, named...)
	if err != nil {
		return nil, err
	}
	c.As = cmp.Or(c.As, Difference)
	if err := s.checkChanges(c); err != nil {
		return nil, err
	}
	changes, err := s.changes(c)
	if err != nil {
		return nil, err
	}
	cells, err := s.cells()
	if err != nil {
		return nil, err
	}
	var lines []line
	for _, change := range changes {
		if err := s.afford(len(lines) + len(cells)*(len(change.values)+len(change.contrasts))); err != nil {
			return nil, err
		}
		byContrast := make([][]line, len(change.contrasts))
		for _, cell := range cells {
			effects, err := s.effects(change, cell.rows())
			if err != nil {
				return nil, err
			}
			for k, values := range effects {
				byContrast[k] = append(byContrast[k], s.lines(cell, Line{Of: change.Name, Contrast: change.contrasts[k].name}, values)...)
			}
		}
		for _, some := range byContrast {
			if c.CompareBy {
				if some, err = s.compareBy(some, c.As); err != nil {
					return nil, err
				}
			}
			lines = append(lines, some...)
		}
	}
	lead := map[Measure]string{Difference: "The change in the ", Ratio: "The ratio of the ", OddsRatio: "The odds ratio of the "}[c.As] + s.quantity()
	a := s.answer(lead, 1)
	a.As = c.As
	a.Effects, err = s.summarise(a, lines)
	return a, err
}

func (s *study) checkChanges(c Changes) error {
	switch {
	case !slices.Contains([]Measure{Difference, Ratio, OddsRatio}, c.As):
		return fmt.Errorf("there is no --as %q; choose difference, ratio or odds-ratio", c.As)
	case c.As == OddsRatio && (!s.Probability || s.RestrictedMean > 0):
		return fmt.Errorf("an odds ratio compares probabilities, and this is the %s; use --as ratio", s.quantity())
	case c.As.isRatio() && s.Link:
		return errors.New("a ratio of linear predictors means nothing; leave out --scale link or --as")
	case c.As.isRatio() && c.Contrasts != nil:
		return errors.New("--contrast says itself how the levels are compared, so it takes no --as; write a ratio as 'NAME = b / a'")
	case c.CompareBy && len(s.By)+len(s.At) == 0:
		return errors.New("--compare-by needs --by or --at, whose lines it compares")
	}
	return nil
}

// A change is what is done to one column: it takes each of some values or, if there
// are none, moves a little.
type change struct {
	input
	values    []value
	contrasts []contrast
}

// A contrast makes an effect of the means at a change's values.
type contrast struct {
	name string
	of   func(means []uncertain) (uncertain, error)
}

// changes returns those of the columns that were named, or else of all that can have an effect.
func (s *study) changes(c Changes) (changes []change, err error) {
	written, err := s.parseContrasts(c)
	if err != nil {
		return nil, err
	}
	settings := c.Of
	for _, in := range s.inputs {
		if c.Of == nil && in.Predicts && slices.Contains(s.needed, in.Name) && (written[in.Name] != nil || c.Contrasts == nil && (in.compared() == nil || !s.isSet(in.Name))) {
			settings = append(settings, Setting{Column: in.Name})
		}
	}
	var refusals []error
	for _, setting := range settings {
		change, err := s.change(setting, c, written[setting.Column])
		switch {
		case err == nil:
			changes = append(changes, change)
		case c.Of != nil || c.Contrasts != nil:
			return nil, fmt.Errorf("--of: %w", err)
		default:
			refusals = append(refusals, err)
			s.warn("%v", err)
		}
	}
	if changes == nil {
		return nil, cmp.Or(errors.Join(refusals...), errors.New("the model has no predictor left to change; occam means gives its mean"))
	}
	return changes, nil
}

func (s *study) change(setting Setting, c Changes, written []writtenContrast) (ch change, err error) {
	if ch.input, err = s.input(setting.Column); err != nil {
		return ch, err
	}
	if setting.Values == nil {
		setting.Values = ch.compared()
	}
	if setting.Values == nil && c.As.isRatio() && ch.column != nil { // of a number coded 1 and 2, say
		if labels, _ := ch.column.Levels(); len(labels) == 2 {
			setting.Values = labels
		}
	}
	if ch.values, err = s.read(setting); err != nil {
		return ch, err
	}
	cure := fmt.Sprintf("give two values, as --of '%s=FROM,TO'", ch.Name)
	switch slope := ch.values == nil; {
	case slope && (ch.Steps || ch.Groups && !ch.Predicts):
		return ch, fmt.Errorf("%s has no slope, since the model jumps between its values; %s", ch.Name, cure)
	case slope && c.As.isRatio():
		return ch, fmt.Errorf("%s is a number, and a slope is no ratio; %s", ch.Name, cure)
	case slope && ch.column == nil && !s.isSet(ch.Name):
		return ch, fmt.Errorf("the table has no column %q to take the slope at; add it, or %s", ch.Name, cure)
	case slope:
		ch.contrasts = []contrast{{Slope, func(sums []uncertain) (uncertain, error) { return difference(sums[1], sums[0]), nil }}}
	case s.isSet(ch.Name):
		return ch, fmt.Errorf("%s cannot both change and be held by --at", ch.Name)
	case len(ch.values) < 2:
		return ch, fmt.Errorf("%s has one value; %s", ch.Name, cure)
	case written != nil:
		ch.contrasts, err = s.bindContrasts(written, ch)
	case c.Pairwise && len(ch.values)*(len(ch.values)-1)/2 > maxLines:
		return ch, fmt.Errorf("%s has over %d pairs of values; leave out --pairwise", ch.Name, maxLines)
	default:
		for from := 0; from == 0 || c.Pairwise && from < len(ch.values); from++ {
			for to := from + 1; to < len(ch.values); to++ {
				ch.contrasts = append(ch.contrasts, contrast{c.As.label(ch.values[to].Value, ch.values[from].Value),
					func(means []uncertain) (uncertain, error) { return s.compare(c.As, means[to], means[from]) }})
			}
		}
	}
	return ch, err
}

// effects returns each contrast in some rows, for each outcome or time.
func (s *study) effects(c change, rows population) (effects [][]uncertain, _ error) {
	var sums [][]uncertain
	const together = 4 // the most sides whose rows are in memory at once
	for some := range slices.Chunk(subset.Sequence(cmp.Or(len(c.values), 2)), together) {
		var sides []population
		for _, k := range some {
			if c.values != nil {
				sides = append(sides, rows.set(c.values[k].cell))
			} else {
				sides = append(sides, c.nudged(rows, float64(2*k-1)))
			}
		}
		sum, err := s.sumEach(sides)
		if err != nil && c.values == nil && s.ctx.Err() == nil {
			err = fmt.Errorf("the slope of %s cannot be found: %w; give two values, as --of '%[1]s=FROM,TO'", c.Name, err)
		}
		if err != nil {
			return nil, err
		}
		sums = append(sums, sum...)
	}
	effects = make([][]uncertain, len(c.contrasts))
	for outcome := range sums[0] {
		means := make([]uncertain, len(sums))
		for k, sum := range sums {
			means[k] = sum[outcome]
		}
		for k, contrast := range c.contrasts {
			effect, err := contrast.of(means)
			if err != nil {
				return nil, err
			}
			effects[k] = append(effects[k], effect)
		}
	}
	return effects, nil
}

// nudged moves a column a little to one side, and divides the weights by the distance
// between the sides, so that the difference of two sums is the average slope.
func (in input) nudged(rows population, side float64) population {
	column, _ := rows.Column(in.Name) // a slope was refused without it
	x, _ := column.Numbers()
	spread := 0.0
	if all := in.numbers(); len(all) > 1 {
		spread = stat.StdDev(all, nil)
	}
	moved, weights := make([]float64, len(x)), make([]float64, len(x))
	for i, at := range x {
		step := 2e-5 * cmp.Or(spread, math.Abs(at), 1)
		if in.Pole && at != 0 {
			step = min(step, 1e-4*math.Abs(at))
		}
		step = max(step, 1e-13*math.Abs(at))
		moved[i], weights[i] = at+side*step, rows.weights[i]/((at+step)-(at-step))
	}
	return population{rows.Table, weights}.with(table.Values(in.Name, column.Kind(), moved))
}

func difference(to, from uncertain) uncertain {
	return floats.SubTo(make(uncertain, len(to)), to, from)
}

func (s *study) compare(as Measure, to, from uncertain) (uncertain, error) {
	if as == Difference {
		return difference(to, from), nil
	}
	for _, x := range []uncertain{to, from} {
		if s.DF > 0 {
			x = x[:1]
		}
		if stat.Mean(x, nil) < 0 {
			return nil, errors.New("a ratio needs means that are above 0, and one is below; use --as difference")
		} else if slices.Min(x) < 0 {
			s.warn("a mean is below 0 in some draws, where a ratio has no meaning; prefer --as difference")
		}
	}
	return calculus{s.DF, s.Probability}.apply(func(x []float64) float64 {
		if as == OddsRatio {
			return x[0] / (1 - x[0]) / (x[1] / (1 - x[1]))
		}
		return x[0] / x[1]
	}, to, from), nil
}

// compareBy compares every two lines that differ in one label alone.
func (s *study) compareBy(lines []line, as Measure) (compared []line, _ error) {
	if as == OddsRatio {
		as = Ratio
	}
	for column := range cmp.Or(len(s.By), len(s.At)) {
		alike := map[string][]line{}
		for _, to := range lines {
			rest := to.Line
			rest.By = slices.Delete(slices.Clone(to.By), column, column+1)
			key := fmt.Sprintf("%q %q %#v", rest.Response, rest.Class, rest.By)
			for _, from := range alike[key] {
				value, err := s.compare(as, to.value, from.value)
				if err != nil {
					return nil, err
				}
				l := line{to.Line, value}
				l.By = slices.Clone(to.By)
				l.By[column].Value, l.By[column].Number = as.label(to.By[column].Value, from.By[column].Value), math.NaN()
				if compared = append(compared, l); len(compared) > maxLines {
					return nil, fmt.Errorf("--compare-by gives over %d lines; choose fewer values with --at", maxLines)
				}
			}
			alike[key] = append(alike[key], to)
		}
	}
	if compared == nil {
		return nil, errors.New("--compare-by found no two lines that differ in just one column")
	}
	return compared, nil
}

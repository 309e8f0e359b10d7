package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// A Question says what to average, and over which rows. The zero value asks for the
// expected response over all the fitted rows.
type Question struct {
	// Rows replaces the fitted rows. If it is the fitted table, the rows that the
	// fit dropped are dropped again.
	Rows       *table.Table
	RowWeights string // a column of the rows
	// Balanced takes every combination of the factors once, with numbers at their
	// means. A number that has only two values counts as a factor.
	Balanced bool

	By []string  // each combination of these columns' values has a line
	At []Setting // each combination of these values is set in every row, and has a line

	Groups Groups // "" means FittedGroups, or with Balanced ZeroGroups
	// At most one of these three replaces the expected response.
	Link           bool      // the linear predictor
	SurvivalAt     []float64 // the probability of lasting beyond each time
	RestrictedMean float64   // the expected time, counted up to this one

	Interval fit.Interval
	Threads  int // 0 means GOMAXPROCS
}

// A Setting gives values of a column, as they would be written in a table. For
// numbers, "0:10:2" is a sequence with a step of 2, and "range" spans the rows' own.
type Setting struct {
	Column string
	Values []string
}

// Groups says what stands for the effects of a row's groups.
type Groups = fitting.Groups

// The meanings of a group's effect.
const (
	FittedGroups  = fitting.FittedGroups  // each row's own
	ZeroGroups    = fitting.ZeroGroups    // the typical group
	AverageGroups = fitting.AverageGroups // the average over new groups
)

// maxLines is the most combinations of By and At.
const maxLines = 10_000

// A study is a question that has been checked against a fit.
type study struct {
	Question
	*fitting.Expectation
	ctx      context.Context //nolint:containedctx // a study lasts for one call
	fit      *fit.Fit
	inputs   []input
	needed   []string // the columns that the model reads under the question's Groups
	rows     population
	gaps     []string     // the columns that mark imputed cells
	unfilled *table.Table // the rows without them, if there are any
	at       [][]value
	over     string   // the rows, in words
	held     []string // what Balanced holds at its mean
}

func newStudy(ctx context.Context, f *fit.Fit, q Question, changed ...string) (*study, error) {
	model, ok, err := fitting.Ability[fitting.Expecter](f)
	if err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("means and effects cannot serve this fit (%s); they are for Bayesian formulas, ols and glm", cmp.Or(f.Summary.Title, f.Summary.Kind))
	}
	inputs, err := model.Inputs()
	if err := cmp.Or(err, f.Usable(), q.check()); err != nil {
		return nil, err
	}
	s := &study{Question: q, ctx: ctx, fit: f}
	s.By = slices.DeleteFunc(slices.Clone(q.By), s.isSet)
	if err := s.findRows(model); err != nil {
		return nil, err
	}
	for _, in := range inputs {
		column, _ := s.rows.Column(in.Name) // if it is needed, its lack is reported below
		s.inputs = append(s.inputs, input{in, column})
	}
	if err := s.chooseGroups(); err != nil {
		return nil, err
	}
	s.Expectation, err = model.Expect(fitting.Query{Groups: s.Groups, Link: q.Link, Survival: q.SurvivalAt != nil || q.RestrictedMean != 0, Threads: q.Threads, Draws: f.Draws})
	if err != nil {
		return nil, err
	}
	if reason := f.Summary.Unusable(); reason != "" {
		s.warn("these results are from unusable draws: %s", reason)
	} else if !f.Summary.Verdict.OK() {
		s.warn("these results are from draws that failed a diagnostic: %s", f.Summary.Verdict.Problems[0])
	}
	if d := f.Data; (q.SurvivalAt != nil || q.RestrictedMean != 0) && d != nil && d.Task != fit.Several && d.Response != s.Response && d.Response != expr.Backtick(s.Response) {
		s.warn("the times are values of %s, and not of %s", s.Response, d.Response)
	}
	for _, setting := range q.At {
		values, err := s.read(setting)
		if err != nil {
			return nil, fmt.Errorf("--at: %w", err)
		}
		s.at = append(s.at, values)
	}
	return s, s.prepareRows(changed)
}

func (q Question) check() error {
	named := map[string]bool{}
	for _, setting := range q.At {
		if named[setting.Column] || len(setting.Values) == 0 {
			return fmt.Errorf("--at takes each column once, with its values, as in '%s=1,2'", setting.Column)
		}
		named[setting.Column] = true
	}
	isTime := func(t float64) bool { return t >= 0 && t < math.Inf(1) }
	switch survival := q.SurvivalAt != nil; {
	case survival && q.RestrictedMean != 0, q.Link && (survival || q.RestrictedMean != 0):
		return errors.New("give only one of --scale link, --survival-at and --restricted-mean")
	case !isTime(q.RestrictedMean), slices.ContainsFunc(q.SurvivalAt, func(t float64) bool { return !isTime(t) }):
		return errors.New("a survival time is a number, 0 or more")
	case len(q.SurvivalAt) > maxLines:
		return fmt.Errorf("there are over %d survival times", maxLines)
	case q.Balanced && q.RowWeights != "":
		return errors.New("--balanced counts each combination once, so it takes no --row-weights")
	case len(slices.Compact(slices.Sorted(slices.Values(q.By)))) < len(q.By):
		return errors.New("--by names a column twice")
	}
	return q.Interval.Check()
}

func (s *study) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

func (s *study) isSet(column string) bool {
	return slices.ContainsFunc(s.At, func(at Setting) bool { return at.Column == column })
}

// read returns the values of a setting, and warns of any beyond the rows' own.
func (s *study) read(setting Setting) ([]value, error) {
	in, err := s.input(setting.Column)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(s.needed, in.Name) {
		return nil, fmt.Errorf("%s only acts through the groups, so it changes nothing under --groups %s", in.Name, s.Groups)
	}
	values, err := in.values(setting.Values)
	if x := in.numbers(); len(x) > 0 && in.Predicts && s.Rows == nil {
		low, high := number(in.Name, in.column.Kind(), slices.Min(x)), number(in.Name, in.column.Kind(), slices.Max(x))
		if i := slices.IndexFunc(values, func(v value) bool { return v.Number < low.Number || v.Number > high.Number }); i >= 0 {
			s.warn("%s = %s is beyond the fitted rows, which run from %s to %s", in.Name, values[i].Value, low.Value, high.Value)
		}
	}
	return values, err
}

// findRows leaves s.Rows nil if they are the fitted ones.
func (s *study) findRows(model fitting.Expecter) (err error) {
	t := s.Rows
	if t == nil {
		t, err = FittedRows(s.fit)
	} else if fitted, err := FittedIn(s.fit, t); err == nil {
		t, s.Rows = fitted, nil
	}
	if err != nil {
		return err
	}
	if t.Len() == 0 {
		return errors.New("the table has no rows to average")
	}
	if filler, ok := model.(fitting.Filler); ok && s.Rows == nil && s.fit.Draws != nil {
		filled, err := filler.Fill(s.fit.Draws, t)
		if err != nil {
			return err
		}
		// A stand-in cannot label a line, or weight a row.
		if !slices.ContainsFunc(append([]string{s.RowWeights}, s.By...), func(name string) bool { return filled.Has(fitting.GapsOf(name)) }) {
			s.unfilled, s.gaps, t = t, filled.Names()[len(t.Names()):], filled
		}
	}
	s.rows = population{t, slices.Repeat([]float64{1}, t.Len())}
	if s.RowWeights != "" {
		if s.rows.weights, err = rowWeights(t, s.RowWeights); err != nil {
			return fmt.Errorf("--row-weights: %w", err)
		}
	}
	return nil
}

func (s *study) chooseGroups() error {
	grouped := slices.ContainsFunc(s.inputs, func(in input) bool { return in.Groups })
	named := slices.ContainsFunc(s.inputs, func(in input) bool {
		return in.Groups && in.InGroups && (s.isSet(in.Name) || slices.Contains(s.By, in.Name))
	})
	switch {
	case !slices.Contains([]Groups{"", FittedGroups, ZeroGroups, AverageGroups}, s.Groups):
		return fmt.Errorf("there is no --groups %q; choose fitted, zero or average", s.Groups)
	case !grouped && s.Groups != "":
		return errors.New("--groups does not apply: the model has no group terms")
	case grouped && s.Groups == "" && s.Balanced && !named:
		s.Groups = ZeroGroups
	case grouped && s.Groups == "":
		s.Groups = FittedGroups
	}
	for _, in := range s.inputs {
		if !in.InGroups || s.Groups == FittedGroups || s.Groups == AverageGroups && (in.Predicts || !in.Groups) {
			s.needed = append(s.needed, in.Name)
		}
	}
	return nil
}

// prepareRows drops those that lack a cell, and makes any grid. The columns that an
// effect sets need not be there.
func (s *study) prepareRows(changed []string) (err error) {
	for _, name := range s.By {
		if _, err := s.rows.Column(name); err != nil && strings.Contains(name, ",") {
			return fmt.Errorf("--by: there is no column %q; give each column a --by of its own", name)
		} else if err != nil {
			return fmt.Errorf("--by: %w", err)
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(s.needed), func(name string) bool {
		return s.isSet(name) || slices.Contains(changed, name) && !s.rows.Has(name)
	})
	for _, in := range s.inputs {
		if in.InGroups && in.Groups && slices.Contains(wanted, in.Name) && !s.rows.Has(in.Name) {
			return fmt.Errorf("the table has no column %q, so its rows have no groups of their own; add it, or use --groups zero or average", in.Name)
		}
	}
	all := s.rows.Len()
	if s.rows, err = s.rows.complete(slices.Concat(wanted, s.By)); err != nil {
		return err
	}
	if left := all - s.rows.Len(); left > 0 {
		s.warn("%d of %d rows are left out for missing values", left, all)
	}
	if s.over = "the " + spell.Count(s.rows.Len(), "fitted row"); s.Rows != nil {
		s.over = "the " + spell.Count(s.rows.Len(), "given row")
	}
	switch {
	case s.RowWeights != "":
		s.over += ", weighted by " + s.RowWeights
	case s.Weighted && s.Rows == nil && !s.Balanced:
		s.over += ", each counted once whatever its weight or trials (see --row-weights)"
	}
	s.Rows = cmp.Or(s.unfilled, s.rows.Table)
	if s.Balanced {
		return s.balance(wanted, changed)
	}
	return nil
}

// about says what was averaged, and what was held while so many columns changed.
func (s *study) about(lead string, changed int) string {
	if s.SurvivalAt != nil {
		lead += " (that " + s.Response + " passes each time)"
	}
	text := lead + ", averaged over " + s.over
	if len(s.By) > 0 {
		text += ", within each " + strings.Join(s.By, " and ")
	}
	var held, set []string
	for _, at := range s.At {
		set = append(set, at.Column)
	}
	if set != nil {
		held = append(held, strings.Join(set, " and ")+" set in every row")
	}
	if s.held != nil {
		held = append(held, "numbers at their means ("+strings.Join(s.held, ", ")+")")
	} else if altered := len(set) + changed; !s.Balanced && altered > 0 && len(s.needed) > altered {
		held = append(held, "other columns as they are")
	}
	if len(s.gaps) > 0 && !s.Balanced {
		held = append(held, "missing cells as each draw imputes them")
	}
	if words := map[Groups]string{FittedGroups: "each row's own group effects", ZeroGroups: "group effects of zero (the typical group)",
		AverageGroups: "group effects averaged over new groups"}[s.Groups]; words != "" {
		held = append(held, words)
	}
	if held != nil {
		text += ", with " + strings.Join(held, "; ")
	}
	return text + "."
}

package formula

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// A Coding is a formula with all that it learnt from a table. It is immutable,
// and encodes as JSON.
type Coding struct {
	formula *Formula
	models  []*model // one for each side
	saved   savedCoding
	joint   []*expr.Node // what all the formulas read that it is learnt together with
}

// savedCoding is part of the fit file's format: fields may be added, but keep
// their meaning.
type savedCoding struct {
	Formula string   `json:"formula"`
	Dot     []string `json:"dot,omitempty"` // the columns that "." stood for
	// Shadowed lists the constants, such as pi, that were also columns.
	Shadowed []string `json:"shadowed,omitempty"`
	// EveryLevel is set by [Formula.LearnEveryLevel].
	EveryLevel bool `json:"every_level,omitempty"`
	// Ones means that Intercept is a column of ones.
	Ones bool `json:"ones,omitempty"`
	// Read says how each column of the file was read, for new rows to be read alike.
	Read map[string]table.Reading `json:"read,omitempty"`
	// Learnt is keyed by the expression that learnt it, as R spells it.
	Learnt map[string]*learnt `json:"learnt,omitempty"`
}

// learnt is what one expression keeps from the training rows.
type learnt struct {
	Levels    []string  `json:"levels,omitempty"`
	Logical   bool      `json:"logical,omitempty"`    // the two levels mean false and true
	TrueFirst bool      `json:"true_first,omitempty"` // or rather true and false
	Ordered   bool      `json:"ordered,omitempty"`    // the levels' order was given, and so ranks them
	Exact     bool      `json:"exact,omitempty"`      // as [table.Column.Match] takes it
	Date      bool      `json:"date,omitempty"`       // the column held dates
	Numbers   []float64 `json:"numbers,omitempty"`    // each function says what they are
}

// Learn codes a table, and returns the coding for use on other rows. Rows that
// lack a cell of a column in use are dropped first, and counted in a note. To
// drop over a quarter of them, see [table.Settings].
func (f *Formula) Learn(t *table.Table) (*Coding, *Design, error) { return f.learn(t, false) }

// LearnEveryLevel is Learn with a column for every level of a factor that has
// more than two, for models in which no level is a baseline.
func (f *Formula) LearnEveryLevel(t *table.Table) (*Coding, *Design, error) { return f.learn(t, true) }

func (f *Formula) learn(t *table.Table, everyLevel bool) (*Coding, *Design, error) {
	c, err := f.newCoding(t)
	if err != nil {
		return nil, nil, err
	}
	c.saved.EveryLevel = everyLevel
	d, err := c.design(t, Use{Response: true}, true)
	if err != nil {
		return nil, nil, err
	}
	return c, d, nil
}

// newCoding returns a coding that knows the columns of t, but none of its rows.
func (f *Formula) newCoding(t *table.Table) (*Coding, error) {
	c, err := f.ownCoding(t)
	if err != nil {
		return nil, err
	}
	return c, c.join(t)
}

// ownCoding is newCoding without regard to other responses' formulas.
func (f *Formula) ownCoding(t *table.Table) (*Coding, error) {
	c := &Coding{formula: f, saved: savedCoding{Formula: f.text, Read: map[string]table.Reading{}, Learnt: map[string]*learnt{}}}
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		if t.Has(name) {
			c.saved.Shadowed = append(c.saved.Shadowed, name)
		}
	}
	if slices.ContainsFunc(f.sides, side.hasDot) {
		var err error
		if c.saved.Dot, err = c.dot(t); err != nil {
			return nil, err
		}
	}
	if err := c.expand(); err != nil {
		return nil, err
	}
	if err := c.checkCurve(t.Has); err != nil {
		return nil, err
	}
	if err := c.reserveOnes(t); err != nil {
		return nil, err
	}
	for _, m := range c.models { // a misspelling after a minus would leave the column in
		if _, err := t.Select(c.columnsOf(m.variables)...); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Coding) expand() error {
	for _, s := range c.formula.sides {
		m, err := s.expand(c.saved.Dot)
		if err != nil {
			return fmt.Errorf("formula %.80q: %w", c.formula.text, err)
		}
		c.models = append(c.models, m)
	}
	return nil
}

// columnsOf returns the distinct columns that the expressions name.
func (c *Coding) columnsOf(nodes []*expr.Node) []string {
	var names []string
	seen := map[string]bool{}
	for _, root := range nodes {
		for _, part := range reads(root) {
			part.Walk(func(n *expr.Node) {
				if n.Kind == expr.Name && !seen[n.Text] && !c.isConstant(n) {
					seen[n.Text] = true
					names = append(names, n.Text)
				}
			})
		}
	}
	return names
}

// Use says which parts of a formula [Coding.Design] codes. The zero value
// takes what a prediction needs: the predictors and any trials.
type Use struct {
	Response bool // also the response, its weights and its censoring
	NoGroups bool // leave out the group terms, whose columns may then be absent
	NoTrials bool // leave out the trials, likewise
	// AverageUnseen codes a level that a factor did not have in training as the
	// average of those that it had.
	AverageUnseen bool
}

// Design codes new rows. A row that lacks a needed cell is left out, and the
// others are coded as they would be alone. A level that a factor did not have in
// training is an error; that of a grouping is listed in [Group.New].
func (c *Coding) Design(t *table.Table, use Use) (*Design, error) { return c.design(t, use, false) }

// Formula returns the formula that the coding was learnt for.
func (c *Coding) Formula() *Formula { return c.formula }

// Columns returns the names of the columns that [Coding.Design] reads.
func (c *Coding) Columns(use Use) []string { return c.columnsOf(c.inputs(use)) }

// inputs returns the expressions that [Coding.Design] evaluates.
func (c *Coding) inputs(use Use) []*expr.Node {
	var nodes []*expr.Node
	if use.Response {
		nodes = c.formula.left()
	} else {
		nodes = c.formula.leftToPredict(use)
	}
	for _, m := range c.models {
		nodes = append(nodes, m.inputs(!use.NoGroups)...)
	}
	return nodes
}

// isConstant reports whether a name such as pi has its usual value, for want of
// a column of that name in training.
func (c *Coding) isConstant(n *expr.Node) bool {
	_, ok := constants[n.Text]
	return ok && !n.Quoted && !slices.Contains(c.saved.Shadowed, n.Text) || c.saved.Ones && n.Text == ones
}

var errNoRows = errors.New("the table has no rows")

func (c *Coding) design(t *table.Table, use Use, learning bool) (*Design, error) {
	used, err := t.Select(c.columnsOf(c.needs(use, learning))...)
	if err != nil {
		return nil, err
	}
	if !learning {
		used = used.Map(c.readAlike)
	}
	rows, gaps, err := c.complete(used, c.needs(use, learning), learning)
	if err == nil && learning {
		err = checkDropped(t, len(rows), c.unanswered(used), gaps)
	}
	if err != nil {
		return nil, err
	}
	d := &Design{Rows: rows, Fixed: c.formula.fixed, Tied: c.formula.tied}
	if len(rows) < t.Len() {
		verb := "skipped" // a prediction keeps a blank place for them
		if learning {
			verb = "dropped"
		}
		d.Notes = append(d.Notes, fmt.Sprintf("%s %d of %d rows for missing values: %s", verb, t.Len()-len(rows), t.Len(), explain(gaps, t)))
		used = used.Subset(rows)
	}
	e := &coder{coding: c, table: used, learning: learning, notes: &d.Notes, averageUnseen: use.AverageUnseen}
	if err := e.left(d, use); err != nil {
		return nil, err
	}

	for i, m := range c.models {
		p, err := e.predictor(m, !use.NoGroups)
		if err != nil {
			return nil, err
		}
		if p.Curve, err = e.curve(m.curve); err != nil {
			return nil, err
		}
		if p.Imputed, err = e.imputed(m); err != nil {
			return nil, err
		}
		if p.Parameter = c.formula.sides[i].parameter; i == 0 {
			d.Predictor = p
		} else {
			d.Others = append(d.Others, p)
		}
	}
	if learning {
		if err := e.vet(d); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// readAlike returns a column of new rows as the fitted one was read.
func (c *Coding) readAlike(column *table.Column) *table.Column {
	if r, ok := c.saved.Read[column.Name()]; ok {
		return column.ReadLike(r)
	}
	return column
}

// MarshalJSON implements [json.Marshaler].
func (c *Coding) MarshalJSON() ([]byte, error) { return json.Marshal(c.saved) }

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Coding) UnmarshalJSON(text []byte) error {
	var saved savedCoding
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	f, err := Parse(saved.Formula)
	if err != nil {
		return err
	}
	*c = Coding{formula: f, saved: saved}
	return c.expand()
}

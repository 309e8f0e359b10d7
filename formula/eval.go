package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/table"
)

// A coder evaluates a coding's expressions on complete rows.
type coder struct {
	classes        int // of the response, while it learns
	which, members int // of the members of mm(), while its effects are coded

	coding   *Coding
	table    *table.Table
	learning bool
	notes    *[]string

	averageUnseen bool
}

// A value is the result of an expression: a column, or the several of poly().
type value struct {
	column *table.Column
	wide   [][]float64

	factor bool     // labels, even if they look like numbers
	order  []string // the levels, if the formula lists them
	first  string   // the baseline, if the formula names one
	place  int      // or its position among the levels, from 1
}

var constants = map[string]float64{"TRUE": 1, "T": 1, "FALSE": 0, "F": 0, "pi": math.Pi}

func numeric(n *expr.Node, x []float64, logical bool) value {
	if logical {
		return value{column: table.Values(n.String(), table.Bool, x)}
	}
	return value{column: table.Numbers(n.String(), x)}
}

func (e *coder) repeat(x float64) []float64 { return slices.Repeat([]float64{x}, e.table.Len()) }

// recall returns what an expression learnt, calling learn if this is the time.
func (e *coder) recall(key string, learn func() (*learnt, error)) (*learnt, error) {
	if l := e.coding.saved.Learnt[key]; l != nil {
		return l, nil
	}
	if !e.learning {
		return nil, damaged(key)
	}
	l, err := learn()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(l.Numbers, finite.Not) {
		return nil, fmt.Errorf("%s overflows; rescale the column", key)
	}
	e.coding.saved.Learnt[key] = l
	return l, nil
}

// recallNumbers is recall for an expression that learns count numbers.
func (e *coder) recallNumbers(key string, count int, learn func() ([]float64, error)) ([]float64, error) {
	l, err := e.recall(key, func() (*learnt, error) {
		numbers, err := learn()
		return &learnt{Numbers: numbers}, err
	})
	if err != nil {
		return nil, err
	}
	if len(l.Numbers) != count {
		return nil, damaged(key)
	}
	return l.Numbers, nil
}

func damaged(key string) error {
	return fmt.Errorf("the saved coding of %s is damaged; fit the model again", key)
}

func (e *coder) eval(n *expr.Node) (value, error) {
	switch n.Kind {
	case expr.Name:
		if e.coding.isConstant(n) && n.Text == ones {
			return numeric(n, e.repeat(1), false), nil
		} else if e.coding.isConstant(n) {
			return numeric(n, e.repeat(constants[n.Text]), n.Text != "pi"), nil
		}
		return e.column(n)
	case expr.Number:
		return numeric(n, e.repeat(n.Value), false), nil
	case expr.String:
		return value{column: table.Strings(n.String(), slices.Repeat([]string{n.Text}, e.table.Len()))}, nil
	case expr.Paren:
		return e.eval(n.Args[0])
	case expr.Call:
		return e.call(n)
	}
	return e.operate(n)
}

// column reads a column, which must hold dates if and only if it did in training.
func (e *coder) column(n *expr.Node) (value, error) {
	c, err := e.table.Column(n.Text)
	if err != nil {
		return value{}, err
	}
	if _, known := e.coding.saved.Read[n.Text]; e.learning && !known {
		if r, fromFile := c.Reading(); fromFile {
			e.coding.saved.Read[n.Text] = r
		}
	}
	key := "dates " + n.String()
	if e.learning && c.Kind() == table.Date {
		e.coding.saved.Learnt[key] = &learnt{Date: true}
	}
	if e.coding.saved.Learnt[key] != nil && c.Kind() == table.Number {
		if i := firstPresent(c); i >= 0 {
			return value{}, fmt.Errorf("column %q held dates when the model was fitted, but %s is %q; write dates as 2024-12-31 or, if that is a spreadsheet's serial number, format its cell as a date",
				n.Text, e.table.Where(i), c.Label(i))
		}
	}
	if e.coding.saved.Read[n.Text].Kind == table.Date && c.Kind() == table.Doubtful { // as labels too, they would match nothing
		_, err = c.Numbers()
	}
	return value{column: c}, err
}

// firstPresent returns the first row that has a cell, or -1.
func firstPresent(c *table.Column) int {
	for i := range c.Len() {
		if !c.Missing(i) {
			return i
		}
	}
	return -1
}

func errWide(n *expr.Node) error {
	return fmt.Errorf("%s gives several columns where one is needed", n)
}

// numbers evaluates an expression that must give one number for each row.
func (e *coder) numbers(n *expr.Node) ([]float64, error) {
	v, err := e.eval(n)
	if err != nil {
		return nil, err
	}
	return e.asNumbers(n, v)
}

func (e *coder) asNumbers(n *expr.Node, v value) ([]float64, error) {
	switch c := v.column; {
	case v.wide != nil:
		return nil, errWide(n)
	case v.factor:
		return nil, fmt.Errorf("%s gives labels where numbers are needed", n)
	case c.Kind() == table.Date && c.Len() > 0 && e.coding.saved.Learnt["dates "+expr.Backtick(c.Name())] == nil:
		return nil, fmt.Errorf("column %q held numbers when the model was fitted, but %s is %q", c.Name(), e.table.Where(0), c.Label(0))
	case c.Kind() == table.Text && n.Kind != expr.String:
		if read := c.ReadLike(table.Reading{Kind: table.Number}); read.Kind() == table.Number { // as in as.numeric(x)
			return read.Numbers()
		}
	}
	return v.column.Numbers()
}

// finite is numbers for a result that goes into the design, or is learnt from.
func (e *coder) finite(n *expr.Node) ([]float64, error) {
	x, err := e.numbers(n)
	if err != nil {
		return nil, err
	}
	return x, e.checkFinite(n, x)
}

func (e *coder) checkFinite(n *expr.Node, x []float64) error {
	if finite.All(x) {
		return nil
	}
	i, cells := slices.IndexFunc(x, finite.Not), ""
	for _, name := range e.coding.columnsOf([]*expr.Node{n}) {
		if c, err := e.table.Column(name); err == nil && n.Kind != expr.Name {
			cells += fmt.Sprintf(", where %s is %s", expr.Backtick(name), c.Label(i))
		}
	}
	return fmt.Errorf("%s is %g at %s%s; correct or remove the row, or change the term", n, x[i], e.table.Where(i), cells)
}

func (e *coder) operate(n *expr.Node) (value, error) {
	op, ok := expr.Operators[n.Text]
	operands := n.Args
	if n.Kind == expr.Unary {
		op, ok = expr.Prefixes[n.Text]
		operands = []*expr.Node{{Kind: expr.Number}, n.Args[0]}
	}
	switch {
	case n.Text == "%in%":
		return e.member(n, operands[0], listed(operands[1]), true)
	case !ok:
		return value{}, fmt.Errorf("%s cannot be computed: %s has a meaning only among terms", n, n.Text)
	case isConnective(n):
		op = decided(n, op)
	case n.Text == "==" || n.Text == "!=":
		for i, o := range operands {
			if o.Kind == expr.String {
				return e.member(n, operands[1-i], []*expr.Node{o}, n.Text == "==")
			}
		}
	}
	return e.combine(n, op, operands[0], operands[1])
}

func (e *coder) combine(n *expr.Node, op expr.Operator, left, right *expr.Node) (value, error) {
	x, err := e.numbers(left)
	if err != nil {
		return value{}, err
	}
	y, err := e.numbers(right)
	if err != nil {
		return value{}, err
	}
	z := make([]float64, len(x))
	for i := range z {
		z[i] = op.Apply(x[i], y[i])
	}
	return numeric(n, z, op.Logical), nil
}

// listed returns the items of c(a, b), or the one item that n is.
func listed(n *expr.Node) []*expr.Node {
	if n.Is(expr.Call, "c") {
		return n.Args
	}
	return []*expr.Node{n}
}

// literals returns the labels that strings and numbers stand for.
func literals(items []*expr.Node) ([]string, error) {
	labels := make([]string, len(items))
	for i, item := range items {
		switch x, ok := item.Constant(); {
		case ok:
			labels[i] = table.Numbers("", []float64{x}).Label(0)
		case item.Kind == expr.String || item.Is(expr.Name, "TRUE") || item.Is(expr.Name, "FALSE"):
			labels[i] = item.Text
		default:
			return nil, fmt.Errorf("%s should be a number, or a label in quotes", item)
		}
	}
	return labels, nil
}

// member tests whether each row's label is among the items.
func (e *coder) member(n, subject *expr.Node, items []*expr.Node, want bool) (value, error) {
	labels, err := literals(items)
	if err != nil {
		return value{}, err
	}
	v, err := e.eval(subject)
	if err == nil && v.wide != nil {
		err = errWide(subject)
	}
	if err != nil {
		return value{}, err
	}
	key, c := "members "+n.String(), v.column
	if e.learning && len(items) > 0 && items[0].Kind == expr.String && spellingMatters(c) {
		e.coding.saved.Learnt[key] = &learnt{Exact: true}
	}
	index, _ := match(c, &learnt{Levels: labels, Exact: e.coding.saved.Learnt[key] != nil})
	x, found := make([]float64, len(index)), false
	for i, k := range index {
		listed := k >= 0 && k < len(labels)
		if x[i], found = expr.Truth(listed == want), found || listed; k < 0 && n.Text != "%in%" {
			x[i] = math.NaN()
		}
	}
	if e.learning && !found && !e.table.IsPart() {
		levels, _ := c.Levels()
		return value{}, noSuchLevel(n, labels, levels)
	}
	return numeric(n, x, true), nil
}

// labels evaluates an expression whose cells are to serve as labels.
func (e *coder) labels(n *expr.Node) (*table.Column, error) {
	v, err := e.eval(n)
	if err != nil {
		return nil, err
	}
	return e.asLabels(n, v)
}

func (e *coder) asLabels(n *expr.Node, v value) (*table.Column, error) {
	if v.wide != nil {
		return nil, errWide(n)
	}
	for i := range v.column.Len() {
		if v.column.Missing(i) {
			return nil, fmt.Errorf("%s has no value at %s; correct or remove the row, or change the term", n, e.table.Where(i))
		}
	}
	return v.column, nil
}

package formula

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// A variable is an evaluated expression, as columns of numbers or as a factor.
type variable struct {
	name    string
	columns [][]float64
	wide    bool // the columns are numbered

	levels  []string
	index   []int
	ordered bool // the formula, the file or a setting ranked the levels
}

// nameOf returns what an expression is called in the design. A column loses its
// backticks unless it could then be taken for another term.
func nameOf(n *expr.Node) string {
	switch {
	case n.Kind != expr.Name:
		return n.String()
	case n.Text == "intercept":
		return "`intercept`"
	case strings.ContainsAny(n.Text, ":="):
		return n.String()
	}
	return n.Text
}

// variable evaluates n as a factor if it was one in training, whatever its
// cells look like now.
func (e *coder) variable(n *expr.Node) (variable, error) {
	if s, ok := specialOf(n); ok && s.column != nil {
		call, err := e.evaluate(n, s)
		return variable{name: call.Name, columns: [][]float64{call.Column}}, err
	}
	out := variable{name: nameOf(n)}
	v, err := e.eval(n)
	if err != nil {
		return out, err
	}
	key := "levels " + n.String()
	switch {
	case v.wide != nil:
		out.columns, out.wide = v.wide, true
	case v.factor || e.coding.saved.Learnt[key] != nil ||
		e.learning && (v.column.Kind() == table.Text || v.column.Kind() == table.Bool):
		c, err := e.asLabels(n, v)
		if err != nil {
			return out, err
		}
		l, err := e.recall(key, func() (*learnt, error) { return e.learnLevels(n, v) })
		if err != nil {
			return out, err
		}
		e.noteDigits(n, c, l)
		var unseen []string
		if out.index, unseen = match(c, l); len(unseen) > 0 && !e.averageUnseen {
			i := slices.IndexFunc(out.index, func(k int) bool { return k >= len(l.Levels) })
			return out, fmt.Errorf("%s is %q at %s, which is not among the levels that the model knows: %s",
				describe(n), c.Label(i), e.table.Where(i), spell.List(l.Levels))
		}
		if out.levels, out.ordered = l.Levels, l.Ordered; len(l.Levels) == 0 {
			return out, damaged(key)
		}
	default:
		x, err := e.asNumbers(n, v)
		if err != nil {
			return out, err
		}
		out.columns = [][]float64{x}
	}
	for _, x := range out.columns {
		if err := e.checkFinite(n, x); err != nil {
			return out, err
		}
	}
	return out, nil
}

// noteDigits tells of a file's text that looks like numbers, and is taken as labels.
func (e *coder) noteDigits(n *expr.Node, c *table.Column, l *learnt) {
	if !e.learning || n.Kind != expr.Name || !c.StoredAsText() {
		return
	}
	if parsed, err := table.Parse("", l.Levels, table.Settings{}); err == nil && parsed.Kind() == table.Number && !parsed.Coded() {
		*e.notes = append(*e.notes, fmt.Sprintf("%s holds numbers that the file stores as text, so they are labels; write as.numeric(%s) for the numbers, or factor(%[2]s) for the labels", describe(n), n))
	}
}

func describe(n *expr.Node) string {
	if n.Kind == expr.Name {
		return fmt.Sprintf("column %q", n.Text)
	}
	return n.String()
}

// learnLevels returns the levels that occur, in the order that the formula asks for.
func (e *coder) learnLevels(n *expr.Node, v value) (*learnt, error) {
	l := &learnt{Exact: spellingMatters(v.column)}
	switch {
	case v.order != nil:
		if len(slices.Compact(slices.Sorted(slices.Values(v.order)))) < len(v.order) {
			return nil, fmt.Errorf("%s lists a level twice", n)
		}
		l.Levels, l.Ordered = slices.Clone(v.order), true
	case v.column.Kind() == table.Bool:
		l.Levels, l.Logical = logicalLevels(v.column), true
	default:
		l.Levels, _ = v.column.Levels()
		l.Ordered = v.column.Ordered()
		a, b := lookalikes(l.Levels)
		if a == b && l.Exact {
			a, b = table.Twins(l.Levels)
		}
		if a != b {
			*e.notes = append(*e.notes, fmt.Sprintf("%s has both %+q and %+q, which count as different labels; if they mean the same, spell them alike", describe(n), a, b))
		}
	}
	k := v.place - 1
	if v.first != "" {
		index, _ := table.Strings("", []string{v.first}).Match(l.Levels, l.Exact)
		if k = index[0]; l.Logical && k > 1 {
			k = slices.Index([]string{"FALSE", "TRUE"}, strings.ToUpper(v.first))
		}
		if absent := k < 0 || k >= len(l.Levels); absent && e.table.IsPart() { // a fold may lack a rare baseline
			k = -1
		} else if absent {
			return nil, noSuchLevel(n, []string{v.first}, l.Levels)
		}
	}
	if k >= len(l.Levels) {
		return nil, fmt.Errorf("%s: a number is a position, and there are %d levels: %s; put a label in quotes", n, len(l.Levels), spell.List(l.Levels))
	}
	if k >= 0 {
		if label := strconv.Itoa(v.place); v.place > 0 && l.Levels[k] != label && slices.Contains(l.Levels, label) {
			*e.notes = append(*e.notes, fmt.Sprintf("%s starts at %q, because a number is a position, as in R; for the label, write ref = %q", n, l.Levels[k], label))
		}
		l.Levels = slices.Concat(l.Levels[k:k+1], l.Levels[:k], l.Levels[k+1:])
		l.TrueFirst, l.Ordered = l.Logical && k == 1, false
	}
	return l, nil
}

// spellingMatters reports whether 1.10 is another label than 1.1 in a column.
func spellingMatters(c *table.Column) bool {
	if c.Kind() == table.Text && !c.Ordered() {
		return true
	}
	levels, _ := c.Levels()
	twin, _ := table.Twins(levels)
	return twin != ""
}

// baseline is relevel(), which makes one level the first: as in R, a label, or a position if it is a number.
func (e *coder) baseline(n *expr.Node, args []*expr.Node) (value, error) {
	first, err := literals(args[1:])
	if err != nil {
		return value{}, err
	}
	v, err := e.eval(args[0])
	v.factor, v.first, v.place = true, first[0], 0
	if _, number := args[1].Constant(); number && e.learning && err == nil {
		v.first = ""
		v.place, err = whole(n, args[1], "ref, unless it is a label in quotes,", 0, 1, maxGroupLevels)
	}
	return v, err
}

// lookalikes returns two labels that differ only in case, in a last full stop or
// in their Unicode form. Short codes, such as the alleles A and a, often mean to.
func lookalikes(labels []string) (a, b string) {
	seen := make(map[string]string, len(labels))
	for _, label := range labels {
		key := strings.TrimSuffix(strings.ToLower(norm.NFKC.String(label)), ".")
		if other, ok := seen[key]; ok && len(key) > 2 {
			return other, label
		}
		seen[key] = label
	}
	return "", ""
}

func noSuchLevel(n *expr.Node, wanted, levels []string) error {
	return fmt.Errorf("%s: no row has the level %s; the levels are %s", n, spell.List(wanted), spell.List(levels))
}

// logicalLevels names false and true. Yes and no keep their spelling.
func logicalLevels(c *table.Column) []string {
	levels := []string{"FALSE", "TRUE"}
	x, _ := c.Numbers() // a Bool column has them
	for k := range levels {
		if i := slices.Index(x, float64(k)); i >= 0 && !strings.HasPrefix(levels[k], strings.ToUpper(c.Label(i))) {
			levels[k] = c.Label(i)
		}
	}
	return levels
}

// match is [table.Column.Match], in which any spelling of a truth also finds its
// level, and 0 and 1 find those of a logical factor.
func match(c *table.Column, known *learnt) (index []int, unseen []string) {
	index, unseen = c.Match(known.Levels, known.Exact)
	logical := known.Logical && len(known.Levels) == 2
	if len(unseen) == 0 || c.Kind() != table.Bool && (c.Kind() != table.Number || !logical) {
		return index, unseen
	}
	places := [2]int{slices.Index(known.Levels, "FALSE"), slices.Index(known.Levels, "TRUE")}
	if logical {
		places = [2]int{int(expr.Truth(known.TrueFirst)), int(expr.Truth(!known.TrueFirst))}
	}
	values, _ := c.Numbers() // both kinds have them
	moved := map[int]int{}
	unseen = nil
	for i, k := range index {
		if _, ok := moved[k]; !ok && k >= len(known.Levels) {
			if x := values[i]; (x == 0 || x == 1) && places[int(x)] >= 0 {
				moved[k] = places[int(x)]
			} else {
				moved[k], unseen = len(known.Levels)+len(unseen), append(unseen, c.Label(i))
			}
		}
		if k >= len(known.Levels) {
			index[i] = moved[k]
		}
	}
	return index, unseen
}

// grouping codes the combinations of the given columns that occur.
func (e *coder) grouping(by []*expr.Node) (Group, error) {
	var g Group
	var names, keys []string
	var labels []string // known, then new
	for j, n := range by {
		c, err := e.labels(n)
		if err != nil {
			return g, err
		}
		names, keys = append(names, nameOf(n)), append(keys, n.String())
		l, err := e.recall("groups "+n.String(), func() (*learnt, error) { return e.learnLevels(n, value{column: c}) })
		if err != nil {
			return g, err
		}
		index, unseen := match(c, l)
		if j == 0 {
			g.Levels, g.New, g.Index = l.Levels, unseen, index
			labels = slices.Concat(l.Levels, unseen)
			if len(by) > 1 {
				labels = quoteColons(labels)
			}
			continue
		}
		labels, g.Index = combinations(labels, g.Index, quoteColons(slices.Concat(l.Levels, unseen)), index)
	}
	g.Name = strings.Join(names, ":")
	if len(by) > 1 {
		l, err := e.recall("groups "+strings.Join(keys, ":"), func() (*learnt, error) { return &learnt{Levels: labels}, nil })
		if err != nil {
			return g, err
		}
		places, unseen := match(table.Strings("", labels), l)
		for i, k := range g.Index {
			g.Index[i] = places[k]
		}
		g.Levels, g.New = l.Levels, unseen
	}
	switch {
	case len(g.Levels) > maxGroupLevels:
		return g, fmt.Errorf("the grouping %s has %d levels and the limit is %d", g.Name, len(g.Levels), maxGroupLevels)
	case e.learning && !slices.ContainsFunc(g.Index, func(k int) bool { return k != g.Index[0] }):
		return g, fmt.Errorf("the grouping %s has the one level %q, so nothing can vary over it; leave the group term out", g.Name, g.Levels[g.Index[0]])
	}
	return g, nil
}

// quoteColons keeps labels distinct when colons join them.
func quoteColons(labels []string) []string {
	for k, label := range labels {
		if strings.ContainsAny(label, `:"`) {
			labels[k] = strconv.Quote(label)
		}
	}
	return labels
}

// combinations returns the pairs of labels that occur, in order, and each row's pair.
func combinations(left []string, leftIndex []int, right []string, rightIndex []int) (labels []string, index []int) {
	index = make([]int, len(leftIndex))
	for i := range index {
		index[i] = leftIndex[i]*len(right) + rightIndex[i]
	}
	pairs := slices.Compact(slices.Sorted(slices.Values(index)))
	for _, pair := range pairs {
		labels = append(labels, left[pair/len(right)]+":"+right[pair%len(right)])
	}
	for i, pair := range index {
		index[i], _ = slices.BinarySearch(pairs, pair)
	}
	return labels, index
}

package formula

import (
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// An Input is a column that the right-hand sides read, with what they make of it.
type Input struct {
	Name string
	// Levels lists its labels, the baseline first, if it is read as a factor.
	Levels []string
	// Steps means that the model jumps at some of its values, as with I(x > 5).
	Steps bool
	// Predicts is false if it only gives offsets, exposures or bounds, or labels groups.
	Predicts bool
	// Groups means that it labels groups, and InGroups that only group terms read it.
	Groups, InGroups bool
}

var stepFunctions = []string{"floor", "ceiling", "round", "trunc", "sign", "cut"}

// ForMeans returns the use that an expected response needs. A row is one trial, and
// its standard error matters only where it is truncated.
func (f *Formula) ForMeans() Use {
	return Use{NoTrials: f.Has(Trials) || f.Has(StandardErrors) && !f.Has(Truncation)}
}

// Inputs describes the columns that predict, in the formula's order.
func (c *Coding) Inputs() []Input {
	var inputs []Input
	places := map[string]int{}
	for _, name := range c.Columns(c.formula.ForMeans()) {
		places[name], inputs = len(inputs), append(inputs, Input{Name: name, InGroups: true})
	}
	each := func(nodes []*expr.Node, mark func(*Input)) {
		for _, name := range c.columnsOf(nodes) {
			if at, ok := places[name]; ok {
				mark(&inputs[at])
			}
		}
	}
	ungrouped := c.formula.ForMeans()
	ungrouped.NoGroups = true
	each(c.inputs(ungrouped), func(in *Input) { in.InGroups = false })
	for _, m := range c.models {
		groupings := map[*expr.Node]int{}
		for _, b := range m.bars {
			each(b.by, func(in *Input) { in.Groups = true })
			for _, n := range b.by {
				groupings[n]++
			}
		}
		for _, root := range m.inputs(true) {
			if groupings[root] > 0 || slices.Contains(m.offsets, root) {
				continue
			}
			each([]*expr.Node{root}, func(in *Input) { in.Predicts = true })
			root.Walk(func(n *expr.Node) {
				l := c.saved.Learnt["levels "+n.String()]
				switch column := relabelled(n); {
				case l != nil && column != nil:
					each([]*expr.Node{column}, func(in *Input) {
						if in.Levels == nil {
							in.Levels = l.Levels
						}
					})
				case l != nil, n.Compares(), n.Is(expr.Binary, "%%"), n.Kind == expr.Call && slices.Contains(stepFunctions, n.Text):
					each([]*expr.Node{n}, func(in *Input) { in.Steps = true })
				}
			})
		}
	}
	return inputs
}

// relabelled returns the column whose own labels an expression has, or nil.
func relabelled(n *expr.Node) *expr.Node {
	if n = n.Bare(); n.Kind == expr.Name {
		return n
	}
	if f := functions[n.Text]; n.Kind == expr.Call && f.spans {
		if args, err := arguments(n, f.parameters); err == nil {
			return relabelled(args[0])
		}
	}
	return nil
}

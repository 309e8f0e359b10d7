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
	// Pole means that the model's slope is infinite where it is 0, as with log(x).
	Pole bool
	// Predicts is false if it only gives offsets, exposures or bounds, or labels groups.
	Predicts bool
	// Groups means that it labels groups, and InGroups that only group terms read it.
	Groups, InGroups bool
}

var stepFunctions = []string{"floor", "ceiling", "round", "trunc", "sign", "cut"}

// ForMeans returns the use that an expected response needs. A row's trials and
// its standard error matter only where it is truncated.
func (f *Formula) ForMeans() Use {
	return Use{NoTrials: f.Has(Trials|StandardErrors) && !f.Has(Truncation)}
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
	if n := c.formula.additions["gr"]; n != nil && c.saved.Learnt[levelsKey(n)] != nil && relabelled(n) != nil {
		each([]*expr.Node{n}, func(in *Input) { in.Predicts, in.Levels = true, c.saved.Learnt[levelsKey(n)].Levels })
	}
	for _, m := range c.models {
		aside := map[*expr.Node]bool{}
		for _, b := range m.bars {
			each(b.by, func(in *Input) { in.Groups = true })
			for _, n := range b.labels() {
				aside[n] = true
			}
		}
		for _, root := range m.inputs(true) {
			if aside[root] || slices.Contains(m.offsets, root) {
				continue
			}
			each(predicting(root), func(in *Input) { in.Predicts = true })
			if labels := c.stepLabels(root); labels != nil {
				each(reads(root), func(in *Input) { in.Levels = labels })
			}
			root.Walk(func(n *expr.Node) {
				each(poles(n), func(in *Input) { in.Pole = true })
				l := c.saved.Learnt[levelsKey(n)]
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

// poles returns the operand at whose zero n has no slope, unless that is a sum.
func poles(n *expr.Node) (operands []*expr.Node) {
	switch {
	case n.Kind == expr.Call && among(n.Text, "log log2 log10 sqrt") && len(n.Args) > 0:
		operands = n.Args[:1]
	case n.Is(expr.Binary, "/"):
		operands = n.Args[1:]
	case n.Is(expr.Binary, "^"):
		if power, known := n.Args[1].Constant(); !known || power < 1 {
			operands = n.Args[:1]
		}
	}
	if operands != nil && (operands[0].Bare().Is(expr.Binary, "+") || operands[0].Bare().Is(expr.Binary, "-")) {
		return nil
	}
	return operands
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

package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
)

func (f *Formula) keepThresholds(n *expr.Node, args []*expr.Node) (err error) {
	if args[1] != nil {
		f.additions["gr"] = &expr.Node{Kind: expr.Call, Text: "factor", Args: []*expr.Node{{Kind: expr.Paren, Args: []*expr.Node{args[1].Bare()}}}}
	}
	f.thresholds, err = whole(n, args[0], "the number of thresholds", 0, 1, mostClasses)
	return err
}

// thresholdSets codes the gr of thres().
func (e *coder) thresholdSets(l *Left) error {
	n := e.coding.formula.additions["gr"]
	if n == nil {
		return nil
	}
	v, err := e.term(n)
	if err != nil {
		return err
	} else if i := slices.IndexFunc(v.index, func(level int) bool { return level >= len(v.levels) }); i >= 0 {
		return fmt.Errorf("%s has a level that was not fitted at %s, and so has no thresholds", n.Args[0].Bare().Bare(), e.table.Where(i))
	}
	l.Sets = &Group{Levels: v.levels, Index: v.index}
	return nil
}

// countClasses gives a response the classes that thres() asks for, whether or not a row has them.
func (e *coder) countClasses(r *Response) error {
	count := e.coding.formula.thresholds
	if count == 0 || r.Levels != nil && len(r.Levels) == count+1 {
		return nil
	}
	if r.Levels != nil || slices.ContainsFunc(r.Values, func(y float64) bool { return y < 1 || y > float64(count+1) || y != math.Floor(y) }) {
		return fmt.Errorf("with %d thresholds %s must be whole numbers from 1 to %d, or as many labels", count, r.Name, count+1)
	}
	for class := range count + 1 {
		r.others = append(r.others, float64(class+1))
	}
	return nil
}

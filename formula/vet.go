package formula

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// vet refuses, when a coding is learnt, what cannot mean what its writer meant.
func (e *coder) vet(d *Design) error {
	c := e.coding
	nodes := c.formula.left()
	for _, m := range c.models {
		nodes = append(nodes, m.inputs(true)...)
		for _, b := range m.bars {
			for _, by := range b.by {
				if slices.ContainsFunc(c.formula.responses, func(r *expr.Node) bool {
					return r.String() == by.String() || r.Kind == expr.Name && slices.Contains(c.columnsOf([]*expr.Node{by}), r.Text)
				}) {
					return fmt.Errorf("the grouping %s is made of the response, which it would then predict perfectly; group by another column", by)
				}
			}
		}
	}
	var err error
	for _, root := range nodes {
		root.Walk(func(n *expr.Node) {
			if chain := n.Unchained(); chain != n {
				err = fmt.Errorf("%s compares a truth with a number; write %s", n, chain)
			}
		})
	}
	for _, p := range append([]Predictor{d.Predictor}, d.Others...) {
		for j := 0; p.X != nil && j < len(p.Names) && err == nil; j++ {
			if p.onlyRounding(j) {
				err = fmt.Errorf("%s is constant: it is %.12g in every row but for rounding, so it has no effect to estimate; leave it out", p.Names[j], p.X.At(0, j))
			}
		}
	}
	return err
}

// onlyRounding reports whether column j varies, but only in its last few bits.
func (p *Predictor) onlyRounding(j int) (varies bool) {
	first := p.X.At(0, j)
	for i := range p.X.RawMatrix().Rows {
		gap := math.Abs(p.X.At(i, j) - first)
		if gap > 1e-14*math.Abs(first) {
			return false
		}
		varies = varies || gap > 0
	}
	return varies
}

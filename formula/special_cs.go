package formula

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/internal/base/expr"
)

func init() { specials["cs"] = special{parameters: "expr", spans: true, terms: true} }

// byThreshold returns the group of (cs(x) | g), which has a member for each threshold. Each has
// the columns of every threshold's effects, which are 0 but for its own.
func (e *coder) byThreshold(g Structured, columns []column) (_ Structured, members [][]column, _ error) {
	kept, err := e.recallNumbers("thresholds", 1, func() ([]float64, error) { return []float64{float64(e.classes - 1)}, nil })
	if err != nil {
		return g, nil, err
	} else if !(kept[0] >= 1 && kept[0]*float64(len(columns)) <= maxSpecific) {
		return g, nil, fmt.Errorf("cs() in a group term needs an ordinal response, and gives a level at most %d effects", maxSpecific)
	}
	count := int(kept[0])
	g.Specific, g.Members, members = true, slices.Repeat(g.Members, count), make([][]column, count)
	for member := range members {
		for k := range count {
			for _, c := range columns {
				members[member] = append(members[member], column{name: c.name + ":" + strconv.Itoa(k+1), pieces: append(slices.Clone(c.pieces), piece{values: e.repeat(expr.Truth(k == member))})})
			}
		}
	}
	return g, members, nil
}

const maxSpecific = 40

// ownTerms codes the argument of a call as a right-hand side, whose intercept has no column.
func (e *coder) ownTerms(n *expr.Node) (*Predictor, error) {
	m, err := expand(n.Bare(), nil)
	if err != nil {
		return nil, err
	} else if m.features() != 0 || len(m.terms) == 0 {
		return nil, errors.New("it must hold plain terms, such as a + b")
	}
	m.intercept = true
	p, err := e.predictor(m, false)
	return &p, err
}

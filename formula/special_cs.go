package formula

import (
	"errors"

	"github.com/occam-bayes/occam/internal/base/expr"
)

func init() { specials["cs"] = special{parameters: "expr", spans: true, terms: true} }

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

package formula

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// contrasts gives the entry for a level in a column of each coding, among so many levels. All count from 0.
var contrasts = map[string]func(level, column, levels int) float64{
	"treatment": func(level, column, _ int) float64 { return expr.Truth(level == column+1) },
	"sum": func(level, column, levels int) float64 {
		return expr.Truth(level == column) - expr.Truth(level == levels-1)
	},
	"helmert": func(level, column, _ int) float64 {
		return float64(column+1)*expr.Truth(level == column+1) - expr.Truth(level <= column)
	},
}

func init() {
	functions["C"] = function{parameters: "object contr?", spans: true, apply: func(e *coder, n *expr.Node, args []*expr.Node) (value, error) {
		if _, err := contrastOf(n); err != nil {
			return value{}, err
		}
		return e.factor(n, []*expr.Node{args[0], nil})
	}}
}

// quoteContrasts makes text of the coding that C() names, so that it is not taken for a column.
func quoteContrasts(n *expr.Node) {
	if n.Is(expr.Call, "C") && len(n.Args) == 2 && n.Args[1].Kind == expr.Name {
		n.Args[1].Kind = expr.String
	}
}

// contrastOf returns the coding that a variable asks for, or nil if it is no call of C().
func contrastOf(n *expr.Node) (func(level, column, levels int) float64, error) {
	if !n.Is(expr.Call, "C") || len(n.Args) < 2 {
		return nil, nil
	}
	if entry := contrasts[strings.TrimPrefix(strings.ToLower(n.Args[1].Text), "contr.")]; entry != nil {
		return entry, nil
	}
	return nil, fmt.Errorf("%s: the contrasts are sum, helmert and treatment", n)
}

// contrasted returns a factor's columns under the coding that n asks for.
func (v variable) contrasted(n *expr.Node) []column {
	entry, _ := contrastOf(n) // evaluating n has checked it
	if entry == nil {
		return v.expand(true)
	}
	columns := make([]column, len(v.levels)-1)
	for j := range columns {
		x := make([]float64, len(v.index))
		for i, level := range v.index {
			if level < len(v.levels) { // an unseen level is at the levels' mean
				x[i] = entry(level, j, len(v.levels))
			}
		}
		columns[j] = column{name: strings.ReplaceAll(v.name, `"`, "") + strconv.Itoa(j+1), pieces: []piece{{values: x}}}
	}
	return columns
}

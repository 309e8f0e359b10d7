package code

import (
	"slices"
	"strings"
)

// mentions returns the names in some lines.
func mentions(lines Lines) map[string]bool {
	names := map[string]bool{}
	lines.Renamed(func(name string, called bool) string {
		names[name] = names[name] || !called
		return name
	})
	return names
}

// ReadByRows returns the names that the predictors and the likelihood mention.
func (p *Program) ReadByRows() map[string]bool {
	return mentions(slices.Concat(p.Predictors, p.Likelihood))
}

// Piece returns the predictors and the likelihood alone, with the data that they
// read. What else they read must be among the parameters that are given.
func (p *Program) Piece(parameters Lines) *Program {
	piece := &Program{Rows: p.Rows, Values: p.Values, Parameters: parameters, Predictors: p.Predictors, Likelihood: p.Likelihood, functions: p.functions}
	read := p.ReadByRows()
	for _, line := range p.data {
		declaration, _, _ := strings.Cut(line, ";")
		if name := declaration[strings.LastIndexByte(declaration, ' ')+1:]; name == "N" || read[name] {
			piece.data = append(piece.data, line)
		}
	}
	return piece
}

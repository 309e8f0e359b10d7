package formula

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// A Product is a column of X that holds calls such as mo(x), whose true values are
// a model's to find. X has a stand-in for each: the call's [Special.Column].
type Product struct {
	Name  string    // of the column
	Place int       // among those of X
	Calls []int     // positions in [Special.Calls]
	Rest  []float64 // the product of the column's other variables
}

// products adds to p the one [Special] that gathers the products among a model's columns, if it has any.
func (e *coder) products(p *Predictor, m *model, columns []column) error {
	all := Special{Function: "products", Fitted: e.learning, Uncorrelated: e.coding.formula.uncorrelated}
	var variables []int // of the calls
	var names []string
	for j, c := range columns {
		product, rest := Product{Name: p.Names[j], Place: j}, column{pieces: slices.Clone(c.pieces)}
		for k, v := range m.terms[c.pieces[0].term] {
			s, ok := specialOf(m.variables[v])
			if !ok || s.column == nil {
				continue
			}
			if !slices.Contains(variables, v) {
				call, err := e.evaluate(m.variables[v], s)
				if err != nil {
					return err
				}
				variables, names, all.Calls = append(variables, v), append(names, call.Name), append(all.Calls, call)
			}
			product.Calls, rest.pieces[k] = append(product.Calls, slices.Index(variables, v)), piece{values: e.repeat(1)}
		}
		if product.Calls != nil {
			product.Rest = rest.compute(make([]float64, e.table.Len()), 0)
			all.Products = append(all.Products, product)
		}
	}
	if all.Name = strings.Join(names, ", "); names != nil {
		p.Specials = append(p.Specials, all)
	}
	return nil
}

// Straight returns the product of the stand-ins of one of the products.
func (s Special) Straight(p Product) []float64 {
	x := slices.Clone(s.Calls[p.Calls[0]].Column)
	for _, call := range p.Calls[1:] {
		floats.Mul(x, s.Calls[call].Column)
	}
	return x
}

// product returns the position of the predictor's product of that name, or −1.
func (p *Predictor) product(name string) int {
	for _, s := range p.Specials {
		if s.Products != nil {
			return slices.IndexFunc(s.Products, func(o Product) bool { return o.Name == name })
		}
	}
	return -1
}

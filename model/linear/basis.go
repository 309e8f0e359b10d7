package linear

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/ml/vet"
)

// A Basis is a family of functions of one column.
type Basis string

// The bases, at order J. The empty Basis is Linear.
const (
	Linear     Basis = "linear"     // x alone
	Polynomial Basis = "polynomial" // x, x², …, xᴶ
	Radial     Basis = "radial"     // exp(−(x − c)²/2ℓ²) at J centres c
	Fourier    Basis = "fourier"    // sin 2πjx/P and cos 2πjx/P for j = 1, …, J
)

// MaxOrder is the highest order of a basis.
const MaxOrder = 200

// An Expansion turns rows into features: a constant, unless the basis is Linear,
// and then the basis functions of each column in turn. The model is thus a sum of
// one curve for each column.
type Expansion struct {
	Basis   Basis          `json:"basis"`
	Order   int            `json:"order"`
	Columns []ColumnDomain `json:"columns"`
}

// A ColumnDomain places a basis on one column.
type ColumnDomain struct {
	// Straight marks a column of at most two values, which is its own feature.
	Straight bool      `json:"straight"`
	Centres  []float64 `json:"centres"`
	Width    float64   `json:"width"` // ℓ, or the period P
}

// expansion places the basis of one order on the columns of x.
func (s BasisSettings) expansion(x *mat.Dense, order int) Expansion {
	e := Expansion{Basis: s.Basis, Order: order, Columns: make([]ColumnDomain, x.RawMatrix().Cols)}
	for j := range e.Columns {
		c := &e.Columns[j]
		if c.Straight = s.Basis == Linear; c.Straight {
			continue
		}
		values := mat.Col(nil, j, x)
		lo, hi := slices.Min(values), slices.Max(values)
		c.Straight = !slices.ContainsFunc(values, func(v float64) bool { return v > lo && v < hi })
		switch {
		case c.Straight:
		case s.Basis == Fourier:
			// Twice the range lets the two ends of the curve differ.
			if c.Width = s.Period; c.Width == 0 {
				c.Width = 2 * (hi - lo)
			}
		case s.Basis == Radial && order > 0:
			if c.Centres = slices.Clone(s.Centres); len(c.Centres) == 0 {
				half := (hi - lo) / float64(2*order)
				c.Centres = floats.Span(make([]float64, order+1), lo+half, hi+half)[:order]
			}
			if c.Width = s.Width; c.Width == 0 {
				c.Width = (hi - lo) / float64(order)
			}
		}
	}
	return e
}

// A feature is one basis function of one column; the constant's column is −1.
type feature struct {
	column, degree int
	pattern        string // of its name, given the column's and the degree
	at             func(x float64) float64
}

func (e Expansion) features() []feature {
	var all []feature
	if e.Basis != Linear {
		all = append(all, feature{column: -1})
	}
	for j, c := range e.Columns {
		if c.Straight {
			all = append(all, feature{j, 0, "", func(x float64) float64 { return x }})
			continue
		}
		for d := 1; d <= e.Order; d++ {
			turn := 2 * math.Pi * float64(d) / c.Width
			switch e.Basis {
			case Polynomial:
				all = append(all, feature{j, d, "%s^%d", func(x float64) float64 { return math.Pow(x, float64(d)) }})
			case Radial:
				all = append(all, feature{j, d, "radial(%s,%d)", func(x float64) float64 {
					z := (x - c.Centres[d-1]) / c.Width
					return math.Exp(-z * z / 2)
				}})
			case Fourier:
				all = append(all,
					feature{j, d, "sin(%s,%d)", func(x float64) float64 { return math.Sin(turn * x) }},
					feature{j, d, "cos(%s,%d)", func(x float64) float64 { return math.Cos(turn * x) }})
			}
		}
	}
	return all
}

func evaluate(dst []float64, features []feature, row []float64) {
	for i, f := range features {
		if dst[i] = 1; f.column >= 0 {
			dst[i] = f.at(row[f.column])
		}
	}
}

// featureMeans sums about the first row, so that a constant's mean is exact.
func featureMeans(features []feature, x *mat.Dense) []float64 {
	n, k := x.RawMatrix().Rows, len(features)
	first, row, sum := make([]float64, k), make([]float64, k), make([]float64, k)
	evaluate(first, features, x.RawRowView(0))
	for i := range n {
		evaluate(row, features, x.RawRowView(i))
		floats.Sub(row, first)
		floats.Add(sum, row)
	}
	return floats.AddScaledTo(sum, first, 1/float64(n), sum)
}

// Features returns the features of each row of x.
func (e Expansion) Features(x mat.Matrix) (*mat.Dense, error) {
	d, err := vet.Inputs(x, len(e.Columns))
	if err != nil {
		return nil, err
	}
	features := e.features()
	phi := mat.NewDense(d.RawMatrix().Rows, len(features), nil)
	for i := range d.RawMatrix().Rows {
		evaluate(phi.RawRowView(i), features, d.RawRowView(i))
	}
	return phi, nil
}

// Names names the features, given the columns' names. The constant's is "".
func (e Expansion) Names(columns []string) []string {
	var names []string
	for _, f := range e.features() {
		switch {
		case f.column < 0:
			names = append(names, "")
		case f.pattern == "" || e.Basis == Polynomial && f.degree == 1:
			names = append(names, columns[f.column])
		default:
			names = append(names, fmt.Sprintf(f.pattern, columns[f.column], f.degree))
		}
	}
	return names
}

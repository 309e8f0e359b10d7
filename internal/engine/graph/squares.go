package graph

import (
	"cmp"
	"math"
	"slices"
)

// A reduction is taken when it leaves at most this share of the entries, and
// costs no more than this many passes over them. A fit makes over ten thousand.
const (
	maxKeptShare = 0.7
	maxPasses    = 2000
)

// triangularise shortens Σ |coef|·node² when the nodes are linear in fewer
// others, as the residuals of a regression are in its coefficients. With
// A = QR, ‖Ax + b‖² is ‖Rx + Qᵀb‖² plus a constant. Unlike the expansion
// xᵀAᵀAx + 2bᵀAx + bᵀb this does not cancel when the data are far from zero.
//
// It returns rows whose squares add up, with the residual, to the same sum.
func (s *summer) triangularise(rows []Term) (fewer []Term, residual float64, ok bool) {
	if len(rows) < minSquares {
		return nil, 0, false
	}
	// Rare columns go first, so that group effects fill nothing in.
	s.readyCount()
	var columns []int32
	entries, finite := 0, true
	for _, row := range rows {
		nodes, coefs, c := s.row(row.Node)
		finite = finite && math.Abs(c) < 1e50
		for i, x := range nodes {
			if s.count[x]++; s.count[x] == 1 {
				columns = append(columns, x)
			}
			finite = finite && math.Abs(coefs[i]) < 1e50
		}
		entries += len(nodes)
	}
	defer s.unmark(columns)
	if !finite || len(rows) <= len(columns) {
		return nil, 0, false
	}
	slices.SortStableFunc(columns, func(x, y int32) int { return cmp.Compare(s.count[x], s.count[y]) })
	position := s.count
	for i, x := range columns {
		position[x] = int32(i)
	}

	r := s.layOut(rows, position, len(columns), entries)
	if r == nil {
		return nil, 0, false
	}
	for _, row := range rows {
		nodes, coefs, c := s.row(row.Node)
		weight, first := math.Sqrt(math.Abs(row.Coef)), int32(len(columns))
		for i, x := range nodes {
			r.row[position[x]] += weight * coefs[i]
			first = min(first, position[x])
		}
		r.row[len(columns)] = weight * c
		residual += r.absorb(first)
	}

	// In the order of their leading nodes, rows read those nodes contiguously.
	for _, lead := range slices.Sorted(slices.Values(columns)) {
		k := position[lead]
		if r.values[k][0] == 0 {
			continue
		}
		last := len(r.columns[k]) - 1
		var terms []Term
		for i, column := range r.columns[k][:last] {
			if r.values[k][i] != 0 {
				terms = append(terms, Term{columns[column], r.values[k][i]})
			}
		}
		fewer = append(fewer, s.linear(r.values[k][last], terms))
	}
	return fewer, residual, true
}

var unitWeight = []float64{1}

// row returns a node as an affine function of others.
func (s *summer) row(id int32) (nodes []int32, coefs []float64, c float64) {
	if n := s.Nodes[id]; n.Op == OpLinear && n.End > n.Start {
		return s.Operands(id), s.Weights(id), n.C
	}
	return []int32{id}, unitWeight, 0
}

// A triangle is a sparse upper triangular matrix with one more column, for the
// constants, which is last in every row.
type triangle struct {
	columns [][]int32
	values  [][]float64
	row     []float64 // the row being absorbed, in full; zero between rows
}

// layOut finds which entries of R can be other than zero (George and Heath,
// 1980), or returns nil if the reduction would not pay.
func (s *summer) layOut(rows []Term, position []int32, n, entries int) *triangle {
	r := &triangle{columns: make([][]int32, n), values: make([][]float64, n), row: make([]float64, n+1)}
	// include adds a column to row k.
	size := 0
	include := func(k, column int32) {
		if at, found := slices.BinarySearch(r.columns[k], column); !found {
			r.columns[k] = slices.Insert(r.columns[k], at, column)
			size++
		}
	}
	limit := int(maxKeptShare * float64(entries+len(rows)))
	visits := make([]float64, n+1) // how many rows of A meet each row of R
	for _, row := range rows {
		nodes, _, _ := s.row(row.Node)
		first := int32(n)
		for _, x := range nodes {
			first = min(first, position[x])
		}
		visits[first]++
		for _, x := range nodes {
			include(first, position[x])
		}
	}
	var work float64
	for k := range int32(n) {
		include(k, k)
		include(k, int32(n))
		// What a rotation leaves of a row goes on to the row of its next column.
		parent := r.columns[k][1]
		if int(parent) < n {
			for _, column := range r.columns[k][1:] {
				include(parent, column)
			}
		}
		visits[parent] += visits[k]
		work += visits[k] * float64(len(r.columns[k]))
		if size > limit || work > maxPasses*float64(entries) {
			return nil
		}
	}
	for k := range r.values {
		r.values[k] = make([]float64, len(r.columns[k]))
	}
	return r
}

// absorb rotates r.row, whose first column is k, into the triangle, and returns
// the square of the constant that is left.
func (r *triangle) absorb(k int32) float64 {
	row, n := r.row, int32(len(r.columns))
	for ; k < n; k = r.columns[k][1] {
		if row[k] == 0 {
			continue
		}
		columns := r.columns[k]
		values := r.values[k][:len(columns)]
		a, b := values[0], row[k]
		length := math.Sqrt(a*a + b*b)
		if length < 1e-140 {
			length = math.Hypot(a, b)
		}
		cos, sin := a/length, b/length
		for i, column := range columns {
			x, y := values[i], row[column]
			values[i], row[column] = cos*x+sin*y, cos*y-sin*x
		}
		row[k] = 0
	}
	left := row[n]
	row[n] = 0
	return left * left
}

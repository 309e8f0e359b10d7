package formula

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

func init() {
	specials["t2"] = special{parameters: "x z k? by? bs?", curves: (*coder).tensor, spans: true}
}

// A raw is a basis before it is fitted to the rows: from the numbers of its outline
// it gives the unpenalised columns, and blocks whose weights are independent.
type raw struct {
	lines, blocks []string
	widths        []int // of the blocks
	outline       int   // how many numbers that is
	learn         func(x [][]float64, counts []float64) []float64
	code          func(outline []float64, x [][]float64) (lines [][]float64, blocks []linalg.Matrix)
}

// basis takes from each block what a constant and the lines explain, and scales
// its rows to a mean squared length of 1. After the outline it learns, for each
// block, that scale and the coefficients of what it took.
func (r raw) basis(distinct int) basis {
	plain, size := 1+len(r.lines), r.outline
	for _, width := range r.widths {
		size += 1 + plain*width
	}
	flat := func(lines [][]float64, rows int) linalg.Matrix {
		return linalg.Wrap(plain, rows, slices.Concat(slices.Repeat([]float64{1}, rows), slices.Concat(lines...))).Transposed()
	}
	learn := func(x [][]float64, counts []float64) []float64 {
		learnt := r.learn(x, counts)
		lines, blocks := r.code(learnt, x)
		weigh := func(m linalg.Matrix) linalg.Matrix {
			for i, count := range counts {
				floats.Scale(math.Sqrt(count/float64(len(counts))), m.Row(i))
			}
			return m
		}
		ones, normal := weigh(flat(lines, len(counts))), linalg.New(plain, plain)
		linalg.AddAtA(normal, 1, ones)
		normal.AddDiagonal(1e-10) // the lines are of size 1, and may coincide
		linalg.Cholesky(normal)
		for _, z := range blocks {
			taken := linalg.New(plain, z.Cols)
			linalg.AddAtB(taken, 1, ones, weigh(z))
			linalg.CholeskySolve(normal, taken)
			linalg.AddAB(z, -1, ones, taken)
			learnt = append(append(learnt, 1/max(floats.Norm(z.Data, 2), 1e-9)), taken.Data...)
		}
		return learnt
	}
	return basis{r.lines, r.blocks, size, distinct, learn, func(learnt []float64, x [][]float64) (lines [][]float64, out []*mat.Dense) {
		lines, blocks := r.code(learnt, x)
		ones, rest := flat(lines, len(x[0])), learnt[r.outline:]
		for _, z := range blocks {
			linalg.AddAB(z, -1, ones, linalg.Wrap(plain, z.Cols, rest[1:]))
			floats.Scale(rest[0], z.Data)
			out, rest = append(out, z.Dense()), rest[1+plain*z.Cols:]
		}
		return lines, out
	}}
}

// cycle is a cyclic cubic spline, as waves whose sizes fall with the square of their
// frequency. As in mgcv, the cycle is the column's range unless its ends are given.
func cycle(k int, ends []float64) basis {
	return raw{nil, []string{""}, []int{k / 2 * 2}, 2,
		func(x [][]float64, _ []float64) []float64 {
			if ends != nil {
				return slices.Clone(ends)
			}
			return []float64{floats.Min(x[0]), floats.Max(x[0])}
		},
		func(outline []float64, x [][]float64) ([][]float64, []linalg.Matrix) {
			z := linalg.New(len(x[0]), k/2*2)
			for i, at := range x[0] {
				for j := 1; j <= k/2; j++ {
					sin, cos := math.Sincos(2 * math.Pi * float64(j) * (at - outline[0]) / (outline[1] - outline[0]))
					z.Row(i)[2*j-2], z.Row(i)[2*j-1] = sin/float64(j*j), cos/float64(j*j)
				}
			}
			return nil, []linalg.Matrix{z}
		}}.basis(4)
}

// thinPlate is a thin-plate spline of two columns in the same units. Its knots are
// a grid over their ranges, so that a saved fit holds no row.
func thinPlate(k int) basis {
	side := int(math.Ceil(math.Sqrt(1.5 * float64(k))))
	return raw{[]string{":1", ":2"}, []string{""}, []int{side*side - 3}, 4,
		func(x [][]float64, _ []float64) []float64 {
			return []float64{floats.Min(x[0]), floats.Max(x[0]), floats.Min(x[1]), floats.Max(x[1])}
		},
		func(outline []float64, x [][]float64) ([][]float64, []linalg.Matrix) {
			lines, knots := make([][]float64, 2), make([][]float64, 2)
			unit := max(outline[1]-outline[0], outline[3]-outline[2])
			var aspect [2]float64
			for j := range 2 {
				low, width := outline[2*j], outline[2*j+1]-outline[2*j]
				for _, at := range x[j] {
					lines[j] = append(lines[j], (at-low)/width-0.5)
				}
				for i := range side * side {
					knots[j] = append(knots[j], float64([]int{i / side, i % side}[j])/float64(side-1)-0.5)
				}
				aspect[j] = max(width/unit, 1e-3)
			}
			bend := func(at [][]float64) linalg.Matrix {
				e := linalg.New(len(at[0]), side*side)
				for i := range e.Rows {
					for j := range e.Cols {
						if r := math.Hypot(aspect[0]*(at[0][i]-knots[0][j]), aspect[1]*(at[1][i]-knots[1][j])); r > 0 {
							e.Set(i, j, r*r*math.Log(r))
						}
					}
				}
				return e
			}
			// The weights on the knots must be orthogonal to a plane; the differences
			// below are. Their bending energy is then whitened by its Cholesky factor.
			contrasts := linalg.New(side*side-3, side*side)
			for j, row := 0, 0; j < side*side; j++ {
				if a, b := knots[0][j]+0.5, knots[1][j]+0.5; j != 0 && j != side-1 && j != side*(side-1) {
					c := contrasts.Row(row)
					c[j], c[side*(side-1)], c[side-1], c[0] = 1, -a, -b, a+b-1
					row++
				}
			}
			half, energy := linalg.New(contrasts.Rows, side*side), linalg.New(contrasts.Rows, contrasts.Rows)
			linalg.AddAB(half, 1, contrasts, bend(knots))
			linalg.AddABt(energy, 1, half, contrasts)
			energy.AddDiagonal(1e-12)
			linalg.Cholesky(energy)
			linalg.SolveUt(energy, contrasts)
			z := linalg.New(len(x[0]), contrasts.Rows)
			linalg.AddABt(z, 1, bend(lines), contrasts)
			return lines, []linalg.Matrix{z}
		}}.basis(3)
}

// tensor codes t2(x, z): products of the parts of two splines, with a scale for
// the wiggles in both columns and for those in each (Wood, Scheipl and Faraway 2013).
func (e *coder) tensor(n *expr.Node, args []*expr.Node) ([]column, []Smooth, error) {
	if err := checkTwoColumns(n, args[2]); err != nil {
		return nil, nil, err
	} else if args[4] != nil && slices.ContainsFunc(listed(args[4]), func(kind *expr.Node) bool { return !among(kind.Text, openBases) }) {
		return nil, nil, fmt.Errorf(`%s: bs is "tp", "cr" or "ps", which are alike here; occam lacks a surface with a cycle`, n)
	}
	sizes := [2]int{}
	for j := range sizes {
		var k *expr.Node
		if args[2] != nil {
			all := listed(args[2])
			k = all[min(j, len(all)-1)]
		}
		knots, err := whole(n, k, "k, the knots of each column,", 5, 3, 15)
		if err != nil {
			return nil, nil, err
		}
		sizes[j] = knots + 2
	}
	a, b, split := sizes[0]-2, sizes[1]-2, splineSize(sizes[0])
	return e.curves(n, args[:2], args[3], raw{[]string{":1", ":2", ":3"}, []string{":1", ":2", ":3"}, []int{a * b, 2 * a, 2 * b}, split + splineSize(sizes[1]) + 2,
		func(x [][]float64, counts []float64) []float64 {
			return slices.Concat(learnSpline(x[0], counts, sizes[0]), learnSpline(x[1], counts, sizes[1]), []float64{stat.PopStdDev(x[0], counts), stat.PopStdDev(x[1], counts)})
		},
		func(outline []float64, x [][]float64) ([][]float64, []linalg.Matrix) {
			u, zu := spline{sizes[0], outline}.code(x[0])
			v, zv := spline{sizes[1], outline[split:]}.code(x[1])
			spreads := outline[split+splineSize(sizes[1]):]
			floats.Scale(1/spreads[0], u)
			floats.Scale(1/spreads[1], v)
			blocks := []linalg.Matrix{linalg.New(len(u), a*b), linalg.New(len(u), 2*a), linalg.New(len(u), 2*b)}
			for i := range u {
				for block, pair := range [][2][]float64{{zu.RawRowView(i), zv.RawRowView(i)}, {zu.RawRowView(i), {1, v[i]}}, {{1, u[i]}, zv.RawRowView(i)}} {
					for j, factor := range pair[0] {
						floats.ScaleTo(blocks[block].Row(i)[j*len(pair[1]):][:len(pair[1])], factor, pair[1])
					}
				}
			}
			return [][]float64{u, v, floats.MulTo(make([]float64, len(u)), u, v)}, blocks
		}}.basis(4))
}

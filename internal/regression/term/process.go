package term

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
)

func init() { specials["gp"] = func() learner { return new(process) } }

// A process is a Gaussian process. An exact one has its values at the fitted points.
// The other has the weights of sine waves (Riutort-Mayol et al. 2023, arXiv:2004.11408).
type process struct {
	Name    string      `json:"name"`
	Kernel  string      `json:"kernel"`
	Lengths []string    `json:"lengths"` // what each length scale is of
	Points  [][]float64 `json:"points,omitempty"`
	Waves   int         `json:"waves,omitempty"`

	sd, first int // the positions of its scale, which its length scales follow, and of its values or weights

	mutex  sync.Mutex
	latest *batch
}

// A kernel is a correlation, at distances in length scales.
type kernel struct {
	smoothness float64 // of a Matérn, or 0 for the limit
	at         func(distance float64) float64
}

const squaredExponential = "exp_quad"

// kernels has them by their names in Stan.
var kernels = map[string]kernel{
	squaredExponential: {0, func(r float64) float64 { return simd.ScalarExp(-r * r / 2) }},
	"exponential":      {0.5, func(r float64) float64 { return simd.ScalarExp(-r) }},
	"matern32":         {1.5, func(r float64) float64 { r *= math.Sqrt(3); return (1 + r) * simd.ScalarExp(-r) }},
	"matern52":         {2.5, func(r float64) float64 { r *= math.Sqrt(5); return (1 + r + r*r/3) * simd.ScalarExp(-r) }},
}

// jitter keeps an exact process's correlations positive definite.
const jitter = 1e-10

func waveCount(call formula.Special) int {
	return int(math.Round(math.Pow(call.Number("k", 0), float64(len(call.Coordinates())))))
}

// Learn implements [learner].
func (g *process) Learn(call formula.Special) error {
	*g = process{Name: call.Name, Kernel: cmp.Or(call.Arguments["cov"].Text, squaredExponential), Lengths: []string{call.Name}, Waves: waveCount(call)}
	if _, known := kernels[g.Kernel]; !known {
		return fmt.Errorf("cov is one of %s", spell.List(slices.Sorted(maps.Keys(kernels))))
	}
	if columns := call.Coordinates(); call.Number("iso", 1) == 0 && len(columns) > 1 {
		if g.Lengths = nil; g.Kernel != squaredExponential {
			return fmt.Errorf("only cov = %q takes iso = FALSE", squaredExponential)
		}
		for _, c := range columns {
			g.Lengths = append(g.Lengths, call.Name+":"+c.Text)
		}
	}
	points := call.Points()
	for j := range g.Lengths {
		if len(points) < 2 || formula.Diameter(g.along(points, j)) == 0 {
			return fmt.Errorf("%s has under two distinct points; leave it out", g.Lengths[j])
		}
	}
	if g.Waves == 0 {
		g.Points = spreadOut(points)
	}
	return nil
}

// along returns the coordinates that one of the length scales measures.
func (g *process) along(points [][]float64, j int) (some [][]float64) {
	if len(g.Lengths) == 1 {
		return points
	}
	for _, p := range points {
		some = append(some, p[j:j+1])
	}
	return some
}

// spreadOut orders points so that each is the farthest from those before it. The first
// few columns of a Cholesky factor then hold nearly all of a smooth curve.
func spreadOut(points [][]float64) (ordered [][]float64) {
	gaps := slices.Repeat([]float64{math.Inf(1)}, len(points))
	for next := len(points) / 2; len(ordered) < len(points); next = floats.MaxIdx(gaps) {
		ordered = append(ordered, points[next])
		for i, p := range points {
			gaps[i] = min(gaps[i], floats.Distance(p, points[next], 2))
		}
	}
	return ordered
}

// Slow returns advice on each of the part's exact processes that has many points.
func (p *Part) Slow() (notes []string) {
	const many = 60
	for _, s := range p.Specials {
		if g, ok := s.Term.(*process); ok && len(g.Points) > many {
			notes = append(notes, fmt.Sprintf("%s is exact at %d points, and its time grows as their cube; an approximation, as in gp(x, k = 30), is far quicker", g.Name, len(g.Points)))
		}
	}
	return notes
}

func (g *process) size() int { return g.Waves + len(g.Points) }

// Variables implements [Term].
func (g *process) Variables(at Place, w *Walk) {
	switch w.Stage {
	case Scales:
		g.sd = w.Next()
		w.Add(at.Name("sdgp", g.Name), "sdgp"+at.ID)
		for j, of := range g.Lengths {
			w.Add(at.Name("lscale", of), code.Indexed("lscale"+at.ID, j))
		}
	case Details:
		g.first = w.Next()
		w.Each(g.size(), func(k int) {
			name := code.Indexed("gp"+at.ID, k)
			if g.Waves == 0 {
				name = code.Indexed("gp"+at.ID, k, 0)
			}
			w.Add(at.Name("gp", g.Name, strconv.Itoa(k+1)), name)
		})
	}
}

// frequencies returns those of each wave in each column, the slowest waves first.
func frequencies(call formula.Special) (all [][]float64) {
	k, reach := int(call.Number("k", 0)), call.Learnt[0]
	for m := range waveCount(call) {
		f := make([]float64, len(call.Coordinates()))
		for j := range f {
			f[j], m = float64(m%k+1)*math.Pi/(2*reach), m/k
		}
		all = append(all, f)
	}
	slices.SortStableFunc(all, func(a, b []float64) int { // by whole numbers, which no rounding reorders
		square := func(f []float64) float64 {
			return math.Round(floats.Dot(f, f) * 4 * reach * reach / (math.Pi * math.Pi))
		}
		return cmp.Compare(square(a), square(b))
	})
	return all
}

// typicalSizes returns how large each wave is made, since a pilot takes their weights to be alike.
func typicalSizes(frequencies [][]float64) (sizes []float64) {
	for _, f := range frequencies {
		sizes = append(sizes, math.Pow(floats.Norm(frequencies[0], 2)/floats.Norm(f, 2), float64(len(f)+1)/2))
	}
	return sizes
}

// wavesOf returns what stores the waves of a row, each times its typical size and the row's multiplier.
func wavesOf(call formula.Special) func(dst []float64, row int) {
	all, columns, reach, by := frequencies(call), call.Coordinates(), call.Learnt[0], call.Arguments["by"].Values
	sizes := typicalSizes(all)
	return func(dst []float64, row int) {
		for m, f := range all {
			dst[m] = sizes[m] * by[row]
			for j, c := range columns {
				dst[m] *= math.Sin(f[j]*(c.Values[row]+reach)) / math.Sqrt(reach)
			}
		}
	}
}

// index returns the position of each fitted row's point.
func (g *process) index(call formula.Special) []int {
	places, columns := map[string]int{}, call.Coordinates()
	for k, p := range g.Points {
		places[fmt.Sprint(p)] = k
	}
	index := make([]int, len(columns[0].Values))
	for i := range index {
		index[i] = places[fmt.Sprint(formula.Point(columns, i))]
	}
	return index
}

// Bind implements [Term].
func (g *process) Bind(at Place, rows *formula.Predictor, d Draws) (Adder, error) {
	call := rows.Specials[at.Number]
	columns, by := call.Coordinates(), call.Arguments["by"].Values
	switch {
	case kernels[g.Kernel].at == nil || g.Waves != waveCount(call) || g.size() == 0 || len(g.Lengths) != 1 && len(g.Lengths) != len(columns) ||
		slices.ContainsFunc(g.Points, func(p []float64) bool { return len(p) != len(columns) }):
		return nil, ErrShape
	case g.Waves > 0:
		waves, x := wavesOf(call), make([]float64, g.Waves)
		return func(eta []float64, i int) {
			waves(x, i)
			d.AddProduct(eta, g.first, x)
		}, nil
	case call.Fitted:
		index := g.index(call)
		return func(eta []float64, i int) { simd.Axpy(eta, by[i], d.Column(g.first+index[i])) }, nil
	}
	var b *batch
	return func(eta []float64, i int) {
		if by[i] == 0 {
			return
		}
		if key := (batchKey{rows, &d.Values[0], d.Seed, i / batchRows}); b == nil || b.batchKey != key {
			b = g.batch(key, call, d)
		}
		simd.Axpy(eta, by[i], b.values.Column(b.places[i%batchRows]))
	}, nil
}

// batchRows is how many new rows share the work of factorising in each draw.
const batchRows = 2000

type batchKey struct {
	rows   *formula.Predictor
	draws  *float64
	seed   uint64
	number int
}

// A batch is an exact process in some new rows.
type batch struct {
	batchKey
	values Draws // at each distinct point
	places []int // of the rows' points
}

// batch computes one, unless it is the latest, which several goroutines often want.
func (g *process) batch(key batchKey, call formula.Special, d Draws) *batch {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.latest != nil && g.latest.batchKey == key {
		return g.latest
	}
	b, columns, by := &batch{batchKey: key}, call.Coordinates(), call.Arguments["by"].Values
	var points [][]float64
	seen := map[string]int{}
	for row := key.number * batchRows; row < min((key.number+1)*batchRows, len(by)); row++ {
		p := formula.Point(columns, row)
		if _, again := seen[fmt.Sprint(p)]; !again && by[row] != 0 {
			seen[fmt.Sprint(p)], points = len(points), append(points, p)
		}
		b.places = append(b.places, seen[fmt.Sprint(p)])
	}
	b.values, g.latest = g.conditional(points, d), b
	return b
}

// conditional draws the process at some points, given its values at the fitted ones. All
// take the same normal in a draw, so that none depends on the others, and the curve is smooth.
func (g *process) conditional(points [][]float64, d Draws) Draws {
	n, at, rng := len(g.Points), kernels[g.Kernel].at, seeded.Rand(d.Seed, uint64(g.first))
	out := Draws{Len: d.Len, Values: make([]float64, len(points)*d.Len)}
	root, cross, fitted, rates := linalg.New(n, n), linalg.New(n, len(points)), make([]float64, n), make([]float64, len(points[0]))
	mean, explained, z := make([]float64, len(points)), make([]float64, len(points)), 0.0
	correlation := func(a, b []float64) float64 {
		sum := 0.0
		for j, rate := range rates {
			gap := (a[j] - b[j]) * rate
			sum += gap * gap
		}
		return at(math.Sqrt(sum))
	}
	for s := range d.Len {
		for j := range rates {
			rates[j] = 1 / d.Column(g.sd + 1 + j%len(g.Lengths))[s]
		}
		for i, a := range g.Points {
			for j := i; j < n; j++ {
				root.Set(i, j, correlation(a, g.Points[j]))
			}
			for j, b := range points {
				cross.Set(i, j, correlation(a, b))
			}
			fitted[i] = d.Column(g.first + i)[s]
		}
		if root.AddDiagonal(jitter); !linalg.Cholesky(root) {
			simd.Fill(fitted, math.NaN())
		}
		linalg.SolveUtVec(root, fitted)
		linalg.SolveUt(root, cross)
		clear(mean)
		clear(explained)
		for i := range n {
			simd.Axpy(mean, fitted[i], cross.Row(i))
			simd.MulAdd(explained, cross.Row(i), cross.Row(i), explained)
		}
		if z = -z; s%2 == 0 { // opposite pairs keep the noise out of the mean
			z = rng.NormFloat64()
		}
		for j := range points {
			out.Column(j)[s] = mean[j] + z*d.Column(g.sd)[s]*math.Sqrt(max(1-explained[j], 0))
		}
	}
	return out
}

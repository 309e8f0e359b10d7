package term

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// Declare implements [Term].
func (g *process) Declare(at Place, rows *formula.Predictor) Writer {
	w := &processWriter{process: g, at: at, call: rows.Specials[at.Number], slots: slots{prior.Positive(at.Name("sdgp", g.Name), at.All("sdgp"))}}
	for _, of := range g.Lengths {
		w.slots = append(w.slots, prior.Positive(at.Name("lscale", of), at.Name("lscale", g.Name), at.All("lscale")))
	}
	by := w.call.Arguments["by"].Values
	if g.Waves == 0 {
		w.z, w.levels = linalg.Wrap(len(by), 1, by), g.index(w.call)
		return w
	}
	w.z = linalg.New(len(by), g.Waves)
	waves := wavesOf(w.call)
	for i := range by {
		waves(w.z.Row(i), i)
	}
	return w
}

type processWriter struct {
	*process
	slots // its scale, and its length scales
	at    Place
	call  formula.Special

	z      linalg.Matrix
	levels []int
}

func (w *processWriter) Defaults(scale Scale) {
	squares, shares := 0.0, 0.0
	for _, by := range w.call.Arguments["by"].Values {
		if by != 0 {
			squares, shares = squares+by*by, shares+1
		}
	}
	unit := scale.Unit / math.Sqrt(squares/shares)
	w.slots[0].FillScale("", defaultWidth*unit)
	w.slots[0].Start = unit / 2
	for j, s := range w.slots[1:] {
		points := w.along(w.call.Points(), j)
		far := formula.Diameter(points)
		shape, size := inverseGammaBetween(min(nearest(points, far/100), far/2), far)
		s.Fill("", "inv_gamma", prior.ThreeDigits(shape), prior.ThreeDigits(size))
		s.Start = far / 5
	}
}

// nearest returns the least distance between two distinct points, or floor if that is more.
func nearest(points [][]float64, floor float64) float64 {
	least := math.Inf(1)
	for i, a := range points {
		for _, b := range slices.Backward(points[:i]) {
			if gap := floats.Distance(a, b, 2); gap > 0 {
				least = min(least, gap)
			}
			if least <= floor {
				return floor
			}
		}
	}
	return least
}

// inverseGammaBetween returns the one that has 1% of its mass below low, and 1% above high.
// The data can tell nothing of a length scale beyond their least and greatest distances.
func inverseGammaBetween(low, high float64) (shape, scale float64) {
	from, to := 0.5, 100.0
	for range 40 {
		shape = math.Sqrt(from * to)
		if scale = low * mathext.GammaIncRegInv(shape, 0.99); scale/mathext.GammaIncRegInv(shape, 0.01) > high {
			from = shape
		} else {
			to = shape
		}
	}
	return shape, scale
}

func (w *processWriter) Write(p *code.Program) []string {
	prior.Scalar(p, "sdgp"+w.at.ID, w.slots[0], code.Comment(w.Name))
	prior.Vector(p, "lscale"+w.at.ID, w.slots[1:], "")
	return nil
}

func (w *processWriter) Start(start Start) {
	var lengths []float64
	for _, s := range w.slots[1:] {
		lengths = append(lengths, s.Pick(start.Jitter()/2))
	}
	start.Values["sdgp"+w.at.ID], start.Values["lscale"+w.at.ID] = stan.Real(start.Scale(w.slots[0])), stan.Reals(lengths)
}

func (w *processWriter) Effects() Effects {
	sd := "sdgp" + w.at.ID
	e := Effects{Place: w.at, Label: w.Name, Index: w.levels, Levels: w.size(), Z: w.z, Scales: w.slots[:1], Name: "gp" + w.at.ID, Sizes: []string{sd}, Factor: sd}
	if w.Waves > 0 {
		e.Measure = w.measureWaves
	} else {
		e.Columns, e.Measure = []string{"by"}, w.measurePoints
	}
	return e
}

// mostGuided is how many of a process's first coordinates follow its guide. The data see little of the rest.
const mostGuided = 30

const whiteFunction = `// A standard normal vector. Its first elements, of which the data have some information and
// score, are measured from their approximate posterior, so that z samples well.
vector white_lp(vector z, matrix information, vector score) {
  int R = rows(score);
  matrix[R, R] root = cholesky_decompose(add_diag(information, 1));
  vector[rows(z)] u = z;
  u[1:R] = mdivide_right_tri_low((z[1:R] + mdivide_left_tri_low(root, score))', root)';
  target += std_normal_lpdf(u) - sum(log(diagonal(root)));
  return u;
}`

func (w *processWriter) measurePoints(p *code.Program, g Guide) string {
	id, n, columns := w.at.ID, len(w.Points), len(w.Points[0])
	points := p.Datum(fmt.Sprintf("array[%d] vector[%d]", n, columns), "points"+id, stan.Reals(slices.Concat(w.Points...), n, columns), " // centred, and scaled")
	lengths := "lscale" + id + "[1]"
	if len(w.Lengths) > 1 {
		lengths = "to_array_1d(lscale" + id + ")"
	}
	root := fmt.Sprintf("cholesky_decompose(add_diag(gp_%s_cov(%s, 1.0, %s), %s))", w.Kernel, points, lengths, code.Number(jitter))
	if g.Score == "" {
		return fmt.Sprintf("sdgp%s * (%s * %s)", id, root, g.Z)
	}
	p.Define(whiteFunction)
	p.Define(`// The values of a Gaussian process whose correlations have this Cholesky factor. R coordinates are guided.
vector process_lp(vector z, real scale, matrix root, int R, real weight, vector information, vector score) {
  return scale * (root * white_lp(z, weight * square(scale) * crossprod(diag_pre_multiply(sqrt(information), root[:, 1:R])),
    weight * scale * (score' * root[:, 1:R])'));
}`)
	return fmt.Sprintf("process_lp(%s, sdgp%s,\n  %s, %d, %s, %s,\n  %s)", g.Z, id, root, min(n, mostGuided), g.Weight, g.Information, g.Score)
}

// spectrum returns the Stan of the root of the spectral density at each wave, over its typical size.
func (w *processWriter) spectrum(p *code.Program) string {
	all := frequencies(w.call)
	id, columns := w.at.ID, float64(len(all[0]))
	lengths := "lscale" + id
	if len(w.Lengths) == 1 {
		lengths = fmt.Sprintf("rep_vector(lscale%s[1], %g)", id, columns)
	}
	squares := fmt.Sprintf("square(%s) * square(%s)", p.Constants("frequencies"+id, linalg.Wrap(len(all), len(all[0]), slices.Concat(all...)), ""), lengths)
	constant, shape := columns/2*math.Log(2*math.Pi), "0.25 * "+squares
	if nu := kernels[w.Kernel].smoothness; nu > 0 {
		above, _ := math.Lgamma(nu + columns/2)
		below, _ := math.Lgamma(nu)
		constant += above - below - columns/2*math.Log(nu)
		shape = fmt.Sprintf("%g * log1p(%s / %g)", nu/2+columns/4, squares, 2*nu)
	}
	return fmt.Sprintf("sdgp%s * %s * sqrt(prod(%s)) * exp(-%s) ./ %s", id, code.Number(math.Exp(constant/2)), lengths, shape, p.Numbers("typical"+id, typicalSizes(all), ""))
}

func (w *processWriter) measureWaves(p *code.Program, g Guide) string {
	id := w.at.ID
	p.Transformed.Add("vector[%d] sizes%s = %s;", w.Waves, id, w.spectrum(p))
	if g.Score == "" {
		return fmt.Sprintf("sizes%s .* %s", id, g.Z)
	}
	if g.Turn == "" {
		g.Turn = fmt.Sprintf("identity_matrix(%d)", w.Waves)
	}
	p.Define(whiteFunction)
	p.Define(`// Weights that are normal(0, sizes) in the prior, and are then turned. R of them are guided.
vector waves_lp(vector z, vector sizes, matrix turn, int R, real weight, vector information, vector score) {
  matrix[R, R] seen = crossprod(diag_pre_multiply(sqrt(information), turn[:, 1:R]));
  return turn * (sizes .* white_lp(z, quad_form_diag(seen, sqrt(weight) * sizes[1:R]), weight * sizes[1:R] .* (score' * turn[:, 1:R])'));
}`)
	return fmt.Sprintf("waves_lp(%s, sizes%s, %s, %d, %s, %s,\n  %s)", g.Z, id, g.Turn, min(w.Waves, 100), g.Weight, g.Information, g.Score)
}

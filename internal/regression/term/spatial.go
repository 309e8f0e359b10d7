package term

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

func init() { specials["car"] = func() learner { return new(spatial) } }

// spatial is a conditional autoregression over areas. Its effects are fixed patterns,
// the eigenvectors of the graph, times weights that are independent in the prior.
type spatial struct {
	By    string `json:"by"`
	Type  string `json:"type"`
	Areas int    `json:"areas"`

	labels       []string
	patterns     linalg.Matrix // a column for each
	spectrum     []float64     // a number for each
	dual         linalg.Matrix // the transpose of their inverse
	scale, first int           // the positions of the scale and of the effects
}

// spatialTypes has each type's parameter from 0 to 1, if it has one, and the Stan of the sizes
// of the weights for a scale of 1, from that parameter and the spectrum. A precision is one over the square of that.
var spatialTypes = map[string]struct {
	share, sizes string
	intrinsic    bool
	precision    func(share, spectrum float64) float64
}{
	"escar":  {"car", "inv_sqrt(1 - %[1]s * %[2]s)", false, func(share, x float64) float64 { return 1 - share*x }},
	"esicar": {"", "sqrt(%[2]s)", true, intrinsicPrecision},
	"icar":   {"", "sqrt(%[2]s)", true, intrinsicPrecision},
	"bym2":   {"rhocar", "sqrt(1 - %[1]s + %[1]s * %[2]s)", true, func(share, x float64) float64 { return 1 / (1 - share + share*x) }},
}

// intrinsicPrecision leaves the constant pattern to the intercept.
func intrinsicPrecision(_, variance float64) float64 {
	if variance == 0 {
		return 0
	}
	return 1 / variance
}

// Learn implements [learner].
func (s *spatial) Learn(call formula.Special) error {
	g := call.Arguments["gr"]
	*s = spatial{By: g.Text, Type: cmp.Or(call.Arguments["type"].Text, "escar"), Areas: len(g.Levels), labels: g.Levels}
	kind, known := spatialTypes[s.Type]
	if !known {
		return fmt.Errorf("type is one of %s", spell.List(slices.Sorted(maps.Keys(spatialTypes))))
	}
	n := s.Areas
	graph, degrees := linalg.New(n, n), make([]float64, n)
	for i, label := range s.labels {
		for j, x := range call.Arguments["M"].Values[i*n:][:n] {
			if i != j && x != 0 && x != 1 {
				return fmt.Errorf("the matrix has %g for %q and %q; it must have 1 for neighbours, and otherwise 0", x, label, s.labels[j])
			} else if i != j {
				graph.Set(i, j, x)
			}
		}
		if degrees[i] = simd.Sum(graph.Row(i)); degrees[i] == 0 {
			return fmt.Errorf("the area %q has no neighbour; join it to the nearest one", label)
		}
	}
	if s.patterns = linalg.New(n, n); kind.intrinsic {
		s.dual = s.patterns
		return s.decomposeIntrinsic(graph, degrees, kind.share != "")
	}
	// The precision D − αW is D^½ (I − α D^-½ W D^-½) D^½.
	for i := range n {
		for j := range n {
			graph.Row(i)[j] /= math.Sqrt(degrees[i] * degrees[j])
		}
	}
	s.decompose(graph)
	s.dual = s.patterns.Clone()
	for i := range n {
		simd.Affine(s.dual.Row(i), math.Sqrt(degrees[i]), s.dual.Row(i), 0)
		simd.Affine(s.patterns.Row(i), 1/math.Sqrt(degrees[i]), s.patterns.Row(i), 0)
		s.spectrum[i] = min(s.spectrum[i], 1)
	}
	return nil
}

func (s *spatial) decompose(graph linalg.Matrix) {
	var e linalg.Eigen
	e.Factorize(graph) // which is finite
	linalg.Transpose(s.patterns, e.Vectors)
	s.spectrum = e.Values
}

// decomposeIntrinsic finds the variances of the patterns under the precision D − W, but 0 for the
// constant one. Scaled, an area's typical variance is 1 (Riebler et al. 2016, arXiv:1601.01180).
func (s *spatial) decomposeIntrinsic(graph linalg.Matrix, degrees []float64, scaled bool) error {
	simd.Affine(graph.Data, -1, graph.Data, 0)
	for i, d := range degrees {
		graph.Set(i, i, d)
	}
	s.decompose(graph)
	parts := 0
	for k, x := range s.spectrum {
		if s.spectrum[k] = 1 / x; x < 1e-9 {
			s.spectrum[k], parts = 0, parts+1
		}
	}
	if parts > 1 {
		return errors.New(`the areas fall into parts that no neighbours join; join them, or use type = "escar"`)
	}
	if scaled {
		logs, squares := 0.0, make([]float64, s.Areas)
		for i := range s.Areas {
			simd.Mul(squares, s.patterns.Row(i), s.patterns.Row(i))
			logs += math.Log(simd.Dot(squares, s.spectrum))
		}
		simd.Affine(s.spectrum, math.Exp(-logs/float64(s.Areas)), s.spectrum, 0)
	}
	return nil
}

// Variables implements [Term].
func (s *spatial) Variables(at Place, w *Walk) {
	switch w.Stage {
	case Scales:
		s.scale = w.Next()
		w.Add(at.Name("sdcar", s.By), "sdcar"+at.ID)
		if share := spatialTypes[s.Type].share; share != "" {
			w.Add(at.Name(share, s.By), share+at.ID)
		}
	case Details:
		s.first = w.Next()
		w.Each(s.Areas, func(j int) {
			area := s.By + "="
			if s.labels != nil {
				area += s.labels[j]
			}
			w.Add(at.Name("rcar", area), code.Indexed("rcar"+at.ID, j, 0))
		})
	}
}

// Bind implements [Term].
func (s *spatial) Bind(at Place, rows *formula.Predictor, d Draws) (Adder, error) {
	g := rows.Specials[at.Number].Arguments["gr"]
	if len(g.Levels) != s.Areas {
		return nil, ErrShape
	}
	return func(eta []float64, i int) { simd.Axpy(eta, 1, d.Column(s.first+g.Index[i])) }, nil
}

// Declare implements [Term].
func (s *spatial) Declare(at Place, rows *formula.Predictor) Writer {
	w := spatialWriter{s, slots{prior.Positive(at.Name("sdcar", s.By), at.All("sdcar"))}, at, rows.Specials[at.Number]}
	if share := spatialTypes[s.Type].share; share != "" {
		w.slots = append(w.slots, &prior.Slot{Name: at.Name(share, s.By), Classes: []string{at.All(share)}, Upper: 1, Dist: prior.New("beta", 1, 1), Start: 0.5})
	}
	return w
}

type spatialWriter struct {
	*spatial
	slots // the scale, and any share
	at    Place
	call  formula.Special
}

func (w spatialWriter) share() string { return spatialTypes[w.Type].share + w.at.ID }

func (w spatialWriter) Defaults(scale Scale) {
	w.slots[0].FillScale("", defaultWidth*scale.Unit)
	w.slots[0].Start = scale.Unit / 2
}

func (w spatialWriter) Write(p *code.Program) []string {
	if prior.Scalar(p, "sdcar"+w.at.ID, w.slots[0], code.Comment(w.call.Name)); len(w.slots) > 1 {
		prior.Scalar(p, w.share(), w.slots[1], "")
	}
	return nil
}

func (w spatialWriter) Start(start Start) {
	if start.Values["sdcar"+w.at.ID] = stan.Real(start.Scale(w.slots[0])); len(w.slots) > 1 {
		start.Values[w.share()] = stan.Real(w.slots[1].Pick(start.Jitter() / 2))
	}
}

func (w spatialWriter) Effects() Effects {
	sd, index := "sdcar"+w.at.ID, w.call.Arguments["gr"].Index
	return Effects{Place: w.at, Label: w.call.Name, Index: index, Levels: w.Areas, Z: linalg.Wrap(len(index), 1, slices.Repeat([]float64{1}, len(index))),
		Columns: []string{"intercept"}, Scales: w.slots[:1], Name: "rcar" + w.at.ID, Sizes: []string{sd}, Factor: sd, Measure: w.measure}
}

func (w spatialWriter) measure(p *code.Program, g Guide) string {
	id := w.at.ID
	patterns := p.Constants("patterns"+id, w.patterns, " // from the eigenvectors of the graph of neighbours")
	sizes := "sdcar" + id + " * " + fmt.Sprintf(spatialTypes[w.Type].sizes, w.share(), p.Numbers("spectrum"+id, w.spectrum, ""))
	if g.Score == "" {
		return fmt.Sprintf("%s * (%s .* %s)", patterns, sizes, g.Z)
	}
	p.Define(`// Patterns times weights that are normal(0, sizes) in the prior, and are measured from their approximate posterior.
vector areas_lp(vector z, matrix patterns, vector sizes, real weight, vector information, vector score) {
  vector[rows(z)] root = sqrt(1 + weight * square(sizes) .* (information' * square(patterns))');
  vector[rows(z)] u = (z + weight * sizes .* (score' * patterns)' ./ root) ./ root;
  target += std_normal_lpdf(u) - sum(log(root));
  return patterns * (sizes .* u);
}`)
	return fmt.Sprintf("areas_lp(%s, %s, %s, %s, %s,\n  %s)", g.Z, patterns, sizes, g.Weight, g.Information, g.Score)
}

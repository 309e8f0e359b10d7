package term

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/frame"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// A Group is one set of correlated effects.
type Group struct {
	Name    string   `json:"name"`
	Effects []string `json:"effects"`
	Levels  int      `json:"levels"`
	// Link is the ID of (x | ID | g), and Partners the earlier groups that share it.
	Link     string    `json:"link,omitempty"`
	Partners []Partner `json:"partners,omitempty"`
	// Bent means that an effect multiplies a value that the model finds, as in (mo(x) | g).
	Bent bool `json:"bent,omitempty"`
	// Student makes a level's effects a multivariate Student-t.
	Student bool `json:"student,omitempty"`

	// Positions among the variables. R runs through the levels of one effect, then the next.
	SD, Cor, R int `json:"-"`

	labels []string // of the levels; a saved fit has them in its coding
	cross  int      // the position of the correlations with the partners
	df     int      // that of the degrees of freedom
	kin    []*Group // the partners of the same response
}

func newGroup(rows formula.Group) Group {
	return Group{Name: rows.Name, Effects: rows.Effects, Levels: len(rows.Levels), Link: rows.Link, Bent: rows.Products != nil, labels: rows.Levels}
}

// Variables implements [Term].
func (g *Group) Variables(at Place, w *Walk) {
	switch w.Stage {
	case Scales:
		g.SD = w.Next()
		for k, effect := range g.Effects {
			w.Add(at.Name("sd", g.Name, effect), code.Indexed("sd"+at.ID, k))
		}
		g.Cor = w.Next()
		for k := range g.Effects {
			w.Each(k, func(j int) { w.Add(g.corName(at, j, k), code.Indexed("cor"+at.ID, j, k)) })
		}
		g.crossVariables(at, w)
		if g.df = w.Next(); g.Student {
			w.Add(at.Name("df", g.Name, g.Effects[0]), "df"+at.ID)
		}
	case Details:
		g.R = w.Next()
		for k, effect := range g.Effects {
			w.Each(g.Levels, func(j int) {
				level := g.Name + "="
				if g.labels != nil {
					level += g.labels[j]
				}
				w.Add(at.Name("r", level, effect), code.Indexed("r"+at.ID, j, k))
			})
		}
	}
}

func (g *Group) corName(at Place, j, k int) string {
	return at.Name("cor", g.Name, g.Effects[j]+","+g.Effects[k])
}

// Bind implements [Term].
func (g *Group) Bind(at Place, all *formula.Predictor, d Draws) (add Adder, _ error) {
	if all.Groups == nil {
		return add, nil
	}
	weighted, err := g.adder(all.Groups[at.Number], 1, d)
	return func(eta []float64, i int) { weighted(eta, i, 1) }, err
}

// adder returns what adds a multiple of the effects of a row's level. Those of a new level are scaled by size.
func (g *Group) adder(rows formula.Group, size float64, d Draws) (func(eta []float64, row int, weight float64), error) {
	if len(rows.Levels) != g.Levels || len(rows.Effects) != len(g.Effects) {
		return nil, ErrShape
	}
	latest, fresh := -1, Draws{Len: d.Len} // the rows of one new level are often together
	return func(eta []float64, i int, weight float64) {
		level := rows.Index[i]
		if level >= g.Levels && level != latest {
			latest, fresh.Values = level, g.newEffects(d, rows.New[level-g.Levels])
		}
		for e, z := range rows.Z.RawRowView(i) {
			if level < g.Levels {
				simd.Axpy(eta, weight*z, d.Column(g.R+e*g.Levels+level))
			} else {
				simd.Axpy(eta, weight*size*z, fresh.Column(e))
			}
		}
	}, nil
}

// newEffects draws the effects of a level that was not fitted, one set for each
// draw. They depend on the seed and the label alone, so a group can draw its kin's again.
func (g *Group) newEffects(d Draws, label string) []float64 {
	key := fnv.New64a()
	_, _ = key.Write([]byte(label))
	var rngs []*rand.Rand // of each effect
	var correlations [][][]float64
	add := func(each *Group, response int, of Draws) {
		rng := seeded.Rand(d.Seed^key.Sum64(), uint64(response)<<32+uint64(each.SD))
		for k := range each.Effects {
			var columns [][]float64
			for all := each.AllCorrelations(k); len(columns) < len(rngs); {
				columns = append(columns, of.Column(all[len(all)-len(rngs)+len(columns)]))
			}
			rngs, correlations = append(rngs, rng), append(correlations, columns)
		}
	}
	for response, earlier := range d.Earlier {
		linked(earlier.Parts, func(_ *Part, other *Group) {
			if g.LinkedTo(other) {
				add(other, response, earlier.Draws)
			}
		})
	}
	for _, each := range append(slices.Clone(g.kin), g) {
		add(each, len(d.Earlier), d)
	}
	all, q := len(rngs), len(g.Effects)
	effects, z, root := make([]float64, q*d.Len), make([]float64, all), linalg.New(all, all)
	for s := 0; s < d.Len && d.Len > 1; s++ { // a point estimate has only the mean
		for k, rng := range rngs {
			if z[k] = -z[k]; s%2 == 0 { // opposite pairs keep the noise out of the mean
				z[k] = rng.NormFloat64()
			}
			for j, x := range correlations[k] {
				root.Set(j, k, x[s])
			}
			root.Set(k, k, 1+1e-15)
		}
		linalg.Cholesky(root)
		stretch := 1.0
		if g.Student {
			stretch = math.Sqrt(d.Column(g.df)[s] / distuv.ChiSquared{K: d.Column(g.df)[s], Src: rngs[0]}.Rand())
		}
		for k := range q {
			for j := range all - q + k + 1 {
				effects[k*d.Len+s] += stretch * d.Column(g.SD + k)[s] * root.At(j, all-q+k) * z[j]
			}
		}
	}
	return effects
}

// Declare implements [Term].
func (g *Group) Declare(at Place, rows *formula.Predictor) Writer {
	return g.writer(at, &rows.Groups[at.Number])
}

func (g *Group) writer(at Place, rows *formula.Group) *groupWriter {
	w := &groupWriter{group: g, at: at, rows: rows}
	for _, effect := range g.Effects {
		w.sd = append(w.sd, prior.Positive(at.Name("sd", g.Name, effect), at.Name("sd", g.Name), at.All("sd")))
	}
	if len(g.Effects) > 1 {
		w.cor = Correlation(at.Name("cor", g.Name), at.All("cor"))
		if len(g.Effects) == 2 {
			w.cor.Classes = []string{g.corName(at, 0, 1), at.All("cor")}
		}
	}
	return w
}

type groupWriter struct {
	group *Group
	at    Place
	rows  *formula.Group
	sd    []*prior.Slot
	cor   *prior.Slot // nil for a single effect
	link  *link       // nil unless it is correlated with another
	frame.Group
}

func (g *groupWriter) Slots() []*prior.Slot {
	if g.cor == nil {
		return g.sd
	}
	return append(slices.Clone(g.sd), g.cor)
}

func (g *groupWriter) Defaults(scale Scale) {
	g.Group = frame.NewGroup(g.rows.Z, scale.Shares, slices.ContainsFunc(g.Slots(), (*prior.Slot).Given))
	where := ""
	if g.Undo.Rows > 0 {
		where = "with each column centred on those before it"
	}
	for k, s := range g.sd {
		s.FillScale(where, scale.Unit*g.Reach[k])
	}
	if g.cor != nil && (g.link == nil || where != "") {
		g.cor.Fill(where, prior.LKJ, 1)
	}
}

// sampled returns the program's name for sd or r as they are sampled, which is
// not always as they are shown.
func (g *groupWriter) sampled(base string) string {
	if g.Undo.Rows > 0 {
		base += "_centred"
	}
	return base + g.at.ID
}

func (g *groupWriter) Effects() Effects {
	e := Effects{Place: g.at, Label: g.rows.Name, Index: g.rows.Index, Levels: g.group.Levels, Z: g.Z, Columns: g.rows.Effects, Scales: g.sd, Name: g.sampled("r")}
	for k := range g.sd {
		e.Sizes = append(e.Sizes, code.Indexed(g.sampled("sd"), k))
	}
	if e.Factor = e.Sizes[0]; g.link != nil {
		g.condition(&e)
	} else if g.cor != nil {
		e.Factor = fmt.Sprintf("diag_pre_multiply(%s, L%s)", g.sampled("sd"), g.at.ID)
	}
	return e
}

func (g *groupWriter) Write(p *code.Program) []string {
	id, q, e := g.at.ID, len(g.sd), g.Effects()
	prior.Vector(p, g.sampled("sd"), g.sd, code.Comment(append([]string{e.Label}, e.Columns...)...))
	if g.Undo.Rows > 0 {
		undo := p.Constants("undo"+id, g.Undo, " // from the effects of the centred columns to those as written")
		p.Generated.Add("matrix[%d, %d] r%s = %s * %s';", e.Levels, q, id, e.Name, undo)
	}
	for _, v := range g.rows.Products {
		effects := e.Name
		if g.Undo.Rows > 0 {
			effects = fmt.Sprintf("(%s * undo%s')", e.Name, id)
		}
		p.Predictors.Add("vector[N] %s = %s[level%s, %d];", slopeName(id, v), effects, g.at.DataID, v.Effect+1)
	}
	switch {
	case g.link != nil:
		g.writeLinked(p)
	case g.Undo.Rows > 0:
		WriteFactor(p, "L"+id, q, g.cor)
		p.Generated.Add("matrix[%d, %[1]d] cov%s = tcrossprod(undo%[2]s * %s);", q, id, e.Factor)
		p.Generated.Add("vector[%d] sd%s = sqrt(diagonal(cov%[2]s));", q, id)
		p.Generated.Add("matrix[%d, %[1]d] cor%s = cov%[2]s ./ (sd%[2]s * sd%[2]s');", q, id)
	case g.cor != nil:
		WriteFactor(p, "L"+id, q, g.cor)
		p.Generated.Add("matrix[%d, %[1]d] cor%s = multiply_lower_tri_self_transpose(L%[2]s);", q, id)
	}
	return nil
}

// slopeName is the Stan of what a group adds to the coefficient of a product, in each row.
func slopeName(id string, v formula.Varying) string { return fmt.Sprintf("slope%s_%d", id, v.Effect+1) }

// ByLevel returns what each effect of a row's level adds to it.
func (e Effects) ByLevel(p *code.Program) (summands []string) {
	level := p.Datum(fmt.Sprintf("array[N] int<lower=1, upper=%d>", e.Levels), "level"+e.DataID, code.Ints(e.Index, p.Rows, 1), code.Comment(e.Label))
	for k, column := range e.Columns {
		summand := fmt.Sprintf("%s[%s, %d]", e.Name, level, k+1)
		if z := mat.Col(nil, k, e.Z.Dense()); len(e.Columns) > 1 && slices.Min(z) == 0 && slices.Max(z) == 0 {
			continue
		} else if slices.Min(z) != 1 || slices.Max(z) != 1 {
			summand += " .* " + p.Column(fmt.Sprintf("Z%s_%d", e.ID, k+1), z, code.Comment(column))
		}
		summands = append(summands, summand)
	}
	return summands
}

func (g *groupWriter) Start(start Start) {
	var sd []float64
	for _, s := range g.sd {
		sd = append(sd, start.Scale(s))
	}
	start.Values[g.sampled("sd")] = stan.Reals(sd)
}

// Pictured is the most variables whose priors are drawn.
const Pictured = 30

// DrawPrior draws the scales and correlations. The rows of an LKJ factor are
// independent (Lewandowski, Kurowicka and Joe 2009): row k, from 0, is k standard
// normals and a chi with 2η + q − 1 − k degrees of freedom, scaled to length 1.
func (g *groupWriter) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	q, all := len(g.sd), len(g.sd)
	if g.link != nil {
		all = g.link.size
	}
	for _, s := range g.sd {
		drawn[s.Name] = s.Draws(rng)
	}
	for i := 0; i < prior.SampleSize && q > 1 && q < Pictured; i++ {
		factor := linalg.New(q, q)
		for k := range q {
			row := factor.Row(k)
			for j := range k {
				row[j] = rng.NormFloat64()
			}
			row[k] = math.Sqrt(distuv.ChiSquared{K: 2*g.cor.Args[0] + float64(all-1-k), Src: rng}.Rand())
			floats.Scale(drawn[g.sd[k].Name][i]/floats.Norm(row, 2), row)
		}
		if g.Undo.Rows > 0 {
			factor = frame.Product(g.Undo, factor)
		}
		for k, s := range g.sd {
			drawn[s.Name][i] = floats.Norm(factor.Row(k), 2)
			for j := range k {
				name := g.group.corName(g.at, j, k)
				drawn[name] = append(drawn[name], simd.Dot(factor.Row(j), factor.Row(k))/(drawn[s.Name][i]*drawn[g.sd[j].Name][i]))
			}
		}
	}
}

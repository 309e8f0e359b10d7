package term

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/frame"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// A Structured is a group term whose levels have a known covariance, whose rows
// belong to several levels, or whose effects are Student-t. Its variables are those of a [Group].
type Structured struct {
	Group
	// Size is the root of a level's mean variance in the known covariance, or 1. A
	// level that the matrix lacks has that, and is unrelated to the others.
	Size float64 `json:"size"`
	// Thresholds, if it is not 0, is the number of its members, which each move one as cs() does.
	Thresholds int `json:"thresholds,omitempty"`

	root linalg.Matrix // the lower Cholesky factor of the covariance, or empty
}

func newStructured(rows formula.Structured) (Structured, error) {
	s := Structured{Group: newGroup(rows.Group), Size: 1}
	if rows.Specific {
		s.Thresholds = len(rows.Members)
	}
	if s.Student = rows.Student; rows.Covariance == nil {
		return s, nil
	}
	upper := linalg.Of(rows.Covariance).Clone()
	if !linalg.Cholesky(upper) {
		return s, fmt.Errorf("the covariance of %s is not positive definite; check it, and merge any levels that it makes identical", rows.Name)
	}
	s.Size, s.root = math.Sqrt(mat.Trace(rows.Covariance)/float64(s.Levels)), linalg.Of(mat.DenseCopyOf(upper.Dense().T()))
	return s, nil
}

// Bind implements [Term].
func (s *Structured) Bind(at Place, all *formula.Predictor, d Draws) (add Adder, _ error) {
	members, err := s.members(at.Number, all, d)
	if members == nil || s.Thresholds > 0 {
		return add, err
	}
	return func(eta []float64, i int) {
		for _, add := range members {
			add(eta, i)
		}
	}, nil
}

// members returns what each adds, if the rows have group terms.
func (s *Structured) members(number int, all *formula.Predictor, d Draws) (adders []Adder, _ error) {
	if all.Structured == nil {
		return nil, nil
	}
	rows := all.Structured[number]
	if s.Thresholds > 0 && s.Thresholds != len(rows.Members) {
		return nil, ErrShape
	}
	for _, m := range rows.Members {
		rows.Index, rows.Z = m.Index, m.Z
		add, err := s.adder(rows.Group, s.Size, d)
		if err != nil {
			return nil, err
		}
		adders = append(adders, func(eta []float64, i int) { add(eta, i, m.Weights[i]) })
	}
	return adders, nil
}

// mostDense is the most rows × levels for which several memberships are written as one dense matrix.
const mostDense = 100_000

// Declare implements [Term].
func (s *Structured) Declare(at Place, all *formula.Predictor) Writer {
	rows := &all.Structured[at.Number]
	w := structuredWriter{s.writer(at, &rows.Group), s, rows.Members}
	if s.Student {
		return unguidedWriter{w, w, slots{{Name: at.Name("df", s.Name, s.Effects[0]), Classes: []string{at.Name("df", s.Name), at.All("df")}, Lower: 1, Upper: math.Inf(1), Dist: prior.New("gamma", 2, 0.1), Start: 10}}}
	} else if len(s.Effects) > 1 || s.Link != "" || s.Thresholds > 0 || s.root.Rows == 0 && len(rows.Members[0].Index)*s.Levels > mostDense {
		return unguidedWriter{w, w, nil}
	}
	basis := linalg.New(len(rows.Members[0].Index), s.Levels)
	for _, m := range rows.Members {
		for i, level := range m.Index {
			if x := m.Weights[i] * m.Z.At(i, 0); s.root.Rows > 0 {
				simd.Axpy(basis.Row(i), x, s.root.Row(level))
			} else {
				basis.Row(i)[level] += x
			}
		}
	}
	return basisWriter{w, basis}
}

type structuredWriter struct {
	*groupWriter
	saved   *Structured
	members []formula.Member
}

func (w structuredWriter) Defaults(scale Scale) {
	if scale.Unit /= w.saved.Size; w.saved.Thresholds == 0 {
		w.groupWriter.Defaults(scale)
		return
	}
	each := len(w.sd) / w.saved.Thresholds // the first member has the columns first
	for k, s := range w.sd {
		x := mat.Col(nil, k%each, w.rows.Z)
		s.FillScale("", scale.Unit/cmp.Or(floats.Norm(x, 2)/math.Sqrt(float64(len(x))), 1))
	}
	w.Z = linalg.Of(w.rows.Z)
}

// related returns the Stan of effects that have the known covariance, from independent ones.
func (w structuredWriter) related(p *code.Program, independent string) string {
	if w.saved.root.Rows == 0 {
		return independent
	}
	return p.Constants("relation"+w.at.DataID, w.saved.root, " // the Cholesky factor of the levels' covariance") + " * " + independent
}

// A basisWriter has one effect for each level, so it is independent weights on a basis, as a smooth is.
type basisWriter struct {
	structuredWriter
	basis linalg.Matrix
}

func (w basisWriter) Effects() Effects {
	e := w.groupWriter.Effects()
	e.Index, e.Columns, e.Z, e.Name = nil, nil, w.basis, "u"+w.at.ID
	return e
}

func (w basisWriter) finish(p *code.Program) {
	p.Generated.Add("matrix[%d, 1] r%s = to_matrix(%s);", w.saved.Levels, w.at.ID, w.related(p, "u"+w.at.ID))
}

// An unguidedWriter declares its effects itself, as standard normals times their scales.
type unguidedWriter struct {
	Writer // hides Effects
	s      structuredWriter
	df     slots // if they are Student-t
}

func (u unguidedWriter) Slots() []*prior.Slot { return slices.Concat(u.s.Slots(), u.df) }

func (u unguidedWriter) Start(start Start) {
	u.s.Start(start)
	for _, df := range u.df {
		start.Values["df"+u.s.at.ID] = stan.Real(df.Pick(start.Jitter()))
	}
}

func (u unguidedWriter) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	u.s.DrawPrior(drawn, rng)
	u.df.DrawPrior(drawn, rng)
}

func (u unguidedWriter) Write(p *code.Program) (summands []string) {
	w, e := u.s, u.s.Effects()
	w.Write(p)
	id, shape := w.at.ID, fmt.Sprintf("matrix[%d, %d]", e.Levels, len(e.Scales))
	if len(e.Scales) > 1 {
		e.Factor += "'"
	}
	p.Parameters.Add("%s z%s;", shape, id)
	if e.Mean != "" {
		e.Factor += " + " + e.Mean
	}
	p.Transformed.Add("%s %s = %s * %s;", shape, e.Name, w.related(p, "z"+id), e.Factor)
	if u.df == nil {
		p.Priors.Add("target += std_normal_lpdf(to_vector(z%s));", id)
	} else {
		prior.Scalar(p, "df"+id, u.df[0], "")
		p.Priors.Add("for (n in 1:%d) target += multi_student_t_cholesky_lpdf(z%s[n] | df%[2]s, rep_row_vector(0, %d), identity_matrix(%[3]d));", e.Levels, id, len(e.Scales))
	}
	var specific []string
	for k, m := range w.members {
		each := e
		each.ID, each.DataID = fmt.Sprint(id, "_", k+1), fmt.Sprint(e.DataID, "_", k+1)
		if each.Index, each.Z = m.Index, linalg.Of(m.Z).Clone(); w.Undo.Rows > 0 {
			each.Z = frame.Product(each.Z, w.Undo)
		}
		for i, weight := range m.Weights {
			simd.Affine(each.Z.Row(i), weight, each.Z.Row(i), 0)
		}
		if own := each.ByLevel(p); w.saved.Thresholds == 0 {
			summands = append(summands, own...)
		} else {
			specific = append(specific, "("+cmp.Or(strings.Join(own, " + "), "rep_vector(0, N)")+")'")
		}
	}
	if specific != nil {
		p.Predictors.Add("matrix[N, %d] specific%s = [%s]';", len(specific), id, strings.Join(specific, ",\n  "))
	}
	return summands
}

// CheckIntegrable refuses a point estimate of a sum with effects that the model cannot integrate out.
func (s *Sum) CheckIntegrable() error {
	for _, w := range s.others {
		if _, unguided := w.(unguidedWriter); unguided {
			return errors.New("a point estimate cannot integrate out Student-t effects, correlated ones of gr(cov = ) or mm(), or those of a large mm(); use the default sampler")
		} else if g, ok := w.(*groupWriter); ok && g.group.Bent {
			return errors.New("a point estimate cannot integrate out the group effects of mo() or me(); use the default sampler")
		}
	}
	return nil
}

// Finish writes what must follow the declaration of the [Sum.Effects].
func (s *Sum) Finish(p *code.Program) {
	for _, w := range s.others {
		if b, ok := w.(basisWriter); ok {
			b.finish(p)
		}
	}
}

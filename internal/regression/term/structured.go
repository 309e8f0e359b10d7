package term

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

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

	root linalg.Matrix // the lower Cholesky factor of the covariance, or empty
}

func newStructured(rows formula.Structured) (Structured, error) {
	s := Structured{Group: newGroup(rows.Group), Size: 1}
	s.Bent = slices.ContainsFunc(rows.Members, func(m formula.Member) bool { return !mat.Equal(m.Z, rows.Z) })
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
func (s *Structured) Bind(at Place, all *formula.Predictor, d Draws) (add Adder, err error) {
	if all.Structured == nil {
		return add, nil
	}
	rows := all.Structured[at.Number]
	adders := make([]func(eta []float64, row int, weight float64), len(rows.Members))
	for k, m := range rows.Members {
		rows.Index, rows.Z = m.Index, m.Z
		if adders[k], err = s.adder(rows.Group, s.Size, d); err != nil {
			return nil, err
		}
	}
	return func(eta []float64, i int) {
		for k, add := range adders {
			add(eta, i, rows.Members[k].Weights[i])
		}
	}, nil
}

// mostDense is the most rows × levels for which several memberships are written as one dense matrix.
const mostDense = 100_000

// Declare implements [Term].
func (s *Structured) Declare(at Place, all *formula.Predictor) Writer {
	rows := &all.Structured[at.Number]
	w := structuredWriter{s.writer(at, &rows.Group), s, rows.Members}
	if s.Student {
		return unguidedWriter{w, w, slots{{Name: at.Name("df", s.Name, s.Effects[0]), Classes: []string{at.Name("df", s.Name), at.All("df")}, Lower: 1, Upper: math.Inf(1), Dist: prior.New("gamma", 2, 0.1), Start: 10}}}
	} else if len(s.Effects) > 1 || s.Link != "" || s.root.Rows == 0 && len(rows.Members[0].Index)*s.Levels > mostDense {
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
	scale.Unit /= w.saved.Size
	w.groupWriter.Defaults(scale)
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
	for k, m := range w.members {
		each := e
		each.ID, each.DataID = fmt.Sprint(id, "_", k+1), fmt.Sprint(e.DataID, "_", k+1)
		if each.Index, each.Z = m.Index, linalg.Of(m.Z).Clone(); w.Undo.Rows > 0 {
			each.Z = frame.Product(each.Z, w.Undo)
		}
		for i, weight := range m.Weights {
			simd.Affine(each.Z.Row(i), weight, each.Z.Row(i), 0)
		}
		summands = append(summands, each.ByLevel(p)...)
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

// Irregular reports whether new groups add to the part anything but the normal that [Covariance] gives.
func (p Part) Irregular() bool {
	return p.Bent() || slices.ContainsFunc(p.Structured, func(s Structured) bool { return s.Bent || s.Student || len(s.kin) > 0 })
}

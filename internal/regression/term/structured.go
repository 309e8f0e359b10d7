package term

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
)

// A Structured is a group term whose levels have a known covariance, or whose rows
// belong to several levels. Its variables are those of a [Group].
type Structured struct {
	Group
	// Size is the root of a level's mean variance in the known covariance, or 1. A
	// level that the matrix lacks has that, and is unrelated to the others.
	Size float64 `json:"size"`

	root linalg.Matrix // the lower Cholesky factor of the covariance, or empty
}

func newStructured(rows formula.Structured) (Structured, error) {
	s := Structured{Group: newGroup(rows.Group), Size: 1}
	if rows.Covariance == nil {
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
		rows.Index = m.Index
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
	if len(s.Effects) > 1 || s.root.Rows == 0 && len(rows.Members[0].Index)*s.Levels > mostDense {
		return unguidedWriter{w, w}
	}
	basis := linalg.New(len(rows.Members[0].Index), s.Levels)
	for _, m := range rows.Members {
		for i, level := range m.Index {
			if x := m.Weights[i] * rows.Z.At(i, 0); s.root.Rows > 0 {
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
}

func (u unguidedWriter) Write(p *code.Program) (summands []string) {
	w, e := u.s, u.s.Effects()
	w.Write(p)
	id, shape := w.at.ID, fmt.Sprintf("matrix[%d, %d]", e.Levels, len(e.Scales))
	if len(e.Scales) > 1 {
		e.Factor += "'"
	}
	p.Parameters.Add("%s z%s;", shape, id)
	p.Transformed.Add("%s %s = %s * %s;", shape, e.Name, w.related(p, "z"+id), e.Factor)
	p.Priors.Add("target += std_normal_lpdf(to_vector(z%s));", id)
	for k, m := range w.members {
		each := e
		each.ID, each.DataID = fmt.Sprint(id, "_", k+1), fmt.Sprint(e.DataID, "_", k+1)
		each.Index, each.Z = m.Index, e.Z.Clone()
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
			return errors.New("a point estimate cannot integrate out correlated effects of gr(cov = ) or mm(), nor those of a large mm(); use the default sampler")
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

// Package kernel describes the covariance functions of Gaussian processes,
// kernel ridge regression and support vector machines.
//
// A kernel is written as an expression, such as "rbf + periodic * matern32", of
// sums, products, brackets, positive numbers and these, where r = ‖x − x′‖/length:
//
//	linear                             x·x′
//	polynomial(degree, gamma, offset)  (gamma·x·x′ + offset)^degree; the degree is 3 unless given
//	rbf(length)                        exp(−r²/2), or with gamma instead exp(−gamma·‖x − x′‖²)
//	matern12(length)                   exp(−r)
//	matern32(length)                   (1 + s)·exp(−s), where s = √3·r
//	matern52(length)                   (1 + s + s²/3)·exp(−s), where s = √5·r
//	rq(length, alpha)                  (1 + r²/(2·alpha))^−alpha, the rational quadratic
//	periodic(length, period)           exp(−2 Σⱼ sin²(π(xⱼ − x′ⱼ)/period)/length²)
//	constant                           a number to be learnt
//
// Arguments are named. One given as length=5 is fixed, one given as length~5 is
// learnt from that start, and one left out is learnt from a start that suits the
// data. Likewise the factor in 2 * rbf is fixed, and that in ~2 * rbf is learnt.
// Each column has a length of its own in rbf(ard) and in rbf(length=[1, 2.5]).
//
// Every such expression is positive semidefinite, and [Parse] refuses what might
// not be. [Check] tests any other function.
package kernel

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/covar"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
)

// ErrIndefinite is wrapped by the error for a function that is not positive
// semidefinite, and so is not a kernel.
var ErrIndefinite = covar.ErrIndefinite

// A Kernel is a valid expression. The zero value leaves the choice to the model.
type Kernel struct{ text string }

// Parse reads an expression of at most 200 kernels and numbers, whose brackets
// nest at most 20 deep.
func Parse(expression string) (Kernel, error) {
	e, err := covar.Parse(expression)
	if err != nil {
		return Kernel{}, err
	}
	return Kernel{e.String()}, nil
}

// MustParse is [Parse] for an expression known to be valid. It panics otherwise.
func MustParse(expression string) Kernel {
	k, err := Parse(expression)
	if err != nil {
		panic(err)
	}
	return k
}

// String returns the expression, with its numbers in full.
func (k Kernel) String() string { return k.text }

// MarshalText implements [encoding.TextMarshaler].
func (k Kernel) MarshalText() ([]byte, error) { return []byte(k.text), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Kernel) UnmarshalText(text []byte) (err error) {
	if *k = (Kernel{}); len(text) > 0 {
		*k, err = Parse(string(text))
	}
	return err
}

// Matrix returns the kernel of each row of x with each row of y. The expression
// must give every parameter a value, as that of a fitted model does.
func (k Kernel) Matrix(x, y mat.Matrix) (*mat.Dense, error) {
	a, err := vet.Matrix(x)
	if err != nil {
		return nil, err
	}
	b, err := vet.Matrix(y)
	if err != nil {
		return nil, err
	}
	rows, p := a.Dims()
	cols, q := b.Dims()
	if p != q {
		return nil, fmt.Errorf("the matrices have %d and %d columns; a kernel compares rows of one length", p, q)
	}
	v, err := covar.Ready(k.text, p)
	if err != nil {
		return nil, err
	}
	if err := memory.Afford(float64(rows)*float64(cols), fmt.Sprintf("a kernel matrix of %d × %d", rows, cols), "take fewer rows at a time"); err != nil {
		return nil, err
	}
	gram := linalg.New(rows, cols)
	v.Cross(gram, linalg.Of(a), linalg.Tiles(linalg.Of(b)))
	if !finite.All(gram.Data) {
		return nil, covar.ErrOverflow
	}
	return gram.Dense(), nil
}

// Check returns an error that wraps [ErrIndefinite] unless the matrix of k on the
// rows of x is symmetric and, but for rounding, has no negative eigenvalue. It
// can prove that k is not a kernel, but never that it is.
func Check(k func(x, y []float64) float64, x mat.Matrix) error {
	d, err := vet.Matrix(x)
	if err != nil {
		return err
	}
	n, _ := d.Dims()
	if err := memory.Afford(2*float64(n)*float64(n), fmt.Sprintf("checking a kernel on %d rows", n), "check a sample of them"); err != nil {
		return err
	}
	gram := mat.NewDense(n, n, nil)
	gram.Apply(func(i, j int, _ float64) float64 { return k(d.RawRowView(i), d.RawRowView(j)) }, gram)
	if _, err := vet.Matrix(gram); err != nil {
		return fmt.Errorf("in the kernel's matrix, %w", err)
	}
	tolerance := 1e-13 * mat.Norm(gram, math.Inf(1))
	for i := range n {
		for j := range i {
			if a, b := gram.At(i, j), gram.At(j, i); math.Abs(a-b) > tolerance {
				return fmt.Errorf("the function is %w: it gives rows %d and %d %g one way and %g the other; a kernel is symmetric", ErrIndefinite, j+1, i+1, b, a)
			}
		}
	}
	var e linalg.Eigen
	if !e.FactorizeValues(linalg.Of(gram)) || e.Values[n-1] < -tolerance {
		return fmt.Errorf("the function is %w: its matrix on these rows has the eigenvalue %.4g; build it from sums and products of kernels", ErrIndefinite, e.Values[n-1])
	}
	return nil
}

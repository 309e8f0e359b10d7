package library

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// Stan leaves the sign, or the phase, of an eigenvector or a singular vector
// open. Here the first element of each eigenvector and of each column of V is
// real and not negative.

func init() { later(defineDecompositions) }

func defineDecompositions() {
	for name, thin := range map[string]bool{"qr": false, "qr_thin": true} {
		define(name, tupleOf(tMatrix, tMatrix), params(tMatrix), func(c *Call, a []value.Value) value.Value {
			f := c.qr(matOf(a[0]), thin)
			return value.OfTuple(f.q(c).value(), f.r(c).value())
		})
		defineOnMatrix(name+"_Q", tMatrix, func(c *Call, a mat) mat { return c.qr(a, thin).q(c) })
		defineOnMatrix(name+"_R", tMatrix, func(c *Call, a mat) mat { return c.qr(a, thin).r(c) })
	}
	defineFields("eigendecompose_sym", tupleOf(tMatrix, tVector), params(tMatrix), func(c *Call, a []value.Value) value.Value {
		m := matOf(a[0])
		c.checkSymmetric("the matrix", m)
		n := m.rows
		out := c.Run(eigenBlock{n}, n*n+n, m.v)
		return value.OfTuple(value.Of(value.Matrix, out[:n*n:n*n], n, n), value.Of(value.Vector, out[n*n:], n))
	}, "eigenvectors_sym", "eigenvalues_sym")
	defineFields("svd", tupleOf(tMatrix, tVector, tMatrix), params(tMatrix), func(c *Call, a []value.Value) value.Value {
		u, s, v := c.svd(matOf(a[0]))
		return value.OfTuple(u.value(), columnOf(s).as(value.Vector), v.value())
	}, "svd_U", "singular_values", "svd_V")
	defineOnMatrix("generalized_inverse", tMatrix, (*Call).pseudoInverse)
}

// A householder is a QR factorisation in which R's diagonal is not negative.
type householder struct {
	upper   mat           // R before its signs are set, with rubbish below the diagonal
	normals [][]graph.Val // of the reflections, each of length √2
	signs   []graph.Val
	inner   int // the columns of Q
}

func (c *Call) qr(a mat, thin bool) householder {
	a.v = slices.Clone(a.v)
	f := householder{upper: a, inner: a.rows}
	if thin {
		f.inner = min(a.rows, a.cols)
	}
	for j := range min(a.rows, a.cols) {
		x := a.col(j)[j:]
		length := c.Sqrt(c.Dot(x, x))
		sign := c.Select(c.Less(x[0], graph.Val{}), graph.Const(-1), graph.One)
		x[0] = c.Add(x[0], c.Mul(sign, length))
		scale := c.Select(length, c.Inv(c.Sqrt(c.Mul(length, c.Abs(x[0])))), graph.Val{})
		normal := mapVals(x, func(v graph.Val) graph.Val { return c.Mul(scale, v) })
		for k := j + 1; k < a.cols; k++ {
			c.reflect(a.col(k)[j:], normal)
		}
		x[0] = c.Neg(c.Mul(sign, length))
		f.normals, f.signs = append(f.normals, normal), append(f.signs, c.Neg(sign))
	}
	return f
}

func (c *Call) reflect(x, normal []graph.Val) {
	along := c.Dot(x, normal)
	for i, v := range normal {
		x[i] = c.Sub(x[i], c.Mul(along, v))
	}
}

func (f householder) r(c *Call) mat {
	return c.tabulate(f.inner, f.upper.cols, func(i, j int) graph.Val {
		if i > j {
			return graph.Val{}
		}
		return c.Mul(f.signs[i], f.upper.at(i, j))
	})
}

func (f householder) q(c *Call) mat {
	q := c.newMat(f.upper.rows, f.inner)
	for k := range q.cols {
		q.set(k, k, graph.One)
		if k < len(f.signs) {
			q.set(k, k, f.signs[k])
		}
		for j := min(k, len(f.normals)-1); j >= 0; j-- {
			c.reflect(q.col(k)[j:], f.normals[j])
		}
	}
	return q
}

var errNotFinite = errors.New("the matrix is not finite")

// An eigenBlock gives a symmetric matrix's eigenvectors and then its
// eigenvalues, least first.
type eigenBlock struct{ n int }

func (b eigenBlock) Cost() float64 { return float64(b.n*b.n) * (50 + float64(b.n)) }

func (b eigenBlock) NewKernel() graph.Kernel { return &eigenKernel{n: b.n} }

type eigenKernel struct {
	n           int
	eigen       linalg.Eigen
	inner, half []float64
}

func (k *eigenKernel) Forward(out, in []float64) error {
	n := k.n
	if !k.eigen.Factorize(linalg.Wrap(n, n, in)) {
		return errNotFinite
	}
	for j := range n {
		vector := k.eigen.Vectors.Row(n - 1 - j)
		simd.Affine(out[j*n:][:n], math.Copysign(1, vector[0]), vector, 0)
		out[n*n+j] = k.eigen.Values[n-1-j]
	}
	return nil
}

// over is x / y, but 0 whenever x is, so that a tie between values matters only
// to those who use their vectors.
func over(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x / y
}

// Backward uses Ā = V (diag λ̄ + F ∘ VᵀV̄) Vᵀ with Fᵢⱼ = 1 / (λⱼ − λᵢ), made symmetric.
func (k *eigenKernel) Backward(inAdj, outAdj, _, out []float64) {
	n := k.n
	inner, half, values := sized(&k.inner, n*n), sized(&k.half, n*n), out[n*n:]
	clear(inner)
	clear(half)
	addTProduct(inner, 1, out, outAdj, n, n, n)
	for j := range n {
		for i := range j {
			x := over(inner[j*n+i]-inner[i*n+j], 2*(values[j]-values[i]))
			inner[j*n+i], inner[i*n+j] = x, x
		}
		inner[j*n+j] = outAdj[n*n+j]
	}
	addProduct(half, 1, out, inner, n, n, n)
	addProductT(inAdj, 1, half, out, n, n, n)
}

// svd returns the thin decomposition a = u diag(s) vᵀ, with s falling.
func (c *Call) svd(a mat) (u mat, s []graph.Val, v mat) {
	m, n, k := a.rows, a.cols, min(a.rows, a.cols)
	if k == 0 {
		return mat{}, nil, mat{}
	}
	out := c.Run(svdBlock{m, n, k}, (m+n+1)*k, a.v)
	return mat{m, k, slices.Clip(out[:m*k])}, out[(m+n)*k:], mat{n, k, slices.Clip(out[m*k : (m+n)*k])}
}

// An svdBlock gives U, V and the k singular values of an m × n matrix.
type svdBlock struct{ m, n, k int }

func (b svdBlock) Cost() float64 { return float64(b.m*b.n) * (100 + 8*float64(b.k)) }

func (b svdBlock) NewKernel() graph.Kernel { return &svdKernel{svdBlock: b} }

type svdKernel struct {
	svdBlock
	a, vt, work, left, right, side []float64
}

func (b svdBlock) split(x []float64) (u, v, s []float64) {
	return x[:b.m*b.k], x[b.m*b.k:][:b.n*b.k], x[(b.m+b.n)*b.k:]
}

// Forward hands LAPACK, which reads by rows, the transpose.
func (f *svdKernel) Forward(out, in []float64) error {
	if !finite.All(in) {
		return errNotFinite
	}
	m, n, k := f.m, f.n, f.k
	u, v, s := f.split(out)
	a, vt := sized(&f.a, m*n), sized(&f.vt, n*k)
	copy(a, in)
	factorize := func(work []float64, size int) bool {
		return gonum.Implementation{}.Dgesvd(lapack.SVDStore, lapack.SVDStore, n, m, a, m, s, vt, k, u, m, work, size)
	}
	if f.work == nil {
		factorize(sized(&f.work, 1), -1)
		f.work = make([]float64, int(f.work[0]))
	}
	if !factorize(f.work, len(f.work)) {
		return errNoConvergence
	}
	transposeInto(v, vt, k, n)
	for j := range k {
		sign := math.Copysign(1, v[j*n])
		simd.Affine(u[j*m:][:m], sign, u[j*m:], 0)
		simd.Affine(v[j*n:][:n], sign, v[j*n:], 0)
	}
	return nil
}

// Backward follows Townsend (2016), "Differentiating the singular value decomposition".
func (f *svdKernel) Backward(inAdj, outAdj, _, out []float64) {
	m, n, k := f.m, f.n, f.k
	u, v, s := f.split(out)
	uAdj, vAdj, sAdj := f.split(outAdj)
	left, right := sized(&f.left, k*k), sized(&f.right, k*k)
	// outside gives (I − W Wᵀ) W̄ S⁻¹, and stores Wᵀ W̄ in inner.
	outside := func(inner, w, wAdj []float64, rows int) []float64 {
		side := sized(&f.side, rows*k)
		clear(inner)
		clear(side)
		addTProduct(inner, 1, w, wAdj, k, rows, k)
		if rows > k {
			copy(side, wAdj)
			addProduct(side, -1, w, inner, rows, k, k)
			for i, x := range side {
				side[i] = over(x, s[i/rows])
			}
		}
		return side
	}
	addProductT(inAdj, 1, u, outside(right, v, vAdj, n), m, k, n)
	side := outside(left, u, uAdj, m)
	for j := range k {
		for i := range j {
			gap := (s[j] - s[i]) * (s[j] + s[i])
			a, b := left[j*k+i]-left[i*k+j], right[j*k+i]-right[i*k+j]
			left[j*k+i], left[i*k+j] = over(a*s[j]+b*s[i], gap), over(a*s[i]+b*s[j], gap)
		}
		left[j*k+j] = sAdj[j]
	}
	addProduct(side, 1, u, left, m, k, k)
	addProductT(inAdj, 1, side, v, m, k, n)
}

var frozenFunc = graph.NewStep("frozen", func(x []float64) float64 { return x[0] })

// frozen returns x's value, through which no gradient passes.
func (c *Call) frozen(x graph.Val) graph.Val { return c.Apply(frozenFunc, x) }

// pseudoInverse gets its value from the SVD, and its gradient from the expansion
// of Golub and Pereyra (1973), which holds where singular values tie.
func (c *Call) pseudoInverse(a mat) mat {
	if len(a.v) == 0 {
		return a.t()
	}
	if a.rows < a.cols {
		return c.pseudoInverse(a.t()).t()
	}
	still := mat{a.rows, a.cols, mapVals(a.v, c.frozen)}
	u, s, v := c.svd(still)
	floor := c.Scale(0x1p-52*float64(a.rows), s[0])
	inverse := mapVals(s, func(x graph.Val) graph.Val { return c.Select(c.Less(floor, x), c.Inv(x), graph.Val{}) })
	p := c.product(c.tabulate(v.rows, v.cols, func(i, j int) graph.Val { return c.Mul(v.at(i, j), inverse[j]) }), u.t())
	if graph.AllConst(a.v) {
		return p
	}
	minus := func(x, y mat) mat { return mat{x.rows, x.cols, zipVals(x.v, y.v, c.Sub)} }
	change := minus(a, still)
	turn := c.product(change.t(), p.t())
	beyondRange := c.product(c.selfProduct(p), minus(c.product(c.product(change.t(), still), p), change.t()))
	inKernel := c.product(minus(c.product(c.product(p, still), turn), turn), p)
	return minus(minus(minus(p, c.product(turn.t(), p)), beyondRange), inKernel)
}

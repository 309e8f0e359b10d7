package enginetest

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/occam-bayes/occam/internal/engine/graph"
)

// A generator records random programs with the shapes that the compiler's
// passes look for.
type generator struct {
	*graph.Builder
	rng   *rand.Rand
	pool  []graph.Val
	terms []graph.Val
}

func (g *generator) pick() graph.Val { return g.pool[g.rng.IntN(len(g.pool))] }

func (g *generator) number() graph.Val {
	if g.rng.IntN(3) == 0 { // repeated values make equal nodes and zero entries
		return graph.Const(float64(g.rng.IntN(4) - 1))
	}
	return graph.Const(g.rng.NormFloat64())
}

func (g *generator) positive(x graph.Val) graph.Val { return g.Exp(g.Tanh(x)) }

var hypot = graph.NewFunc("hypot", func(partials, x []float64, _ graph.Wanted) float64 {
	y := math.Sqrt(x[0]*x[0] + x[1]*x[1] + 1)
	partials[0], partials[1] = x[0]/y, x[1]/y
	return y
})

// rotation is a block that gives (x cos y, x sin y), and rejects x < −2.5.
type rotation struct{}

func (rotation) NewKernel() graph.Kernel { return rotation{} }
func (rotation) Cost() float64           { return 20 }

func (rotation) Forward(out, in []float64) error {
	if in[0] < -2.5 {
		return errors.New("the radius is too small")
	}
	out[0], out[1] = in[0]*math.Cos(in[1]), in[0]*math.Sin(in[1])
	return nil
}

func (rotation) Backward(inAdj, outAdj, in, out []float64) {
	inAdj[0] += outAdj[0]*math.Cos(in[1]) + outAdj[1]*math.Sin(in[1])
	inAdj[1] += outAdj[1]*out[0] - outAdj[0]*out[1]
}

const operations = 23

// operate applies operation number op, keeping values moderate.
func (g *generator) operate(op int, x, y graph.Val) graph.Val {
	switch op {
	case 0:
		return g.Add(x, y)
	case 1:
		return g.Sub(x, g.Mul(g.number(), y))
	case 2:
		return g.Mul(g.Tanh(x), y)
	case 3:
		return g.Div(x, g.positive(y))
	case 4:
		return g.Log(g.positive(x))
	case 5:
		return g.Log1p(g.Square(x))
	case 6:
		root := g.Sqrt(g.Shift(3, x))
		g.Guard(root, graph.PositiveFinite)
		return g.Add(g.Square(root), g.Log(root))
	case 7:
		return g.InvLogit(x)
	case 8:
		return g.Log1pExp(g.Mul(g.number(), x))
	case 9:
		return g.LogSumExp(x, y, g.number())
	case 10:
		return g.Lgamma(g.positive(x))
	case 11:
		return g.Apply(hypot, x, y)
	case 12: // NaN on the side not taken
		return g.Select(g.Less(graph.Const(0.5), x), g.Mul(g.Square(g.Sqrt(x)), g.Log(x)), y)
	case 13:
		taken := g.Less(graph.Const(0.1), x)
		path := g.Assume(taken)
		log := g.Log(x)
		g.Guard(log, graph.Finite)
		g.Restore(path)
		return g.Select(taken, log, graph.Const(1))
	case 14:
		return g.Pick(g.Add(g.Less(x, y), g.Less(y, graph.One)), []graph.Val{x, y, g.number()})
	case 15:
		if x.IsConst() {
			return x
		}
		out, _ := g.Call(rotation{}, 2, []graph.Val{x, y})
		return out[g.rng.IntN(2)]
	case 16:
		return g.Div(g.Sub(g.number(), x), graph.Const(2.5))
	case 17:
		return g.Div(g.number(), g.Scale(3, g.positive(x)))
	case 18:
		return g.Pow(g.positive(x), g.Tanh(y))
	case 19:
		g.Guard(g.Add(g.Log(g.Shift(3, x)), y), graph.NotNaN)
		return x
	case 20:
		g.Guard(g.Mul(g.Sqrt(g.Shift(3, x)), y), graph.Finite)
		return y
	case 21:
		return g.Sum(x, g.Neg(x), y, g.number())
	}
	return g.Mul(g.Scale(2, g.Tanh(x)), g.Scale(-0.25, y))
}

func (g *generator) some(n int) []graph.Val {
	v := make([]graph.Val, n)
	from := g.rng.IntN(len(g.pool))
	inOrder := g.rng.IntN(2) == 0
	for i := range v {
		if v[i] = g.pool[(from+i)%len(g.pool)]; !inOrder {
			v[i] = g.pick()
		}
	}
	return v
}

// predictors returns n rows of a regression with dense columns and group effects.
func (g *generator) predictors(n int) []graph.Val {
	beta := g.some(g.rng.IntN(6))
	groups := make([][]graph.Val, g.rng.IntN(3))
	for i := range groups {
		groups[i] = g.some(1 + g.rng.IntN(1+n/2))
	}
	sorted := g.rng.IntN(2) == 0
	rows := make([]graph.Val, n)
	for i := range rows {
		x := make([]graph.Val, len(beta))
		for j := range x {
			x[j] = g.number()
		}
		rows[i] = g.Dot(x, beta)
		for _, effects := range groups {
			k := g.rng.IntN(len(effects))
			if sorted {
				k = i * len(effects) / n
			}
			rows[i] = g.Add(rows[i], effects[k])
		}
		g.Guard(rows[i], graph.Finite)
	}
	return rows
}

// statement adds terms to the sum, or values to the pool.
func (g *generator) statement() {
	n := []int{1, 3, 9, 20, 40, 130}[g.rng.IntN(6)]
	op := g.rng.IntN(operations)
	switch g.rng.IntN(8) {
	case 0: // elementwise, with either operand perhaps a scalar
		x, y := g.some(n), g.some(1+(n-1)*g.rng.IntN(2))
		for i := range x {
			g.pool = append(g.pool, g.operate(op, x[i], y[i%len(y)]))
		}
	case 1: // Gaussian
		scales := []graph.Val{g.positive(g.pick()), graph.Const(2), g.positive(g.pick())}[g.rng.IntN(3):]
		weighted := g.rng.IntN(3) == 0
		for i, mean := range g.predictors(n) {
			scale, weight := scales[i%len(scales)], graph.Const(-0.5)
			if weighted {
				weight = g.number()
			}
			z := g.Div(g.Sub(g.number(), mean), scale)
			g.terms = append(g.terms, g.Sub(g.Mul(weight, g.Square(z)), g.Log(scale)))
		}
	case 2: // logistic
		slope := []graph.Val{graph.One, g.pick()}[g.rng.IntN(2)]
		for _, eta := range g.predictors(n) {
			g.terms = append(g.terms, g.Neg(g.Log1pExp(g.Scale(float64(2*g.rng.IntN(2)-1), g.Mul(slope, eta)))))
		}
	case 3: // a common factor
		factor := g.pick()
		for _, x := range g.predictors(n) {
			g.terms = append(g.terms, g.Mul(factor, []graph.Val{x, g.Square(x), g.Log(g.Shift(1, g.Square(x)))}[op%3]))
		}
	case 4: // a recurrence
		state, rate := g.pick(), g.Scale(0.5, g.Tanh(g.pick()))
		for _, x := range g.predictors(n) {
			state = g.Add(g.operate(op, g.Tanh(x), rate), g.Mul(rate, state))
			g.terms = append(g.terms, g.Square(state))
		}
	case 5:
		x := g.some(n)
		g.terms = append(g.terms, g.Dot(x, [][]graph.Val{x, g.some(n)}[op%2]))
	case 6:
		for _, x := range g.predictors(n) {
			g.pool = append(g.pool, g.Tanh(x))
		}
	default:
		for _, x := range g.some(n) {
			g.terms = append(g.terms, g.Mul(g.number(), g.operate(g.rng.IntN(operations), x, g.pick())))
		}
	}
}

// Program returns a recording, its sum and some other values.
func Program(rng *rand.Rand) (b *graph.Builder, sum graph.Val, others []graph.Val) {
	g := generator{Builder: graph.NewBuilder(), rng: rng}
	g.pool = g.Inputs([]int{1, 4, 30, 70}[rng.IntN(4)])
	for range 1 + rng.IntN(6) {
		g.statement()
	}
	for _, t := range append(g.terms, g.pool[len(g.pool)-1]) {
		sum = g.Add(sum, t)
	}
	return g.Builder, sum, append(g.some(12), graph.Const(7))
}

// Point returns n normal numbers with a given spread.
func Point(rng *rand.Rand, n int, scale float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = scale * rng.NormFloat64()
	}
	return x
}

// Regression records a model with 10 predictors of very unequal scales and
// non-centred group effects, and returns a point near its mode.
func Regression(rows, groups int, centre float64, logistic bool) (b *graph.Builder, sum graph.Val, mode []float64) {
	rng := rand.New(rand.NewPCG(4, 4))
	b = graph.NewBuilder()
	beta, z, intercept, sigma, tau := b.Inputs(10), b.Inputs(groups), b.Input(), b.Exp(b.Input()), b.Exp(b.Input())
	mode = append(Point(rng, 10+groups, 1), centre, 0.1, 0)
	effects, x := make([]graph.Val, groups), make([]graph.Val, 10)
	for g := range effects {
		effects[g] = b.Mul(tau, z[g])
		sum = b.Sub(sum, b.Square(z[g]))
	}
	for j := range beta {
		mode[j] /= math.Pow(10, float64(j-4))
	}
	for range rows {
		g := rng.IntN(groups)
		y := centre + mode[10+g] + rng.NormFloat64()
		for j := range x {
			x[j] = graph.Const((rng.NormFloat64() + centre/1000) * math.Pow(10, float64(j-4)))
			y += x[j].Float() * mode[j]
		}
		mean := b.Sum(intercept, b.Dot(x, beta), effects[g])
		b.Guard(mean, graph.Finite)
		if logistic {
			sum = b.Sub(sum, b.Log1pExp(b.Scale(math.Copysign(1, -y), mean)))
		} else {
			sum = b.Sub(sum, b.Add(b.Scale(0.5, b.Square(b.Div(b.Sub(graph.Const(y), mean), sigma))), b.Log(sigma)))
		}
	}
	return b, sum, mode
}

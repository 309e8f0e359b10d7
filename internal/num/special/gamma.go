package special

import (
	"math"
	"sync"
)

// large is where Stirling's series reach full precision.
const large = 10

// Over a tinyStep the differences of those series cancel, so their slopes are used.
const tinyStep = 1e-4

// Lgamma returns log |Γ(x)|.
func Lgamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

// stirling returns log Γ(x) − (x − ½) log x + x − log √(2π), for large x.
func stirling(x float64) float64 {
	r := 1 / (x * x)
	return (1.0/12 - r*(1.0/360-r*(1.0/1260-r*(1.0/1680-r*(1.0/1188-r*(691.0/360360-r/156)))))) / x
}

// stirlingSlope is the derivative of stirling.
func stirlingSlope(x float64) float64 {
	r := 1 / (x * x)
	return -r * (1.0/12 - r*(1.0/120-r*(1.0/252-r*(1.0/240-r*(1.0/132-r*(691.0/32760-r/12))))))
}

// piCot returns π cot πx, which is NaN at the poles.
func piCot(x float64) float64 {
	r := x - math.Round(x)
	if r == 0 {
		return math.NaN()
	}
	return math.Pi / math.Tan(math.Pi*r)
}

// Digamma returns ψ(x), the derivative of log Γ.
func Digamma(x float64) float64 {
	if x <= 0 {
		return Digamma(1-x) - piCot(x)
	}
	sum := 0.0
	for ; x < large; x += 2 {
		sum += (2*x + 1) / (x * (x + 1))
	}
	return log(x) - 0.5/x + stirlingSlope(x) - sum
}

// Trigamma returns ψ′(x).
func Trigamma(x float64) float64 {
	if x <= 0 {
		if x == math.Floor(x) {
			return math.Inf(1)
		}
		c := piCot(x)
		return math.Pi*math.Pi + c*c - Trigamma(1-x)
	}
	sum := 0.0
	for ; x < 2*large; x++ {
		sum += 1 / (x * x)
	}
	r := 1 / (x * x)
	return sum + r/2 + (1+r*(1.0/6-r*(1.0/30-r*(1.0/42-r*(1.0/30-r*5/66)))))/x
}

// Tetragamma returns ψ″(x).
func Tetragamma(x float64) float64 {
	if x <= 0 {
		c := piCot(x)
		return Tetragamma(1-x) - 2*c*(math.Pi*math.Pi+c*c)
	}
	sum := 0.0
	for ; x < 2*large; x++ {
		sum += 2 / (x * x * x)
	}
	r := 1 / (x * x)
	return -sum - r*(1+1/x+r*(0.5-r*(1.0/6-r*(1.0/6-r*(0.3-r*5/6)))))
}

// DigammaDiff returns ψ(x + n) − ψ(x), without cancellation when n ≪ x.
func DigammaDiff(x, n float64) float64 {
	if !(x > 0 && x+n > 0) {
		return Digamma(x+n) - Digamma(x)
	}
	if n < 0 {
		return -DigammaDiff(x+n, -n)
	}
	sum := 0.0
	for ; x < large; x++ {
		sum += n / (x + n) / x
	}
	return sum + math.Log1p(n/x) + digammaRest(x, n)
}

func digammaRest(x, n float64) float64 {
	if h := tinyStep; math.Abs(n) < h {
		return n/(x+n)/(2*x) + n/h*(stirlingSlope(x+(n+h)/2)-stirlingSlope(x+(n-h)/2))
	}
	return n/(x+n)/(2*x) + (stirlingSlope(x+n) - stirlingSlope(x))
}

// LogRising returns log Γ(x + n) − log Γ(x), without cancellation when n ≪ x.
func LogRising(x, n float64) float64 {
	switch {
	case x >= large && x+n >= large:
		return risingExcess(x, n) + n*log(x)
	case x > 0 && math.Abs(n) < x/16:
		sum := 0.0
		for ; x < 2*large; x++ {
			sum += math.Log1p(n / x)
		}
		return LogRising(x, n) - sum
	}
	return Lgamma(x+n) - Lgamma(x)
}

// LogRisingRatio returns log(Γ(x + n) / (Γ(x) xⁿ)), which tends to 0 as x grows,
// and its derivative for x.
func LogRisingRatio(x, n float64) (value, dx float64) {
	if x >= large && x+n >= large {
		return risingExcess(x, n), log1pmx(n/x) + digammaRest(x, n)
	}
	return LogRising(x, n) - n*log(x), DigammaDiff(x, n) - n/x
}

func risingExcess(x, n float64) float64 {
	rest := stirling(x+n) - stirling(x)
	if math.Abs(n) < tinyStep {
		rest = n * stirlingSlope(x+n/2)
	}
	return x*log1pmx(n/x) + (n-0.5)*math.Log1p(n/x) + rest
}

// LogBeta returns log B(a, b) for a, b ≥ 0. Its derivative for a is −DigammaDiff(a, b).
func LogBeta(a, b float64) float64 {
	a, b = min(a, b), max(a, b)
	switch {
	case !(a >= 0):
		return math.NaN()
	case a == 0:
		return math.Inf(1)
	case math.IsInf(b, 1):
		return math.Inf(-1)
	case a < large:
		return Lgamma(a) - LogRising(b, a)
	}
	share := a / (a + b)
	return LogSqrt2Pi - 0.5*log(b) + (a-0.5)*log(share) + b*math.Log1p(-share) +
		stirling(a) + stirling(b) - stirling(a+b)
}

// LogChoose returns the logarithm of the binomial coefficient, for real n ≥ −1
// and −1 ≤ k ≤ n + 1.
func LogChoose(n, k float64) float64 {
	switch {
	case !(n >= -1 && k >= -1 && n-k >= -1):
		return math.NaN()
	case k == 0 || k == n:
		return 0
	case n+1 < large:
		return Lgamma(n+1) - Lgamma(k+1) - Lgamma(n-k+1)
	}
	return -LogBeta(n-k+1, k+1) - math.Log1p(n)
}

var logFactorials = sync.OnceValue(func() []float64 {
	table := make([]float64, 512)
	for n := range table {
		table[n] = Lgamma(float64(n + 1))
	}
	return table
})

// LogFactorial returns log Γ(n + 1), quickly for a small count.
func LogFactorial(n float64) float64 {
	if table := logFactorials(); n >= 0 && n < float64(len(table)) && n == math.Floor(n) {
		return table[int(n)]
	}
	return Lgamma(n + 1)
}

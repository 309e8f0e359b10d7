package anatomy

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// farthest is where a line without end is cut off.
const farthest = 1e15

// A panel is a piece of a line, with the logs of its integral and of the error of that.
type panel struct{ from, to, log, err float64 }

const ruleOrder = 16

// rules holds the weights of the Clenshaw-Curtis rules of ruleOrder and of half
// that, on an interval of length 1. They have nodes at both ends, so a peak
// near the edge of one panel is seen from the next.
var rules = sync.OnceValue(func() (weights [2][ruleOrder + 1]float64) {
	for r, n := range []int{ruleOrder, ruleOrder / 2} {
		for k := 0; k <= n; k++ {
			w := 1.0
			for j := 1; j <= n/2; j++ {
				term := 2 * math.Cos(2*math.Pi*float64(j*k)/float64(n)) / float64(4*j*j-1)
				if j == n/2 {
					term /= 2
				}
				w -= term
			}
			if k == 0 || k == n {
				w /= 2
			}
			weights[r][k<<r] = w / float64(n)
		}
	}
	return weights
})

// logIntegral returns the log of the integral of exp(f) from one point to
// another, to about 1e-7. It looks closely about the hints, at every scale, since
// a spike may lie there. Where f is NaN or +∞ it counts as −∞.
//
// Beyond edge on either side, the integrand must have died away before the line
// ends or f fails; if it has not, the result is +∞. It is NaN if it does not converge.
func logIntegral(f func(float64) float64, from, to, edge float64, hints []float64) float64 {
	var ends [2]struct{ at, log float64 } // the outermost finite values
	measure := func(from, to float64) panel {
		var y [ruleOrder + 1]float64
		for k := range y {
			x := from + (to-from)*(1-math.Cos(math.Pi*float64(k)/ruleOrder))/2
			if y[k] = f(x); !(y[k] < math.Inf(1)) {
				y[k] = math.Inf(-1)
			}
			if end := &ends[min(1, max(0, int(math.Copysign(1, x))))]; y[k] > math.Inf(-1) && math.Abs(x) > end.at {
				end.at, end.log = math.Abs(x), y[k]
			}
		}
		top := slices.Max(y[:])
		if math.IsInf(top, -1) {
			return panel{from, to, top, top}
		}
		for k := range y {
			y[k] = math.Exp(y[k] - top)
		}
		w := rules()
		fine, coarse := floats.Dot(y[:], w[0][:]), floats.Dot(y[:], w[1][:])
		top += math.Log(to - from)
		return panel{from, to, top + math.Log(fine), top + math.Log(math.Abs(fine-coarse))}
	}
	var panels []panel
	cuts := breakpoints(from, to, hints)
	for i := range cuts[1:] {
		panels = append(panels, measure(cuts[i], cuts[i+1]))
	}
	for range 600 {
		top, worst := math.Inf(-1), 0
		for i, p := range panels {
			if top = max(top, p.log); p.err > panels[worst].err {
				worst = i
			}
		}
		p := panels[worst]
		if p.err > top+math.Log(1e-8) {
			middle := (p.from + p.to) / 2
			panels[worst] = measure(p.from, middle)
			panels = append(panels, measure(middle, p.to))
			continue
		}
		logs := make([]float64, len(panels))
		for i, p := range panels {
			logs[i] = p.log
		}
		total := floats.LogSumExp(logs)
		for _, end := range ends {
			if end.at > edge && end.log+math.Log(end.at) > total+math.Log(1e-6) {
				return math.Inf(1)
			}
		}
		return total
	}
	return math.NaN()
}

func breakpoints(from, to float64, hints []float64) []float64 {
	cuts := []float64{from, to, 0}
	for step := 1e-8; step < farthest; step *= 30 {
		cuts = append(cuts, -step, step)
	}
	for _, x := range hints {
		cuts = append(cuts, x)
		for step := 1e-7 * math.Abs(x); step < math.Abs(x); step *= 100 {
			cuts = append(cuts, x-step, x+step)
		}
	}
	cuts = slices.DeleteFunc(cuts, func(x float64) bool { return !(from <= x && x <= to) })
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

package regression

import (
	"math"
	"math/big"
	"slices"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// In a row, the effects of new groups add a multivariate normal to the linear predictors.
// The average over new groups is an integral with a dimension for each. Student-t effects
// are normal ones of a stretched covariance, and each stretch is a dimension more.

// A target is a part's predictor, or one of its thresholds.
type target struct{ part, threshold int }

// chooseMoved lists the targets whose new groups move the quantity, the mean's last. Where
// the quantity is that one, or its exponential, its integral is the value at the mean
// plus tilt times the variance, and takes no dimension.
func (e *expectation) chooseMoved() {
	if e.Groups != fitting.AverageGroups || e.Link && e.Curve == nil {
		return
	}
	meanAlone := e.Link || !e.Survival && e.back == nil && e.family.Outcome.HasMean() && e.family.Mean == ""
	for k, p := range slices.Backward(e.Parts) {
		for _, t := range p.Targets() {
			if !meanAlone || k == 0 || slices.Contains(e.Curve, p.Parameter) {
				e.moved = append(e.moved, target{k, t.Threshold})
			}
		}
	}
	tilt, closed := map[*family.Link]float64{family.Identity: 0, family.Log: 0.5}[e.link]
	if e.dimensions = len(e.moved); meanAlone && closed && slices.Contains(e.moved, target{}) {
		e.dimensions, e.tilt = e.dimensions-1, tilt
	}
}

// unbounded reports whether Student-t effects move a quantity that is neither linear in them nor bounded.
func (e *expectation) unbounded() bool {
	if e.Probability || !e.Link && (e.link.CDF || e.family.Circular) {
		return false
	}
	for a, t := range e.moved {
		share := slices.ContainsFunc(e.family.Parameters, func(p family.Parameter) bool { return e.predicted(p) == t.part && p.Link.CDF })
		if e.Parts[t.part].HasStudent() && !share && (a < e.dimensions || e.tilt != 0) {
			return true
		}
	}
	return false
}

// A normal is the distribution of the moved targets in one row, under each draw.
type normal struct {
	covariance [][]func(dst []float64, row int) // the lower triangle
	mean       []draws
	root       [][]draws // the lower Cholesky factor
	z          []float64 // the present node
	stretches  []stretch
}

// overNewGroups makes the moved targets those of a node of the normal. d has the groups that the cursor's design lacks.
func (w *walker) overNewGroups(d *formula.Design) {
	n := len(w.moved)
	w.normal = normal{mean: zeros(1, n, w.draws)[0], root: zeros(n, n, w.draws), z: make([]float64, n)}
	newcomers := &term.Newcomers{Design: d, Draws: w.seeded(0)}
	of := func(t target) term.Target { return term.Target{Part: &w.Parts[t.part], Threshold: t.threshold} }
	for a, t := range w.moved {
		w.covariance = append(w.covariance, nil)
		for _, other := range w.moved[:a+1] {
			w.covariance[a] = append(w.covariance[a], newcomers.Covariance(of(t), of(other)))
		}
		if t.threshold == 0 {
			w.parts[t.part] = func(eta []float64, _ int) { w.addNode(eta, w.mean[a], a) }
		}
	}
	if slices.ContainsFunc(w.moved, func(t target) bool { return t.threshold > 0 }) {
		own := w.Parts[0].BindSpecifics(&w.cursor.design.Predictor, w.seeded(0))
		w.cut = w.cutter(func(eta [][]float64, row int) {
			own(eta, row)
			for a, t := range w.moved {
				if t.threshold > 0 {
					w.addNode(eta[t.threshold-1], eta[t.threshold-1], a)
				}
			}
		})
	}
	for _, s := range newcomers.Stretches {
		if w.dimensions > 0 {
			w.stretches = append(w.stretches, w.newStretch(s))
		}
	}
}

// addNode stores base plus the a-th target's distance from its mean at the present node.
func (w *walker) addNode(dst, base []float64, a int) {
	simd.AddScaled(dst, base, w.z[0], w.root[a][0])
	for b := 1; b <= a; b++ {
		simd.Axpy(dst, w.z[b], w.root[a][b])
	}
}

// centre finds the normal of a row.
func (w *walker) centre(row int) {
	for a, t := range w.moved {
		if t.threshold == 0 {
			w.fixed[t.part](w.mean[a], row)
		}
		for b, x := range w.root[a][:a+1] {
			w.covariance[a][b](x, row)
			for k := range b {
				simd.Mul(w.x, w.root[a][k], w.root[b][k])
				simd.Axpy(x, -1, w.x)
			}
			if b < a {
				simd.Div(x, x, w.root[b][b])
			}
		}
		variance := w.root[a][a]
		if a == w.dimensions {
			simd.Axpy(w.mean[a], w.tilt, variance)
		}
		simd.ClampedSqrt(variance, variance, 1e-200, 1e300) // it is 0 where a slope's column is
	}
}

// integrate adds the present row over the nodes of a product rule, from dimension a on.
func (w *walker) integrate(row, a int, weight float64, add func(weight float64)) {
	if a == w.dimensions {
		w.move(row)
		add(weight)
		return
	}
	var sd float64
	for b := a; b < len(w.moved); b++ {
		for _, x := range w.root[b][a] {
			sd = max(sd, math.Abs(x))
		}
	}
	if w.Curve != nil || w.link == family.Identity && w.family.Outcome != family.Logged && w.back == nil {
		sd = 1 // it has units, so its size says nothing of the curve's
	}
	growth := sd
	if w.Probability {
		growth = min(sd, 3)
	}
	nodes, weights := fitting.NormalRule(w.sharpness*min(sd, 30), growth)
	for j, z := range nodes {
		w.z[a] = z
		w.integrate(row, a+1, weight*weights[j], add)
	}
}

// scatter adds a row at some opposite pairs of nodes.
func (w *walker) scatter(row, from, to int, weight float64, add func(weight float64)) {
	for k := from; k < to; k++ {
		node := w.nodes[k*w.allDimensions:][:w.allDimensions]
		for a, u := range node[w.dimensions:] {
			w.stretches[a].pick(u)
		}
		if k == from || w.stretches != nil {
			w.centre(row)
		}
		for _, sign := range [...]float64{-1, 1} {
			for a, z := range node[:w.dimensions] {
				w.z[a] = sign * z
			}
			w.move(row)
			add(weight / float64(2*(to-from)))
		}
	}
}

// layNodes makes n for [walker.scatter]: normal scores, and then a share for each stretch.
// They are Halton's sequence, so that the errors of all the rows cancel.
func (s *summation) layNodes(n int) {
	s.nodes = make([]float64, n*s.allDimensions)
	for a, prime := 0, 2; a < s.allDimensions; prime++ {
		if !big.NewInt(int64(prime)).ProbablyPrime(0) {
			continue
		}
		for k := range n {
			u := 0.0 // the digits of k + 1, mirrored in the point
			for rest, place := k+1, 1.0; rest > 0; rest /= prime {
				place /= float64(prime)
				u += place * float64(rest%prime)
			}
			if a < s.dimensions {
				u = special.InvPhi(u)
			}
			s.nodes[k*s.allDimensions+a] = u
		}
		a++
	}
}

// shareNodes returns where each row's run of nodes starts, in proportion to the rows'
// weights, or nil if a product rule for every row is affordable.
func (s *summation) shareNodes(rows []int) (starts []int) {
	const nodes, affordable = 25, 1 << 18
	if s.dimensions == 0 || s.allDimensions <= 2 && float64(len(rows)*len(s.Outcomes))*math.Pow(nodes, float64(s.allDimensions)) <= affordable {
		return nil
	}
	var total float64
	for _, i := range rows {
		total += s.weights[i]
	}
	pairs, starts := float64(min(max(16*len(rows), 1<<12), 1<<16)), []int{0}
	for k, i := range rows {
		starts = append(starts, starts[k]+max(1, int(pairs*s.weights[i]/total+0.49)))
	}
	s.layNodes(starts[len(rows)])
	return starts
}

// sharpen makes the product rule finer until some rows' sum settles, since a survival
// curve or a non-linear formula may be far steeper than an inverse link.
func (s *summation) sharpen(times []float64) {
	if s.dimensions == 0 || s.allDimensions > 2 {
		return
	}
	w, rows := s.newWalker(s.probe(), times), spaced(len(s.design.Rows), 8)
	for coarse := w.sum(rows, nil); ; {
		s.sharpness *= 2
		fine := w.sum(rows, nil)
		if agree(coarse, fine, 1e-7) {
			s.sharpness /= 2
			return
		} else if s.sharpness >= math.Pow(64, 1/float64(s.allDimensions)) {
			if !agree(coarse, fine, 1e-3) {
				s.Warnings = append(s.Warnings, "the average over new groups does not settle, as where some groups would have an infinite mean; prefer --groups fitted or zero")
			}
			return
		}
		coarse = fine
	}
}

func withoutGroups(d *formula.Design) *formula.Design {
	bare := *d
	bare.Groups, bare.Structured, bare.Others = nil, nil, slices.Clone(d.Others)
	for i := range bare.Others {
		bare.Others[i].Groups, bare.Others[i].Structured = nil, nil
	}
	return &bare
}

package anatomy

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/graph"
)

// A Funnel is a coordinate that sets the scale of some parameters' prior. Where
// that scale is small the posterior has a neck, which samplers stay out of.
type Funnel struct {
	Name       string
	Coordinate int
	// Slide moves x by delta along the coordinate, and with it those parameters, so
	// that they keep their places in their prior. It returns the log Jacobian.
	Slide func(x []float64, delta float64) float64
}

// maxFunnels is the most coordinates that are looked at.
const maxFunnels = 12

var locationScale = map[string]int{"normal": 1, "lognormal": 1, "cauchy": 1, "logistic": 1, "double_exponential": 1, "student_t": 2}

// Funnels returns the scales of the hierarchical priors that are written in centred form.
func (a *Anatomy) Funnels() (funnels []Funnel) {
	type member struct {
		coordinate      int
		location, scale graph.Val
	}
	var order []int
	p, members, inputs := a.newProof(), map[int][]member{}, map[graph.Val][]int{}
	for i, v := range a.rec.Parameters {
		for k := range v.Value.Len() {
			covers := p.covers[place{i, k}]
			if len(covers) != 1 || !covers[0].plain || locationScale[covers[0].use.Family()] == 0 {
				continue
			}
			args, y := covers[0].arguments(), v.Value.At(k)
			at := locationScale[covers[0].use.Family()]
			m := member{location: args[at].X, scale: args[at+1].X}
			if m.scale.IsConst() || a.parents(m.location, m.scale)&bit(i) != 0 {
				continue
			}
			own := a.coordinates(y)
			if _, free := a.b.InputIndex(y); len(own) != 1 || free == (covers[0].use.Family() == "lognormal") {
				continue
			}
			if m.coordinate = own[0]; inputs[m.scale] == nil {
				inputs[m.scale] = a.coordinates(m.scale)
			}
			for _, c := range inputs[m.scale] {
				if members[c] == nil {
					order = append(order, c)
				}
				members[c] = append(members[c], m)
			}
		}
	}
	slices.SortStableFunc(order, func(c, d int) int { return len(members[d]) - len(members[c]) })
	for _, c := range order[:min(len(order), maxFunnels)] {
		// A member must not move what another is measured from.
		var moved mask
		for _, m := range members[c] {
			moved |= a.declared(&a.variableAt(m.coordinate).Span)
		}
		own := slices.DeleteFunc(members[c], func(m member) bool { return a.parents(m.location, m.scale)&moved != 0 })
		var outputs []graph.Val
		for _, m := range own {
			outputs = append(outputs, m.location, m.scale)
		}
		machine := a.b.Compile(graph.Spec{Outputs: outputs}).NewMachine()
		before, after := make([]float64, len(outputs)), make([]float64, len(outputs))
		funnels = append(funnels, Funnel{a.variableAt(c).Name, c, func(x []float64, delta float64) (logJacobian float64) {
			machine.Forward(before, x)
			x[c] += delta
			machine.Forward(after, x)
			for k, m := range own {
				ratio := after[2*k+1] / before[2*k+1]
				x[m.coordinate] = after[2*k] + ratio*(x[m.coordinate]-before[2*k])
				logJacobian += math.Log(ratio)
			}
			return logJacobian
		}})
	}
	return funnels
}

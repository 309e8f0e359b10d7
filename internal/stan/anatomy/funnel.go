package anatomy

import (
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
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

// locationArgument gives the position of a family's location, which its scale follows.
var locationArgument = map[string]int{"normal": 1, "lognormal": 1, "cauchy": 1, "logistic": 1, "double_exponential": 1, "student_t": 2}

// A member is a coordinate whose prior has a location, and a scale that is learnt.
type member struct {
	parameter, coordinate int
	location, scale       graph.Val
}

func (a *Anatomy) members() (members []member) {
	p := a.newProof()
	for i, v := range a.rec.Parameters {
		for k := range v.Value.Len() {
			covers := p.covers[place{i, k}]
			if len(covers) != 1 || !covers[0].plain || locationArgument[covers[0].use.Family()] == 0 {
				continue
			}
			family, args, y := covers[0].use.Family(), covers[0].arguments(), v.Value.At(k)
			m := member{parameter: i, location: args[locationArgument[family]].X, scale: args[locationArgument[family]+1].X}
			if m.scale.IsConst() || a.parents(m.location, m.scale)&bit(i) != 0 {
				continue
			}
			// The coordinate must be the parameter itself, or for a lognormal its log.
			own := a.coordinates(y)
			if _, free := a.b.InputIndex(y); len(own) == 1 && free != (family == "lognormal") {
				m.coordinate = own[0]
				members = append(members, m)
			}
		}
	}
	return members
}

// frame drops the members whose priors depend on other members, and compiles
// the location and scale of each that is left.
func (a *Anatomy) frame(members []member) ([]member, *engine.Program) {
	var moved mask
	for _, m := range members {
		moved |= bit(m.parameter)
	}
	members = slices.DeleteFunc(members, func(m member) bool { return a.parents(m.location, m.scale)&moved != 0 })
	var outputs []graph.Val
	for _, m := range members {
		outputs = append(outputs, m.location, m.scale)
	}
	return members, engine.Compile(a.b, graph.Spec{Outputs: outputs})
}

// Funnels returns the scales of the hierarchical priors that are written in centred form.
func (a *Anatomy) Funnels() (funnels []Funnel) {
	var order []int
	of, inputs := map[int][]member{}, map[graph.Val][]int{}
	for _, m := range a.members() {
		if inputs[m.scale] == nil {
			inputs[m.scale] = a.coordinates(m.scale)
		}
		for _, c := range inputs[m.scale] {
			if of[c] == nil {
				order = append(order, c)
			}
			of[c] = append(of[c], m)
		}
	}
	slices.SortStableFunc(order, func(c, d int) int { return len(of[d]) - len(of[c]) })
	for _, c := range order[:min(len(order), maxFunnels)] {
		members, program := a.frame(of[c])
		machine, before, after := program.NewMachine(), make([]float64, 2*len(members)), make([]float64, 2*len(members))
		funnels = append(funnels, Funnel{a.variableAt(c).Name, c, func(x []float64, delta float64) (logJacobian float64) {
			machine.Forward(before, x)
			x[c] += delta
			machine.Forward(after, x)
			for k, m := range members {
				ratio := after[2*k+1] / before[2*k+1]
				x[m.coordinate] = after[2*k] + ratio*(x[m.coordinate]-before[2*k])
				logJacobian += math.Log(ratio)
			}
			return logJacobian
		}})
	}
	return funnels
}

// NonCentred returns the program's density on coordinates in which its centred
// hierarchical priors are standard, and so have no funnel, or nil if it has none.
// standardise moves a point to those coordinates, and returns how much its log
// density rises.
func (a *Anatomy) NonCentred() (target density.Target, standardise func(x []float64) float64) {
	members, program := a.frame(a.members())
	if len(members) == 0 {
		return nil, nil
	}
	with, terms := map[graph.Val]graph.Val{}, []graph.Val{{}}
	for _, m := range members {
		z := a.point[m.coordinate]
		with[z], terms = a.b.Add(m.location, a.b.Mul(m.scale, z)), append(terms, a.b.Log(m.scale))
	}
	// The guards go into the value, so that they too see the new coordinates.
	whole := []graph.Val{a.rec.Density}
	for _, g := range a.guards {
		inside := a.b.And(a.b.LessEqual(graph.Const(g.Range().Lo), g.Value()), a.b.LessEqual(g.Value(), graph.Const(g.Range().Hi)))
		whole = append(whole, a.b.Select(inside, graph.Val{}, graph.Const(math.Inf(-1))))
	}
	terms[0] = a.b.Substitute(a.b.Sum(whole...), with)
	machine, frame := program.NewMachine(), make([]float64, 2*len(members))
	return a.Compile(a.b.Sum(terms...), nil), func(x []float64) (rise float64) {
		machine.Forward(frame, x)
		for k, m := range members {
			x[m.coordinate], rise = (x[m.coordinate]-frame[2*k])/frame[2*k+1], rise+math.Log(frame[2*k+1])
		}
		return rise
	}
}

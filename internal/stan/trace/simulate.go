package trace

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/data"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A Dataset is a program's data, some of it perhaps simulated.
type Dataset struct {
	Simulated int      // how many scalars
	Twins     []string // the generated quantities that simulated them, if any did
	values    map[string]value.Value
}

// Has implements [Source].
func (d *Dataset) Has(name string) bool { _, ok := d.values[name]; return ok }

// Read implements [Source].
func (d *Dataset) Read(name string, _ data.Decl) (value.Value, error) { return d.values[name], nil }

// Data returns the data that p was bound to.
func (p *Bound) Data() *Dataset {
	d := &Dataset{values: map[string]value.Value{}}
	for _, s := range p.program.Blocks[syntax.DataBlock].Vars {
		d.values[s.Name] = p.globals[s.Slot].Value
	}
	return d
}

// Truth returns, by the names of their scalars, the values that the transformed
// data give to parameters: theta_sim or theta_ for theta.
func (p *Bound) Truth() map[string]float64 {
	truth := map[string]float64{}
	for _, s := range p.program.Blocks[syntax.TransformedDataBlock].Vars {
		for _, v := range p.of(syntax.ParametersBlock) {
			if s.Name != v.Name+"_sim" && s.Name != v.Name+"_" {
				continue
			}
			var scalars []float64
			x := p.globals[s.Slot].Value
			eachScalar(&x, func(x *graph.Val) { scalars = append(scalars, x.Float()) })
			if names := v.Names(); len(names) == len(scalars) {
				for i, name := range names {
					truth[name] = scalars[i]
				}
			}
		}
	}
	return truth
}

// Simulate returns new data given an unconstrained point. A generated quantity
// y_sim or y_rep replaces y. If there is none, the model block is run forwards:
// each density of data draws its variate.
func (p *Bound) Simulate(ctx context.Context, point []float64, rng *rand.Rand) (*Dataset, error) {
	b := graph.NewBuilder()
	b.Rand = rng
	m, d := p.resume(ctx, b), p.Data()
	twins := p.twins()
	return d, m.protect(func() {
		m.parameters(graph.Consts(point), false)
		m.block(syntax.TransformedParametersBlock)
		if len(twins) > 0 {
			m.block(syntax.GeneratedQuantitiesBlock)
			for _, pair := range twins {
				old, twin := d.values[pair[0].Name], m.frame[pair[1].Slot].Value
				if old.Len() != twin.Len() || old.Kind == value.Int && twin.Kind != value.Int || (old.Kind == value.Matrix) != (twin.Kind == value.Matrix) {
					m.fail(pair[1], "%s is %s, so it cannot stand for %s, which is %s", pair[1].Name, describe(twin), pair[0].Name, describe(old))
				}
				d.values[pair[0].Name] = like(old, twin.Vals())
				d.Simulated, d.Twins = d.Simulated+old.Len(), append(d.Twins, pair[1].Name)
			}
			return
		}
		declared := p.program.Blocks[syntax.DataBlock].Vars
		for _, s := range declared {
			m.frame[s.Slot].Value = clone(m.frame[s.Slot].Value)
		}
		m.simulation = &simulation{Dataset: d, frame: m.frame}
		m.block(syntax.ModelBlock)
		for _, s := range declared {
			d.values[s.Name] = m.frame[s.Slot].Value
		}
	})
}

// twins pairs data with the generated quantities that simulate them.
func (p *Bound) twins() (pairs [][2]*check.Declare) {
	generated := p.program.Blocks[syntax.GeneratedQuantitiesBlock].Vars
	for _, s := range p.program.Blocks[syntax.DataBlock].Vars {
		for _, suffix := range []string{"_sim", "_rep", "rep"} {
			if i := slices.IndexFunc(generated, func(g *check.Declare) bool { return g.Name == s.Name+suffix }); i >= 0 {
				pairs = append(pairs, [2]*check.Declare{s, generated[i]})
				break
			}
		}
	}
	return pairs
}

func like(v value.Value, scalars []graph.Val) value.Value {
	if v.IsScalar() {
		return value.Of(v.Kind, scalars)
	}
	return value.Of(v.Kind, scalars, v.Shape...)
}

// A simulation is a run of the model block that draws data.
type simulation struct {
	*Dataset
	frame []slot // of the blocks, not of a function
}

// maxTruncatedDraws bounds the tries to draw within a truncation.
const maxTruncatedDraws = 100_000

// simulate draws the variate of a density, if that is a part of the data.
func (m *machine) simulate(density *check.Call, lower, upper *check.Call) bool {
	if m.simulation == nil || density.Form != check.LogDensity || density.User != nil || len(m.frame) == 0 || &m.frame[0] != &m.simulation.frame[0] {
		return false
	}
	target := density.Args[0]
	if p, ok := target.(*check.Promote); ok {
		target = p.X
	}
	root := target
	for ix, ok := root.(*check.Indexed); ok; ix, ok = root.(*check.Indexed) {
		root = ix.X
	}
	if v, ok := root.(*check.Var); !ok || !m.simulation.Has(v.Name) {
		return false
	}
	old, args := m.eval(target), make([]value.Value, len(density.Args)-1)
	for i, e := range density.Args[1:] {
		args[i] = m.eval(e)
	}
	bounds := [2]float64{math.Inf(-1), math.Inf(1)}
	for i, call := range []*check.Call{lower, upper} {
		if call != nil {
			bounds[i] = m.eval(call.Args[0]).X.Float()
		}
	}
	family := density.Name[:strings.LastIndexByte(density.Name, '_')]
	var drawn []graph.Val
	for tries := 0; len(drawn) < old.Len(); tries++ {
		own := slices.Clone(args)
		if library.IsUnivariate(family) {
			for i, arg := range args {
				own[i] = value.Value{Kind: value.Real, X: arg.At(len(drawn))}
				if arg.Kind == value.Int {
					own[i].Kind = value.Int
				}
			}
		} else if strings.Contains(family, "multinomial") {
			own = append(own, value.Value{Kind: value.Int, X: m.Sum(old.Vals()...)})
		}
		next := m.draw(density, family, own)
		if old.Kind == value.Int && next.Kind != value.Int || next.Len() == 0 || old.Len()%next.Len() != 0 || tries > maxTruncatedDraws {
			m.fail(density, "%s cannot be drawn from this %s", target.Where().Text(), family)
		}
		if x := next.At(0).Float(); bounds[0] <= x && x <= bounds[1] {
			drawn, tries = append(drawn, next.Vals()...), 0
		}
	}
	m.assign(target, like(old, drawn))
	m.simulation.Simulated += old.Len()
	return true
}

func (m *machine) draw(density *check.Call, family string, args []value.Value) value.Value {
	types := make([]value.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Kind.Array(arg.Dims())
	}
	rng, ok := library.Resolve(family+"_rng", types)
	if !ok {
		m.fail(density, "Stan has no %s_rng for these arguments", family)
	}
	for i := range args {
		args[i] = args[i].Promote(rng.Params[i])
	}
	m.at, m.call.Name = &density.Span, family+"_rng"
	return rng.Eval(&m.call, args)
}

package family

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/occam-bayes/occam/internal/engine"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// How many rows a program takes at a time, when it has more than a few.
const narrow, wide = 32, 128

// A variant is all that a compiled form depends on.
type variant struct {
	link       *Link
	shared     uint64 // a bit for each of the first 64 columns that has one value
	etas, cuts int32
	class      int32 // the response if it is compiled in, or −1
	width      int16 // rows at a time
	form       Form
}

// A program is a form compiled for some rows at once, which the engine runs on vector kernels.
type program struct {
	width    int
	cost     float64 // roughly the nanoseconds of one row
	inputs   []input
	machines sync.Pool
}

// An input is where a machine takes a column.
type input struct{ column, at, size int }

type machine struct {
	*engine.Machine
	in, out []float64
}

type cache struct {
	sync.RWMutex
	made map[variant]func() *program
}

// program returns a form's program for n of some rows.
func (f *Family) program(form Form, r *Rows, n int) *program {
	v := variant{link: r.Link, form: form, etas: int32(len(r.Eta)), cuts: int32(len(r.Cuts)), class: -1, width: wide}
	switch {
	case n < 4 || form == random: // spare lanes would spend random numbers
		v.width = 1
	case n <= narrow || r.columns() > narrow:
		v.width = narrow
	}
	for j := range min(r.columns(), 64) {
		if v.width == 1 || len(r.column(j)) <= 1 {
			v.shared |= 1 << j
		}
	}
	if f.Outcome.IsClass() && form < mean && len(r.Y) == 1 {
		v.class = int32(r.Y[0])
	}
	c := &f.programs
	c.RLock()
	made := c.made[v]
	c.RUnlock()
	if made == nil {
		c.Lock()
		if c.made == nil {
			c.made = map[variant]func() *program{}
		}
		if made = c.made[v]; made == nil {
			made = sync.OnceValue(func() *program { return f.compile(v) })
			c.made[v] = made
		}
		c.Unlock()
	}
	return made()
}

// source returns a Stan program for one row. Its parameters are the row's
// columns, and its generated quantities the form's values.
func (f *Family) source(v variant) (source string, values int) {
	names, declared := Variables{Y: "y", Trials: "to_int(trials)"}, ""
	if f.Outcome.IsDiscrete() {
		names.Y = "to_int(y)"
	}
	if !f.Outcome.HasMean() {
		names.Y = "to_int(y + 1)"
	}
	for _, p := range f.Parameters {
		names.Parameters, declared = append(names.Parameters, p.Name), declared+"real "+p.Name+"; "
	}
	for k := range v.etas {
		names.Eta = append(names.Eta, fmt.Sprintf("eta[%d]", k+1))
	}
	var texts []string
	switch v.form {
	case mean:
		texts = []string{cmp.Or(f.Mean, "MEAN")}
	case arguments:
		texts = f.Stan.Args
	case random:
		texts = []string{f.Stan.Name + "_rng(" + strings.Join(f.Stan.Args, ", ") + ")"}
	default:
		texts = []string{f.Expression(v.form, v.link, names)}
	}
	return fmt.Sprintf(`functions { %s }
parameters { real y; real trials; %svector[%d] eta; vector[%d] cuts; }
generated quantities { row_vector[%d] values = [%s]; }`,
		f.Definitions(v.link), declared, v.etas, v.cuts, len(texts), f.replacer(v.link, names).Replace(strings.Join(texts, ", "))), len(texts)
}

// must is for the families' own Stan, in which a fault is our bug.
func must[T any](x T, err error) T {
	if err != nil {
		panic(fmt.Errorf("family: %w", err))
	}
	return x
}

// A tracer records one row on a builder, and returns its values.
type tracer func(b *graph.Builder, columns []graph.Val) []graph.Val

func (f *Family) tracer(v variant) tracer {
	ctx := context.Background()
	source, values := f.source(v)
	tree := must(syntax.Parse(&syntax.File{Name: f.Name(), Text: source}, nil))
	bound := must(trace.Bind(ctx, must(check.Check(tree)), nil, trace.Settings{}))
	return func(b *graph.Builder, columns []graph.Val) []graph.Val {
		if v.class >= 0 {
			columns[0] = graph.Const(float64(v.class))
		}
		draw := must(bound.Run(ctx, b, trace.Request{Point: columns, Constrained: true, Last: syntax.GeneratedQuantitiesBlock})).Draw
		return draw[len(draw)-values:]
	}
}

// checksOf returns the guards that depend on some columns. Those of the data and
// the thresholds alone can go, since these are valid already.
func checksOf(b *graph.Builder, columns ...[]graph.Val) []graph.Guard {
	depends := make([]bool, b.Len())
	for _, x := range slices.Concat(columns...) {
		depends[x.ID()] = true
	}
	does := func(x graph.Val) bool { return !x.IsConst() && depends[x.ID()] }
	for id := range depends {
		depends[id] = depends[id] || slices.ContainsFunc(b.Operands(b.Node(id)), does)
	}
	return slices.DeleteFunc(slices.Clone(b.Guards()), func(g graph.Guard) bool { return !does(g.Value()) })
}

// uses says which columns a row's values and checks read. The thresholds begin at cuts.
func (row tracer) uses(columns, cuts int) []bool {
	b, used := graph.NewBuilder(), make([]bool, columns)
	point := b.Inputs(columns)
	needed := row(b, point)
	for _, g := range checksOf(b, point[dataColumns:cuts]) {
		needed = append(needed, g.Value())
	}
	for _, x := range needed {
		b.Walk(x, func(x graph.Val) bool {
			if j, ok := b.InputIndex(x); ok {
				used[j] = true
			}
			return true
		})
	}
	return used
}

func (f *Family) compile(v variant) *program {
	row, p, b := f.tracer(v), &program{width: int(v.width)}, graph.NewBuilder()
	cuts := dataColumns + len(f.Parameters) + int(v.etas)
	used := row.uses(cuts+int(v.cuts), cuts)

	columns, spare, inputs := make([][]graph.Val, len(used)), b.Input(), 1
	for j := range columns {
		if !used[j] {
			continue
		}
		size := p.width
		if v.shared>>j&1 == 1 {
			size = 1
		}
		p.inputs = append(p.inputs, input{j, inputs, size})
		columns[j], inputs = b.Inputs(size), inputs+size
	}
	for j := range columns {
		if !used[j] { // any node will do, but a constant might fail a check
			columns[j] = []graph.Val{b.Shift(float64(j), spare)}
		}
	}
	var spec graph.Spec
	for lane := range p.width {
		point := make([]graph.Val, len(columns))
		for j, column := range columns {
			point[j] = column[lane%len(column)]
		}
		values := row(b, point)
		if lane == 0 {
			spec.Outputs = make([]graph.Val, len(values)*p.width)
		}
		for j, x := range values {
			spec.Outputs[j*p.width+lane] = x
		}
	}
	spec.Guards = checksOf(b, columns[dataColumns:cuts]...)
	compiled, outputs := engine.Compile(b, spec), len(spec.Outputs)
	p.cost = compiled.Cost() / float64(p.width)
	p.machines.New = func() any {
		return &machine{compiled.NewMachine(), make([]float64, inputs), make([]float64, outputs)}
	}
	return p
}

package family

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/regression/family/lanes"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A key is all that a compiled form depends on.
type key struct {
	link       *Link
	held       uint64 // as in Rows
	etas, cuts int32
	class      int32 // the response if it is compiled in, or −1
	form       Form
}

type cache struct {
	sync.RWMutex
	made map[key]*lanes.Program
}

// program returns a form's program for some rows.
func (f *Family) program(form Form, r *Rows) *lanes.Program {
	v := key{link: r.Link, held: r.held, form: form, etas: int32(len(r.Eta)), cuts: int32(len(r.Cuts)), class: -1}
	if f.Outcome.IsClass() && f.Wide == Narrow && form < mean && len(r.Y) == 1 {
		v.class = int32(r.Y[0])
	}
	c := f.programs
	c.RLock()
	p := c.made[v]
	c.RUnlock()
	if p != nil {
		return p
	}
	c.Lock()
	defer c.Unlock()
	if c.made == nil {
		c.made = map[key]*lanes.Program{}
	}
	if c.made[v] == nil {
		c.made[v] = f.compile(v)
	}
	return c.made[v]
}

// source returns a Stan program for one row. Its parameters are the row's
// columns, and its generated quantities the form's values.
func (f *Family) source(v key) (source string, values int) {
	names, declared := Variables{Y: "y"}, ""
	var known string
	for _, name := range KnownNames {
		if declared += "real given_" + name + "; "; f.IsWhole(name) {
			known += fmt.Sprintf("int %s = to_int(given_%[1]s); ", name)
		} else {
			known += fmt.Sprintf("real %s = given_%[1]s; ", name)
		}
	}
	if f.Outcome.IsDiscrete() {
		names.Y = "to_int(y)"
	}
	if !f.Outcome.HasMean() {
		names.Y = "to_int(y + 1)"
	}
	switch f.Wide {
	case Shares:
		names.Y = "wide"
	case Counts:
		names.Y = "to_int(to_array_1d(wide))"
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
		texts = []string{f.mean()}
	case arguments:
		texts = f.Stan.Args
	case random:
		texts = []string{f.Stan.Name + "_rng(" + strings.Join(f.Stan.Args, ", ") + ")"}
	default:
		texts = []string{f.truncation.everywhere(v.form, f.template(v.form, v.link))}
	}
	return fmt.Sprintf(`functions { %s }
parameters { real y; %svector[%d] eta; vector[%d] cuts; vector[%d] wide; }
generated quantities { %srow_vector[%d] values = [%s]; }`,
		f.Definitions(v.link), declared, v.etas, v.cuts, f.width(v), known, len(texts), f.replacer(v.link, names).Replace(strings.Join(texts, ", "))), len(texts)
}

// width is the number of columns of a wide response, or 0.
func (f *Family) width(v key) int {
	if f.Wide == Narrow {
		return 0
	}
	return int(v.etas) + 1
}

// must is for the families' own Stan, in which a fault is our bug.
func must[T any](x T, err error) T {
	if err != nil {
		panic(fmt.Errorf("family: %w", err))
	}
	return x
}

func (f *Family) compile(v key) *lanes.Program {
	ctx, b := context.Background(), graph.NewBuilder()
	source, values := f.source(v)
	tree := must(syntax.Parse(&syntax.File{Name: f.Name(), Text: source}, nil))
	bound := must(trace.Bind(ctx, must(check.Check(tree)), nil, trace.Settings{}))

	eta := dataColumns + len(f.Parameters)
	cuts := eta + int(v.etas)
	columns := b.Inputs(cuts + int(v.cuts) + f.width(v))
	if v.class >= 0 {
		columns[0] = graph.Const(float64(v.class))
	}
	draw := must(bound.Run(ctx, b, trace.Request{Point: columns, Constrained: true, Last: syntax.GeneratedQuantitiesBlock})).Draw
	spec := graph.Spec{Outputs: draw[len(draw)-values:], Guards: checksOf(b, columns[dataColumns:cuts])}
	return lanes.Compile(b, spec, func(j int) bool {
		return j >= cuts && f.Wide == Narrow && v.held&heldCuts != 0 || dataColumns <= j && j < eta && v.held>>(j-dataColumns)&1 != 0
	})
}

// checksOf returns the guards that depend on some columns. Those of the data and
// the thresholds alone can go, since these are valid already.
func checksOf(b *graph.Builder, columns []graph.Val) []graph.Guard {
	depends := make([]bool, b.Len())
	for _, x := range columns {
		depends[x.ID()] = true
	}
	does := func(x graph.Val) bool { return !x.IsConst() && depends[x.ID()] }
	for id := range depends {
		depends[id] = depends[id] || slices.ContainsFunc(b.Operands(b.Node(id)), does)
	}
	return slices.DeleteFunc(slices.Clone(b.Guards()), func(g graph.Guard) bool { return !does(g.Value()) })
}

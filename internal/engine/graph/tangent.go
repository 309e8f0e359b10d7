package graph

// Tangents records forward derivatives. directions[d][i] is the rate at which
// inputs[i] moves in direction d, and the result's [d][j] is that of outputs[j].
// Constant unit directions give the columns of the Jacobian. The results have
// no gradient of their own, so compile them without one. The inputs are any
// distinct nodes, and what they are computed from is held still.
//
// It reports false when an output depends on the inputs through a [Block].
func (b *Builder) Tangents(outputs, inputs []Val, directions [][]Val) ([][]Val, bool) {
	n := int32(len(b.nodes))
	needed, given := make([]bool, n), make([]bool, n)
	for _, v := range inputs {
		given[v.ID()] = true
	}
	mark := func(vs []Val) {
		for _, v := range vs {
			if !v.IsConst() {
				needed[v.ID()] = true
			}
		}
	}
	mark(outputs)
	for id := n - 1; id >= 0; id-- {
		if needed[id] && !given[id] {
			mark(b.operands(b.nodes[id]))
		}
	}

	t := tangents{b: b, rates: make([]Val, n), partials: map[partial]*Func{}}
	all := make([][]Val, len(directions))
	for d, direction := range directions {
		clear(t.rates)
		for i, v := range inputs {
			t.rates[v.ID()] = direction[i]
		}
		for id := range n {
			if !needed[id] || given[id] || b.nodes[id].op == OpInput {
				continue
			}
			rate, ok := t.rate(id)
			if !ok {
				return nil, false
			}
			t.rates[id] = rate
		}
		all[d] = t.of(outputs)
	}
	return all, true
}

type tangents struct {
	b        *Builder
	rates    []Val // by node
	partials map[partial]*Func
}

type partial struct {
	f       *Func
	operand int
}

func (t *tangents) of(vs []Val) []Val {
	rates := make([]Val, len(vs))
	for i, v := range vs {
		if !v.IsConst() {
			rates[i] = t.rates[v.ID()]
		}
	}
	return rates
}

func (t *tangents) rate(id int32) (Val, bool) {
	b, n := t.b, t.b.nodes[id]
	x := b.operands(n)
	dx := t.of(x)
	moves := false
	for _, rate := range dx {
		moves = moves || !rate.Is(0)
	}
	if !moves || n.op == OpFunc && b.funcs[n.aux].Flat {
		return Val{}, true
	}
	slopes := make([]Val, len(x))
	switch n.op {
	case OpSum:
		return b.Sum(dx...), true
	case OpSub:
		return b.Sub(dx[0], dx[1]), true
	case OpDiv:
		return b.Div(b.Sub(dx[0], b.Mul(nodeVal(id), dx[1])), x[1]), true
	case OpPick:
		return b.Pick(x[0], dx[1:]), true
	case OpMul, OpDot:
		for i := range x {
			slopes[i] = x[i^1]
		}
	case OpFunc:
		for i := range x {
			if !dx[i].Is(0) {
				slopes[i] = t.slope(id, i)
			}
		}
	default:
		return Val{}, false
	}
	return b.Dot(slopes, dx), true
}

// slope records the partial derivative of a function's node for one operand.
func (t *tangents) slope(id int32, operand int) Val {
	n := t.b.nodes[id]
	f := t.b.funcs[n.aux]
	if f.Slope == SlopeValue {
		return nodeVal(id)
	}
	key := partial{f, operand}
	if t.partials[key] == nil {
		t.partials[key] = &Func{name: f.name + "'", Cost: f.Cost, Flat: true, Eval: func(partials, x []float64, _ Wanted) float64 {
			f.Eval(partials, x, 1<<operand)
			return partials[operand]
		}}
	}
	return t.b.Apply(t.partials[key], t.b.operands(n)...)
}

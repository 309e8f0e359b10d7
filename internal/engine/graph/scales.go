package graph

// The rules here spare the root or the power that gives each row a scale of its own.

// divisionsByRoots counts the divisions by the square root of each recorded value.
func (b *Builder) divisionsByRoots() map[Val]int {
	counts := map[Val]int{}
	for _, n := range b.nodes {
		if n.op != OpDiv {
			continue
		}
		if by := b.operands(n)[1]; !by.IsConst() && b.nodes[by.ID()].op == OpFunc && b.funcs[b.nodes[by.ID()].aux] == sqrtFunc {
			counts[b.operands(b.nodes[by.ID()])[0]]++
		}
	}
	return counts
}

// square takes (a/√s)² to a²/s, where the root divides nothing else, as a row's own scale does,
// and (1/eˣ)² to one power.
func (l *lowering) square(x int32) int32 {
	if l.inverted[x] {
		return l.power(2, x)
	}
	if l.Nodes[x].Op == OpMul {
		a, over := l.Operands(x)[0], l.Operands(x)[1]
		if l.Function(over) == invFunc && l.divisions[l.Operands(over)[0]] == 1 {
			return l.mul(l.mul(a, a), l.apply(invFunc, l.Operands(l.Operands(over)[0])[0]))
		}
	}
	return l.mul(x, x)
}

// reciprocal is inverse for a constant numerator. It leaves a bare parameter's power, which many rows share.
func (l *lowering) reciprocal(x Term) Term {
	if !l.isRowPower(x.Node) {
		return l.inverse(x)
	}
	power := l.power(-1, x.Node)
	l.inverted[power] = true
	return Term{power, 1 / x.Coef}
}

func (l *lowering) isRowPower(x int32) bool {
	return l.Function(x) == ExpFunc && l.Nodes[l.exponent(x).Node].Op != OpInput
}

// exponent returns the operand of a power of e, with any constant factor beside it.
func (l *lowering) exponent(power int32) Term {
	x := l.Operands(power)[0]
	if t := l.multiple(x); IsScale(t.Coef) {
		return t
	}
	return Term{x, 1}
}

// power raises a power of e to the k-th.
func (l *lowering) power(k float64, of int32) int32 {
	return l.apply(ExpFunc, l.node(l.scaled(k, l.exponent(of))))
}

// inward moves the guard that a root or a power is positive to its operand.
func (l *lowering) inward(b Bound) Bound {
	const least, most = -745.1332191019411, 709.782712893384 // of the exponents whose power is positive and finite
	switch {
	case b.Range != Positive && b.Range != PositiveFinite:
	case l.Function(b.Node) == sqrtFunc:
		b.Node = l.Operands(b.Node)[0]
	case l.isRowPower(b.Node) && l.exponent(b.Node).Coef > 0:
		x := l.exponent(b.Node)
		if b.Node, b.Range.Lo = x.Node, least/x.Coef; b.Range.Hi == PositiveFinite.Hi {
			b.Range.Hi = most / x.Coef
		}
	}
	return b
}

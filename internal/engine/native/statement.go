//go:build !purego && unix && (amd64 || arm64)

package native

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

// A statement computes one slot from others. The adjoints are slots here too,
// after the values.
type statement struct {
	shape
	k     float64
	slots [5]int32 // by role; those that the shape does not use are none
}

// The roles of a statement's slots.
const (
	result = iota
	first
	second
	third
	slopes // where the partial derivatives start, if they are wanted
)

const none = -1

// A shape is all that the code of a statement depends on, but for its addresses.
type shape struct {
	form      form
	primitive graph.Primitive // of an application
	sign      int8            // k, if that is 1 or −1
	spent     bool            // nothing reads the second operand again
}

type form uint8

const (
	scaled      form = iota // k·second + third
	product                 // k·first·second + third
	application             // of a function to first, and perhaps second
	pick                    // second or third, as first says
	quotient                // first / second
)

func productOf(p *plan.Plan, k float64, dst, a, b, c int32) statement {
	s := statement{shape{form: product}, k, [5]int32{dst, a, b, c, none}}
	if a == p.One {
		s.form, s.slots[first] = scaled, none
	}
	if k == 1 || k == -1 {
		s.sign = int8(k)
	}
	return s
}

// statementOf translates an instruction, unless it has no machine code.
func statementOf(p *plan.Plan, step *plan.Scalar, in plan.Instruction) (statement, bool) {
	s := statement{shape: shape{form: application}, slots: [5]int32{in.Dst, in.A, none, none, in.C}}
	switch in.Code {
	case plan.CodeProduct:
		return productOf(p, in.K, in.Dst, in.A, in.B, in.C), true
	case plan.CodeExp:
		s.primitive, s.slots[slopes] = graph.PrimitiveExp, none
	case plan.CodeLogSumExp:
		s.primitive, s.slots[second] = graph.PrimitiveLogSumExp, in.B
	case plan.CodePick:
		operands := step.Uses[in.B].Operands
		if len(operands) != 3 {
			return s, false
		}
		s.form, s.slots[slopes] = pick, in.C+1
		copy(s.slots[first:], operands)
	default:
		use := step.Uses[in.B]
		if s.primitive = use.Func.Primitive; s.primitive == graph.NotPrimitive {
			return s, false
		}
		copy(s.slots[first:], use.Operands)
	}
	if len(step.Edges) == 0 {
		s.slots[slopes] = none
	}
	return s, true
}

// divideAtOnce turns a product by a fresh inverse into a division, and puts it before the
// inverse, so that a recurrence waits for one operation in place of two.
func divideAtOnce(p *plan.Plan, run []statement) {
	const near = 4 // statements
	for i, s := range run {
		if s.form != product || s.sign != 1 || s.slots[third] != p.Zero {
			continue
		}
		for j := i - 1; j >= max(0, i-near) && run[j].slots[result] != s.slots[first]; j-- {
			if inverse := run[j]; inverse.slots[result] == s.slots[second] {
				if inverse.primitive == graph.PrimitiveInv {
					copy(run[j+1:], run[j:i])
					run[j] = statement{shape: shape{form: quotient}, slots: [5]int32{s.slots[result], s.slots[first], inverse.slots[first], none, none}}
				}
				break
			}
		}
	}
}

// reverse returns the statements of a backward pass.
func reverse(p *plan.Plan, step *plan.Scalar) []statement {
	edges, adjoints := step.Edges, int32(p.Slots)
	var unset []bool // by slot; the first statement to reach one of these need not read it
	for _, span := range step.Own {
		unset = append(unset, make([]bool, int(span.At)-len(unset))...)
		unset = append(unset, slices.Repeat([]bool{true}, int(span.N))...)
	}
	statements := make([]statement, 0, len(edges))
	for i, e := range slices.Backward(edges) {
		sum := adjoints + e.To
		if int(e.To) < len(unset) && unset[e.To] {
			sum, unset[e.To] = p.Zero, false
		}
		s := productOf(p, e.K, adjoints+e.To, e.Slope, adjoints+e.From, sum)
		s.spent = i == 0 || edges[i-1].From != e.From
		statements = append(statements, s)
	}
	return statements
}

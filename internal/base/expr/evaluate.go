package expr

import "fmt"

// Evaluate returns the value of an expression of numbers, [Operators] and
// [Functions]. It asks lookUp for the value of each name.
func (n *Node) Evaluate(lookUp func(name string) (float64, error)) (float64, error) {
	var x [2]float64
	if n.Kind == Call && (Functions[n.Text] == nil || len(n.Args) != 1) {
		return 0, fmt.Errorf("%s is not a function of one number, such as log, exp, sqrt or abs", n)
	}
	for i, arg := range n.Args {
		var err error
		if x[i], err = arg.Evaluate(lookUp); err != nil {
			return 0, err
		}
	}
	switch {
	case n.Kind == Number:
		return n.Value, nil
	case n.Kind == Name:
		return lookUp(n.Text)
	case n.Kind == Paren:
		return x[0], nil
	case n.Kind == Call:
		return Functions[n.Text](x[0]), nil
	case n.Kind == Unary && Prefixes[n.Text].Apply != nil:
		return Prefixes[n.Text].Apply(0, x[0]), nil
	case n.Kind == Binary && Operators[n.Text].Apply != nil:
		return Operators[n.Text].Apply(x[0], x[1]), nil
	}
	return 0, fmt.Errorf("%s is not a number", n)
}

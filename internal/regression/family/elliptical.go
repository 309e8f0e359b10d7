package family

import "math"

// Elliptical reports whether a response is its mean plus a scale times a normal or
// a Student-t, so that the residuals of several can be correlated.
func (f *Family) Elliptical() bool {
	return f.truncation == nil && (f.Stan.Name == Gaussian.Stan.Name || f.Stan.Name == student.Stan.Name)
}

// Arguments returns the Stan of the call's arguments. Those of an elliptical
// family are any degrees of freedom, the mean and the scale.
func (f *Family) Arguments(l *Link, v Variables) (args []string) {
	for _, arg := range f.Stan.Args {
		args = append(args, f.replacer(l, v).Replace(arg))
	}
	return args
}

// Evaluate returns the [Family.Arguments] of n rows.
func (f *Family) Evaluate(r *Rows, n int) (args [][]float64) {
	for range f.Stan.Args {
		args = append(args, make([]float64, n))
	}
	f.run(arguments, r, nil, math.NaN(), args...)
	return args
}

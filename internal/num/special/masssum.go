package special

// Partials holds a derivative for each of a function's parameters, in their order.
type Partials [7]float64

// A massSum adds probabilities given by their logs, and their gradients.
type massSum struct {
	scale, sum float64 // the total is sum × exp(scale)
	gradient   Partials
}

// add adds a probability, given the gradient of its log, and returns its share of the new total.
func (s *massSum) add(logMass float64, score Partials) (share float64) {
	if s.sum == 0 || logMass > s.scale {
		shrink := exp(min(0, s.scale-logMass))
		s.scale, s.sum = logMass, s.sum*shrink
		for i := range s.gradient {
			s.gradient[i] *= shrink
		}
	}
	return s.addScaled(exp(logMass-s.scale), score) / s.sum
}

// addScaled adds a mass that is in units of exp(scale), and returns it.
func (s *massSum) addScaled(mass float64, score Partials) float64 {
	s.sum += mass
	for i := range s.gradient {
		s.gradient[i] += mass * score[i]
	}
	return mass
}

// isUnder reports whether the log of the total is below 0 by the given margin.
func (s *massSum) isUnder(margin float64) bool { return s.scale+log(s.sum) < -margin }

// log returns the log of the total, or of 1 minus it, and the gradient of that.
func (s *massSum) log(complement bool) (value float64, gradient Partials) {
	t := Tail{Log: s.scale + log(s.sum), DA: 1 / s.sum}.flipIf(complement)
	for i, g := range s.gradient {
		gradient[i] = g * t.DA
	}
	return t.Log, gradient
}

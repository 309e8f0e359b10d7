package family

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

var dirichlet = &Family{
	Names: []string{"dirichlet"}, Title: "Dirichlet", Links: []*Link{Logit}, Outcome: Unordered, Wide: Shares,
	Parameters: []Parameter{phi}, Support: beta.Support,
	Stan: call("dirichlet", "@phi * softmax(SCORES)"),
}

var multinomial = &Family{
	Names: []string{"multinomial"}, Title: "Multinomial", Links: []*Link{Logit}, Outcome: Unordered, Wide: Counts,
	Support: Whole, Stan: call("multinomial_logit", "SCORES"),
}

// A Width says what a response of several columns holds for each class.
type Width uint8

// The widths.
const (
	Narrow Width = iota // the response is one column
	Shares
	Counts
)

// IsDiscrete reports whether the likelihood is a probability, not a density.
func (f *Family) IsDiscrete() bool { return f.Outcome.IsDiscrete() && f.Wide != Shares }

// DrawWide stores a value for each class, for one row. Its counts add up to those that the row has.
func (f *Family) DrawWide(dst []float64, r *Rows, rng *rand.Rand) {
	left := 0.0
	for class := range dst {
		f.Chances(dst[class:class+1], class, *r)
		left += r.Wide[class][0]
	}
	for class, p := range dst {
		if f.Wide == Shares {
			dst[class] = distuv.Gamma{Alpha: max(p*r.Parameters[0][0], 1e-300), Beta: 1, Src: rng}.Rand()
		} else {
			dst[class] = drawBinomial(rng, []float64{left, p / max(floats.Sum(dst[class:]), 1e-300)})
			left -= dst[class]
		}
	}
	if f.Wide == Shares {
		floats.Scale(1/floats.Sum(dst), dst)
	}
}

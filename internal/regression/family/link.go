package family

import (
	"fmt"
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A Link maps a parameter to the scale on which it is linear.
type Link struct {
	Name  string
	Stan  string // the inverse, of %s
	Apply func(mean float64) float64
	// Inverse is needed only of a link that a [Parameter] has.
	Inverse func(eta float64) float64
	// Slope is the size of Apply's derivative, for a link whose predictor depends on the response's units.
	Slope func(mean float64) float64
	// Reciprocal says that the mean is infinite at a predictor of 0.
	Reciprocal bool
	// CDF says that the inverse rises from 0 to 1, so that any predictor gives a probability.
	CDF bool
}

// The common links.
var (
	Identity = &Link{Name: "identity", Stan: "%s", Apply: same, Inverse: same}
	Log      = &Link{Name: "log", Stan: "exp(%s)", Apply: math.Log, Inverse: simd.ScalarExp}
	Logit    = &Link{Name: "logit", Stan: "inv_logit(%s)", CDF: true,
		Apply:   func(p float64) float64 { return math.Log(p / (1 - p)) },
		Inverse: func(eta float64) float64 { return 1 / (1 + simd.ScalarExp(-eta)) }}
	probit = &Link{Name: "probit", Stan: "Phi(%s)", CDF: true, Apply: special.InvPhi}
)

func same(x float64) float64 { return x }

// Call returns the Stan expression of the inverse at x.
func (l *Link) Call(x string) string { return fmt.Sprintf(l.Stan, x) }

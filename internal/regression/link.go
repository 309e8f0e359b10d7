package regression

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A link maps a parameter to the scale on which it is linear.
type link struct {
	name    string
	stan    string // the inverse, or "" for the identity
	apply   func(mean float64) float64
	inverse func(eta float64) float64
	// logInverse is precise where the inverse underflows. Of a symmetric link,
	// it gives the complement at −eta.
	logInverse func(eta float64) float64
	symmetric  bool
}

var (
	identity = &link{"identity", "", same, same, math.Log, false}
	logLink  = &link{"log", "exp", math.Log, simd.ScalarExp, same, false}
	logit    = &link{"logit", "inv_logit", func(p float64) float64 { return math.Log(p / (1 - p)) },
		func(eta float64) float64 { return 1 / (1 + simd.ScalarExp(-eta)) },
		func(eta float64) float64 { return min(eta, 0) - math.Log1p(simd.ScalarExp(-math.Abs(eta))) }, true}
	probit = &link{"probit", "Phi", special.InvPhi, special.Phi,
		func(eta float64) float64 { logP, _ := special.LogPhi(eta); return logP }, true}
)

func same(x float64) float64 { return x }

// logComplement returns log(1 − inverse(eta)).
func (l *link) logComplement(eta float64) float64 {
	if l.symmetric {
		return l.logInverse(-eta)
	}
	return special.Log1mExp(l.logInverse(eta))
}

// call returns the Stan expression of the inverse at x.
func (l *link) call(x string) string {
	if l.stan == "" {
		return x
	}
	return l.stan + "(" + x + ")"
}

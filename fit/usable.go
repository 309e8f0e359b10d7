package fit

import (
	"cmp"
	"fmt"
	"math"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/posterior"
)

// An UnusableError is the refusal to predict from, or compare, draws that do
// not describe their posterior. [Fit.Force] overrides it.
type UnusableError struct {
	Reason string // such as "R-hat is 4.03 for sigma, over 1.1"
}

func (e *UnusableError) Error() string {
	return "the draws are unusable: " + e.Reason + "; mend the model as its summary advises, or give --force to use them anyway"
}

// Usable returns an [*UnusableError] if an R-hat is over 1.1 or over 5% of the
// transitions diverged, unless the fit is from [Fit.Force].
func (f *Fit) Usable() error {
	if reason := f.Summary.Unusable(); reason != "" && !f.Summary.Verdict.forced {
		return &UnusableError{reason}
	}
	return nil
}

// Force returns a fit that shares all of f, and predicts and is compared even
// if its draws are unusable. Its verdict stands, and saving it does not keep the force.
func (f *Fit) Force() *Fit {
	forced := *f
	forced.Summary.Verdict.forced = true
	return &forced
}

// Unusable returns why the draws are unusable, or "". A summary that was saved
// without that judgement is judged by its figures.
func (s *Summary) Unusable() string {
	if s.Sampler == nil || s.Verdict.Unusable != "" {
		return s.Verdict.Unusable
	}
	worst, moved, parameters := Parameter{}, false, false
	for _, p := range s.Parameters {
		if p.Basis != Sampled {
			continue
		}
		if p.Role == density.Parameter {
			parameters, moved = true, moved || !p.Constant
		}
		// Chains that each stand still have an infinite R-hat, which is saved as null.
		if math.IsNaN(p.Rhat) && p.SD > 0 && p.ESSBulk > 0 {
			p.Rhat = math.Inf(1)
		}
		if p.Rhat > posterior.MaxUsableRhat && (worst.Name == "" || cmp.Or(cmp.Compare(worst.Role, p.Role), cmp.Compare(p.Rhat, worst.Rhat)) > 0) {
			worst = p
		}
	}
	switch n := s.Sampler.Chains * s.Sampler.Draws; {
	case math.IsInf(worst.Rhat, 1), parameters && !moved && n > 1 && s.Sampler.Acceptance < 0.5:
		return "the chains are stuck"
	case worst.Name != "":
		return fmt.Sprintf("R-hat is %.2f for %s, over %g", max(worst.Rhat, 1.11), worst.Name, posterior.MaxUsableRhat)
	case float64(s.Sampler.Divergences) > posterior.MaxUsableDivergent*float64(n):
		return fmt.Sprintf("%d of %d transitions diverged, over %g%%", s.Sampler.Divergences, n, 100*posterior.MaxUsableDivergent)
	}
	return ""
}

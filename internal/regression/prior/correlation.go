package prior

import "github.com/occam-bayes/occam/internal/regression/code"

// Correlation returns the slot of a correlation matrix, which is uniform by default.
func Correlation(name string, classes ...string) *Slot {
	return &Slot{Name: name, Classes: classes, Lower: -1, Upper: 1, Dist: New(LKJ, 1)}
}

// Factor declares the Cholesky factor of a correlation matrix, with its prior.
func Factor(p *code.Program, name string, size int, s *Slot) {
	p.Parameters.Add("cholesky_factor_corr[%d] %s;", size, name)
	p.Priors.Add("target += lkj_corr_cholesky_lpdf(%s | %s);", name, s.Arguments())
}

package term

import (
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
)

// Correlation returns the slot of a correlation matrix, which is uniform by default.
func Correlation(name string, classes ...string) *prior.Slot {
	return &prior.Slot{Name: name, Classes: classes, Lower: -1, Upper: 1, Dist: prior.New(prior.LKJ, 1)}
}

// WriteFactor declares the Cholesky factor of a correlation matrix, with its prior.
func WriteFactor(p *code.Program, name string, size int, s *prior.Slot) {
	p.Parameters.Add("cholesky_factor_corr[%d] %s;", size, name)
	p.Priors.Add("target += lkj_corr_cholesky_lpdf(%s | %s);", name, s.Arguments())
}

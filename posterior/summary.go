package posterior

import "github.com/occam-bayes/occam/density"

// A Summary describes the draws of one variable. What is undefined, such as
// the R-hat of a constant, is NaN.
type Summary struct {
	density.Variable

	Mean, SD     float64
	Q5, Q50, Q95 float64

	MCSEMean float64 // the Monte Carlo standard error of Mean
	ESSBulk  float64 // effective sample size of the rank-normalised draws
	ESSTail  float64 // the lesser effective sample size of Q5 and Q95
	Rhat     float64 // the greater of the rank-normalised and folded split R-hat

	Constant  bool // all draws are equal
	NonFinite int  // how many draws are NaN or infinite
}

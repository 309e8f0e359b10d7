package formula

import "fmt"

// Features is a set of the things in a formula that not every model can use.
type Features uint32

// The features.
const (
	Weights          Features = 1 << iota // y | weights(w) ~
	Trials                                // y | trials(n) ~
	Censoring                             // y | cens(c) ~
	Offsets                               // offset(x)
	Groups                                // (x | g)
	Smooths                               // s(x)
	SeveralResponses                      // cbind(a, b) ~
	SecondFormulas                        // ; sigma ~ x
	Specials                              // a call that is a [Special]
	StandardErrors                        // y | se(s) ~
	Truncation                            // y | trunc(lb = 0) ~
	Rates                                 // y | rate(t) ~
	Thresholds                            // y | thres(gr = g) ~
	Gaps                                  // y | mi() ~, for the only response
)

var featureNames = []string{
	"weights()", "trials()", "cens()", "offset()", "group terms such as (1 | g)", "s()",
	"several responses", "a second formula", "special terms", "se()", "trunc()", "rate()", "thres()", "mi()",
}

// Has reports whether the formula has any of the given features.
func (f *Formula) Has(features Features) bool { return f.features&features != 0 }

// Allow returns an error if the formula has a feature other than those given.
// The error speaks of the model by the given name.
func (f *Formula) Allow(model string, features Features) error {
	for i, name := range featureNames {
		if f.Has(1 << i &^ features) {
			return fmt.Errorf("%s cannot use %s; take that out of the formula, or fit another kind of model", model, name)
		}
	}
	return nil
}

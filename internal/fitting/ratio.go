package fitting

import (
	"errors"
	"fmt"

	"github.com/occam-bayes/occam/formula"
)

// A Ratioer is a predictor that knows what its coefficients mean once they are exponentiated.
type Ratioer interface {
	Ratios() ([]Ratios, error)
}

// Ratios says that exp(Factor × b × Times) has a meaning for each coefficient b of a class.
type Ratios struct {
	Class, Meaning string
	Factor         float64
	Times          string   // a parameter, or ""
	Skip           []string // the beginnings of the names that have no such meaning
}

// A Sort is what a response is, as far as the names of its ratios go.
type Sort uint8

// The sorts of response.
const (
	Amount Sort = iota
	Events
	Chance
	Duration
	Ranking
	Choice
)

// ErrNoIntercept is why a model without one has no ratios.
var ErrNoIntercept = errors.New("without an intercept a factor's coefficients are levels, and not ratios; put the intercept back, or use occam effects --as ratio")

// MeanRatios returns those of the coefficients of a mean. With logged, the logarithm
// of the response is what is linear.
func MeanRatios(c *formula.Coding, sort Sort, link string, logged bool) (Ratios, error) {
	r := Ratios{Class: "b", Factor: 1}
	if t, ok := c.Transform(); ok && link == "identity" && !logged && t.Bend == formula.ExpBend && t.Outer.Shift == 0 {
		logged, r.Factor = true, t.Inner.Slope
	}
	switch {
	case link == "logit":
		r.Meaning = map[Sort]string{Amount: "odds ratio of the mean", Chance: "odds ratio", Ranking: "odds ratio of a higher class", Choice: "relative risk ratio"}[sort]
	case link == "cloglog" && sort == Chance:
		r.Meaning = "hazard ratio"
	case link == "log" && !logged, link == "identity" && logged && sort == Duration:
		r.Meaning = map[Sort]string{Amount: "ratio of means", Events: "rate ratio", Chance: "risk ratio", Duration: "time ratio"}[sort]
	case link == "identity" && logged:
		r.Meaning = "ratio of geometric means"
	}
	if r.Meaning == "" {
		return r, fmt.Errorf("under the %s link an exponentiated coefficient is no ratio; occam effects --as ratio gives ratios of means", link)
	}
	return r, nil
}

// A Linearised predictor knows the joint errors of its point estimates.
type Linearised interface {
	// Errors returns the slopes of the intercept, and then of each coefficient, along
	// independent standard errors of those degrees of freedom. They are nil if not known.
	Errors() (slopes [][]float64, df float64)
}

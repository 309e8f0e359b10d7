package regression

import (
	"encoding/json"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/fitting"
)

// Apart returns a fit that has its rows as one for each response, which serves pictures of
// its data. The rows in which a response needs an imputed value are left out of it.
func (s Several) Apart(f *fit.Fit) (fits []*fit.Fit, _ error) {
	for _, p := range s.Responses {
		d, err := p.Coding.Design(f.Data.Sample, formula.Use{Response: true})
		if err != nil {
			return nil, err
		}
		one := *f
		if one.Data, err = fitting.Observe(f.Data.Sample, p.Coding, d, p.Task()); err != nil {
			return nil, err
		}
		if one.State, err = json.Marshal(state{p.Coding, p.Layout}); err != nil {
			return nil, err
		}
		p.impute = nil
		one.Predictor, one.Data.Discrete, one.Data.Rows, one.Summary.Formula = p, p.Discrete(), f.Data.Rows, p.Coding.Formula().String()
		fits = append(fits, &one)
	}
	return fits, nil
}

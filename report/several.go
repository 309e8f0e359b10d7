package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
)

// splitResponses returns a subject for each of several.
func (s *subject) splitResponses() (each []*subject, _ error) {
	model, ok, err := fitting.Ability[interface {
		Apart(*fit.Fit) ([]*fit.Fit, error)
	}](s.Fit)
	if !ok {
		return nil, cmp.Or[error](err, unsuited("it has no single response"))
	} else if err := s.needData(); err != nil {
		return nil, err
	}
	fits, err := model.Apart(s.whole)
	for _, f := range fits {
		r := Of(f)
		r.interval, r.labels = s.report.interval, s.report.labels
		each = append(each, newSubject(s.ctx, r))
	}
	return each, err
}

// ofEach makes a plot of one response's rows serve several, with the panels of all that it suits.
func ofEach(draw func(*subject) (Plot, error)) func(*subject) (Plot, error) {
	return func(s *subject) (all Plot, _ error) {
		if s.Data == nil || s.Data.Task != fit.Several {
			return draw(s)
		}
		each, failure := s.apart()
		for _, one := range each {
			p, err := draw(one)
			if failure = cmp.Or(failure, err); err != nil {
				continue
			}
			if !strings.Contains(all.Reading, p.Reading) {
				all.Reading = strings.TrimSpace(all.Reading + " " + p.Reading)
			}
			for _, panel := range p.figure.Panels {
				if !slices.Contains([]string{panel.X.Label, panel.Y.Label}, one.Data.Response) {
					panel.Title = strings.TrimSuffix(one.Data.Response+": "+panel.Title, ": ")
				}
				all.figure.Panels = append(all.figure.Panels, panel)
			}
		}
		if all.figure.Panels == nil {
			return all, failure
		}
		return all, nil
	}
}

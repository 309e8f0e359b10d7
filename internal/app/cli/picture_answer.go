package cli

import (
	"context"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/report"
)

// drawAnswer writes the picture of some means or effects.
func (a *app) drawAnswer(_ context.Context, f *fit.Fit, q analysis.Question, answer *analysis.Answer, output string, p pictureArgs) error {
	plot, err := report.AnswerPlot(f, q, answer)
	if err != nil {
		return err
	}
	return a.writePlot(plot, output, p)
}

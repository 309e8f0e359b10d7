package cli

import (
	"context"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
)

func (*app) drawAnswer(context.Context, *fit.Fit, analysis.Question, *analysis.Answer, string, pictureArgs) error {
	return usagef("-o does not apply: means and effects draw no picture")
}

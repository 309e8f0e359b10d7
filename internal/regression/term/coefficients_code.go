package term

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
)

// A Spread guides the level and the whitened coefficients.
//
// With few groups their scale is uncertain, and the level is known only as well
// as that scale is small: a funnel. So each coefficient is measured in its
// conditional standard deviation, whose square is Fixed + Gain·Scales². That is
// the variance of the estimate which is best at the pilot's scales. Any spread
// gives the same posterior.
type Spread struct {
	Guess, Fixed []float64 // of the level, then of each coefficient
	Gain         linalg.Matrix
	Scales       []string // in Stan, one for each column of Gain
}

const spreadFunction = `// How far the coefficients can move, given the scales of the groups. Measuring them
// by this removes a funnel, and does not change the posterior.
vector spread(vector fixed, matrix gain, vector scales, real width) {
  return inv_sqrt(inv(fixed + gain * square(scales)) + inv_square(width));
}`

// GuideRemark is the comment on the first datum of a guide.
const GuideRemark = " // what follows guides the sampler, and does not change the posterior"

// ownName is the program's name for the coefficients that have priors of their own.
func (l *Linear) ownName() string {
	if l.Back.Rows == 0 {
		return "b" + l.at.ID
	}
	return "own" + l.at.ID
}

// Sampled returns the Stan of the frame's coefficients, or "" if it has none.
func (l *Linear) Sampled() string {
	switch {
	case l.X.Cols == 0:
		return ""
	case l.Whitened == 0:
		return l.ownName()
	case l.Own == nil:
		return "white" + l.at.ID
	}
	return fmt.Sprintf("append_row(white%s, own%[1]s)", l.at.ID)
}

// AtMeans returns the Stan of the level: the intercept at the predictors' means.
func (l *Linear) AtMeans() string {
	switch {
	case l.Level == nil:
		return "0"
	case len(l.B) == 0:
		return "intercept" + l.at.ID
	}
	return "centre" + l.at.ID
}

// SampledLevel returns the Stan of the intercept that has the prior: at the means, or at zero.
func (l *Linear) SampledLevel() string {
	if l.atZero() {
		return "intercept" + l.at.ID
	}
	return l.AtMeans()
}

// Shift returns the Stan of the level less the intercept.
func (l *Linear) Shift(p *code.Program) string {
	if l.X.Cols == 0 || !l.HasLevel() || l.Constant != nil {
		return "0"
	}
	return fmt.Sprintf("dot_product(%s, %s)", p.Numbers("means"+l.at.ID, l.Means, ""), l.Sampled())
}

// measure returns the offset and multiplier of the elements of the spread that an
// index names, or "" if there is none.
func (l *Linear) measure(p *code.Program, index string) string {
	s, id := l.Spread, l.at.ID
	if s == nil || slices.ContainsFunc(s.Scales, p.Derived) {
		return ""
	}
	p.Define(spreadFunction)
	return fmt.Sprintf("<offset=%s[%s], multiplier=spread(%s, %s, [%s]', %s)[%[2]s]>", p.Numbers("guess"+id, s.Guess, GuideRemark), index,
		p.Numbers("fixed"+id, s.Fixed, ""), p.Constants("gain"+id, s.Gain, ""), strings.Join(s.Scales, ", "), code.Number(2*l.Widest()))
}

// Write implements [Writer], but leaves [Linear.AtMeans], a scalar, for the model to add.
func (l *Linear) Write(p *code.Program) []string {
	id, names, remark := l.at.ID, l.saved.Columns, " // the columns, less their means if there is an intercept"
	if l.Whitened > 0 {
		remark = " // the columns, whitened"
		p.Parameters.Add("vector%s[%d] white%s; // of the whitened columns", l.measure(p, "2:"), l.Whitened, id)
		p.Priors.Add("target += normal_lpdf(white%s | 0, %s);", id, code.Number(l.Width()))
	}
	if l.Own != nil {
		prior.Coefficients(p, l.ownName(), l.ownSlots(), "sigma"+id, code.Comment(subset.Pick(names, l.Own)...))
	}
	if l.Back.Rows > 0 {
		var sum []string
		if l.X.Cols > 0 {
			sum = append(sum, p.Constants("back"+id, l.Back, " // from the coefficients of X to b")+" * "+l.Sampled())
		}
		if l.Constant != nil {
			sum = append(sum, p.Numbers("constant"+id, l.Constant, " // the b that makes an intercept")+" * centre"+id)
		}
		block := &p.Generated
		if l.read {
			block = &p.Transformed
		}
		block.Add("vector[%d] b%s = %s;%s", len(names), id, strings.Join(sum, " + "), code.Comment(names...))
	}
	if l.Level != nil {
		l.writeLevel(p)
	}
	if l.X.Cols == 0 {
		return nil
	}
	return []string{p.Columns("X"+id, l.X, remark) + " * " + l.Sampled()}
}

// writeLevel has the sampler move the intercept at the predictors' means, which the data fix apart from b.
func (l *Linear) writeLevel(p *code.Program) {
	id, shift := l.at.ID, l.Shift(p)
	switch {
	case !l.atZero():
		const remark = " // the intercept at the means"
		if l.Level.Given() || l.Level.Above != "" {
			prior.Scalar(p, l.AtMeans(), l.Level, remark)
		} else {
			p.Parameters.Add("real%s %s;%s", l.measure(p, "1"), l.AtMeans(), remark)
			p.Priors.Add("target += %s;", l.Level.Increment(l.AtMeans(), 1))
		}
		if shift != "0" {
			p.Generated.Add("real intercept%s = centre%[1]s - %s;", id, shift)
		}
		return
	case shift != "0" && prior.Bounds(l.Level) == "" && !p.Derived(l.ownName()):
		p.Parameters.Add("real<offset=-%s> intercept%s;", shift, id)
		p.Priors.Add("target += %s;", l.Level.Increment("intercept"+id, 1))
	default:
		prior.Scalar(p, "intercept"+id, l.Level, "")
	}
	if shift != "0" {
		p.Transformed.Add("real centre%s = intercept%[1]s + %s;", id, shift)
	}
}

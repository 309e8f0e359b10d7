package regression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/special"
)

const spreadFunction = `// How far the coefficients can move, given the scales of the groups. Measuring them
// by this removes a funnel, and does not change the posterior.
vector spread(vector fixed, matrix gain, vector scales, real width) {
  return inv_sqrt(inv(fixed + gain * square(scales)) + inv_square(width));
}`

func (t *terms) ownSlots() []*slot { return subset.Pick(t.b, t.own) }

// ownName is the program's name for the coefficients that have priors of their own.
func (t *terms) ownName() string {
	if t.back.Rows == 0 {
		return "b"
	}
	return "own"
}

// frameCoefficients returns the coefficients of a part's frame, or "" if it has none.
func (p *program) frameCoefficients(part int) string {
	t, s := &p.terms[part], p.suffix(part)
	switch {
	case t.x.Cols == 0:
		return ""
	case t.whitened == 0:
		return t.ownName() + s
	case t.own == nil:
		return "white" + s
	}
	return fmt.Sprintf("append_row(white%s, own%[1]s)", s)
}

// measure returns a function that gives the offset and multiplier of the
// elements of a part's spread that an index names. They are "" if it has none.
func (p *program) measure(part int) func(index string) string {
	t, s := &p.terms[part], p.suffix(part)
	if t.spread == nil || t.whitened == 0 && (t.level == nil || isGiven(t.level)) {
		return func(string) string { return "" }
	}
	var scales []string
	for _, b := range t.spread.blocks {
		if b.index == nil {
			scales = append(scales, "sds"+p.numbered(part, b.smooth))
		}
		for _, n := range b.groups {
			for k := range t.sd[n] {
				scales = append(scales, indexed(p.sampled("sd", part, n), k))
			}
		}
	}
	p.define(spreadFunction)
	guess := p.numbers("guess"+s, t.spread.guess, guideRemark)
	call := fmt.Sprintf("spread(%s, %s, [%s]', %s)", p.numbers("fixed"+s, t.spread.fixed, ""), p.constants("gain"+s, t.spread.gain, ""), strings.Join(scales, ", "), number(2*t.widest()))
	return func(index string) string {
		return fmt.Sprintf("<offset=%s[%s], multiplier=%s[%[2]s]>", guess, index, call)
	}
}

// coefficients declares a part's intercept and b. The sampler moves the
// intercept at the predictors' means, centre, which the data fix apart from b.
func (p *program) coefficients(part int) {
	t, s, measure := &p.terms[part], p.suffix(part), p.measure(part)
	names, coefficients, shift := p.Parts[part].Columns, p.frameCoefficients(part), "0"
	if t.whitened > 0 {
		p.parameters.add("vector%s[%d] white%s; // of the whitened columns", measure("2:"), t.whitened, s)
		p.priors.add("target += normal_lpdf(white%s | 0, %s);", s, number(t.width()))
	}
	if t.own != nil {
		p.vector(t.ownName()+s, t.ownSlots(), comment(subset.Pick(names, t.own)...))
	}
	if t.back.Rows > 0 {
		var sum []string
		if coefficients != "" {
			sum = append(sum, p.constants("back"+s, t.back, " // from the coefficients of X to b")+" * "+coefficients)
		}
		if t.constant != nil {
			sum = append(sum, p.numbers("constant"+s, t.constant, " // the b that makes an intercept")+" * centre"+s)
		}
		p.generated.add("vector[%d] b%s = %s;%s", len(names), s, strings.Join(sum, " + "), comment(names...))
	}
	if coefficients != "" && p.hasLevel(part) && t.constant == nil {
		shift = fmt.Sprintf("dot_product(%s, %s)", p.numbers("means"+s, t.means, ""), coefficients)
	}
	switch {
	case part == 0 && p.cutPrior != nil:
		p.thresholdsAt(shift)
	case t.level == nil:
	case !isGiven(t.level):
		p.parameters.add("real%s %s; // the intercept at the means", measure("1"), p.level(part))
		p.priors.add("target += %s;", t.level.increment(p.level(part), 1))
		if shift != "0" {
			p.generated.add("real intercept%s = centre%[1]s - %s;", s, shift)
		}
	case shift != "0" && bounds(t.level) == "":
		p.parameters.add("real<offset=-%s> intercept%s;", shift, s)
		p.priors.add("target += %s;", t.level.increment("intercept"+s, 1))
	default:
		p.scalar("intercept"+s, t.level, "")
	}
	if isGiven(t.level) && shift != "0" {
		p.transformed.add("real centre%s = intercept%[1]s + %s;", s, shift)
	}
}

func (p *program) thresholdsAt(shift string) {
	n := p.thresholds()
	p.parameters.add("ordered[%d] cuts; // the thresholds at the means", n)
	p.transformed.add("vector[%d] threshold = cuts + %s;", n, shift)
	variate := "cuts"
	if isGiven(p.cutPrior) && shift != "0" {
		variate = "threshold"
	}
	// One ordering of n holds 1/n! of the mass.
	p.priors.add("target += %s + %s;", p.cutPrior.increment(variate, n), number(special.LogFactorial(float64(n))))
}

// level returns a part's intercept at the predictors' means.
func (p *program) level(part int) string {
	switch t := &p.terms[part]; {
	case t.level == nil:
		return "0"
	case len(t.b) == 0:
		return "intercept" + p.suffix(part)
	}
	return "centre" + p.suffix(part)
}

// guideLevel is level as the pilot has it, where a shift of the thresholds is one too.
func (p *program) guideLevel(part int) string {
	if part == 0 && p.cutPrior != nil {
		return number(stat.Mean(p.pilotCuts(), nil)) + " - mean(cuts)"
	}
	return p.level(part)
}

// predictor writes a part's linear predictor.
func (p *program) predictor(part int) {
	t, s, design := &p.terms[part], p.suffix(part), p.Parts[part].of(p.design)
	data, first := s, true // the classes have their offsets and groupings in common
	if p.Parts[part].Class != "" {
		data, first = "", part == 0
	}
	var terms []string
	if t.x.Cols > 0 {
		remark := " // the columns, less their means if there is an intercept"
		if t.whitened > 0 {
			remark = " // the columns, whitened"
		}
		terms = append(terms, p.columns("X"+s, t.x, remark)+" * "+p.frameCoefficients(part))
	}
	if design.Offset != nil {
		if terms = append(terms, "offsets"+data); first {
			p.datum("vector[N]", "offsets"+data, p.reals(design.Offset), "")
		}
	}
	for n, g := range design.Groups {
		level := "level" + data + "_" + strconv.Itoa(n+1)
		if first {
			p.datum(fmt.Sprintf("array[N] int<lower=1, upper=%d>", len(g.Levels)), level, ints(g.Index, p.rows, 1), comment(g.Name))
		}
		for k, effect := range g.Effects {
			term := fmt.Sprintf("%s[%s, %d]", p.sampled("r", part, n), level, k+1)
			if z := mat.Col(nil, k, t.groups[n].z.Dense()); slices.Min(z) != 1 || slices.Max(z) != 1 {
				name := fmt.Sprintf("Z%s_%d", p.numbered(part, n), k+1)
				p.datum("vector[N]", name, p.reals(z), comment(effect))
				term += " .* " + name
			}
			terms = append(terms, term)
		}
	}
	for _, b := range t.blocks {
		if b.index == nil {
			terms = append(terms, p.columns("basis"+p.numbered(part, b.smooth), b.z[0], comment(design.Smooths[b.smooth].Name))+" * "+p.weightsOf(part, b))
		}
	}
	if level := p.level(part); terms == nil {
		terms = []string{"rep_vector(" + level + ", N)"}
	} else if level != "0" {
		terms = append([]string{level}, terms...)
	}
	name, sum := "mu"+s, strings.Join(terms, " + ")
	for _, a := range p.family.Parameters {
		if p.predicted(a) == part {
			name, sum = a.Name, a.Link.Call(sum)
		}
	}
	p.predictors.add("vector[N] %s = %s;", name, sum)
}

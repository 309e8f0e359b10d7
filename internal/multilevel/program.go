package multilevel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/learn"
	"github.com/occam-bayes/occam/internal/special"
	"github.com/occam-bayes/occam/stan"
)

// A lines is the body of a block of Stan.
type lines []string

func (l *lines) add(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

// A program is Stan being written, with its data. No text of the user's enters
// it but through [comment].
type program struct {
	*Model
	rows   []int
	values stan.Values

	functions, data, parameters, transformed, predictors, priors, likelihood, generated lines
}

// Program returns the model as Stan, and its data for the given rows of the
// design: all if nil. The parameters mean the same whatever the rows, so with
// none the program is the normalised prior.
func (m *Model) Program(rows []int) (source string, data stan.Values) {
	if rows == nil {
		rows = learn.Sequence(len(m.y))
	}
	p := &program{Model: m, rows: rows, values: stan.Values{}}
	p.response()
	for i := range m.Parts {
		p.coefficients(i)
	}
	for _, s := range m.auxPrior {
		if s != nil {
			p.scalar(s.name, s, "")
		}
	}
	for i := range m.Parts {
		p.effects(i)
		p.predictor(i)
	}
	p.observations()

	var b strings.Builder
	fmt.Fprintf(&b, "// %s, written by occam. Every density is normalised.\n", m.Title())
	for _, block := range []struct {
		name string
		body lines
	}{
		{"functions", p.functions}, {"data", p.data}, {"parameters", p.parameters}, {"transformed parameters", p.transformed},
		{"model", slices.Concat(p.predictors, p.priors, p.likelihood)}, {"generated quantities", p.generated},
	} {
		if len(block.body) > 0 {
			fmt.Fprintf(&b, "%s {\n  %s\n}\n", block.name, strings.ReplaceAll(strings.Join(block.body, "\n"), "\n", "\n  "))
		}
	}
	return b.String(), p.values
}

// comment quotes labels in a remark that ends with its line.
func comment(labels ...string) string {
	const most, longest = 8, 60
	var quoted []string
	for _, label := range labels[:min(most, len(labels))] {
		quoted = append(quoted, fmt.Sprintf("%+.*q", longest, label))
	}
	if len(labels) > most {
		quoted = append(quoted, "...")
	}
	return " // " + strings.Join(quoted, ", ")
}

// datum declares a variable of the data block, and gives its value.
func (p *program) datum(kind, name string, v stan.Value, remark string) {
	p.data.add("%s %s;%s", kind, name, remark)
	p.values[name] = v
}

func (p *program) reals(x []float64) stan.Value { return stan.Reals(learn.Pick(x, p.rows)) }

func ints[T int | int8 | float64](x []T, rows []int, shift int) stan.Value {
	n := make([]int, len(rows))
	for i, row := range rows {
		n[i] = int(x[row]) + shift
	}
	return stan.Ints(n)
}

func (p *program) response() {
	d := p.design
	p.datum("int<lower=0>", "N", stan.Int(len(p.rows)), "")
	switch name := comment(d.Responses[0].Name); p.family.outcome {
	case continuous, logged:
		p.datum("vector[N]", "y", p.reals(p.y), name)
	case ordered, unordered:
		p.datum("array[N] int<lower=1>", "y", ints(p.y, p.rows, 1), name)
	default:
		p.datum("array[N] int<lower=0>", "y", ints(p.y, p.rows, 0), name)
	}
	if d.Trials != nil {
		p.datum("array[N] int<lower=0>", "trials", ints(d.Trials, p.rows, 0), "")
	}
	if d.Weights != nil {
		p.datum("vector<lower=0>[N]", "weights", p.reals(d.Weights), "")
	}
	if d.Censored != nil {
		p.datum("array[N] int<lower=-1, upper=1>", "censored", ints(d.Censored, p.rows, 0), " // -1 on the left, 1 on the right")
	}
}

// bounds returns the <lower=…, upper=…> of some parameters, or "".
func bounds(slots ...*slot) string {
	var parts []string
	for side, name := range []string{"lower", "upper"} {
		var texts []string
		for _, s := range slots {
			texts = append(texts, number([]float64{s.lower, s.upper}[side]))
		}
		if len(slices.Compact(slices.Clone(texts))) > 1 {
			parts = append(parts, name+"=["+strings.Join(texts, ", ")+"]'")
		} else if !strings.HasSuffix(texts[0], "infinity()") {
			parts = append(parts, name+"="+texts[0])
		}
	}
	if parts == nil {
		return ""
	}
	return "<" + strings.Join(parts, ", ") + ">"
}

func (p *program) scalar(name string, s *slot, remark string) {
	p.parameters.add("real%s %s;%s", bounds(s), name, remark)
	p.priors.add("target += %s;", s.increment(name, 1))
}

func (p *program) vector(name string, slots []*slot, remark string) {
	p.parameters.add("vector%s[%d] %s;%s", bounds(slots...), len(slots), name, remark)
	if s := slots[0]; !slices.ContainsFunc(slots, func(t *slot) bool { return t.prior != s.prior || t.lower != s.lower }) {
		p.priors.add("target += %s;", s.increment(name, len(slots)))
		return
	}
	for k, s := range slots {
		p.priors.add("target += %s;", s.increment(indexed(name, k), 1))
	}
}

// coefficients declares a part's intercept and b. The sampler moves the
// intercept at the predictors' means, centre, which the data fix apart from b.
func (p *program) coefficients(part int) {
	t, s, design := &p.terms[part], p.suffix(part), p.Parts[part].of(p.design)
	shift, k := "0", len(t.b)
	if k > 0 {
		if part == 0 || p.Parts[part].Class == "" {
			x := make([]float64, 0, len(p.rows)*k)
			for _, row := range p.rows {
				for j, v := range design.X.RawRowView(row) {
					x = append(x, v-t.means[j])
				}
			}
			p.datum(fmt.Sprintf("matrix[N, %d]", k), "X"+p.shared(part), stan.Reals(x, len(p.rows), k), " // the columns, less their means")
			p.datum(fmt.Sprintf("vector[%d]", k), "means"+p.shared(part), stan.Reals(t.means), "")
		}
		p.vector("b"+s, t.b, comment(design.Names...))
		shift = fmt.Sprintf("dot_product(means%s, b%s)", p.shared(part), s)
	}
	switch {
	case part == 0 && p.cutPrior != nil:
		p.thresholdsAt(shift)
	case t.intercept == nil:
	case t.centred():
		p.scalar("centre"+s, t.intercept, " // the intercept at the means")
		p.generated.add("real intercept%s = centre%[1]s - %s;", s, shift)
	default:
		if k > 0 && bounds(t.intercept) == "" {
			p.parameters.add("real<offset=-%s> intercept%s;", shift, s)
			p.priors.add("target += %s;", t.intercept.increment("intercept"+s, 1))
		} else {
			p.scalar("intercept"+s, t.intercept, "")
		}
		if k > 0 {
			p.transformed.add("real centre%s = intercept%[1]s + %s;", s, shift)
		}
	}
}

func (p *program) thresholdsAt(shift string) {
	n := p.thresholds()
	p.parameters.add("ordered[%d] cuts; // the thresholds at the means", n)
	p.transformed.add("vector[%d] threshold = cuts + %s;", n, shift)
	variate := "cuts"
	if p.cutPrior.given != "" && len(p.terms[0].b) > 0 {
		variate = "threshold"
	}
	// One ordering of n holds 1/n! of the mass.
	p.priors.add("target += %s + %s;", p.cutPrior.increment(variate, n), number(special.LogFactorial(float64(n))))
}

// shared is the suffix of a part's data, which the classes have in common.
func (p *program) shared(part int) string {
	if p.Parts[part].Class != "" {
		return ""
	}
	return p.suffix(part)
}

// level returns a part's intercept at the predictors' means.
func (p *program) level(part int) string {
	switch t := &p.terms[part]; {
	case t.intercept == nil:
		return "0"
	case len(t.b) == 0:
		return "intercept" + p.suffix(part)
	}
	return "centre" + p.suffix(part)
}

// predictor writes a part's linear predictor.
func (p *program) predictor(part int) {
	s, data, design := p.suffix(part), p.shared(part), p.Parts[part].of(p.design)
	first := part == 0 || p.Parts[part].Class == ""
	var terms []string
	if design.X != nil {
		terms = append(terms, fmt.Sprintf("X%s * b%s", data, s))
	}
	if design.Offset != nil {
		if terms = append(terms, "offsets"+data); first {
			p.datum("vector[N]", "offsets"+data, p.reals(design.Offset), "")
		}
	}
	for n, g := range design.Groups {
		id := data + "_" + strconv.Itoa(n+1)
		if first {
			p.datum(fmt.Sprintf("array[N] int<lower=1, upper=%d>", len(g.Levels)), "level"+id, ints(g.Index, p.rows, 1), comment(g.Name))
		}
		for k, effect := range g.Effects {
			term := fmt.Sprintf("r%s[level%s, %d]", p.numbered(part, n), id, k+1)
			if z := mat.Col(nil, k, g.Z); slices.Min(z) != 1 || slices.Max(z) != 1 {
				name := fmt.Sprintf("Z%s_%d", id, k+1)
				if term += " .* " + name; first {
					p.datum("vector[N]", name, p.reals(z), comment(effect))
				}
			}
			terms = append(terms, term)
		}
	}
	for n, smooth := range design.Smooths {
		name, size := "basis"+data+"_"+strconv.Itoa(n+1), p.Parts[part].Smooths[n].Size
		if terms = append(terms, name+" * s"+p.numbered(part, n)); first {
			var z []float64
			for _, row := range p.rows {
				z = append(z, smooth.Z.RawRowView(row)...)
			}
			p.datum(fmt.Sprintf("matrix[N, %d]", size), name, stan.Reals(z, len(p.rows), size), comment(smooth.Name))
		}
	}
	if level := p.level(part); terms == nil {
		terms = []string{"rep_vector(" + level + ", N)"}
	} else if level != "0" {
		terms = append([]string{level}, terms...)
	}
	name, sum := "mu"+s, strings.Join(terms, " + ")
	for _, a := range p.family.aux {
		if p.predicted(a) == part {
			name, sum = a.name, a.link.call(sum)
		}
	}
	p.predictors.add("vector[N] %s = %s;", name, sum)
}

// observations writes the likelihood.
func (p *program) observations() {
	f, d := p.family, p.design
	if f.function != "" {
		p.functions = append(p.functions, f.function)
	}
	byRow := f.function != "" || f.outcome == unordered || d.Weights != nil || d.Censored != nil
	at := ""
	if byRow {
		at = "[n]"
	}
	scores := "[0"
	for part := range p.means() {
		scores += ", mu" + p.suffix(part) + at
	}
	pairs := []string{"MEAN", p.link.call("mu" + at), "SCORES", scores + "]'", "@mu", "mu" + at, "@trials", "trials" + at}
	for k, a := range f.aux {
		if pairs = append(pairs, "@"+a.name, a.name); p.auxPrior[k] == nil {
			pairs[len(pairs)-1] += at
		}
	}
	increment := func(template, form string) string {
		name, args, _ := strings.Cut(strings.NewReplacer(pairs...).Replace(template), " | ")
		call := fmt.Sprintf("%s_%s(y%s | %s)", name, form, at, args)
		if d.Weights != nil {
			call = "weights[n] * " + call
		}
		return "target += " + call + ";"
	}
	template, form := f.stan, "lpdf"
	if f.native != "" && p.link == f.links[0] {
		template = f.native
	}
	if p.Discrete() {
		form = "lpmf"
	}
	switch observed := increment(template, form); {
	case d.Censored != nil:
		p.likelihood.add("for (n in 1:N) {\n  if (censored[n] == 0) %s\n  else if (censored[n] == 1) %s\n  else %s\n}",
			observed, increment(f.stan, "lccdf"), increment(f.stan, "lcdf"))
	case byRow:
		p.likelihood.add("for (n in 1:N) %s", observed)
	default:
		p.likelihood.add("%s", observed)
	}
}

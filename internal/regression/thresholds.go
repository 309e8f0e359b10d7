package regression

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// thresholds is the number that an ordinal response has, in each of its sets.
func (l *Layout) thresholds() int {
	if l.family.Outcome == family.Ordered {
		return len(l.Classes) - 1 - l.family.Gated
	}
	return 0
}

// eachSet yields what ends the Stan names of each set of thresholds, and its labels, if there are several.
func (l *Layout) eachSet(yield func(id string, labels []string) bool) {
	if l.Sets == nil {
		yield("", nil)
	}
	for k := range l.Sets {
		if !yield(setID(k), l.Sets[k:k+1:k+1]) {
			return
		}
	}
}

func setID(k int) string {
	if k == 0 {
		return ""
	}
	return "_" + strconv.Itoa(k+1)
}

func (l *Layout) walkThresholds(w *term.Walk) {
	owner, classes := term.Owner{Response: l.Response}, l.Classes[min(l.family.Gated, len(l.Classes)):]
	for id, labels := range l.eachSet {
		w.Each(l.thresholds(), func(k int) {
			w.Add(owner.Name("threshold", append(labels, classes[k]+"|"+classes[k+1])...), code.Indexed("threshold"+id, k))
		})
	}
	for id, labels := range l.eachSet {
		if l.Variant.Equidistant {
			w.Add(owner.Name("delta", labels...), "delta"+id)
		}
	}
}

// checkThresholds refuses their settings where there are none, or too few.
func (m *Model) checkThresholds() error {
	switch d := m.design; {
	case d.Thresholds && m.family.Outcome != family.Ordered:
		return fmt.Errorf("thres() is for the ordinal families, not %s", m.Family)
	case m.family.Gated > 0 && (m.thresholds() < 1 || d.Responses[0].Levels == nil && m.Classes[0] != "0"):
		return fmt.Errorf("the %s family needs rows of 0, or of a first label, which stand apart, and at least two classes above them", m.Family)
	case m.Variant.Equidistant && m.thresholds() < 2:
		return errors.New("equidistant thresholds need an ordinal response of three or more classes")
	case d.Sets != nil:
		m.Sets = d.Sets.Levels
	}
	return nil
}

// layOutSpecifics gives each cs() the number of thresholds, if the model has any that it may move.
func (m *Model) layOutSpecifics() error {
	for k := range m.Parts {
		_, counts := m.Parts[k].SpecificGroups()
		for _, s := range m.Parts[k].Specifics() {
			s.Thresholds, counts = m.thresholds(), append(counts, m.thresholds())
			m.variables = m.walk(math.MaxInt)
		}
		if counts != nil && (k > 0 || m.thresholds() == 0) {
			return errors.New("cs() is for the main formula of the ordinal families, such as sratio, cratio and acat")
		} else if counts != nil && counts[0] != m.thresholds() {
			return errors.New("cs() in a group term needs rows of every class, and a family without a hurdle")
		}
	}
	return nil
}

func (m *Model) declareThresholds() {
	if m.thresholds() == 0 {
		return
	}
	m.cutPrior = prior.Free(m.name("threshold"), m.name("intercept"), m.name(prior.Centred+"intercept")) // as brms calls them
	m.cutPrior.Ordered, m.sums[0].Thresholds = true, true
	if m.Variant.Equidistant && m.family.Sorted {
		m.gapPrior = prior.Positive(m.name("delta"))
	} else if m.Variant.Equidistant {
		m.gapPrior = prior.Free(m.name("delta"))
	}
}

func (m *Model) writeThresholds(p *code.Program) {
	n, shift := m.thresholds(), m.sums[0].Shift(p)
	var plus, minus string
	for _, s := range m.Parts[0].Specifics() {
		specific := s.AtMeans(p)
		plus, minus = plus+" + "+specific, minus+" - "+specific
	}
	kind, orderings := "vector", ""
	if m.family.Sorted { // one ordering of n holds 1/n! of the mass
		kind, orderings = "ordered", " + "+code.Number(special.LogFactorial(float64(n)))
	}
	for id, labels := range m.eachSet {
		remark := " // the thresholds at the means"
		if labels != nil {
			remark = code.Comment(labels...) + ": the thresholds at the means"
		}
		// Equal steps, and a prior of the user's, hold where the columns of cs() are 0, as in brms.
		sampled, count, mass := "cuts"+id, n, orderings
		switch {
		case m.gapPrior != nil:
			sampled, count, mass = "first"+id, 1, ""
			p.Parameters.Add("real %s;", sampled)
			prior.Scalar(p, "delta"+id, m.gapPrior, "")
			p.Transformed.Add("vector[%d] cuts%s = %s + delta%[2]s * linspaced_vector(%[1]d, 0, %[4]d)%s;%s", n, id, sampled, n-1, minus, remark)
		case m.cutPrior.Given() && minus != "":
			sampled = "cuts_plain" + id
			p.Parameters.Add("%s[%d] %s;", kind, n, sampled)
			p.Transformed.Add("vector[%d] cuts%s = %s;%s", n, id, sampled+minus, remark)
		default:
			p.Parameters.Add("%s[%d] %s;%s", kind, n, sampled, remark)
		}
		p.Transformed.Add("vector[%d] threshold%s = cuts%[2]s + %s;", n, id, shift+plus)
		if m.cutPrior.Given() && !strings.HasPrefix(m.cutPrior.GivenAs(), prior.Centred) && shift != "0" {
			sampled += " + " + shift
		}
		p.Priors.Add("target += %s%s;", m.cutPrior.Increment(sampled, count), mass)
	}
}

// leastGap keeps apart the thresholds that cs() would make cross, so that the class between has almost no chance.
const leastGap = 1e-9

// writeCuts returns the Stan of row n's thresholds, or "" if all rows have the same.
func (m *Model) writeCuts(p *code.Program) (cuts string) {
	if m.Sets != nil {
		var all []string
		for id := range m.eachSet {
			all = append(all, "cuts"+id)
		}
		p.Predictors.Add("array[%d] vector[%d] sets = {%s};", len(all), m.thresholds(), strings.Join(all, ", "))
		cuts = "sets[" + p.Datum("array[N] int<lower=1>", "set", code.Ints(m.design.Sets.Index, p.Rows, 1), "") + "[n]]"
	}
	sum, _ := m.Parts[0].SpecificGroups()
	for _, s := range m.Parts[0].Specifics() {
		sum = append(sum, s.Centred(p))
	}
	if sum == nil {
		return cuts
	}
	p.Predictors.Add("matrix[N, %d] specific = %s;", m.thresholds(), strings.Join(sum, " + "))
	if cuts = cmp.Or(cuts, "cuts") + " - specific[n]'"; !m.family.Sorted {
		return cuts
	}
	p.Define(fmt.Sprintf(`// Thresholds that cannot cross.
vector rising(vector cuts) {
  vector[rows(cuts)] x = cuts;
  for (k in 2:rows(x)) x[k] = fmax(x[k], x[k - 1] + %s);
  return x;
}`, code.Number(leastGap)))
	return "rising(" + cuts + ")"
}

// bindCuts returns what sets the thresholds of the cursor's row, or nil if all rows have the same.
func (c *cursor) bindCuts(seed uint64) func(row int) {
	return c.cutter(c.Parts[0].BindSpecifics(&c.design.Predictor, c.seeded(seed)))
}

// cutter is [cursor.bindCuts] for thresholds that are lowered by what specific adds, if it is not nil.
func (c *cursor) cutter(specific func(eta [][]float64, row int)) func(row int) {
	cuts := c.rows.Cuts
	if specific == nil && c.Sets == nil {
		return nil
	}
	for k := range cuts {
		cuts[k] = make([]float64, c.draws)
	}
	return func(row int) {
		for _, cut := range cuts {
			clear(cut)
		}
		if specific != nil {
			specific(cuts, row)
		}
		first := c.cuts
		if c.Sets != nil {
			first += c.design.Sets.Index[row] * len(cuts)
		}
		for k, cut := range cuts {
			simd.AddScaled(cut, c.column(first+k), -1, cut)
			for s := 0; s < len(cut) && k > 0 && specific != nil && c.family.Sorted; s++ {
				cut[s] = max(cut[s], cuts[k-1][s]+leastGap)
			}
		}
	}
}

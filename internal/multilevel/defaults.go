package multilevel

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/learn"
)

// terms holds the priors of one part, and how its effects are written.
type terms struct {
	unit      float64 // a large change in the linear predictor
	means     []float64
	intercept *slot
	b         []*slot
	sd        [][]*slot // by group and effect
	cor       []*slot   // by group; nil for a single effect
	sds       []*slot

	blocks []*block
}

// centred reports whether the intercept's prior is at the predictors' means.
func (t *terms) centred() bool { return t.intercept.given == "" && len(t.b) > 0 }

// defaultWidth is the standard deviation of a coefficient's default prior, in
// units of the response over units of its column.
const defaultWidth = 2.5

// responseScale returns a typical value of the mean's linear predictor, a large
// change in it, and a large residual.
func (m *Model) responseScale() (centre, unit, residual float64) {
	y, o := m.y, m.family.outcome
	if o == logged {
		y = make([]float64, len(m.y))
		for i := range y {
			y[i] = math.Log(m.y[i])
		}
	}
	mean, sd := stat.PopMeanStdDev(y, m.design.Weights)
	if !(sd > 1e-14*math.Abs(mean)) {
		sd = cmp.Or(math.Abs(mean), 1)
	}
	n := float64(len(y))
	switch o {
	case ordered, unordered:
		return 0, 1, 1
	case binary:
		mean = (n*mean + 0.5) / (n + 1)
	case successes:
		mean, sd = (n*mean+0.5)/(n*stat.Mean(m.design.Trials, m.design.Weights)+1), 0.5
	case count:
		mean += 0.5 / n
	}
	if unit = 1; m.link == identity {
		unit = sd
	} else if m.link == logLink && mean <= 0 {
		mean = sd
	}
	return m.link.apply(mean), unit, sd
}

func (m *Model) addSlot(s slot) *slot {
	m.slots = append(m.slots, &s)
	return &s
}

func (m *Model) addScale(name string, typical float64, classes ...string) *slot {
	return m.addSlot(slot{name: name, classes: classes, upper: math.Inf(1), prior: newPrior("exponential", twoDigits(1/typical)), start: typical / 2})
}

// defaultPriors gives every parameter a proper prior that is weak on the scale of the data.
func (m *Model) defaultPriors() {
	centre, unit, residual := m.responseScale()
	if m.thresholds() > 0 {
		m.cutPrior = m.addSlot(slot{name: "threshold", lower: math.Inf(-1), upper: math.Inf(1), prior: newPrior("normal", 0, 2*defaultWidth)})
		if len(m.Parts[0].Columns) > 0 {
			m.cutPrior.note = "at the predictors' means"
		}
	}
	m.terms = make([]terms, len(m.Parts))
	for i := range m.means() {
		m.coefficientPriors(i, centre, unit)
	}
	for k, a := range m.family.aux {
		if a.name == sigma.name {
			a.start = residual
		}
		switch part := m.predicted(a); {
		case part >= 0:
			m.coefficientPriors(part, a.link.apply(a.start), 1)
		case a.name == sigma.name:
			m.auxPrior[k] = m.addScale(a.name, residual)
		default:
			m.auxPrior[k] = m.addSlot(slot{name: a.name, lower: a.lower, upper: a.upper, prior: a.prior, start: a.start})
		}
	}
	for i := range m.Parts {
		m.scalePriors(i)
	}
}

func (m *Model) coefficientPriors(part int, centre, unit float64) {
	p, t := &m.Parts[part], &m.terms[part]
	design := p.of(m.design)
	t.unit, t.means = unit, make([]float64, len(p.Columns))
	if design.Offset != nil {
		centre -= logMeanOr(design.Offset, m.link == logLink && p.Parameter == "")
	}
	free := slot{lower: math.Inf(-1), upper: math.Inf(1)}
	if p.Intercept {
		s := free
		s.name, s.classes, s.start, s.reach = p.name("intercept"), []string{p.class("intercept")}, centre, unit/2
		s.prior = newPrior("normal", rounded(centre, defaultWidth*unit), twoDigits(defaultWidth*unit))
		if m.link.symmetric && p.Parameter == "" {
			s.args[0] = 0
		}
		if len(p.Columns) > 0 {
			s.note = "at the predictors' means"
		}
		t.intercept = m.addSlot(s)
	}
	if design.X == nil {
		return
	}
	scaler := learn.NewScaler(design.X)
	level := p.Intercept || m.cutPrior != nil
	if level {
		t.means = scaler.Mean
	}
	for k, column := range p.Columns {
		size := unit / cmp.Or(scaler.SD[k], math.Abs(scaler.Mean[k]), 1)
		s := free
		s.name, s.classes, s.reach = p.name("b", column), []string{p.class("b")}, size/float64(2*len(p.Columns))
		if !level { // the columns must also reach the response's level
			size = max(size, math.Abs(centre)/cmp.Or(math.Hypot(scaler.Mean[k], scaler.SD[k]), 1))
			s.reach *= cmp.Or(scaler.SD[k]/cmp.Or(math.Hypot(scaler.Mean[k], scaler.SD[k]), 1), 1)
		}
		s.prior = newPrior("normal", 0, twoDigits(defaultWidth*size))
		t.b = append(t.b, m.addSlot(s))
	}
}

// logMeanOr returns the mean of x or, if logs is set, the log of the mean of its exponentials.
func logMeanOr(x []float64, logs bool) float64 {
	mean := stat.Mean(x, nil)
	if !logs {
		return mean
	}
	sum := 0.0
	for _, v := range x {
		sum += math.Exp(min(v-mean, 50))
	}
	return mean + math.Log(sum/float64(len(x)))
}

func (m *Model) scalePriors(part int) {
	p, t := &m.Parts[part], &m.terms[part]
	for n, g := range p.Groups {
		var sd []*slot
		for k, size := range spreads(p.of(m.design).Groups[n].Z) {
			sd = append(sd, m.addScale(p.name("sd", g.Name, g.Effects[k]), t.unit/size, p.name("sd", g.Name), p.class("sd")))
		}
		var cor *slot
		if len(g.Effects) > 1 {
			classes := []string{p.class("cor")}
			if len(g.Effects) == 2 {
				classes = []string{p.name("cor", g.Name, g.Effects[0]+","+g.Effects[1]), p.class("cor")}
			}
			cor = m.addSlot(slot{name: p.name("cor", g.Name), classes: classes, lower: -1, upper: 1, prior: newPrior("lkj", 2)})
		}
		t.sd, t.cor = append(t.sd, sd), append(t.cor, cor)
	}
	for _, s := range p.Smooths {
		// A wiggly curve needs a scale far above its own size.
		scale := m.addScale(p.name("sds", s.Name), t.unit, p.class("sds"))
		scale.prior = newPrior("student_t", 3, 0, twoDigits(defaultWidth*t.unit))
		t.sds = append(t.sds, scale)
	}
}

// spreads returns each column's standard deviation, or its size if it is constant.
func spreads(z *mat.Dense) []float64 {
	scaler := learn.NewScaler(z)
	for k, sd := range scaler.SD {
		scaler.SD[k] = cmp.Or(sd, math.Abs(scaler.Mean[k]), 1)
	}
	return scaler.SD
}

// marginalCuts returns the thresholds that give each class its share of the rows.
func (m *Model) marginalCuts() []float64 {
	counts, cuts := make([]float64, len(m.Classes)), make([]float64, m.thresholds())
	for _, y := range m.y {
		counts[int(y)]++
	}
	below := 0.0
	for k := range cuts {
		below += counts[k] + 0.5
		cuts[k] = m.link.apply(below / (float64(len(m.y)) + 0.5*float64(len(counts))))
	}
	return cuts
}

package regression

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// terms holds the priors of one part, and how its effects are written.
type terms struct {
	centre, unit float64 // a typical value of the linear predictor, and a large change in it
	signal       float64 // the size of the columns' effect, where the data show it to exceed the unit
	// rough is the level and the coefficients of the frame that fit best without the effects, or nil.
	rough []float64

	level *slot // the intercept, or the one that the columns imply; or nil
	b     []*slot
	sd    [][]*slot // by group and effect
	cor   []*slot   // by group; nil for a single effect
	sds   []*slot

	frame
	groups []groupFrame
	blocks []*block
	spread *spread
}

// centred reports whether the level is sampled at the predictors' means, apart from the intercept.
func (t *terms) centred() bool { return t.level.given == "" && len(t.b) > 0 }

// defaultWidth is the scale of the default priors of a level and of whitened
// coefficients, in the part's units.
const defaultWidth = 2.5

func (t *terms) width() float64 { return threeDigits(defaultWidth * t.unit) }

// widest is the width along the signal, and that of the level.
func (t *terms) widest() float64 { return threeDigits(defaultWidth * max(t.unit, t.signal)) }

// maxWhitened is the most columns that are whitened when they outnumber the rows.
// Past it, the coefficients of the standardised columns are independent.
const maxWhitened = 1000

func (m *Model) addSlot(name string, lower float64, classes ...string) *slot {
	s := &slot{name: name, classes: classes, lower: lower, upper: math.Inf(1)}
	m.slots = append(m.slots, s)
	return s
}

// declare makes a slot for every parameter that takes a prior.
func (m *Model) declare() {
	free := math.Inf(-1)
	if m.thresholds() > 0 {
		m.cutPrior = m.addSlot("threshold", free)
	}
	m.terms = make([]terms, len(m.Parts))
	coefficients := func(part int) {
		p, t := &m.Parts[part], &m.terms[part]
		if p.Intercept {
			t.level = m.addSlot(p.name("intercept"), free, p.class("intercept"))
		}
		for _, column := range p.Columns {
			t.b = append(t.b, m.addSlot(p.name("b", column), free, p.class("b")))
		}
	}
	for part := range m.means() {
		coefficients(part)
	}
	m.auxPrior = make([]*slot, len(m.family.Parameters))
	for k, a := range m.family.Parameters {
		if part := m.predicted(a); part >= 0 {
			coefficients(part)
		} else {
			m.auxPrior[k] = m.addSlot(a.Name, a.Lower)
			m.auxPrior[k].upper, m.auxPrior[k].prior, m.auxPrior[k].start = a.Upper, newPrior(a.Prior.Name, a.Prior.Args...), a.Start
		}
	}
	for part := range m.Parts {
		m.declareScales(&m.Parts[part], &m.terms[part])
	}
}

func (m *Model) declareScales(p *Part, t *terms) {
	for _, g := range p.Groups {
		var sd []*slot
		for _, effect := range g.Effects {
			sd = append(sd, m.addSlot(p.name("sd", g.Name, effect), 0, p.name("sd", g.Name), p.class("sd")))
		}
		var cor *slot
		if len(g.Effects) > 1 {
			cor = m.addSlot(p.name("cor", g.Name), -1, p.class("cor"))
			if cor.upper, cor.prior = 1, newPrior("lkj", 1); len(g.Effects) == 2 {
				cor.classes = []string{p.name("cor", g.Name, g.Effects[0]+","+g.Effects[1]), p.class("cor")}
			}
		}
		t.sd, t.cor = append(t.sd, sd), append(t.cor, cor)
	}
	for _, s := range p.Smooths {
		t.sds = append(t.sds, m.addSlot(p.name("sds", s.Name), 0, p.class("sds")))
	}
}

func isGiven(s *slot) bool { return s != nil && s.given != "" }

// setFrames whitens what the user's priors leave to the defaults.
func (m *Model) setFrames(ctx context.Context) error {
	w := m.rowShares()
	for part := range m.terms {
		p, t := &m.Parts[part], &m.terms[part]
		design := p.of(m.design)
		var own []int
		for j, s := range t.b {
			if isGiven(s) || len(t.b) > max(maxWhitened, len(w)) {
				own = append(own, j)
			}
		}
		if part > 0 && p.Class != "" && slices.Equal(own, m.terms[0].own) {
			t.frame = m.terms[0].frame
		} else {
			t.frame = newFrame(design.X, own, w, p.Intercept || part == 0 && m.cutPrior != nil)
		}
		if t.constant != nil {
			t.level = &slot{name: p.name("intercept"), lower: math.Inf(-1), upper: math.Inf(1)}
			m.slots = slices.Insert(m.slots, slices.Index(m.slots, t.b[0]), t.level)
		}
		for n, g := range design.Groups {
			t.groups = append(t.groups, newGroupFrame(g.Z, w, isGiven(t.cor[n]) || slices.ContainsFunc(t.sd[n], isGiven)))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// fill gives s a default, unless the user gave it a prior.
func (s *slot) fill(note, name string, args ...float64) {
	if !isGiven(s) {
		s.prior, s.note = newPrior(name, args...), note
	}
}

// fillScale gives a standard deviation a heavy tail, so that in a conflict the data win.
func (s *slot) fillScale(note string, typical float64) {
	s.fill(note, "student_t", 3, 0, threeDigits(typical))
	s.start = typical / 2
}

const atMeans = "at the predictors' means"

// fillDefaults gives every parameter that lacks one a proper prior, which is weak on the scale of the data.
func (m *Model) fillDefaults() {
	for _, s := range m.auxPrior {
		if s != nil && s == m.scalePrior() {
			s.fill("", "student_t", 3, 0, threeDigits(m.residual))
		}
	}
	for part := range m.terms {
		t, where := &m.terms[part], ""
		if len(t.b) > 0 {
			where = atMeans
		}
		if part == 0 && m.cutPrior != nil {
			m.cutPrior.fill(where, "student_t", 3, 0, 2*t.widest())
		}
		if t.constant != nil {
			where = "which the columns imply, " + atMeans
		}
		if t.level != nil {
			t.level.fill(where, "student_t", 3, rounded(t.centre, t.widest()), t.widest())
			t.level.start, t.level.reach = t.centre, t.unit/2
		}
		t.fillCoefficients()
		for n, g := range t.groups {
			if where = ""; g.undo.Rows > 0 {
				where = "with each column centred on those before it"
			}
			for k, s := range t.sd[n] {
				s.fillScale(where, t.unit*g.reach[k])
			}
			if t.cor[n] != nil {
				t.cor[n].fill(where, "lkj", 1)
			}
		}
		for _, s := range t.sds {
			s.fillScale("", defaultWidth*t.unit) // a wiggly curve needs a scale far above its own size
			s.start = t.unit / 2
		}
	}
}

// fillCoefficients sets the priors of b. That of a whitened coefficient is only
// shown: it is the margin of the spherical one.
func (t *terms) fillCoefficients() {
	for j, s := range t.b {
		if at, own := slices.BinarySearch(t.own, j); own {
			size := t.sizes[t.whitened+at]
			s.fill("", "normal", 0, threeDigits(t.widest()/size))
			s.reach = t.unit / size / float64(2*len(t.b))
			continue
		}
		scale, note := t.width()*floats.Norm(t.back.Row(j)[:t.whitened], 2), ""
		if len(t.b) > 1 {
			note = "a margin of the joint prior"
		}
		if t.constant != nil && math.Abs(t.constant[j])*t.width() > 1e-6*scale {
			s.fill(note, "student_t", 3, rounded(t.constant[j]*t.level.args[1], scale), threeDigits(math.Hypot(scale, t.constant[j]*t.widest())))
		} else {
			s.fill(note, "normal", 0, threeDigits(scale))
		}
	}
}

// checkGiven refuses defaults that would rest on a response which the table lacks.
func (m *Model) checkGiven() error {
	var needed []string
	for _, s := range m.slots {
		scaled := m.link == family.Identity && s.prior.name != "lkj" && (s == m.scalePrior() || !slices.Contains(m.auxPrior, s))
		if !isGiven(s) && (scaled || !m.link.CDF && slices.ContainsFunc(m.terms, func(t terms) bool { return t.level == s })) {
			needed = append(needed, s.name)
		}
	}
	if needed != nil {
		return fmt.Errorf("the response has no values, and the default priors of %s take their scale from it; give each of those with --prior", spell.List(needed))
	}
	return nil
}

// Priors lists the priors, one for each statement of the user's and for each
// parameter left to its default.
func (m *Model) Priors() (priors []fit.Prior) {
	seen := map[string]bool{}
	for _, s := range m.slots {
		p := fit.Prior{Of: s.given, Distribution: s.String(), Default: !isGiven(s), Note: s.note}
		if p.Default {
			p.Of = s.name
		}
		cut := ""
		if lower, upper := s.support(); s.upper < upper {
			cut = fmt.Sprintf("cut to %g to %g", s.lower, s.upper)
		} else if s.lower > lower {
			cut = fmt.Sprintf("cut at %g", s.lower)
		}
		if cut != "" && p.Note != "" {
			cut += ", "
		}
		if p.Note = cut + p.Note; !seen[p.Of] {
			priors, seen[p.Of] = append(priors, p), true
		}
	}
	return priors
}

// JointPriors says in words what the margins that [Model.Priors] lists cannot.
func (m *Model) JointPriors() (notes []string) {
	for part, t := range m.terms {
		p := &m.Parts[part]
		if len(t.b) > 1 && t.whitened > 0 && (p.Class == "" || part == 0) {
			note := fmt.Sprintf("the default prior of %s is joint: one standard deviation of any combination of its columns has an effect of normal(0, %s), however they are written",
				p.class("b"), number(t.width()))
			if t.widest() > t.width() {
				note += fmt.Sprintf(", widened to %s along the one that the data show to be large", number(t.widest()))
			}
			notes = append(notes, note)
		}
	}
	return notes
}

package regression

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// A Layout says which variable of a fit is what. A saved fit holds it as JSON,
// with the order of [Layout.walk], so neither may change.
type Layout struct {
	Family  string   `json:"family"`
	Link    string   `json:"link"`
	Classes []string `json:"classes,omitempty"`
	Parts   []Part   `json:"parts"`

	family *family.Family
	link   *family.Link
	// The positions of the thresholds, and of each auxiliary that has no formula.
	cuts int
	aux  []int
}

// A Part is one linear predictor: of the mean, of a class, or of an auxiliary.
type Part struct {
	Parameter string   `json:"parameter,omitempty"` // the auxiliary
	Class     string   `json:"class,omitempty"`
	Intercept bool     `json:"intercept"`
	Columns   []string `json:"columns,omitempty"`
	Groups    []Group  `json:"groups,omitempty"`
	Smooths   []Smooth `json:"smooths,omitempty"`

	intercept, b int // positions
}

// A Group is one set of correlated effects.
type Group struct {
	Name    string   `json:"name"`
	Effects []string `json:"effects"`
	Levels  int      `json:"levels"`

	sd, cor, r int // positions; r runs through the levels of one effect, then the next
}

// A Smooth is the penalised part of a spline.
type Smooth struct {
	Name string `json:"name"`
	Size int    `json:"size"`

	sd, u int // positions
}

func newPart(p *formula.Predictor, class string) Part {
	part := Part{Parameter: p.Parameter, Class: class, Intercept: p.Intercept, Columns: p.Names}
	for _, g := range p.Groups {
		part.Groups = append(part.Groups, Group{Name: g.Name, Effects: g.Effects, Levels: len(g.Levels)})
	}
	for _, s := range p.Smooths {
		part.Smooths = append(part.Smooths, Smooth{Name: s.Name, Size: s.Z.RawMatrix().Cols})
	}
	return part
}

// class returns the name of a class of the part's parameters, such as b_sigma.
func (p *Part) class(base string) string {
	if p.Parameter != "" {
		return base + "_" + p.Parameter
	}
	return base
}

// name returns the name of one of the part's parameters.
func (p *Part) name(base string, labels ...string) string {
	if p.Class != "" {
		labels = append([]string{p.Class}, labels...)
	}
	if len(labels) == 0 {
		return p.class(base)
	}
	return p.class(base) + "[" + strings.Join(labels, ":") + "]"
}

// of returns the part's predictor in a design.
func (p *Part) of(d *formula.Design) *formula.Predictor {
	if i := slices.IndexFunc(d.Others, func(o formula.Predictor) bool { return o.Parameter == p.Parameter }); i >= 0 {
		return &d.Others[i]
	}
	return &d.Predictor
}

// predicted returns the position among the parts of an auxiliary's, or −1.
func (l *Layout) predicted(a family.Parameter) int {
	return slices.IndexFunc(l.Parts, func(p Part) bool { return p.Parameter == a.Name })
}

// means is the number of parts that are no auxiliary's. They come first.
func (l *Layout) means() int {
	if l.family.Outcome == family.Unordered {
		return len(l.Classes) - 1
	}
	return 1
}

func (l *Layout) thresholds() int {
	if l.family.Outcome == family.Ordered {
		return len(l.Classes) - 1
	}
	return 0
}

// A variable is one scalar of a fit.
type variable struct {
	name   string
	stan   string // its name in the generated program
	folded bool
}

func (v variable) described() density.Variable { return density.Variable{Name: v.name} }

func indexed(name string, indices ...int) string {
	texts := make([]string, len(indices))
	for i, index := range indices {
		texts[i] = strconv.Itoa(index + 1)
	}
	return name + "[" + strings.Join(texts, ",") + "]"
}

// suffix tells the Stan variables of one part from another's.
func (l *Layout) suffix(part int) string {
	switch p := &l.Parts[part]; {
	case p.Parameter != "":
		return "_" + p.Parameter
	case l.family.Outcome == family.Unordered:
		return "_class" + strconv.Itoa(part+2)
	}
	return ""
}

// numbered is the suffix of a part's i-th group or smooth.
func (l *Layout) numbered(part, i int) string { return l.suffix(part) + "_" + strconv.Itoa(i+1) }

// walk sets the positions, and returns the variables: those that a summary
// leads with, and then the effects. level gives the label of a group's level.
func (l *Layout) walk(level func(part *Part, group, j int) string) (all []variable) {
	add := func(name, stan string, folded bool) { all = append(all, variable{name, stan, folded}) }
	l.cuts = 0
	for k := range l.thresholds() {
		add("threshold["+l.Classes[k]+"|"+l.Classes[k+1]+"]", indexed("threshold", k), false)
	}
	for i := range l.Parts {
		p := &l.Parts[i]
		if p.intercept = len(all); p.Intercept {
			add(p.name("intercept"), "intercept"+l.suffix(i), false)
		}
		p.b = len(all)
		for k, column := range p.Columns {
			add(p.name("b", column), indexed("b"+l.suffix(i), k), false)
		}
	}
	l.aux = make([]int, len(l.family.Parameters))
	for k, a := range l.family.Parameters {
		if l.aux[k] = len(all); l.predicted(a) < 0 {
			add(a.Name, a.Name, false)
		}
	}
	for i := range l.Parts {
		p := &l.Parts[i]
		for n := range p.Groups {
			g := &p.Groups[n]
			g.sd = len(all)
			for k, effect := range g.Effects {
				add(p.name("sd", g.Name, effect), indexed("sd"+l.numbered(i, n), k), false)
			}
			g.cor = len(all)
			for k, effect := range g.Effects {
				for j, other := range g.Effects[:k] {
					add(p.name("cor", g.Name, other+","+effect), indexed("cor"+l.numbered(i, n), j, k), false)
				}
			}
		}
		for n := range p.Smooths {
			p.Smooths[n].sd = len(all)
			add(p.name("sds", p.Smooths[n].Name), "sds"+l.numbered(i, n), false)
		}
	}
	for i := range l.Parts {
		p := &l.Parts[i]
		for n := range p.Groups {
			g := &p.Groups[n]
			g.r = len(all)
			for k, effect := range g.Effects {
				for j := range g.Levels {
					add(p.name("r", g.Name+"="+level(p, n, j), effect), indexed("r"+l.numbered(i, n), j, k), true)
				}
			}
		}
		for n := range p.Smooths {
			s := &p.Smooths[n]
			s.u = len(all)
			for k := range s.Size {
				add(p.name("s", s.Name, strconv.Itoa(k+1)), indexed("s"+l.numbered(i, n), k), true)
			}
		}
	}
	return all
}

var errLayout = errors.New("its variables do not match its model")

// revive readies a layout that was read from a file with that many variables.
func (l *Layout) revive(variables int) (err error) {
	if l.family, l.link, err = family.Find(l.Family, l.Link); err != nil {
		return err
	}
	if l.family.Outcome.IsClass() && len(l.Classes) < 2 || len(l.Parts) < l.means() {
		return errLayout
	}
	effects := 0.0 // counted first, so that a damaged size costs nothing
	for _, p := range l.Parts {
		for _, g := range p.Groups {
			effects += max(float64(g.Levels), float64(len(g.Effects))/2) * float64(len(g.Effects))
		}
		for _, s := range p.Smooths {
			effects += float64(max(s.Size, 0))
		}
	}
	if effects > float64(variables) || len(l.walk(func(*Part, int, int) string { return "" })) != variables {
		return errLayout
	}
	return nil
}

package regression

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/term"
)

// A Layout says which variable of a fit is what. A saved fit holds it as JSON,
// with the order of [Layout.walk], so a model that could be saved must keep both.
// A new term adds to them only where it is used.
type Layout struct {
	Family  string         `json:"family"`
	Link    string         `json:"link"`
	Classes []string       `json:"classes,omitempty"`
	Parts   []term.Part    `json:"parts"`
	Variant family.Variant `json:"variant,omitzero"`
	// Fixed holds the family's parameters that are given, and so are no variables.
	Fixed map[string]float64 `json:"fixed,omitempty"`
	// Curve lists the parameters of a non-linear mean, each of which has a part.
	Curve []string `json:"curve,omitempty"`
	// Sets has the levels of thres(gr = ), each with thresholds of its own.
	Sets []string `json:"sets,omitempty"`
	// Response ends the name of every variable, if the model is one of several.
	Response string `json:"response,omitempty"`
	// Inverts says that predicted counts are quantiles of shared uniforms. A fit of
	// format 1 keeps its generator, and so the intervals that it gave.
	Inverts bool `json:"inverts,omitempty"`

	followed *formula.Design // whose rows the last variables are of: see [Posterior.follow]
	earlier  []term.Fitted   // as in [term.Draws]

	family *family.Family
	link   *family.Link
	// The positions of the thresholds, and of each auxiliary that has no formula.
	cuts int
	aux  []int
}

// predicted returns the position among the parts of an auxiliary's, or −1.
func (l *Layout) predicted(a family.Parameter) int {
	return slices.IndexFunc(l.Parts, func(p term.Part) bool { return p.Parameter == a.Name })
}

// name returns what users call a parameter of the family.
func (l *Layout) name(parameter string) string {
	return term.Owner{Response: l.Response}.All(parameter)
}

func (l *Layout) isFixed(parameter string) bool {
	_, fixed := l.Fixed[parameter]
	return fixed
}

// means is the number of parts that are no auxiliary's. They come first.
func (l *Layout) means() int {
	if l.family.Outcome == family.Unordered {
		return len(l.Classes) - 1
	}
	return max(len(l.family.Components), 1)
}

// plainName matches the parameters that can end a name in Stan.
var plainName = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9]{0,30})?$`)

// walk sets the positions, and returns the variables: those that a summary leads
// with, and then the effects. It gives up soon after there are more than limit.
func (l *Layout) walk(limit int) []term.Variable {
	w := &term.Walk{Limit: limit}
	each := func(stage term.Stage) {
		w.Stage = stage
		for i := range l.Parts {
			l.Parts[i].Walk(w)
		}
	}
	for i := range l.Parts {
		if p := &l.Parts[i]; p.Class != "" {
			p.Suffix = "_class" + strconv.Itoa(i+2)
		} else if !plainName.MatchString(p.Parameter) {
			p.Suffix = "_part" + strconv.Itoa(i)
		} else {
			p.Suffix = term.Owner{Parameter: p.Parameter}.All("")
		}
	}
	if !term.Relink(l.Parts) {
		return nil
	}
	l.cuts = w.Next()
	l.walkThresholds(w)
	each(term.Leading)
	l.aux = make([]int, len(l.family.Parameters))
	for k, a := range l.family.Parameters {
		if l.aux[k] = w.Next(); l.predicted(a) < 0 && !l.isFixed(a.Name) {
			w.Add(l.shown(a), a.Name)
		}
	}
	each(term.Scales)
	each(term.Details)
	return w.Variables
}

// revive readies a layout that was read from a file with that many variables.
func (l *Layout) revive(variables int) (err error) {
	if l.family, l.link, err = family.Find(l.Family, l.Link); err != nil {
		return err
	}
	if l.family, err = l.family.With(l.Variant); err != nil {
		return err
	}
	if l.family.Outcome.IsClass() && len(l.Classes) < 2+l.family.Gated || len(l.Parts) < l.means() || len(l.walk(variables)) != variables {
		return term.ErrShape
	}
	return nil
}

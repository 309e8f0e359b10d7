package regression

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// A joint is the models of several responses on the same rows, as one program. What
// ties them is a residual correlation, group effects of one ID, or imputed values.
// Its variables are those of each model, then the correlations, then the imputed values.
type joint struct {
	models    []*Model
	codings   []*formula.Coding
	table     *table.Table // with stand-ins in the gaps
	rescor    *prior.Slot  // or nil
	gaps      []*gaps      // of each model, or nil
	variables []term.Variable
}

// Choose adds a choice to a setting of the family or the link. One that names no
// response replaces an earlier such.
func Choose(setting, more string) string {
	if _, _, named := cutChoice(more); setting == "" || !named && choice(setting, "") == setting {
		return more
	}
	return setting + "; " + more
}

// choice returns what a setting such as "gaussian; k=poisson" gives a response.
func choice(setting, response string) (chosen string) {
	for item := range strings.SplitSeq(setting, ";") {
		if of, value, named := cutChoice(item); of == response && named {
			return value
		} else if !named {
			chosen = value
		}
	}
	return chosen
}

func cutChoice(item string) (of, value string, named bool) {
	if of, value, named = strings.Cut(item, "="); !named || strings.Contains(of, "(") {
		return "", strings.TrimSpace(item), false
	}
	return strings.TrimSpace(of), strings.TrimSpace(value), true
}

// split takes a formula apart. It has one response, or is for [Request.buildJoint].
func (r Request) split(t *table.Table, text string) (formula.Several, error) {
	s, err := formula.Split(r.Written(text), func(previous, name string) bool {
		f, _, err := family.Find(cmp.Or(choice(r.Family, previous), family.Gaussian.Name()), "")
		return t.Has(name) && err == nil && !slices.ContainsFunc(f.Parameters, func(a family.Parameter) bool { return a.Name == name })
	})
	if err != nil {
		return s, fmt.Errorf("formula %.80q: %w", text, err)
	}
	var names []string
	for _, one := range s.Responses {
		names = append(names, one.Name)
	}
	for item := range strings.SplitSeq(r.Family+";"+r.Link, ";") {
		if of, _, named := cutChoice(item); named && len(names) == 1 {
			return s, fmt.Errorf("%q is for one of several responses, and the formula has one; leave out %s=", strings.TrimSpace(item), of)
		} else if named && !slices.Contains(names, of) {
			return s, fmt.Errorf("%q names no response; they are %s", strings.TrimSpace(item), spell.List(names))
		}
	}
	return s, nil
}

// of returns the request for one of several responses.
func (r Request) of(one formula.Single) Request {
	r.Family, r.Link, r.NonLinear = choice(r.Family, one.Name), choice(r.Link, one.Name), false
	return r
}

func (r Request) parseSeveral(t *table.Table, s formula.Several) ([]*formula.Formula, error) {
	var all []*formula.Formula
	var imputed []string
	for _, one := range s.Responses {
		f, _, err := r.of(one).parseOne(t, one.Text)
		if err != nil {
			return nil, err
		}
		if all = append(all, f); one.Imputed != "" {
			imputed = append(imputed, one.Imputed)
		}
	}
	if err := r.giveMatrices(all); err != nil {
		return nil, err
	}
	return formula.Together(all, imputed)
}

func (r Request) buildJoint(ctx context.Context, t *table.Table, s formula.Several, run fitting.Run) (*joint, error) {
	formulas, err := r.parseSeveral(t, s)
	if err != nil {
		return nil, err
	}
	j := &joint{table: t, gaps: make([]*gaps, len(formulas))}
	for k, one := range s.Responses {
		if j.gaps[k], j.table, err = fillGaps(j.table, one.Imputed); err != nil {
			return nil, err
		}
	}
	var earlier []term.Part
	var sums []*term.Sum
	for k, one := range s.Responses {
		coding, design, err := run.Shared.Learn(formulas[k], j.table, false)
		if err != nil {
			return nil, err
		}
		settings := r.of(one).settings(formulas[k])
		settings.Response, settings.Scope, settings.Earlier = one.Name, code.Scope(k), earlier
		m, err := declareModel(design, j.table, settings)
		if err == nil {
			err = cmp.Or(j.checkJoinable(m), coding.CheckWeights(j.table, design))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", one.Name, err)
		}
		j.models, j.codings = append(j.models, m), append(j.codings, coding)
		earlier, sums = append(earlier, m.Parts...), append(sums, m.termSums()...)
	}
	term.Join(sums)
	if err := cmp.Or(j.correlate(s), j.placeGaps()); err != nil {
		return nil, err
	}
	for _, m := range j.models { // b names the coefficients of every response
		for _, slot := range m.slots() {
			for _, name := range append([]string{slot.Name}, slot.Classes...) {
				if class, ok := strings.CutSuffix(name, "_"+m.Response); ok {
					slot.Classes = append(slot.Classes, class)
				}
			}
		}
	}
	if err := prior.Assign(j.slots(), r.Priors); err != nil {
		return nil, err
	}
	for _, m := range j.models {
		if err := m.complete(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Response, err)
		}
	}
	j.listVariables()
	return j, nil
}

// checkJoinable refuses what cannot be the next of several responses.
func (j *joint) checkJoinable(m *Model) error {
	var what string
	switch w := m.design.Weights; {
	case j.models != nil && !slices.Equal(w, j.design().Weights):
		what = "other weights() than the rest, since a row is left out whole"
	case w != nil && slices.ContainsFunc(j.gaps, func(g *gaps) bool { return g != nil }):
		what = "weights() beside mi()"
	case m.Conditioned():
		what = "me()"
	case m.family.Components != nil || m.family.Wide != family.Narrow:
		what = "the " + m.Family + " family"
	default:
		return nil
	}
	return fmt.Errorf("one of several responses cannot have %s; fit this one alone", what)
}

func (j *joint) listVariables() {
	for k, m := range j.models {
		for _, v := range m.variables {
			if _, shared := j.models[1].tied[v.Stan]; shared && j.rescor != nil && k == 0 {
				v.Name = v.Stan
			} else if shared && j.rescor != nil {
				v.Folded = true
			}
			v.Stan = code.Scope(k) + v.Stan
			j.variables = append(j.variables, v)
		}
	}
	for k := 0; k < len(j.models) && j.rescor != nil; k++ {
		for l := range k {
			j.variables = append(j.variables, term.Variable{Name: "rescor[" + j.models[l].Response + "," + j.models[k].Response + "]", Stan: code.Indexed("rescor", l, k)})
		}
	}
	for k, g := range j.gaps {
		if g != nil {
			g.First = len(j.variables)
			for at, i := range g.rows {
				name := fmt.Sprintf("%s[%d]", j.models[k].name("imputed"), j.table.Row(j.models[k].design.Rows[i]))
				j.variables = append(j.variables, term.Variable{Name: name, Stan: code.Indexed(code.Scope(k)+"imputed", at), Folded: true})
			}
		}
	}
}

func (j *joint) slots() (all []*prior.Slot) {
	for _, m := range j.models {
		all = append(all, m.slots()...)
	}
	if j.rescor != nil {
		all = append(all, j.rescor)
	}
	return all
}

// Title returns the model in a few words.
func (j *joint) Title() string {
	var families []string
	for _, m := range j.models {
		families = append(families, m.family.Title)
		if m.link != family.Identity {
			families[len(families)-1] += " (" + m.Link + ")"
		}
	}
	return fmt.Sprintf("%s regression of %d responses", strings.Join(appendNew(nil, families...), " and "), len(j.models))
}

func (j *joint) design() *formula.Design { return j.models[0].design }

// Program is as [Model.Program].
func (j *joint) Program(rows []int) (source string, data stan.Values) {
	if rows == nil {
		rows = subset.Sequence(len(j.design().Rows))
	}
	if j.rescor != nil {
		p := j.writeCorrelated(rows)
		return p.Source(j.Title()), p.Values
	}
	p := code.New(rows)
	for k, m := range j.models {
		p.Include(j.gaps[k].write(m, rows), code.Scope(k))
	}
	return p.Source(j.Title()), p.Values
}

func (j *joint) start(rng *rand.Rand, share float64) stan.Values {
	all := stan.Values{}
	for k, m := range j.models {
		own := m.start(rng, share)
		if g := j.gaps[k]; g != nil {
			own["imputed"] = stan.Reals(slices.Repeat([]float64{g.StandIn}, len(g.rows)))
		}
		for name, v := range own {
			all[code.Scope(k)+name] = v
		}
	}
	return all
}

func (j *joint) curved() bool { return slices.ContainsFunc(j.models, (*Model).curved) }

func (j *joint) mixed() bool { return slices.ContainsFunc(j.models, (*Model).mixed) }

// posteriors returns each model with its own among the joint's draws.
func (j *joint) posteriors(values []float64) (all []*Posterior) {
	draws := len(values) / len(j.variables)
	for _, m := range j.models {
		size := draws * len(m.variables)
		all, values = append(all, m.Posterior(values[:size:size])), values[size:]
	}
	return all
}

func (j *joint) draws(values []float64) term.Draws {
	return term.Draws{Len: len(values) / len(j.variables), Values: values}
}

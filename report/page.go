package report

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/internal/show/render"
)

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	styleText string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{"sentence": sentence}).Parse(pageText))
	})
)

// What a page holds at most, so that it stays small whatever the fit.
const (
	pageParameters = 40
	pageDetails    = 400
	pageLines      = 400
	pageProgram    = 100_000 // bytes of a program
	pageMessages   = 50
)

type page struct {
	Style            template.CSS
	Title, Subtitle  string
	Verdict          string
	Tone             string // good, careful or bad
	Problems, Others []string
	Standings        []render.Grid
	Judgement        string // of the model
	Failures         []string
	Checks           []fit.Check
	Effects          *render.Grid
	About, NoEffects string
	Methods          string
	Models           []model
	Sections         []section
	Missing          []string
}

// A model is the words and numbers of one fit.
type model struct {
	Name, Title, Formula, Setting, Verdict string
	Priors, Facts                          []render.Fact
	Estimates, Tables, Details             []render.Grid
	Omitted, Rules, Source                 string
	Notes                                  []string
	Command, Spec, Origin                  string
}

type section struct {
	Title   string
	Figures []figure
}

type figure struct {
	*Plot
	Pictures []template.HTML
}

// sections names the plot with which each part of a page starts.
var sections = map[string]string{"forest": "Estimates in pictures", "fit": "What the model predicts", "selection": "How it was chosen",
	"predictive": "Does it fit the data?", "prior": "The posterior", "trace": "Did the sampler work?", "comparison": "In pictures"}

// WriteHTML writes the report as one page, which needs no network and runs no script.
func (r *Report) WriteHTML(ctx context.Context, w io.Writer) (err error) {
	for _, c := range r.fits {
		defer c.Fit.Guard(&err)
	}
	plots, missing, err := r.plots(ctx)
	if err != nil {
		return err
	}
	p := page{Style: template.CSS(styleText), Missing: missing, Sections: r.sections(plots), Tone: "good"}
	for _, c := range r.fits {
		p.Models = append(p.Models, describe(c.Name, c.Fit))
	}
	if c := r.comparison; c != nil {
		p.Title, p.Subtitle = "Comparison of "+spell.Count(len(r.fits), "model"), ""
		p.Verdict, p.Others, p.Standings = c.Conclusion, c.Warnings, render.Standings(c)
	} else {
		s := &r.fits[0].Fit.Summary
		p.Title, p.Subtitle, p.Verdict, p.Problems = render.Title(s), s.Formula, render.Verdict(s), first(s.Verdict.Problems, pageMessages)
		p.Others = first(slices.DeleteFunc(slices.Clone(s.Warnings), func(w string) bool { return slices.Contains(s.Verdict.Problems, w) }), pageMessages)
		p.Checks, p.Methods = s.Checks, r.Methods()
		p.Judgement, p.Failures = render.Checks(s.Checks)
		if a, err := r.effects(ctx); a != nil {
			p.Effects, p.About = new(render.AnswerGrid(a)), a.About
		} else if err != nil {
			p.NoEffects = err.Error()
		}
	}
	if len(p.Problems) > 0 {
		p.Tone = "bad"
	} else if len(p.Others) > 0 {
		p.Tone = "careful"
	}
	return pageTemplate().Execute(w, p)
}

// effects returns the average effect of each predictor, or nil if the fit has none, or lacks its rows.
func (r *Report) effects(ctx context.Context) (*analysis.Answer, error) {
	const mostWork = 2e8 // rows × draws × predictors
	f := r.fits[0].Fit
	if f.Data == nil || len(f.Data.Inputs) == len(f.Data.Groups) || f.Summary.Unusable() != "" {
		return nil, nil
	}
	if _, ok, err := fitting.Ability[fitting.Expecter](f); !ok {
		return nil, err
	}
	draws := 500 // what coding a row costs
	if f.Draws != nil {
		draws += f.Draws.Len()
	}
	if float64(f.Data.Rows)*float64(draws)*float64(len(f.Data.Inputs)) > mostWork || len(f.Data.Inputs) > pageParameters {
		return nil, errors.New("they would take a while; occam effects gives them")
	}
	if _, err := analysis.FittedRows(f); err != nil {
		return nil, nil //nolint:nilerr // the pictures say why
	}
	a, err := analysis.Effects(ctx, f, analysis.Question{Interval: r.interval}, analysis.Changes{})
	if err != nil { // which may quote a cell
		return nil, errors.New("occam effects says why")
	}
	a.Effects = a.Effects[:min(len(a.Effects), pageDetails)]
	return a, nil
}

func (r *Report) sections(plots []*Plot) (all []section) {
	has := func(name string) int { return slices.IndexFunc(plots, func(p *Plot) bool { return p.Name == name }) }
	// A page leaves out what another of its pictures shows.
	repeats := map[string]bool{"contour": true, "histogram": has("prior") >= 0,
		"effects": has("fit") >= 0 && !slices.ContainsFunc(plots[has("fit")].figure.Panels, func(p chart.Panel) bool { return p.Width == 0 })}
	for _, recipe := range r.recipes() {
		if title, starts := sections[recipe.name]; starts {
			all = append(all, section{Title: title})
		}
		at := has(recipe.name)
		if at < 0 || repeats[recipe.name] {
			continue
		}
		f, parts := figure{Plot: plots[at]}, []chart.Figure{plots[at].figure}
		if !f.figure.Joined { // apart, they flow to fit any screen
			parts = nil
			for _, panel := range f.figure.Panels {
				parts = append(parts, chart.Figure{Panels: []chart.Panel{panel}})
			}
		}
		for _, part := range parts {
			if part.Columns > 1 { // a grid must fit a phone without its letters shrinking
				part.Width = chart.Width
			}
			f.Pictures = append(f.Pictures, template.HTML(part.SVG())) // the canvas escapes all text
		}
		all[len(all)-1].Figures = append(all[len(all)-1].Figures, f)
	}
	return slices.DeleteFunc(all, func(s section) bool { return s.Figures == nil })
}

// first returns up to n lines, and then a count of the rest.
func first(lines []string, n int) []string {
	if len(lines) <= n {
		return lines
	}
	return append(slices.Clone(lines[:n]), fmt.Sprintf("… and %d more", len(lines)-n))
}

func describe(name string, f *fit.Fit) model {
	s := &f.Summary
	shown := fitting.Leading(s.Parameters, pageParameters)
	m := model{Name: name, Title: render.Title(s), Formula: s.Formula, Setting: render.Setting(s), Verdict: render.Verdict(s),
		Facts: render.Facts(s), Estimates: grids(shown, s.Interval), Notes: first(s.Notes, pageMessages),
		Rules: strings.Join(first(s.Rules, pageLines), "\n"), Source: f.Source, Spec: string(f.Origin.Spec)}
	if len(m.Source) > pageProgram {
		m.Source = strings.ToValidUTF8(m.Source[:pageProgram], "") + "\n…"
	}
	for _, prior := range s.Priors[:min(len(s.Priors), pageParameters)] {
		statement, remark := render.Prior(prior)
		m.Priors = append(m.Priors, render.Fact{Label: statement, Text: remark})
	}
	var details []fit.Parameter
	for _, p := range s.Parameters {
		if len(details) < pageDetails && !slices.ContainsFunc(shown, func(q fit.Parameter) bool { return q.Name == p.Name }) {
			details = append(details, p)
		}
	}
	m.Details, m.Omitted = grids(details, s.Interval), render.Omitted(s.Parameters, shown)
	if left := len(s.Parameters) - len(shown) - len(details); left > 0 {
		m.Details[len(m.Details)-1].Footer = spell.Count(left, "parameter")
	}
	if s.Calibration != nil {
		m.Tables = append(m.Tables, render.Calibration(s.Calibration))
	}
	for _, t := range s.Tables[:min(len(s.Tables), 20)] {
		if t.Name != fit.Confusion || len(t.Rows) > 20 {
			m.Tables = append(m.Tables, render.Table(t, pageParameters, 10))
		}
	}
	m.Command = commandLine(f.Origin.Command)
	if o := f.Origin; o.Version != "" {
		m.Origin = fmt.Sprintf("Made by occam %s with %s kernels. The same version, kernels, data and seed give the same numbers.", o.Version, cmp.Or(o.Kernels, "its"))
	}
	return m
}

func grids(parameters []fit.Parameter, within fit.Interval) []render.Grid {
	if within.Asked() && len(parameters) > 0 {
		return []render.Grid{render.SummaryGrid(parameters, within)}
	}
	return render.Estimates(parameters)
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine quotes arguments for a POSIX shell.
func commandLine(args []string) string {
	quoted := slices.Clone(args)
	for i, arg := range args {
		if !shellSafe.MatchString(arg) {
			quoted[i] = spell.Quote(arg)
		}
	}
	return strings.Join(quoted, " ")
}

// sentence ends a message with a stop. Its first word may be a name, and so keeps its case.
func sentence(message string) string {
	if strings.HasSuffix(message, "?") || strings.HasSuffix(message, ".") {
		return message
	}
	return message + "."
}

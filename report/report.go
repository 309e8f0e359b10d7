// Package report shows fits: as one offline HTML page, or a plot at a time as PNG,
// SVG or PDF.
package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/analysis"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// A Report shows one fit, or a comparison of several. It is safe for concurrent use.
type Report struct {
	fits       []analysis.Candidate
	comparison *fit.Comparison
	data       search
	interval   fit.Interval
	labels     *table.Column // of the fitted rows, or nil
}

// Of returns the report of a fit, even one whose draws are unusable. If a plot
// needs data that the fit lacks, they are read from the file that it refers to;
// [occam.WithTable] and [occam.WithStanData] take them from elsewhere.
func Of(f *fit.Fit) *Report {
	return &Report{fits: []analysis.Candidate{{Fit: f.Force()}}}
}

// Comparing returns the report of several fits, which [analysis.Compare] must accept.
func Comparing(fits ...analysis.Candidate) (*Report, error) {
	c, err := analysis.Compare(fits...)
	if err != nil {
		return nil, err
	}
	return &Report{fits: fits, comparison: c}, nil
}

// WithInterval returns the report of a fit with another interval than the central 90%, in
// its tables and plots. [Report.Plot] refuses those that have none.
func (r *Report) WithInterval(ctx context.Context, i fit.Interval) (*Report, error) {
	if !i.Asked() {
		return r, nil
	} else if r.comparison != nil {
		return nil, errors.New("--prob and --hdi apply to one fit; a comparison shows standard errors")
	}
	f := *r.fits[0].Fit
	bounded, err := analysis.Summarize(ctx, &f, analysis.Extras{Interval: i})
	if err != nil {
		return nil, err
	}
	f.Summary = *bounded
	other := Of(&f)
	other.interval, other.labels = i, r.labels
	return other, nil
}

// WithLabels returns the report of a fit whose meta plot names the studies by a column,
// which has a cell for each fitted row.
func (r *Report) WithLabels(labels *table.Column) (*Report, error) {
	f := r.fits[0].Fit
	if r.comparison != nil || f.Data == nil || labels.Len() != f.Data.Rows {
		return nil, errors.New("labels are for the rows of one fit, one for each")
	}
	other := Of(f)
	other.interval, other.labels = r.interval, labels
	return other, nil
}

// bounded lists the plots that draw intervals.
var bounded = []string{"forest", "meta", "groups", "fit", "effects", "interactions", "survival", "predictive", "by-group", "calibration", "histogram", "contour"}

// A recipe makes one kind of plot, or returns an [unsuited] error.
type recipe struct {
	name, title string
	// parameters is how many it shows unasked. It is 0 if it shows none.
	parameters int
	draw       func(*subject) (Plot, error)
}

// The recipes are in the order of a page.
var recipes = []recipe{
	{"forest", "Estimates and intervals", 30, forest},
	{"meta", "The studies and their pooled effect", 0, ofEach(meta)},
	{"groups", "Effects of the groups", 0, groups},
	{"fit", "The fit and the data", 0, ofEach(fitted)},
	{"effects", "Effects on the response", 0, ofEach(effects)},
	{"interactions", "Interactions", 0, ofEach(interactions)},
	{"survival", "Survival", 0, ofEach(survival)},
	{"regions", "Decision regions", 0, regions},
	{"confusion", "Confusion matrix", 0, confusion},
	{"clusters", "Clusters", 0, clusters},
	{"density", "The fitted density", 0, mixtureDensity},
	{"scores", "Scores", 0, scores},
	{"scree", "Variance of each component", 0, scree},
	{"selection", "The choice of size", 0, selection},
	{"predictive", "Predictive check", 0, ofEach(predictive)},
	{"by-group", "Predictive check by group", 0, ofEach(byGroup)},
	{"rootogram", "Rootogram", 0, ofEach(rootogram)},
	{"calibration", "Calibration of the probabilities", 0, ofEach(reliability)},
	{"residual", "Residuals", 0, ofEach(residual)},
	{"qq", "Normal quantiles of the residuals", 0, ofEach(quantiles)},
	{"pareto", "Influence of each row", 0, pareto},
	{"prior", "Prior and posterior", 6, priorAndPosterior},
	{"histogram", "Posterior distributions", 6, histograms},
	{"corner", "Pairs of parameters", 4, corner},
	{"contour", "Joint posterior", 2, contour},
	{"trace", "Traces", 6, trace},
	{"rank", "Ranks by chain", 6, rank},
	{"autocorrelation", "Autocorrelation", 6, autocorrelation},
}

var aliases = map[string]string{"evidence": "selection", "pairs": "corner", "q-q": "qq", "residuals": "residual",
	"posterior": "histogram", "ppc": "predictive", "pareto-k": "pareto", "compare": "comparison",
	"interaction": "interactions", "kaplan-meier": "survival"}

// unsuited is the reason that a plot does not apply to a fit.
type unsuited string

func (u unsuited) Error() string { return string(u) }

func (r *Report) recipes() []recipe {
	if r.comparison != nil {
		return []recipe{{"comparison", "The models side by side", 0, func(*subject) (Plot, error) { return comparison(r.comparison) }}}
	}
	all := slices.Clone(recipes)
	if r.fits[0].Fit.Summary.Calibration != nil {
		all[slices.IndexFunc(all, func(r recipe) bool { return r.name == "calibration" })] = recipe{"calibration", "Ranks of the true values", 0, calibration}
	}
	at := 1 + slices.IndexFunc(all, func(r recipe) bool { return r.name == "selection" })
	for i, c := range slices.Backward(r.fits[0].Fit.Curves) {
		all = slices.Insert(all, at, recipe{c.Name, c.Title, 0, func(s *subject) (Plot, error) { return curve(s, i) }})
	}
	return all
}

func (r recipe) make(s *subject) (_ *Plot, err error) {
	defer s.Guard(&err)
	s.most = r.parameters
	p, err := r.draw(s)
	if err == nil && len(p.figure.Panels) == 0 {
		err = unsuited("it has nothing to show")
	}
	if err != nil {
		return nil, err
	}
	p.Name, p.Title = r.name, r.title
	return &p, nil
}

// Plots returns all the plots that suit the fit.
func (r *Report) Plots(ctx context.Context) ([]*Plot, error) {
	plots, _, err := r.plots(ctx)
	return plots, err
}

// plots also says why any that a reader would expect are missing.
func (r *Report) plots(ctx context.Context) (plots []*Plot, missing []string, err error) {
	s := newSubject(ctx, r)
	for _, recipe := range r.recipes() {
		p, err := recipe.make(s)
		if _, expected := errors.AsType[unsuited](err); err == nil {
			plots = append(plots, p)
		} else if !expected && !slices.Contains(missing, err.Error()) {
			missing = append(missing, err.Error())
		}
	}
	return plots, missing, ctx.Err()
}

// Plot returns the plot of that name. If it is of parameters, only may choose them,
// as in "b[days]" or "b".
func (r *Report) Plot(ctx context.Context, name string, only ...string) (*Plot, error) {
	if alias, ok := aliases[name]; ok {
		name = alias
	}
	var names []string
	for _, recipe := range r.recipes() {
		if names = append(names, recipe.name); recipe.name != name {
			continue
		}
		if r.interval.Asked() && !slices.Contains(bounded, name) {
			return nil, fmt.Errorf("--prob and --hdi do not apply: the %s plot draws no interval; those that do are %s", name, strings.Join(bounded, ", "))
		}
		s := newSubject(ctx, r)
		if len(only) > 0 {
			var err error
			if s.only, err = fitting.Named(s.Summary.Parameters, only); recipe.parameters == 0 {
				return nil, fmt.Errorf("--only does not apply: the %s plot is not of parameters", name)
			} else if err != nil {
				return nil, err
			} else if most := max(recipe.parameters*2, 12); len(s.only) > most {
				return nil, fmt.Errorf("the %s plot shows at most %d parameters, and --only names %d", name, most, len(s.only))
			}
		}
		p, err := recipe.make(s)
		if err != nil {
			return nil, fmt.Errorf("this fit has no %s plot: %w", name, err)
		}
		return p, nil
	}
	if near := spell.Nearest(name, names); near != "" {
		return nil, fmt.Errorf("there is no plot %q; did you mean %q?", name, near)
	}
	return nil, fmt.Errorf("there is no plot %q here; occam plot FIT lists those that suit a fit, and several fits have only the comparison", name)
}

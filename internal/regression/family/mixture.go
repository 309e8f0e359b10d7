package family

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
)

const maxComponents = 9

// findMixture reads a family such as mixture(gaussian, student) or mixture(poisson, nmix = 3).
func findMixture(text, linkName string) (*Family, *Link, error) {
	names, order, err := parseMixture(text)
	if err != nil {
		return nil, nil, fmt.Errorf("family %.80q: %w", text, err)
	}
	var parts []*Family
	var link *Link
	for _, name := range names {
		f, l, err := findCall(name, linkName)
		switch {
		case err != nil:
			return nil, nil, err
		case f.Outcome.IsClass() || f.Knotted || f.Circular || f.Apart != nil || f.Has(Shift):
			return nil, nil, fmt.Errorf("the %s family cannot be a part of a mixture", f.Name())
		case parts != nil && (l != link || f.Outcome != parts[0].Outcome || f.Support.Rule != parts[0].Support.Rule):
			return nil, nil, fmt.Errorf("the parts of a mixture must take the same responses on the same scale, and %s and %s do not", parts[0].Name(), f.Name())
		}
		parts, link = append(parts, f), l
	}
	alike := len(slices.Compact(slices.Clone(parts))) == 1
	return mixture(parts, order == "mu" || order == "" && alike), link, nil
}

func parseMixture(text string) (names []string, order string, err error) {
	nodes, err := expr.Parse(text, expr.Plain)
	if err != nil {
		return nil, "", err
	}
	form := errors.New(`write it as mixture(gaussian, student), perhaps with nmix = 3 to repeat one family, and order = "mu" or "none"`)
	if len(nodes) > 1 || nodes[0].Kind != expr.Call {
		return nil, "", form
	}
	times := 1
	for _, a := range nodes[0].Args {
		switch n, _ := a.Constant(); {
		case a.Key == "nmix" && n >= 1 && n == float64(int(n)):
			times = int(min(n, maxComponents+1))
		case a.Key == "order" && (a.Text == "mu" || a.Text == "none"):
			order = a.Text
		case a.Key == "order" && (a.Text == "TRUE" || a.Text == "FALSE"):
			order = map[string]string{"TRUE": "mu", "FALSE": "none"}[a.Text]
		case a.Key == "" && len(a.Args) == 0 && a.Text != "":
			names = append(names, a.Text)
		case a.Key == "" && a.Kind == expr.Call && len(a.Args) == 1 && (a.Args[0].Key == "" || a.Args[0].Key == "link"):
			names = append(names, a.String())
		default:
			return nil, "", form
		}
	}
	if times > 1 && len(names) > 1 {
		return nil, "", form
	}
	if names = slices.Repeat(names, times); len(names) < 2 || len(names) > maxComponents {
		return nil, "", fmt.Errorf("a mixture has from 2 to %d parts", maxComponents)
	}
	return names, order, nil
}

// mixture numbers each part's predictor and parameters, and weighs it by a theta.
func mixture(parts []*Family, sorted bool) *Family {
	first := parts[0]
	f := &Family{
		Links: first.Links, Outcome: first.Outcome, Support: first.Support, Components: parts, Sorted: sorted, Simplex: "theta",
		Tails: !slices.ContainsFunc(parts, func(p *Family) bool { return !p.Tails }), HeavyTails: true, blurred: true, programs: new(cache),
	}
	var numbered []*Family
	var names, titles, thetas, means []string
	for k, part := range parts {
		n := strconv.Itoa(k + 1)
		pairs := []string{"MEAN", "MEAN" + n, "@mu", "@mu" + n}
		for _, p := range part.Parameters {
			pairs = append(pairs, "@"+p.Name, "@"+p.Name+n)
			p.Name += n
			f.Parameters = append(f.Parameters, p)
		}
		numbered, names, titles = append(numbered, part.rewritten(pairs...)), append(names, part.Name()), append(titles, part.Title)
		thetas, means = append(thetas, "@theta"+n), append(means, fmt.Sprintf("@theta%s * (%s)", n, numbered[k].Mean))
	}
	for _, theta := range thetas {
		f.Parameters = append(f.Parameters, share(theta[1:], len(parts)))
	}
	if alike := len(slices.Compact(slices.Clone(parts))) == 1; sorted != alike {
		names = append(names, map[bool]string{true: `order = "mu"`, false: `order = "none"`}[sorted])
	}
	total := "(" + strings.Join(thetas, " + ") + ")"
	f.Names, f.Mean = []string{"mixture(" + strings.Join(names, ", ") + ")"}, "("+strings.Join(means, " + ")+") / "+total
	f.Title = fmt.Sprintf("%d-part %s mixture", len(parts), strings.Join(slices.Compact(titles), " and "))
	f.Stan = call("mixture", f.ownArguments()...)
	f.Functions = func(l *Link) (text string) {
		for _, part := range parts {
			if own := part.Definitions(l); !strings.Contains(text, own) {
				text += own
			}
		}
		for form, suffix := range []string{LogLik: f.density(), LogBelow: "lcdf", LogAbove: "lccdf"} {
			var terms []string
			for k, part := range numbered {
				terms = append(terms, fmt.Sprintf("log(%s) + %s", thetas[k], part.template(Form(form), l)))
			}
			if f.Tails || Form(form) == LogLik {
				text += f.define(l, suffix, fmt.Sprintf("return log_sum_exp({%s}) - log%s;", strings.Join(terms, ",\n    "), total))
			}
		}
		return text
	}
	f.draw = f.drawMixed
	return f
}

// drawMixed draws from each part in turn, and lets it replace the earlier ones by its share of their weight.
func (f *Family) drawMixed(dst []float64, r *Rows, rng *rand.Rand) {
	y, total, rows := make([]float64, len(dst)), make([]float64, len(dst)), r.pending(len(dst)).Pick
	parameters, thetas := r.Parameters, r.Parameters[len(r.Parameters)-len(f.Components):]
	for j, part := range f.Components {
		own := Rows{Link: r.Link, Known: r.Known, Eta: r.Eta[j : j+1], Parameters: parameters[:len(part.Parameters)], Pick: rows}
		parameters = parameters[len(part.Parameters):]
		part.Draw(y, &own, rng)
		for k, row := range rows {
			weight := at(thetas[j], row)
			if total[k] += weight; rng.Float64()*total[k] <= weight {
				dst[k] = y[k]
			}
		}
	}
}

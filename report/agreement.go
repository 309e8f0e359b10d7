package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/posterior"
)

// reliability draws the share of events against their predicted probability.
func reliability(s *subject) (Plot, error) {
	const most = 6
	if s.Data == nil || s.Data.Task != fit.Classification && !s.Data.Discrete {
		return Plot{}, unsuited("it predicts no probabilities")
	}
	rows, err := s.simulated()
	if err != nil {
		return Plot{}, err
	} else if rows.wide() {
		return Plot{}, unsuited("a row is no one class; see the fit plot")
	}
	within := fit.Interval{Probability: s.report.interval.Probability}
	p := Plot{Reading: "The rows are binned by their predicted probability. Each bin's observed share, with its " + within.String() + ", should meet the line. These rows were fitted, so new ones will do somewhat worse." + s.some(len(rows.y))}
	if rows.Trials != nil && rows.Value != nil {
		p.figure.Panels = append(p.figure.Panels, rows.binned("", within, func(i int) (float64, float64) { return rows.Value[i] / rows.Trials[i], rows.y[i] }))
	}
	for class, chances := range rows.Probabilities[:min(most, len(rows.Probabilities))] {
		if len(rows.Classes) > 2 || class == 1 {
			p.figure.Panels = append(p.figure.Panels, rows.binned(s.Data.Response+" = "+rows.Classes[class], within, func(i int) (float64, float64) {
				return chances[i], expr.Truth(rows.y[i] == float64(class))
			}))
		}
	}
	if p.figure.Panels == nil {
		return p, unsuited("it predicts no probabilities")
	}
	return p, nil
}

// shares draws each class's observed share of a wide response against the predicted one.
func (s *subject) shares(rows simulated) Plot {
	p := Plot{Reading: "Each row's share of each class, against its prediction. The nearer the line, the better the fit; new rows will do somewhat worse." + s.some(len(rows.y))}
	totals := make([]float64, len(rows.y))
	for _, r := range rows.Responses {
		floats.Add(totals, r.Values)
	}
	for class, chances := range rows.Probabilities[:min(6, len(rows.Probabilities))] {
		p.figure.Panels = append(p.figure.Panels, chart.Panel{Title: rows.Classes[class], X: chart.Axis{Label: "predicted share"}, Y: chart.Axis{Label: "observed share"},
			Layers: []chart.Layer{diagonal(chances), dots(chances, floats.DivTo(make([]float64, len(totals)), rows.Responses[class].Values, totals))}})
	}
	return p
}

// binned sorts rows into up to ten bins of about equal weight, and never parts equal chances.
func (o outcome) binned(title string, within fit.Interval, of func(i int) (chance, events float64)) chart.Panel {
	chance := func(i int) float64 { x, _ := of(i); return x }
	order := slices.DeleteFunc(o.all(), func(i int) bool { return !drawable(chance(i)) || o.weight(i) == 0 })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(chance(a), chance(b)) })
	total := 0.0
	for _, i := range order {
		total += o.weight(i) * o.trials(i)
	}
	size := total / min(10, max(3, math.Floor(total/15)))
	points := chart.Layer{Shape: chart.Points, Colour: chart.Ink, Size: 2.6, Role: "observed"}
	lines := chart.Layer{Shape: chart.Segments, Colour: chart.Main, Role: within.String()}
	var n, expected, seen, passed float64
	for k, i := range order {
		p, events := of(i)
		n, expected, seen = n+o.weight(i)*o.trials(i), expected+o.weight(i)*o.trials(i)*p, seen+o.weight(i)*events
		if k+1 < len(order) && (passed+n < size*float64(len(points.X)+1)-1e-9 || chance(order[k+1]) == p) {
			continue
		}
		z := within.Reach(math.Inf(1)) // Wilson's interval
		centre, reach := (seen+z*z/2)/(n+z*z), z*math.Sqrt(seen*(n-seen)/n+z*z/4)/(n+z*z)
		points.At(expected/n, seen/n)
		lines.Put(expected/n, centre-reach, expected/n, centre+reach)
		passed, n, expected, seen = passed+n, 0, 0, 0
	}
	return chart.Panel{Title: title, X: chart.Axis{Label: "predicted probability"}, Y: chart.Axis{Label: "observed share"}, Height: 240,
		Layers: []chart.Layer{diagonal(slices.Concat(points.X, lines.Y, lines.Y2)), lines, points}}
}

// rootogram hangs the observed frequencies from the expected (Kleiber and Zeileis 2016, arXiv:1605.01311).
func rootogram(s *subject) (Plot, error) {
	const most = 40
	if s.Data == nil || !s.Data.Discrete || s.Data.Task != fit.Regression || s.Data.Censored {
		return Plot{}, unsuited("its response is no count")
	}
	rows, err := s.simulated()
	if err != nil {
		return Plot{}, err
	} else if rows.Replicates == nil {
		return Plot{}, unsuited("it cannot simulate data")
	}
	low, high := bulk(slices.Concat(rows.y, rows.Replicates[0]))
	low = math.Floor(low)
	high = min(high, max(low+most-1, posterior.Quantiles(slices.Clone(rows.y), 0.95)[0]))
	width := math.Ceil((high - low + 1) / most)
	count := func(y []float64) []float64 {
		counts := make([]float64, int((high-low)/width)+1)
		for i, y := range y {
			if bin := (y - low) / width; bin >= 0 && bin < float64(len(counts)) {
				counts[int(bin)] += rows.weight(i)
			}
		}
		return counts
	}
	seen := count(rows.y)
	expected := make([]float64, len(seen))
	for _, replicate := range rows.Replicates {
		for b, n := range count(replicate) {
			expected[b] += n / float64(len(rows.Replicates))
		}
	}
	hanging, curve := chart.Layer{Shape: chart.Boxes, Name: "observed", Colour: chart.Faded(chart.Hue(4), 0.6)}, chart.Layer{Name: "expected", Colour: chart.Ink}
	for b, n := range seen {
		x, top := low+float64(b)*width+(width-1)/2, math.Sqrt(expected[b])
		hanging.Put(x-0.45*width, top-math.Sqrt(n), x+0.45*width, top)
		curve.At(x, top)
	}
	return single("Each bar is the root of how often a count occurs, hung from the root of how often the model expects it. A bar that passes below zero is a count that is too common for the model; one that stops short is too rare."+s.some(len(rows.y)),
		chart.Panel{X: chart.Axis{Label: s.Data.Response, Scale: chart.Whole}, Y: chart.Axis{Label: "square root of frequency"}, Layers: []chart.Layer{hanging, rule(chart.Horizontal, 0), curve}})
}

// byGroup sets each level's mean response against the means of its simulations.
func byGroup(s *subject) (Plot, error) {
	const panels, levels = 3, 60
	if s.Data == nil || s.Data.Censored || s.Traits.Noise != fit.SimulatedNoise {
		return Plot{}, unsuited("it cannot simulate data like its own")
	}
	rows, err := s.simulated()
	if err != nil {
		return Plot{}, err
	}
	label, value := "mean "+s.Data.Response, func(y float64) float64 { return y }
	if n := len(rows.Classes); n > 0 {
		label, value = "share with "+s.Data.Response+" = "+rows.Classes[n-1], func(y float64) float64 { return expr.Truth(y == float64(n-1)) }
	}
	if rows.Weights != nil || rows.Replicates == nil {
		return Plot{}, unsuited("a weighted row is simulated as one observation")
	}
	p := Plot{Reading: "Each level's observed mean, against the means of data simulated from the fit. About " + s.mass() + " of the dots should lie on their lines." + s.some(len(rows.y))}
	for _, c := range s.factors(rows.table, math.MaxInt) {
		names, groups := byLevel(c)
		var all []interval
		for _, k := range evenly(len(groups), levels) {
			mean := func(y []float64) float64 { return rows.average(groups[k], func(i int) float64 { return value(y[i]) }) }
			var means []float64
			for _, replicate := range rows.Replicates {
				means = append(means, mean(replicate))
			}
			if means = finites(means); len(means) > 0 {
				low, high := s.report.interval.Of(means)
				all = append(all, interval{names[k], low, mean(rows.y), high})
			}
		}
		if all == nil || len(p.figure.Panels) == panels {
			continue
		}
		if slices.Contains(s.Data.Groups, c.Name()) {
			slices.SortStableFunc(all, func(a, b interval) int { return cmp.Compare(b.centre, a.centre) })
		}
		panel := intervals(all, label)
		panel.Layers = panel.Layers[len(panel.Layers)-2:] // zero means nothing here
		panel.Layers[0].Name, panel.Layers[0].Role, panel.Layers[1].Name, panel.Layers[1].Role = "simulated, "+s.mass(), "", "observed", ""
		panel.Title, panel.Height = c.Name(), panel.Height+30
		if len(groups) > levels {
			panel.Title += ": some of its levels"
		}
		p.figure.Panels = append(p.figure.Panels, panel)
	}
	if p.figure.Panels == nil {
		return p, unsuited("it has no groups or factors")
	}
	return p, nil
}

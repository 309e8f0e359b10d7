package report

import (
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/table"
)

// crossed returns the pairs of columns that meet in a term of a right-hand side.
func crossed(n *expr.Node) (pairs [][2]string) {
	if n.Is(expr.Binary, "|") || n.Is(expr.Binary, "||") || n.Is(expr.Call, "offset") {
		return nil
	}
	for i, arg := range n.Args {
		pairs = append(pairs, crossed(arg)...)
		others := n.Args[:i]
		if n.Is(expr.Binary, "^") {
			others = n.Args[:1]
		} else if n.Kind != expr.Call && !slices.Contains([]string{":", "*", "/"}, n.Text) {
			continue
		}
		for _, other := range others {
			for _, a := range other.Names() {
				for _, b := range arg.Names() {
					if a != b && !slices.Contains(pairs, [2]string{a, b}) && !slices.Contains(pairs, [2]string{b, a}) {
						pairs = append(pairs, [2]string{a, b})
					}
				}
			}
		}
	}
	return pairs
}

// moderating returns a few values of a column: its labels, or a low, a middling and a high number.
func moderating(c *table.Column) *table.Column {
	const most = 5
	levels, groups := byLevel(c)
	var rows []int
	for _, group := range groups[:min(most, len(groups))] {
		rows = append(rows, group[0])
	}
	if x := continuous(c); x != nil && len(levels) > most {
		rows = nil
		for _, q := range posterior.Quantiles(slices.Clone(x), 0.1, 0.5, 0.9) {
			rows = append(rows, slices.Index(x, slices.Min(slices.DeleteFunc(slices.Clone(x), func(x float64) bool { return x < q }))))
		}
	}
	return pick(c, slices.Compact(rows))
}

func interactions(s *subject) (Plot, error) {
	const most = 4
	var pairs [][2]string
	if nodes, err := expr.Parse(s.Summary.Formula, expr.Plain); err == nil && nodes[0].Is(expr.Binary, "~") {
		pairs = crossed(nodes[0].Args[1])
	}
	if pairs == nil {
		return Plot{}, unsuited("its formula has no interaction")
	} else if err := s.usable(fit.Regression, fit.Classification); err != nil {
		return Plot{}, err
	}
	plot, inputs := Plot{Reading: "The mean response as one input varies, at some values of another, with the " + s.report.interval.String() + " where the model has one. Under a link other than the identity, lines may part even without an interaction."}, s.predictors()
	for _, pair := range pairs {
		columns := slices.DeleteFunc(slices.Clone(inputs), func(c *table.Column) bool { return !slices.Contains(pair[:], c.Name()) })
		if len(columns) < 2 || len(plot.figure.Panels) == most {
			continue
		}
		a, _ := columns[0].Levels()
		if b, _ := columns[1].Levels(); len(b) > len(a) && len(a) <= 5 {
			slices.Reverse(columns)
		}
		p, values := chart.Panel{Title: s.held(pair[:]...), Height: 230}, moderating(columns[1])
		for k := range values.Len() {
			axis, x, line, prediction, err := s.sweep(columns[0], true, 40, pick(values, []int{k}))
			if err != nil {
				return plot, err
			} else if prediction.Value == nil {
				return plot, unsuited("it predicts classes; draw them with occam means --by")
			}
			p.X, p.Y.Label = axis, s.responseLabel(prediction)
			p.Add(estimates(k, values.Len(), values.Name()+" = "+cell(values, k), line, x, prediction.Q5, prediction.Value, prediction.Q95)...)
		}
		plot.figure.Panels = append(plot.figure.Panels, p)
	}
	return plot, nil
}

// estimates returns the layers of the k-th of n series: a line in its band, or points
// on their intervals, set a little apart from those of the others. low may be nil.
func estimates(k, n int, name string, line bool, x, low, centre, high []float64) []chart.Layer {
	middle, doubt := chart.Series(k, chart.Line), chart.Layer{Shape: chart.Band, Colour: chart.Faded(chart.Hue(k), 0.3/float64(min(n, 2)))}
	if middle.Size = 1.6; !line {
		x = slices.Clone(x)
		for i := range x {
			x[i] += dodge(k, n)
		}
		middle.Shape, middle.Size, doubt = chart.Points, 3, chart.Layer{Shape: chart.Segments, X2: x, Colour: chart.Hue(k)}
	}
	middle.X, middle.Y, middle.Name, middle.Role = x, centre, name, "estimate"
	if doubt.X, doubt.Y, doubt.Y2, doubt.Role = x, low, high, "interval"; low == nil {
		return named(name, []chart.Layer{middle})
	}
	return named(name, []chart.Layer{doubt, middle})
}

func dodge(k, n int) float64 { return (float64(k) - float64(n-1)/2) * min(0.2, 0.7/float64(n)) }

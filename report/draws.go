package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/show/chart"
	"github.com/occam-bayes/occam/posterior"
)

var densityAxis = chart.Axis{Label: "density", Scale: chart.Unmarked, FromZero: true}

func histogram(v variable) chart.Panel {
	low, high := bulk(v.draws)
	return chart.Panel{X: chart.Axis{Label: v.Name}, Y: densityAxis, Layers: []chart.Layer{bars(v.draws, 30, low, high)}}
}

func histograms(s *subject) (Plot, error) {
	return s.each(false, "The posterior of each parameter. The dashed lines hold "+s.mass()+" of it.", func(v variable) chart.Panel {
		p := histogram(v)
		ends := intervalOf(v.Parameter)
		p.Add(rule(chart.Vertical, ends.low), rule(chart.Vertical, ends.high))
		return p
	})
}

// chainLayers returns a line for each chain that colour can tell apart.
func (s *subject) chainLayers(line func(from, to int) chart.Layer) (layers []chart.Layer) {
	for c := range min(s.Draws.Chains, chart.Hues) {
		l := line(c*s.Draws.PerChain, (c+1)*s.Draws.PerChain)
		l.Name, l.Colour, l.Style = fmt.Sprint("chain ", c+1), chart.Faded(chart.Hue(c), 0.8), c
		layers = append(layers, l)
	}
	return layers
}

// divergent returns the indices of up to 200 of the draws that diverged.
func (s *subject) divergent() (at []int) {
	for i, diverged := range s.Draws.Stats.Divergent {
		if diverged {
			at = append(at, i)
		}
	}
	return subset.Pick(at, evenly(len(at), 200))
}

func trace(s *subject) (Plot, error) {
	return s.each(true, "Healthy chains overlap in one even band. A chain that drifts, sticks or keeps to itself has not found the posterior.", func(v variable) chart.Panel {
		return chart.Panel{X: chart.Axis{Label: "draw", Scale: chart.Whole}, Y: chart.Axis{Label: v.Name}, Layers: s.chainLayers(func(from, to int) chart.Layer {
			l := chart.Layer{Size: 0.5}
			for _, i := range evenly(to-from, 330) {
				l.At(float64(i+1), v.draws[from+i])
			}
			return l
		})}
	})
}

func rank(s *subject) (Plot, error) {
	const bins = 15
	if s.Draws != nil && s.Draws.Chains == 1 {
		return Plot{}, unsuited("ranks compare chains, and it has one")
	}
	return s.each(true, "Each chain's share of the draws, from the lowest to the highest. Chains that agree all stay near the dashed line.", func(v variable) chart.Panel {
		// Ties are broken at random, or a discrete variable would look unmixed.
		order := seeded.Rand(0, 0).Perm(len(v.draws))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(v.draws[a], v.draws[b]) })
		p := chart.Panel{X: chart.Axis{Label: "rank of " + v.Name}, Y: chart.Axis{Label: "draws", FromZero: true}}
		p.Add(rule(chart.Horizontal, float64(s.Draws.PerChain)/bins))
		p.Add(s.chainLayers(func(from, to int) (l chart.Layer) {
			var counts [bins]float64
			for r, i := range order {
				if from <= i && i < to {
					counts[r*bins/len(order)]++
				}
			}
			for b, count := range counts {
				l.At(float64(b*len(order))/bins, count)
				l.At(float64((b+1)*len(order))/bins, count)
			}
			return l
		})...)
		return p
	})
}

func autocorrelation(s *subject) (Plot, error) {
	return s.each(true, "How much a draw resembles those that follow it. The sooner this falls to zero, the more each draw is worth.", func(v variable) chart.Panel {
		lags := 20
		if tau := posterior.AutocorrelationTime(v.draws, s.Draws.Chains); tau > 5 {
			lags = int(min(4*tau, 200))
		}
		l := chart.Layer{Shape: chart.Boxes, Colour: chart.Main}
		for lag, r := range posterior.Autocorrelation(v.draws, s.Draws.Chains, min(lags, s.Draws.PerChain-1)) {
			l.Put(float64(lag)-0.35, 0, float64(lag)+0.35, r)
		}
		return chart.Panel{Title: v.Name, X: chart.Axis{Label: "lag", Scale: chart.Whole}, Y: chart.Axis{Label: "correlation"}, Layers: []chart.Layer{rule(chart.Horizontal, 0), l}}
	})
}

func (s *subject) pairs() ([]variable, error) {
	variables, err := s.variables(false)
	if err == nil && len(variables) < 2 {
		err = unsuited("it needs two parameters")
	}
	return variables, err
}

// cloud draws up to n draws of two variables, and those that diverged.
func (s *subject) cloud(x, y variable, n int) chart.Panel {
	chosen, diverged := evenly(len(x.draws), n), s.divergent()
	healthy, marked := dots(subset.Pick(x.draws, chosen), subset.Pick(y.draws, chosen)), dots(subset.Pick(x.draws, diverged), subset.Pick(y.draws, diverged))
	healthy.Size, healthy.Colour, marked.Colour = 1.1, chart.Faded(chart.Main, 0.35), chart.Alarm
	return chart.Panel{X: chart.Axis{Label: x.Name}, Y: chart.Axis{Label: y.Name}, Layers: []chart.Layer{healthy, marked}}
}

func corner(s *subject) (Plot, error) {
	variables, err := s.pairs()
	if err != nil {
		return Plot{}, err
	}
	n := len(variables)
	p := Plot{Reading: "Each pair of parameters. A slanted cloud means that the data cannot tell the two apart.", figure: chart.Figure{Columns: n, Joined: true}}
	if s.Draws.Divergences() > 0 {
		p.Reading += " The large orange points diverged: where they gather, as in a funnel's neck, the sampler could not go."
	}
	spans := make([][2]float64, n)
	for i, v := range variables {
		low, high := bulk(v.draws)
		spans[i] = [2]float64{low - (high-low)/25, high + (high-low)/25}
	}
	for i, y := range variables {
		for j, x := range variables {
			var panel chart.Panel
			if j < i {
				panel = s.cloud(x, y, 400)
				panel.Y.Min, panel.Y.Max = spans[i][0], spans[i][1]
			} else if j == i {
				panel = histogram(x)
			}
			panel.X.Min, panel.X.Max, panel.Width, panel.Height = spans[j][0], spans[j][1], 145, 130
			if j > 0 {
				panel.Y.Label, panel.Y.Scale, panel.Width = "", chart.Unmarked, 145
			}
			if i < n-1 {
				panel.X.Label, panel.X.Scale, panel.Height = "", chart.Unmarked, 120
			} else {
				panel.Height = 145
			}
			if j == 0 {
				panel.Width = 180
			}
			p.figure.Panels = append(p.figure.Panels, panel)
		}
	}
	return p, nil
}

func contour(s *subject) (Plot, error) {
	const cells, reach = 61, 5.0
	variables, err := s.pairs()
	if err != nil {
		return Plot{}, err
	} else if len(variables) > 2 {
		return Plot{}, unsuited("it shows two parameters; name just two, or use the corner plot")
	}
	// The kernel is round once y is freed of its regression on x.
	x, y := variables[0].draws, variables[1].draws
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	rest := floats.AddScaledTo(make([]float64, len(y)), y, -slope, x)
	mean, sd := stat.MeanStdDev(x, nil)
	restSD, step, width := stat.StdDev(rest, nil), 2*reach/(cells-1), math.Pow(float64(len(x)), -1.0/6)
	p := s.cloud(variables[0], variables[1], 800)
	if !(restSD > 1e-9*stat.StdDev(y, nil)) {
		return single("One of these parameters determines the other.", p)
	}
	field := make([][]float64, cells)
	for i := range field {
		field[i] = make([]float64, cells)
	}
	chosen := evenly(len(x), 8000)
	homes := make([][2]int, len(chosen))
	for k, d := range chosen {
		u, v := ((x[d]-mean)/sd+reach)/step, ((rest[d]-intercept)/restSD+reach)/step
		homes[k] = [2]int{min(max(int(u+0.5), 0), cells-1), min(max(int(v+0.5), 0), cells-1)}
		for i := max(0, homes[k][0]-6); i < min(cells, homes[k][0]+7); i++ {
			for j := max(0, homes[k][1]-6); j < min(cells, homes[k][1]+7); j++ {
				z := math.Hypot(float64(i)-u, float64(j)-v) * step / width
				field[i][j] += math.Exp(-z * z / 2)
			}
		}
	}
	heights := make([]float64, len(homes))
	for k, home := range homes {
		heights[k] = field[home[0]][home[1]]
	}
	left, right, bottom, top := slices.Min(x), slices.Max(x), slices.Min(y), slices.Max(y)
	for k, level := range posterior.Quantiles(heights, 0.5, 1-s.report.interval.Mass()) {
		l := isoline(field, level, func(i, j float64) (float64, float64) {
			at := mean + sd*(i*step-reach)
			// The kernel spills past a bound, where there are no draws.
			return min(max(at, left), right), min(max(intercept+slope*at+restSD*(j*step-reach), bottom), top)
		})
		l.Name, l.Colour = []string{"50%", s.mass()}[k], []color.NRGBA{chart.Ink, chart.Hue(1)}[k]
		p.Add(l)
	}
	p.Height = 270
	return single("The smallest regions that hold 50% and "+s.mass()+" of the two parameters' draws.", p)
}

package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/show/chart"
)

// generated returns the replicates of a Stan program's data that it generated itself.
func (s *subject) generated() (y []float64, simulated [][]float64, err error) {
	if s.Data == nil || s.Draws == nil {
		return nil, nil, unsuited("it has no observations and draws to compare")
	}
	name := s.Data.Response
	var columns [][]float64
	for j, v := range s.Draws.Variables {
		if slices.Contains([]string{name + "_rep", name + "rep", name + "_sim", name + "_pred"}, spell.Base(v.Name)) {
			columns = append(columns, s.Draws.Column(j))
		}
	}
	if len(columns) != s.Data.Rows {
		return nil, nil, unsuited("simulate the data as " + name + "_rep in the generated quantities")
	}
	if err := s.needData(); err != nil {
		return nil, nil, err
	}
	for _, draw := range evenly(s.Draws.Len(), replicates) {
		var one []float64
		for _, row := range evenly(len(columns), s.Data.Observed.Len()) {
			one = append(one, columns[row][draw])
		}
		simulated = append(simulated, one)
	}
	y, err = s.Data.Observed.Numbers()
	return y, simulated, err
}

func predictive(s *subject) (Plot, error) {
	rows, y, err := s.responses(fit.Regression, fit.Classification)
	if s.Traits.Program {
		rows.Prediction = new(fit.Prediction)
		y, rows.Replicates, err = s.generated()
	}
	if err != nil {
		return Plot{}, err
	} else if rows.Replicates == nil {
		return Plot{}, unsuited("it cannot simulate data")
	}
	low, high := bulk(slices.Concat(append([][]float64{y}, rows.Replicates[:min(10, len(rows.Replicates))]...)...))
	least, most := bulk(y)
	low, high = max(min(low, least), least-3*(most-least)), min(max(high, most), most+3*(most-least))
	p := chart.Panel{X: chart.Axis{Label: s.Data.Response, Names: rows.Classes}, Y: densityAxis}
	if !s.Data.Discrete {
		if s.report.interval.Asked() { // a band that wide would not show in 30 curves
			p.Add(s.densityBand(rows.Replicates, low, high))
			rows.Prediction = new(fit.Prediction)
		}
		for r, replicate := range rows.Replicates[:min(30, len(rows.Replicates))] {
			l := smooth(replicate, low, high)
			if l.Size, l.Colour = 0.6, chart.Faded(chart.Hue(4), 0.6); r == 0 {
				l.Name = "simulated"
			}
			p.Add(l)
		}
		observed := smooth(y, low, high)
		observed.Name, observed.Colour, observed.Size = "observed", chart.Ink, 1.8
		p.Add(observed)
		return single("The data against data simulated from the fit. Where the dark line leaves the pale, the model misses a feature of the data."+s.some(len(y)), p)
	}
	if rows.Classes != nil {
		low, high = 0, float64(len(rows.Classes)-1)
	}
	observed := bars(y, max(30, len(rows.Classes)), low, high)
	observed.Name, observed.Colour = "observed", chart.Faded(chart.Hue(4), 0.6)
	shares := make([][]float64, len(observed.X))
	for _, replicate := range rows.Replicates {
		if heights := bars(finites(replicate), max(30, len(rows.Classes)), low, high).Y2; len(heights) == len(shares) {
			for b, share := range heights {
				shares[b] = append(shares[b], share)
			}
		}
	}
	simulated := chart.Layer{Shape: chart.Segments, Name: "simulated, " + s.mass(), Colour: chart.Ink}
	for b, all := range shares {
		if at := (observed.X[b] + observed.X2[b]) / 2; all != nil {
			low, high := s.report.interval.Of(all)
			simulated.Put(at, low, at, high)
		}
	}
	p.X.Scale, p.Y = chart.Whole, chart.Axis{Label: "share of rows at each value", FromZero: true}
	p.Add(observed, simulated)
	return single("How often each value occurs in the data, and in data simulated from the fit. Most bars should end within their lines."+s.some(len(y)), p)
}

// densityBand returns the interval of the replicates' densities at each place.
func (s *subject) densityBand(replicates [][]float64, low, high float64) chart.Layer {
	band := chart.Layer{Shape: chart.Band, Name: "simulated, " + s.mass(), Colour: chart.Faded(chart.Hue(4), 0.5), X: grid(80, low, high)}
	heights := make([][]float64, len(band.X))
	for _, replicate := range replicates {
		var curve interp.PiecewiseLinear
		l := smooth(replicate, low, high)
		if len(l.X) < 2 || l.X[0] >= l.X[1] || curve.Fit(l.X, l.Y) != nil {
			continue
		}
		for k, x := range band.X {
			heights[k] = append(heights[k], curve.Predict(x)*expr.Truth(l.X[0] <= x && x <= l.X[len(l.X)-1]))
		}
	}
	for _, all := range heights {
		low, high := s.report.interval.Of(all)
		band.Y, band.Y2 = append(band.Y, low), append(band.Y2, high)
	}
	return band
}

func pareto(s *subject) (Plot, error) {
	k, numbers := s.Arrays[fit.ParetoK].Values, s.Arrays[fit.LOORows].Values
	if len(k) == 0 || len(k) != len(numbers) {
		return Plot{}, unsuited("it has no leave-one-out scores")
	}
	// A refitted row has no k, nor have most rows of a large table.
	worst := slices.DeleteFunc(subset.Sequence(len(k)), func(i int) bool { return math.IsInf(k[i], -1) })
	chosen := subset.Pick(worst, evenly(len(worst), 1000))
	slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(k[b], k[a]) })
	high := chart.Layer{Shape: chart.Points, Colour: chart.Alarm, Size: 2.6}
	labels := chart.Layer{Shape: chart.Labels, Colour: chart.Ink, Size: 9}
	for _, i := range worst[:min(len(worst), 200)] {
		if !(k[i] > 0.7) {
			break
		}
		at := min(k[i], 5) // it may be infinite
		high.At(numbers[i], at)
		if crowded := slices.ContainsFunc(labels.X, func(x float64) bool { return math.Abs(x-numbers[i]) < numbers[len(k)-1]/10 }); !crowded {
			labels.At(numbers[i], at)
			labels.Text = append(labels.Text, strconv.Itoa(int(numbers[i])))
		}
	}
	p := chart.Panel{X: chart.Axis{Label: "row", Scale: chart.Whole}, Y: chart.Axis{Label: "Pareto k"}}
	p.Y.Min, p.Y.Max = slices.Min(append(finites(k), 0))-0.05, 1.15*slices.Max(append(high.Y, 0.75))
	p.Add(rule(chart.Horizontal, 0.7), dots(subset.Pick(numbers, chosen), subset.Pick(k, chosen)), high, labels)
	return single("How hard the fit leans on each row, after mending. Above the line at 0.7, a row's leave-one-out score is unreliable: check the row, and use --refit.", p)
}

func calibration(s *subject) (Plot, error) {
	const bins = 10
	tests := slices.Clone(s.Summary.Calibration)
	if len(tests) > 12 {
		slices.SortStableFunc(tests, func(a, b fit.RankTest) int { return cmp.Compare(a.P, b.P) })
		tests = tests[:12]
	}
	p := Plot{Reading: "The rank of each true value among its posterior's draws should be even, with each bar ending in the grey band 99 times in 100. A slope is a bias; a valley means posteriors too narrow, and a hill too wide."}
	for _, t := range tests {
		var counts [bins]float64
		for _, r := range t.Ranks {
			counts[min(max(int(r*bins), 0), bins-1)]++
		}
		low, high, count := 0.0, 0.0, distuv.Binomial{N: float64(len(t.Ranks)), P: 1.0 / bins}
		for ; high < count.N && count.CDF(high) < 0.995; high++ {
			if count.CDF(high) < 0.005 {
				low = high + 1
			}
		}
		band, l := chart.Layer{Shape: chart.Boxes, Colour: chart.Faded(chart.Grey, 0.25)}, chart.Layer{Shape: chart.Boxes, Colour: chart.Faded(chart.Main, 0.65)}
		if band.Put(0, low, 1, high); t.Verdict != fit.Calibrated {
			l.Colour = chart.Faded(chart.Alarm, 0.7)
		}
		for b, n := range counts {
			l.Put((float64(b)+0.04)/bins, 0, (float64(b)+0.96)/bins, n)
		}
		p.figure.Panels = append(p.figure.Panels, chart.Panel{Title: t.Name + ": " + string(t.Verdict), Height: 160, Layers: []chart.Layer{band, l},
			X: chart.Axis{Label: "rank of the true value"}, Y: chart.Axis{Label: "simulations", Scale: chart.Whole, FromZero: true}})
	}
	return p, nil
}

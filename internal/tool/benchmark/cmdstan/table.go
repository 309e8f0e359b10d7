package main

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/posterior"
)

func median(x []float64) float64 { return posterior.Quantiles(x, 0.5)[0] }

// ratios returns how many times better occam is in time per gradient, gradients
// per effective draw and effective draws per second.
func (c *study) ratios() [3]float64 {
	return [3]float64{
		median(c.cmdstan.nanoseconds) / median(c.occam.nanoseconds),
		median(c.cmdstan.gradientsPerDraw) / median(c.occam.gradientsPerDraw),
		median(c.occam.essPerSecond) / median(c.cmdstan.essPerSecond),
	}
}

// figure rounds to three digits, with no exponent. What was not measured is blank.
func figure(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", x), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (c *study) row() string {
	pair := func(ours, theirs []float64, unit float64) string {
		return figure(median(ours)/unit) + " / " + figure(median(theirs)/unit)
	}
	r := c.ratios()
	if len(c.occam.essPerSecond) == 0 {
		return fmt.Sprintf("| %s | %s | %s | | | | | | |", c.name, pair(c.occam.nanoseconds, c.cmdstan.nanoseconds, 1000), figure(r[0]))
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s | %s | %d / %d | %.1f |", c.name,
		pair(c.occam.nanoseconds, c.cmdstan.nanoseconds, 1000), figure(r[0]),
		pair(c.occam.gradientsPerDraw, c.cmdstan.gradientsPerDraw, 1), figure(r[1]),
		pair(c.occam.essPerSecond, c.cmdstan.essPerSecond, 1), figure(r[2]),
		c.occam.divergences, c.cmdstan.divergences, c.disagreement)
}

func printTable(w io.Writer, studies []*study) {
	fmt.Fprintln(w, "| Case (occam / CmdStan) | µs per gradient | × | Gradients per ESS | × | ESS per CPU s | × | Divergences | Worst z |")
	fmt.Fprintln(w, "|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	var ratios [3][]float64
	for _, c := range studies {
		if c.err != nil {
			fmt.Fprintf(w, "| %s | failed | | | | | | | |\n", c.name)
			continue
		}
		fmt.Fprintln(w, c.row())
		for i, r := range c.ratios() {
			ratios[i] = append(ratios[i], r)
		}
	}
	mean := func(i int) string { return figure(stat.GeometricMean(ratios[i], nil)) }
	fmt.Fprintf(w, "| **Geometric mean of %d** | | **%s** | | **%s** | | **%s** | | |\n", len(ratios[0]), mean(0), mean(1), mean(2))
}

package lesson

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/posterior"
)

// SayMean prints the mean of draws from four chains, and its Monte Carlo error.
func (l *Lesson) SayMean(name string, draws []float64) {
	mean, sd := stat.MeanStdDev(draws, nil)
	l.Say(name, mean, sd/math.Sqrt(posterior.ESS(draws, 4)))
}

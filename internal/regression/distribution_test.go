package regression

import (
	"math"
	"testing"
)

// The values are mpmath's. A rounding of the mean moves them by up to 1e-8.
func TestLikelihoodsAtHugeShapes(t *testing.T) {
	for _, c := range []struct {
		family                   string
		y, eta                   float64
		aux                      [2]float64
		trials, logLik, logAbove float64
	}{
		{"student", 3, 0, [2]float64{1, 1000000000000000.0}, 0, -5.4189385332, -6.60772622151},
		{"gamma", 1.0000001, 0, [2]float64{100000000000000.0}, 0, 14.6991570505, -1.8410216459},
		{"beta", 0.5000001, 0, [2]float64{100000000000000.0}, 0, 13.8923043004, -3.78318433118},
		{"poisson", 10686479581524, 30, [2]float64{}, 0, -17.0886412396, -2.7635284585},
		{"negbinomial", 10686479581524, 30, [2]float64{10000000000000.0}, 0, -16.8478294581, -1.93937946299},
		{"negbinomial", 10686479581524, 29, [2]float64{2}, 0, -32.0502713716, -3.57457100133},
		{"binomial", 73105860863000, 1, [2]float64{}, 100000000000000.0, -16.4526496495, 0},
	} {
		f, link, err := lookUp(c.family, "")
		if err != nil {
			t.Fatal(err)
		}
		r := &row{link: link, eta: []float64{c.eta}, aux: c.aux, trials: c.trials}
		if got := f.logLik(c.y, r); !(math.Abs(got-c.logLik) < 1e-7) {
			t.Errorf("%s has the log likelihood %.12g, want %.12g", c.family, got, c.logLik)
		}
		if f.tail == nil {
			continue
		}
		if got := f.tail(c.y, r, true); !(math.Abs(got-c.logAbove) < 1e-7) {
			t.Errorf("%s has the upper tail %.12g, want %.12g", c.family, got, c.logAbove)
		}
	}
}

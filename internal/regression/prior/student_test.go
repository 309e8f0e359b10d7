package prior

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestTheQuickQuantileInvertsTheDistribution(t *testing.T) {
	d := student{distuv.StudentsT{Nu: 3, Mu: 1, Sigma: 2}}
	for _, p := range []float64{1e-9, 2e-7, 0.001, 0.2, 0.499, 0.5, 0.75, 0.9999} {
		if got := d.CDF(d.Quantile(p)); !(math.Abs(got-p) < 1e-9*p) {
			t.Errorf("the quantile at %g has the probability %g", p, got)
		}
	}
}

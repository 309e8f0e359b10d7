package regression

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

func TestKernelsEqualTheFamilies(t *testing.T) {
	const n = 100
	for name, k := range kernels {
		rng := seeded.Rand(1, 0)
		f, l, err := lookUp(name[0], name[1])
		if err != nil {
			t.Fatal(err)
		}
		work := zeros(1, 10, n)[0]
		got, cuts := work[0], work[1:3]
		b := batch{trials: 1, eta: work[3], aux: [2]draws{work[4], work[5]}, a: work[6], b: work[7], c: work[8]}
		if f.outcome == successes {
			b.trials = 9
		}
		at := func(s int) *row {
			return &row{link: l, eta: b.eta[s : s+1], aux: [2]float64{b.aux[0][s], b.aux[1][s]}, cuts: []float64{cuts[0][s], cuts[1][s]}, trials: b.trials}
		}
		for s := range n {
			b.eta[s], cuts[0][s], cuts[1][s] = 3*rng.NormFloat64(), -rng.ExpFloat64(), rng.ExpFloat64()
			for j, a := range f.aux {
				b.aux[j][s] = a.link.inverse(2 + 2*rng.NormFloat64())
			}
		}
		for s := range n {
			if b.y = f.draw(at(s), rng); math.IsInf(b.y, 0) || f.allows != nil && !f.allows(b.y) {
				continue
			}
			if f.outcome == ordered {
				b.cuts = [][2]draws{{nil, cuts[0]}, {cuts[0], cuts[1]}, {cuts[1], nil}}[int(b.y)]
			}
			k.logLik(got, &b)
			for s := range n {
				if want := f.logLik(b.y, at(s)); !(math.Abs(got[s]-want) <= 1e-9*(1+math.Abs(want))) {
					t.Fatalf("%v gives %g for %g under %+v, want %g", name, got[s], b.y, at(s), want)
				}
			}
		}
	}
}

package regression

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/infer/psis"
	"github.com/occam-bayes/occam/table"
)

// A screen that let a hand choose its own rows would be too high here by 2 or more.
func TestTheScreenGivesTheTotalOfAllTheDraws(t *testing.T) {
	const rows, levels, draws = 60_000, 2400, 1000
	rng, text := seeded.Rand(1, 3), []byte("y,g\n")
	for i := range rows {
		text = append(strconv.AppendFloat(text, rng.NormFloat64(), 'f', 3, 64), ",g"+strconv.Itoa(i%levels)+"\n"...)
	}
	data := reftest.Must(table.Read(strings.NewReader(string(text)), table.Settings{}))
	m, _, err := Request{}.build(t.Context(), data, fitting.Run{Formula: "y ~ (1 | g)"})
	if err != nil {
		t.Fatal(err)
	}
	var values []float64
	for _, v := range m.variables {
		for range draws {
			switch {
			case v.Folded:
				values = append(values, 0.2*rng.NormFloat64())
			case v.Name == "intercept":
				values = append(values, 0)
			default:
				values = append(values, 1)
			}
		}
	}
	r, elpd := m.Rows(m.Posterior(values)), make([]float64, rows)
	reftest.Must(0, r.Screen(t.Context(), 1, elpd, make([]float64, rows)))
	var smoother psis.Smoother
	c, logLik, gap, squares, screened := m.newScorer(r.posterior), make([]float64, draws), 0.0, 0.0, 0
	for i, got := range elpd {
		if got != 0 {
			r.score(c, logLik, i)
			want, _ := smoother.Sum(logLik).Score(psis.Even)
			gap, squares, screened = gap+got-want.ELPD, squares+(got-want.ELPD)*(got-want.ELPD), screened+1
		}
	}
	if screened < rows*3/4 || math.Abs(gap) > 3*math.Sqrt(squares) || squares > 1 {
		t.Errorf("%d rows are screened, and their total is off by %.2f ± %.2f", screened, gap, math.Sqrt(squares))
	}
}

package prior

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/seeded"
)

func TestTheNarrowestStatementWins(t *testing.T) {
	slots := []*Slot{Free("b[x]", "b"), Free("b[z]", "b"), Positive("sigma")}
	if err := Assign(slots, []string{"b[z] ~ exponential(2)", "b ~ laplace(0, 1/4)"}); err != nil {
		t.Fatal(err)
	}
	for _, s := range slots {
		s.Fill("", "normal", 0, 3)
	}
	var got []string
	for _, p := range List(slots) {
		got = append(got, fmt.Sprintf("%s ~ %s %t %s", p.Of, p.Distribution, p.Default, p.Note))
	}
	if want := "b ~ double_exponential(0, 0.25) false |b[z] ~ exponential(2) false |sigma ~ normal(0, 3) true cut at 0"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := slots[2].Increment("s", 2), "normal_lpdf(s | 0, 3) - 2 * normal_lccdf(0 | 0, 3)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := stat.Mean(slots[2].Draws(seeded.Rand(1, 0)), nil), 3*math.Sqrt(2/math.Pi); math.Abs(got-want) > 3.0/SampleSize {
		t.Errorf("the half-normal's mean is %g, want %g", got, want)
	}
}

func TestBadStatementsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"sigam ~ normal(0, 1)": `did you mean "sigma"`, "sigma ~ normal(0, 0)": "above 0", "sigma ~ uniform(-2, -1)": "no mass",
		"sigma ~ lkj(2)": "correlations alone", "sigma ~ normal(1)": "normal(mean, sd)", "sigma": "WHAT ~ DISTRIBUTION",
	} {
		if err := Assign([]*Slot{Positive("sigma")}, []string{text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

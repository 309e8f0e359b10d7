package peaks

import (
	"math"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/mcmc"
)

// twoModes is a normalised mixture of unit normals at 0 and 20, of which the second has that share.
func twoModes(share float64) density.Func {
	return density.Func{Args: density.Vector("x", 1), Gradient: func(dst, x []float64) float64 {
		centre, weight := 0.0, 1-share
		if x[0] > 10 {
			centre, weight = 20, share
		}
		dst[0] = centre - x[0]
		return math.Log(weight/math.Sqrt(2*math.Pi)) - dst[0]*dst[0]/2
	}}
}

func search(t *testing.T, target density.Target) Finding {
	d := reftest.Must(mcmc.Sample(t.Context(), target, mcmc.Settings{Init: [][]float64{{0}}}))
	seen := reftest.Must(evidence.Bridge(t.Context(), target, d, evidence.Settings{}))
	return reftest.Must(Search{}.Run(t.Context(), target, d, seen))
}

func TestAMissedModeIsFoundAndWeighed(t *testing.T) {
	f := search(t, twoModes(0.3))
	if f.Missed == nil || f.Total == nil || f.Dominant {
		t.Fatalf("it found %+v", f)
	}
	reftest.Near(t, "the mode", f.Missed[0], 20, 1e-3)
	reftest.Near(t, "its share", f.Share, 0.3, 0.01)
	reftest.Near(t, "the log integral", f.Total.Log, 0, 4*f.Total.Error)
}

func TestASlightModeIsNoFinding(t *testing.T) {
	if f := search(t, twoModes(0.005)); f.Missed != nil {
		t.Errorf("it found %+v", f)
	}
}

package special

import (
	"math"
	"testing"
)

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-11*math.Abs(want) }

// The values are mpmath's at 50 digits, mostly where a plain formula cancels or underflows.
func TestValuesEqualMpmath(t *testing.T) {
	for _, c := range []struct {
		name      string
		got, want float64
	}{
		{"Digamma", Digamma(0.3), -3.5025242222001332},
		{"Digamma", Digamma(-2.5), 1.1031566406452431},
		{"Trigamma", Trigamma(0.01), 10001.621213528313},
		{"Tetragamma", Tetragamma(7), -0.023530472985855238},
		{"DigammaDiff", DigammaDiff(1e12, 3), 2.999999999997e-12},
		{"LogRising", LogRising(1e12, 2.5), 69.077552789823244},
		{"LogBeta", LogBeta(1e10, 0.5), -10.940560522033028},
		{"LogChoose", LogChoose(1e9, 3), 60.37803803861118},
		{"LogFactorial", LogFactorial(20), 42.335616460753485},
		{"BesselI", BesselI(2, 3), 2.2452124409299512},
		{"BesselK", BesselK(1, 0.2), 4.7759725432204716},
		{"BesselK", BesselK(3, 40), 9.3789037246453009e-19},
		{"LambertW", LambertW(10, false), 1.7455280027406994},
		{"LambertW", LambertW(-0.01, true), -6.4727751243940048},
		{"Phi", Phi(-30), 4.9067139271481872e-198},
		{"InvPhi", InvPhi(0.975), 1.9599639845400538},
		{"InvLogPhi", InvLogPhi(-5000), -99.944748174841095},
		{"Log1mExp", Log1mExp(-1e-12), -27.631021115929048},
		{"Log1mExp", Log1mExp(-50), -1.9287498479639178e-22},
		{"Expm1mx", Expm1mx(1e-7), 5.0000001666666706e-15},
		{"LogPoisson", LogPoisson(1e12, 1e12, math.Log(1e12)), -14.734449091169029},
		{"GammaTail", GammaTail(2.5, 200, true).Prob(), 2.9666446590828848e-84},
		{"GammaTail", GammaTail(30, 2, false).Prob(), 5.8553186093785767e-25},
		{"BetaTail", BetaTail(3, 40, 0.75, 0.25, true).Prob(), 4.0717965652922787e-22},
		{"BetaQuantile", BetaQuantile(2, 1, 0.09), 0.29999999999999999},
		{"Hypergeometric", Hypergeometric([]float64{1, 1, 2, 0.5}, 2, -1), 1.3862943611198906},
		{"Softmax", Softmax([]float64{1000, 999}), 1000.3132616875182},
	} {
		if !near(c.got, c.want) {
			t.Errorf("%s gives %.17g, want %.17g", c.name, c.got, c.want)
		}
	}
}

func TestSlopesEqualMpmath(t *testing.T) {
	hold := func(name string, y, slope, wantY, wantSlope float64) {
		if !near(y, wantY) || !near(slope, wantSlope) {
			t.Errorf("%s gives %.17g with the slope %.17g, want %.17g and %.17g", name, y, slope, wantY, wantSlope)
		}
	}
	y, slope := LogPhi(-40)
	hold("LogPhi(x)", y, slope, -804.6084420137538, 40.024968847207262)
	y, slope = LogScaledI0(900)
	hold("LogScaledI0(x)", y, slope, -4.3199969487279839, -0.00055571004830935104)
	y, _, slope = LogBesselI(1.5, 4)
	hold("LogBesselI(1.5, x)", y, slope, 2.1007911619228188, 0.95714124382547827)
	y, slope, _ = StudentTail(-1000, 4)
	hold("StudentTail(x, 4)", y, slope, -26.532415493914328, 0.0039999866667177779)
	y, _, slope = StudentTail(-3, 7)
	hold("StudentTail(-3, x)", y, slope, -4.6080680742135254, -0.16909278971363367)
	y, slope, _ = OwensT(2, 1)
	hold("OwensT(x, 1)", y, slope, 0.011116281722259822, -0.025767181644409273)
	y, slope, _ = SkewNormalTail(-9, 1)
	hold("SkewNormalTail(x, 1)", y, slope, -87.256298226664228, 18.217046210005737)
	y, _, slope, _ = LogGammaDensity(2, 5, 3)
	hold("LogGammaDensity(2, x, 3)", y, slope, -0.91240366476761592, 0.28564180079625451)
}

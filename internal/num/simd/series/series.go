// Package series holds the approximations behind the elementary functions, for
// the generator of the vector kernels and for the machine-code back end.
package series

import "math"

// Each polynomial interpolates its function at the Chebyshev points of the
// stated interval (mpmath.chebyfit at 60 digits). The constant term is first.
var (
	// (eʳ - 1 - r)/r² for |r| ≤ 0.3466.
	Exp = []float64{0.5000000000000001, 0.16666666666666669, 0.041666666666624136, 0.008333333333330063,
		0.001388888891720967, 0.00019841269863050506, 2.4801521302241082e-05, 2.7557268464831627e-06,
		2.7620085455018414e-07, 2.510038319586702e-08}
	// (2·atanh(s)/s - 2)/z, where z = s², for z ≤ 1/25 and for z ≤ 1/9.
	Log = []float64{0.6666666666666666, 0.400000000000078, 0.2857142856733919, 0.22222223037807243,
		0.18181738454723026, 0.15388834677801916, 0.1321036048513262, 0.13604015707124079}
	WideLog = []float64{0.6666666666666666, 0.40000000000014585, 0.2857142856710876, 0.22222222717427864,
		0.18181789436132859, 0.15385570064958623, 0.13314144209654935, 0.12001072809590713, 0.08800738486144674,
		0.1616404561194353}
	// log Γ(2+t)/t and ψ(2+t) for |t| ≤ ½.
	Lgamma = []float64{0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338,
		-0.007385551028935545, 0.002890510330865901, -0.0011927539009983087, 0.0005096695196526673,
		-0.00022315497746292723, 9.945761692157133e-05, -4.4923727564247656e-05, 2.050601970174762e-05,
		-9.45628851510172e-06, 4.3828545383846665e-06, -1.9743106888421067e-06, 9.242852225162277e-07,
		-5.811277768921246e-07, 2.7475390051909663e-07}
	Digamma = []float64{0.42278433509846713, 0.6449340668482267, -0.20205690315959446, 0.08232323371105249,
		-0.03692775514332708, 0.017343061990467628, -0.008349277384931816, 0.00407735600617157,
		-0.002008392730204003, 0.0009945784300194591, -0.0004941902550788927, 0.00024605326824719294,
		-0.0001226967064798969, 6.144972571559871e-05, -3.068902288655258e-05, 1.4564976260589657e-05,
		-7.278587670411483e-06, 5.17334585434095e-06, -2.5861773625857027e-06}
	// In w = 1/x², for x ≥ 6.5: x·(log Γ(x) - (x-½)log x + x - ½log 2π), and
	// (log x - 1/2x - ψ(x))/w.
	LgammaTail = []float64{0.08333333333333293, -0.0027777777765338216, 0.0007936501760822151,
		-0.000595125102155557, 0.0008322766080680144, -0.0015391316200399393}
	DigammaTail = []float64{0.08333333333332825, -0.008333333317839735, 0.0039682462682368485,
		-0.004165254734936819, 0.007456865100767826, -0.0163006694852894}
)

// The constants of the reduction of an argument.
const (
	Ln2High = 0x1.62e42feep-1 // short enough that its product with an exponent is exact
	Ln2Low  = math.Ln2 - Ln2High
	// Adding Rounder rounds to an integer, which then sits in the low bits.
	Rounder = 0x1.8p52
)

// Estrin builds Σ coefficients[i]·xⁱ by Estrin's scheme, whose chain of
// dependencies is short, from a compiler's own operations.
func Estrin[V any](x V, coefficients []float64, constant func(float64) V, square func(V) V, mulAdd func(a, b, c V) V) V {
	powers := []V{x} // x, x², x⁴, …
	var part func(c []float64) V
	part = func(c []float64) V {
		if len(c) == 1 {
			return constant(c[0])
		}
		level := 0
		for 2<<level < len(c) {
			level++
		}
		low, high := part(c[:1<<level]), part(c[1<<level:])
		for len(powers) <= level {
			powers = append(powers, square(powers[len(powers)-1]))
		}
		return mulAdd(powers[level], high, low)
	}
	return part(coefficients)
}

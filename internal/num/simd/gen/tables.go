package main

import (
	"fmt"
	"math"
	"math/big"
	"strings"
)

func precise(x float64) *big.Float { return new(big.Float).SetPrec(200).SetFloat64(x) }

// preciseLog sums the series of 2·atanh((x-1)/(x+1)), for x near 1.
func preciseLog(x float64) *big.Float {
	s := precise(0).Quo(precise(x-1), precise(x+1))
	sum, power := precise(0), precise(0).Add(s, s)
	for i := 1.0; i < 100; i += 2 {
		sum.Add(sum, precise(0).Quo(power, precise(i)))
		power.Mul(power, s).Mul(power, s)
	}
	return sum
}

// tables returns the source of the tables of ScalarExp and ScalarLog.
func tables() string {
	var s strings.Builder
	s.WriteString(banner + "package simd\n\n// expTable[i] holds the bits of 2^(i/128), less i<<45.\nvar expTable = [128]uint64{")
	root := precise(2)
	for range 7 {
		root.Sqrt(root)
	}
	power := precise(1)
	for i := range uint64(128) {
		if i%4 == 0 {
			s.WriteString("\n")
		}
		x, _ := power.Float64()
		fmt.Fprintf(&s, "%#x, ", math.Float64bits(x)-i<<45)
		power.Mul(power, root)
	}
	s.WriteString("\n}\n\n// logTable holds 1/c and log c for each c in [¾, 1½) that has seven bits after\n" +
		"// the leading one. The high part of the log is a multiple of 2⁻³².\n" +
		"var logTable = [128]struct{ inverse, high, low float64 }{\n")
	for i := range uint64(128) {
		c := math.Float64frombits(math.Float64bits(0.75) + i<<45)
		exact := preciseLog(c)
		rounded, _ := exact.Float64()
		high := math.Round(rounded*0x1p32) / 0x1p32
		low, _ := exact.Sub(exact, precise(high)).Float64()
		fmt.Fprintf(&s, "{%v, %v, %v},\n", 1/c, high, low)
	}
	return gofmt(s.String() + "}\n")
}

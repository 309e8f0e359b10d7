package expr

import (
	"math"

	"github.com/occam-bayes/occam/internal/num/special"
)

// Functions holds the functions of one number.
var Functions = map[string]func(float64) float64{
	"log": math.Log, "log2": math.Log2, "log10": math.Log10, "log1p": math.Log1p,
	"exp": math.Exp, "expm1": math.Expm1, "sqrt": math.Sqrt, "abs": math.Abs,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"tanh": math.Tanh, "asinh": math.Asinh, "atanh": math.Atanh,
	"floor": math.Floor, "ceiling": math.Ceil, "round": math.RoundToEven, "trunc": math.Trunc,
	"logit": logit, "qlogis": logit, "inv_logit": invLogit, "plogis": invLogit,
	"pnorm": special.Phi, "qnorm": special.InvPhi,
	"sign": func(x float64) float64 { return Truth(x > 0) - Truth(x < 0) + keepNaN(x, x) },
}

func logit(p float64) float64    { return math.Log(p / (1 - p)) }
func invLogit(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// An Operator is a function of two numbers. NaN in gives NaN out.
type Operator struct {
	Apply   func(x, y float64) float64
	Logical bool // the result is 0 or 1
}

// Operators holds the arithmetic, comparing and logical operators.
var Operators = map[string]Operator{
	"+":  {Apply: func(x, y float64) float64 { return x + y }},
	"-":  {Apply: func(x, y float64) float64 { return x - y }},
	"*":  {Apply: func(x, y float64) float64 { return x * y }},
	"/":  {Apply: func(x, y float64) float64 { return x / y }},
	"^":  {Apply: math.Pow},
	"%%": {Apply: func(x, y float64) float64 { return x - math.Floor(x/y)*y }},
	"<":  logical(func(x, y float64) bool { return x < y }),
	">":  logical(func(x, y float64) bool { return x > y }),
	"<=": logical(func(x, y float64) bool { return x <= y }),
	">=": logical(func(x, y float64) bool { return x >= y }),
	"==": logical(func(x, y float64) bool { return x == y }),
	"!=": logical(func(x, y float64) bool { return x != y }),
	"&":  logical(and), "&&": logical(and),
	"|": logical(or), "||": logical(or),
}

// Prefixes holds the operators of one operand. Each applies to 0 and that operand.
var Prefixes = map[string]Operator{"-": Operators["-"], "+": Operators["+"], "!": Operators["=="]}

func and(x, y float64) bool { return x != 0 && y != 0 }
func or(x, y float64) bool  { return x != 0 || y != 0 }

func logical(test func(x, y float64) bool) Operator {
	return Operator{func(x, y float64) float64 { return Truth(test(x, y)) + keepNaN(x, y) }, true}
}

func keepNaN(x, y float64) float64 {
	if math.IsNaN(x) || math.IsNaN(y) {
		return math.NaN()
	}
	return 0
}

// Truth returns 1 for true and 0 for false.
func Truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

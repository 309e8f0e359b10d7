package formula

import (
	"fmt"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
)

// Statements returns the formulas and settings that semicolons join, or as in brms, bf() and +.
// A call such as set_nl(TRUE) becomes its setting, and the terms of acformula() join the first formula.
func Statements(text string) (flat []*expr.Node, err error) {
	nodes, err := expr.Parse(text, expr.Plain)
	var add func(n *expr.Node)
	add = func(n *expr.Node) {
		setting, sets := strings.CutPrefix(n.Text, "set_")
		switch {
		case n.Is(expr.Binary, "+") && n.Key == "" && n.Args[1].Kind == expr.Call, n.Kind == expr.Call && among(n.Text, "bf brmsformula lf mvbf") && len(n.Args) > 0:
			for _, arg := range n.Args {
				add(arg)
			}
		case n.Kind == expr.Call && sets && len(n.Args) < 2:
			value := expr.Node{Text: "TRUE"}
			if n.Args != nil {
				value = *n.Args[0]
			}
			value.Key = setting
			flat = append(flat, &value)
		case n.Is(expr.Call, "nlf") && len(n.Args) > 1: // the others are the formulas of its parameters
			add(&expr.Node{Kind: expr.Call, Text: n.Text, Args: n.Args[:1]})
			add(&expr.Node{Kind: expr.Call, Text: "lf", Args: n.Args[1:]})
		case n.Is(expr.Call, "acformula") && len(n.Args) == 1:
			n.Args[0].Key = "autocor"
			add(n.Args[0])
		case n.Key == "autocor" && n.Is(expr.Unary, "~") && len(flat) > 0 && flat[0].Is(expr.Binary, "~"):
			flat[0].Args[1] = &expr.Node{Kind: expr.Binary, Text: "+", Args: []*expr.Node{flat[0].Args[1], n.Args[0]}}
		case n.Key == "dpar": // brms no longer needs it either
		default:
			flat = append(flat, n)
		}
	}
	for _, n := range nodes {
		add(n)
	}
	return flat, err
}

// lacking has the calls of brms and rstanarm that occam lacks, each with the nearest that it has.
var lacking = map[string]string{
	"sar":    "car(W, gr = area) gives neighbours like effects",
	"fcor":   "(1 | gr(row, cov = V)) gives rows a known covariance, beside noise of their own",
	"te":     "write t2()",
	"ti":     "write t2()",
	"strata": "(1 | stratum) gives each stratum its own intercept",
	"dec":    "there is no wiener family; shifted_lognormal and exgaussian are for response times",
	"bhaz":   "the baseline hazard has brms's default form",
	"subset": "fit the responses apart, or mark one's missing rows with mi()",
	"index":  "mi() takes a row's value from that same row",
	"vint":   "write a family of your own as a Stan program",
	"vreal":  "write a family of your own as a Stan program",
}

// checkLacking refuses such a call by its name.
func checkLacking(n *expr.Node) error {
	if cure := lacking[n.Text]; cure != "" && n.Kind == expr.Call {
		return fmt.Errorf("occam lacks %s(); %s", n.Text, cure)
	}
	return nil
}

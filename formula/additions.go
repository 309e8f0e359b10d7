package formula

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// An addition is a call that may follow the response, as in y | se(s) ~ x.
type addition struct {
	name       string
	feature    Features
	parameters string // as [arguments] takes them
	// keep stores what rows are to evaluate. If it is nil, that is the one argument, under the name.
	keep func(f *Formula, call *expr.Node, args []*expr.Node) error
}

var additions = []addition{
	{"trials", Trials, "x", nil},
	{"weights", Weights, "x scale?", (*Formula).keepWeights},
	{"cens", Censoring, "x y2?", (*Formula).keepCensoring},
	{"se", StandardErrors, "x sigma?", (*Formula).keepErrors},
	{"trunc", Truncation, "lb? ub?", (*Formula).keepBounds},
	{"rate", Rates, "denom", nil},
	{"thres", Thresholds, "x? gr?", (*Formula).keepThresholds},
	{"mi", Gaps, "", func(*Formula, *expr.Node, []*expr.Node) error { return nil }},
}

// A known is a column of numbers that a prediction needs beside the predictors.
type known struct {
	key    string // among a formula's additions
	column func(*Left) *[]float64
	rule   string
	obeys  func(float64) bool
	// Under [Use.NoTrials] every row has this value, and is predicted as these words say.
	absent float64
	as     string
}

var knowns = []known{
	{"trials", func(l *Left) *[]float64 { return &l.Trials }, "trials are whole numbers, 0 or more",
		func(x float64) bool { return x >= 0 && x == math.Floor(x) }, 1, "as one trial"},
	{"se", func(l *Left) *[]float64 { return &l.SE }, "a standard error cannot be negative",
		func(x float64) bool { return x >= 0 }, 0, "without an error of measurement"},
	{"rate", func(l *Left) *[]float64 { return &l.Exposure }, "the exposure in rate() must be above 0",
		func(x float64) bool { return x > 0 }, 1, "for an exposure of 1"},
	{key: "lb", column: func(l *Left) *[]float64 { return &l.Lower }, obeys: func(float64) bool { return true }},
	{key: "ub", column: func(l *Left) *[]float64 { return &l.Upper }, obeys: func(float64) bool { return true }},
}

func (k known) isRead(use Use) bool { return use.Response || !use.NoTrials || k.as == "" }

// Assumed says what [Use.NoTrials] takes for granted.
func (f *Formula) Assumed() string {
	for _, k := range knowns {
		if f.additions[k.key] != nil && k.as != "" {
			return fmt.Sprintf("the table has no %s, so each row is predicted %s", k.key, k.as)
		}
	}
	return ""
}

func (f *Formula) parseAdditions(n *expr.Node) error {
	if n.Is(expr.Binary, "+") {
		return errors.Join(f.parseAdditions(n.Args[0]), f.parseAdditions(n.Args[1]))
	}
	var names []string
	for _, a := range additions {
		if names = append(names, a.name); n.Is(expr.Call, a.name) || n.Is(expr.Call, "resp_"+a.name) {
			return f.parseAddition(a, n)
		}
	}
	if err := checkLacking(n); err != nil {
		return err
	} else if near := spell.Nearest(n.Text, names); near != "" {
		return fmt.Errorf("%s cannot follow the response; did you mean %s()?", n, near)
	}
	return fmt.Errorf("%s cannot follow the response; only %s() can", n, strings.Join(names, "(), "))
}

func (f *Formula) parseAddition(a addition, n *expr.Node) error {
	if f.Has(a.feature) {
		return fmt.Errorf("%s() is given twice", a.name)
	}
	args, err := arguments(n, a.parameters)
	if err != nil {
		return err
	}
	if f.features |= a.feature; a.keep != nil {
		return a.keep(f, n, args)
	}
	f.additions[a.name] = args[0]
	return nil
}

func (f *Formula) keepWeights(n *expr.Node, args []*expr.Node) error {
	if scale, ok := truth(args[1], false); !ok {
		return fmt.Errorf("%s: scale is TRUE or FALSE", n)
	} else if args[1] != nil {
		f.scale = &scale
	}
	f.additions["weights"], f.weighting = args[0], n
	return nil
}

func (f *Formula) keepCensoring(_ *expr.Node, args []*expr.Node) error {
	f.additions["cens"], f.additions["y2"] = args[0], args[1]
	return nil
}

func (f *Formula) keepErrors(n *expr.Node, args []*expr.Node) error {
	var ok bool
	if f.sigma, ok = truth(args[1], false); !ok {
		return fmt.Errorf("%s: sigma is TRUE or FALSE", n)
	}
	f.additions["se"] = args[0]
	return nil
}

func (f *Formula) keepBounds(n *expr.Node, args []*expr.Node) error {
	for side, none := range []string{"-Inf", "Inf"} {
		if a := args[side]; a != nil && a.Bare().String() != none {
			f.additions[[]string{"lb", "ub"}[side]] = a
		}
	}
	if f.additions["lb"] == nil && f.additions["ub"] == nil {
		return fmt.Errorf("%s has no bound; write trunc(lb = 0), trunc(ub = 9) or both", n)
	}
	return nil
}

// knowns codes what a prediction needs of the left side.
func (e *coder) knowns(l *Left, use Use) (err error) {
	f := e.coding.formula
	for _, k := range knowns {
		if n := f.additions[k.key]; n != nil && !k.isRead(use) {
			*k.column(l) = e.repeat(k.absent)
		} else if n != nil {
			if *k.column(l), err = e.checked(n, k.rule, k.obeys); err != nil {
				return err
			}
		}
	}
	l.Sigma, l.Thresholds = f.sigma, f.Has(Thresholds)
	if err := e.thresholdSets(l); err != nil {
		return err
	}
	for i := range min(len(l.Lower), len(l.Upper)) {
		if l.Lower[i] >= l.Upper[i] {
			return fmt.Errorf("trunc() has the bounds %g and %g at %s, but lb must be below ub", l.Lower[i], l.Upper[i], e.table.Where(i))
		}
	}
	return nil
}

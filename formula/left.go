package formula

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// A leftSide is what stands before the ~.
type leftSide struct {
	responses []*expr.Node
	additions map[string]*expr.Node // the arguments that rows evaluate

	sigma      bool       // the argument of se()
	events     bool       // the censoring is written as Surv() takes it
	weighting  *expr.Node // the call of weights(), with its scale
	scale      *bool      // its argument, if that is given
	thresholds int        // the count that thres() gives, or 0
}

// Left is what stands before the ~, in each row of a design.
type Left struct {
	Responses []Response // several for cbind(); none unless asked for
	Trials    []float64  // nil without trials()
	Weights   []float64  // nil without weights()
	// Censored is -1 where the true response lies below the recorded one, 1
	// where above, and 0 where they are equal. It is nil without cens().
	Censored []int8
	End      []float64 // nil unless cens() has a second argument; see [Interval]

	SE           []float64 // nil without se()
	Sigma        bool      // whether se() leaves a residual of its own
	Exposure     []float64 // nil without rate()
	Lower, Upper []float64 // each nil unless trunc() gives it

	Thresholds bool   // whether there is a thres()
	Sets       *Group // the levels of its gr, each with thresholds of its own; or nil
}

// Interval marks a row of [Left.Censored] whose response lies above the recorded one, and at most at its End.
const Interval = 2

// Truncated reports whether the response has a bound.
func (l *Left) Truncated() bool { return l.Lower != nil || l.Upper != nil }

func (f *Formula) parseLeft(n *expr.Node) error {
	if n.Is(expr.Binary, "|") {
		if err := f.parseAdditions(n.Args[1]); err != nil {
			return err
		}
		n = n.Args[0]
	}
	f.responses = []*expr.Node{n}
	switch {
	case n.Is(expr.Call, "Surv"):
		return f.parseSurv(n)
	case n.Is(expr.Call, "cbind") && len(n.Args) > 0:
		if f.responses = n.Args; len(n.Args) > 1 {
			f.features |= SeveralResponses
		}
	case n.Is(expr.Binary, "+"):
		return fmt.Errorf("the response %s could be a sum or several responses; write I(%[1]s), or cbind() with commas", n)
	}
	return nil
}

// left returns the expressions before the ~.
func (f *Formula) left() []*expr.Node {
	nodes := slices.Concat(f.responses, f.leftToPredict(Use{}))
	for _, n := range []*expr.Node{f.additions["weights"], f.additions["cens"], f.intervalEnd()} {
		if n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// leftToPredict returns those that a prediction needs.
func (f *Formula) leftToPredict(use Use) (nodes []*expr.Node) {
	for _, k := range knowns {
		if n := f.additions[k.key]; n != nil && k.isRead(use) {
			nodes = append(nodes, n)
		}
	}
	if n := f.additions["gr"]; n != nil {
		nodes = append(nodes, n)
	}
	return nodes
}

// HasResponse reports whether anything stands before the ~.
func (f *Formula) HasResponse() bool { return len(f.responses) > 0 }

// WithoutResponse returns f and t as they are, unless a column of the response is
// absent or empty. Then both lose the response, and code only what a prediction needs.
func (f *Formula) WithoutResponse(t *table.Table) (*Formula, *table.Table, error) {
	empty := slices.DeleteFunc(new(Coding).columnsOf(f.responses), func(name string) bool {
		c, err := t.Column(name)
		for i := 0; err == nil && i < c.Len(); i++ {
			if !c.Missing(i) {
				return true
			}
		}
		return false
	})
	if len(empty) == 0 {
		return f, t, nil
	}
	bare := *f
	bare.responses, bare.additions = nil, map[string]*expr.Node{}
	for _, k := range knowns {
		bare.additions[k.key] = f.additions[k.key]
	}
	if rest := slices.DeleteFunc(t.Names(), func(name string) bool { return slices.Contains(empty, name) }); len(rest) > 0 {
		t, err := t.Select(rest...)
		return &bare, t, err
	}
	return &bare, t, nil
}

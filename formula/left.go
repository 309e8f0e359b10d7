package formula

import (
	"errors"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// A leftSide is what stands before the ~.
type leftSide struct {
	responses []*expr.Node
	additions map[string]*expr.Node // trials, weights, cens

	events    bool       // the censoring is written as Surv() takes it
	weighting *expr.Node // the call of weights(), with its scale
	scale     *bool      // its argument, if that is given
}

// Left is what stands before the ~, in each row of a design.
type Left struct {
	Responses []Response // several for cbind(); none unless asked for
	Trials    []float64  // nil without trials()
	Weights   []float64  // nil without weights()
	// Censored is -1 where the true response lies below the recorded one, 1
	// where above, and 0 where they are equal. It is nil without cens().
	Censored []int8
}

var additionFeatures = map[string]Features{"weights": Weights, "trials": Trials, "cens": Censoring}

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

func (f *Formula) parseAdditions(n *expr.Node) error {
	if n.Is(expr.Binary, "+") {
		return errors.Join(f.parseAdditions(n.Args[0]), f.parseAdditions(n.Args[1]))
	}
	feature := additionFeatures[n.Text]
	switch {
	case n.Kind != expr.Call || feature == 0:
		if near := spell.Nearest(n.Text, []string{"trials", "weights", "cens"}); near != "" {
			return fmt.Errorf("%s cannot follow the response; did you mean %s()?", n, near)
		}
		return fmt.Errorf("%s cannot follow the response; only trials(), weights() and cens() can", n)
	case f.features&feature != 0:
		return fmt.Errorf("%s() is given twice", n.Text)
	case feature == Weights:
		return f.parseWeights(n)
	case len(n.Args) != 1:
		return fmt.Errorf("%s() takes one column", n.Text)
	}
	f.features |= feature
	f.additions[n.Text] = n.Args[0]
	return nil
}

func (f *Formula) parseWeights(n *expr.Node) error {
	args, err := arguments(n, "x scale?")
	if err != nil {
		return err
	}
	if scale, ok := truth(args[1], false); !ok {
		return fmt.Errorf("%s: scale is TRUE or FALSE", n)
	} else if args[1] != nil {
		f.scale = &scale
	}
	f.features |= Weights
	f.additions[n.Text], f.weighting = args[0], n
	return nil
}

// left returns the expressions before the ~.
func (f *Formula) left() []*expr.Node {
	nodes := slices.Clone(f.responses)
	for _, name := range []string{"trials", "weights", "cens"} {
		if n := f.additions[name]; n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// leftToPredict returns those that a prediction needs.
func (f *Formula) leftToPredict(use Use) (nodes []*expr.Node) {
	if n := f.additions["trials"]; n != nil && !use.NoTrials {
		nodes = append(nodes, n)
	}
	return nodes
}

// HasResponse reports whether anything stands before the ~.
func (f *Formula) HasResponse() bool { return len(f.responses) > 0 }

// WithoutResponse returns f and t as they are, unless a column of the response is
// absent or empty. Then both lose the response, and code the predictors and trials alone.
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
	bare.responses, bare.additions = nil, map[string]*expr.Node{"trials": f.additions["trials"]}
	if rest := slices.DeleteFunc(t.Names(), func(name string) bool { return slices.Contains(empty, name) }); len(rest) > 0 {
		t, err := t.Select(rest...)
		return &bare, t, err
	}
	return &bare, t, nil
}

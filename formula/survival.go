package formula

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/table"
)

// The spellings are those of brms, where true means right-censored.
var censorings = map[string]int8{
	"interval": Interval, "2": Interval,
	"left": -1, "-1": -1,
	"none": 0, "0": 0, "false": 0, "f": 0, "no": 0, "n": 0,
	"right": 1, "1": 1, "true": 1, "t": 1, "yes": 1, "y": 1,
}

// eventName matches the names that survival tables give to a column whose 1 is an event.
var eventName = regexp.MustCompile(`status|event|dead|died|death|deceased|mortality|fail|relapse|recur|progress|churn|fustat|occurred|(^|[^a-z])(observed|outcome|delta|uncensored)`)

// parseSurv reads Surv(time, event), which is R's way to write a censored response.
func (f *Formula) parseSurv(n *expr.Node) error {
	args, err := arguments(n, "time event")
	switch {
	case err != nil:
		return err
	case f.Has(Censoring):
		return fmt.Errorf("%s says which rows are censored, so leave out cens()", n)
	}
	f.responses, f.additions["cens"], f.events = args[:1], args[1], true
	f.features |= Censoring
	return nil
}

// Survival reports whether the response is written as Surv(time, event).
func (f *Formula) Survival() bool { return f.events }

func (e *coder) censoring(n *expr.Node) ([]int8, error) {
	if e.coding.formula.events {
		return e.events(n)
	}
	c, err := e.labels(n)
	if err != nil {
		return nil, err
	}
	name := strings.ToLower(n.Text)
	if e.learning && n.Kind == expr.Name && eventName.MatchString(name) && !strings.Contains(strings.ReplaceAll(name, "uncens", ""), "cens") {
		if x, err := c.Numbers(); err == nil && !slices.Contains(x, -1) {
			return nil, fmt.Errorf("in cens(%s) a 1 means that the row is censored, but the name suggests that it marks an event; if it does, write Surv(%s, %[1]s) ~ …, and if it marks censoring, write cens(%[1]s == 1)", n, e.coding.formula.responses[0])
		}
	}
	levels, codes := c.Levels()
	x, _ := c.Numbers()
	censored := make([]int8, len(codes))
	for i, code := range codes {
		label := strings.ToLower(levels[code])
		if x != nil {
			label = fmt.Sprint(x[i] + 0)
		}
		var ok bool
		if censored[i], ok = censorings[label]; !ok || censored[i] == Interval && e.coding.formula.additions["y2"] == nil {
			return nil, fmt.Errorf("%s is %q at %s, but cens() takes none, right and left, or 0, 1 and -1, and interval or 2 beside an upper end; for a column that marks events, write Surv(time, event)", describe(n), levels[code], e.table.Where(i))
		}
	}
	return censored, nil
}

// intervalEnd returns the upper end of cens(c, y2), which only the rows of an interval need; or nil.
func (f *Formula) intervalEnd() *expr.Node {
	end := f.additions["y2"]
	if end == nil || len(f.responses) == 0 {
		return nil
	}
	nodes, err := expr.Parse(fmt.Sprintf("ifelse(is.na(%s), %s, %[1]s)", end, f.responses[0]), expr.Plain)
	if err != nil { // it is nested too deeply
		return end
	}
	return nodes[0]
}

// intervals returns the upper end of each row that is censored to an interval, and the response of the others.
func (e *coder) intervals(d *Design) ([]float64, error) {
	n := e.coding.formula.intervalEnd()
	if n == nil {
		return nil, nil
	}
	given, err := e.numbers(n)
	if err != nil {
		return nil, err
	}
	end := slices.Clone(d.Responses[0].Values)
	for i, y := range end {
		if d.Censored[i] != Interval {
			continue
		}
		if end[i] = given[i]; !(end[i] > y) || math.IsInf(end[i], 0) {
			return nil, fmt.Errorf("the interval at %s starts at %g, so %s must be a number above that; for an exact value or an open end, mark the row none or right", e.table.Where(i), y, describe(e.coding.formula.additions["y2"]))
		}
	}
	return end, nil
}

// events reads the second argument of Surv(). As in R, it is coded 1/2 if its greatest value is 2.
func (e *coder) events(n *expr.Node) ([]int8, error) {
	c, err := e.labels(n)
	if err != nil {
		return nil, err
	}
	if c.Kind() == table.Text && c.Len() > 0 {
		return nil, fmt.Errorf("%s holds labels such as %q, and Surv() cannot tell which is the event; say so, as in Surv(time, %s == %[2]q)", describe(n), c.Label(0), n)
	}
	x, err := c.Numbers()
	if err != nil {
		return nil, err
	}
	event, err := e.recallNumbers("event "+n.String(), 1, func() ([]float64, error) {
		return []float64{1 + expr.Truth(slices.Max(x) == 2)}, nil
	})
	if err != nil {
		return nil, err
	}
	censored := make([]int8, len(x))
	for i := range x {
		if x[i] != event[0] && x[i] != event[0]-1 {
			return nil, fmt.Errorf("%s is %g at %s, but Surv() takes 0 and 1, or 1 and 2, with the greater for an event; say which value is the event, as in Surv(time, %s == 2)", describe(n), x[i], e.table.Where(i), n)
		}
		censored[i] = int8(event[0] - x[i])
	}
	return censored, nil
}

package formula

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/base/subset"
)

// maxLags is the highest order of an autoregression or a moving average.
const maxLags = 60

func init() {
	for name, orders := range map[string]string{"ar": "p?", "ma": "q?", "arma": "p? q?"} {
		specials[name] = special{parameters: "time? gr? " + orders + " cov?", groupings: "gr", settings: "p q cov", idle: "time gr", finish: (*coder).series}
	}
	specials["cosy"] = special{parameters: "time? gr?", groupings: "gr", idle: "time gr", finish: (*coder).series}
	specials["unstr"] = special{parameters: "time gr", groupings: "time gr", idle: "time gr", finish: (*coder).series}
}

func isSeries(n *expr.Node) bool {
	return n.Kind == expr.Call && among(n.Text, "ar ma arma cosy unstr")
}

// orderless reports whether the residuals of a call have one distribution in any order.
func orderless(s Special) bool { return among(s.Function, "cosy unstr") }

func (e *coder) series(s Special) ([]Special, error) {
	if err := cmp.Or(s.checkWhole(0, maxLags, "p", "q"), s.checkWhole(0, 1, "cov")); err != nil {
		return nil, err
	}
	if e.coding.formula.Has(Gaps) {
		return nil, errors.New("occam lacks mi() for the response of a series; without it, the rows on either side of a gap are neighbours")
	}
	if time := s.Arguments["time"]; time.New != nil {
		return nil, fmt.Errorf("%s has values that were not fitted, and so have no correlations: %s", time.Text, spell.List(time.New))
	} else if time.Levels != nil && !time.Ordered && !orderless(s) {
		return nil, fmt.Errorf("the labels of %s have no order in time; give numbers or dates, or an order with --levels", time.Text)
	}
	if e.fillTimes(s); !e.learning {
		return []Special{s}, nil
	}
	return []Special{s}, e.checkSeries(s)
}

// fillTimes gives every row a time and a group. A time that is left out has no Text, and is the row's number.
func (e *coder) fillTimes(s Special) {
	time, g := s.Arguments["time"], s.Arguments["gr"]
	for i := len(time.Values); i < e.table.Len(); i++ {
		if time.Levels == nil {
			time.Values = append(time.Values, float64(e.table.Row(i)))
		} else {
			time.Values = append(time.Values, float64(time.Index[i]))
		}
	}
	if g.Text == "" {
		g = Argument{Levels: []string{""}, Index: make([]int, e.table.Len())}
	}
	s.Arguments["time"], s.Arguments["gr"] = time, g
}

// InTime returns the rows of a series in order, by group and then by time.
func (s Special) InTime() []int {
	time, group := s.Arguments["time"].Values, s.Arguments["gr"].Index
	order := subset.Sequence(len(time))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(group[i], group[j]), cmp.Compare(time[i], time[j])) })
	return order
}

// checkSeries refuses rows that have no one order, and a fold that makes neighbours of rows that are not.
func (e *coder) checkSeries(s Special) error {
	time, group, order := s.Arguments["time"].Values, s.Arguments["gr"].Index, s.InTime()
	ranks := map[int]int{} // of the table's rows, in the whole that a fold is from
	if e.table.IsPart() && !orderless(s) {
		whole, call, err := e.inWhole(s)
		if err != nil {
			return err
		}
		whole.fillTimes(call)
		for rank, i := range call.InTime() {
			ranks[whole.table.Row(i)] = rank
		}
	}
	pairs := 0
	for k, j := range order[1:] {
		switch i := order[k]; {
		case group[i] != group[j]:
		case time[i] == time[j]:
			return fmt.Errorf("%s and %s have the same time; name the column that tells their series apart, as in %s(time, g)", e.table.Where(i), e.table.Where(j), s.Function)
		case ranks[e.table.Row(j)] > ranks[e.table.Row(i)]+1:
			return errors.New("these folds cut holes in the series; hold out its later rows with --time or whole series with --group, or compare by the fit's own leave-one-out")
		default:
			pairs++
		}
	}
	if pairs == 0 {
		return errors.New("no series has two rows")
	}
	return nil
}

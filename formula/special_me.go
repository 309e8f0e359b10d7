package formula

import "fmt"

func init() {
	specials["me"] = special{parameters: "x sdx gr?", groupings: "gr", idle: "sdx gr", spans: true, column: (*coder).measurement}
}

// measurement returns the measured values, which must be one for each level of any grouping.
func (e *coder) measurement(s *Special) ([]float64, error) {
	if err := s.checkNumbers("x", "sdx"); err != nil {
		return nil, err
	}
	x, sd, g := s.Arguments["x"], s.Arguments["sdx"], s.Arguments["gr"]
	for i, v := range sd.Values {
		if !(v > 0) {
			return nil, fmt.Errorf("%s is %g at %s, and a standard error must be above 0", sd.Text, v, e.table.Where(i))
		}
	}
	first := map[int]int{}
	for i, level := range g.Index {
		if j, seen := first[level]; !seen {
			first[level] = i
		} else if x.Values[i] != x.Values[j] || sd.Values[i] != sd.Values[j] {
			return nil, fmt.Errorf("%s and %s are one level of %s, so they must have the same %s and %s", e.table.Where(j), e.table.Where(i), g.Text, x.Text, sd.Text)
		}
	}
	return x.Values, nil
}

// TakeAsTrue makes the design's measurements its true values, as a question of their effect needs.
func (d *Design) TakeAsTrue() {
	for _, p := range append([]Predictor{d.Predictor}, d.Others...) {
		for k := range p.Specials {
			p.Specials[k].AsTrue = true
		}
	}
}

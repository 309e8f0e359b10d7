package fit

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/occam-bayes/occam/density"
)

// A Parameter describes one scalar of a fit. Its Basis says which numbers it
// has; the others are NaN. [FromDraws], [ExactParameter] and [PointParameter]
// make them.
type Parameter struct {
	Name string
	// Meaning says what a derived quantity is, such as "odds ratio", if occam knows.
	Meaning string
	Basis   Basis
	Role    density.Role
	// Folded marks a detail, such as a group's effect, that is shown on request.
	Folded   bool
	Constant bool // all its draws are equal

	Mean, SD, Q5, Q50, Q95           float64 // Sampled and Exact
	MCSEMean, ESSBulk, ESSTail, Rhat float64 // Sampled
	Estimate, SE                     float64 // Point

	// Bounded means that an [Interval] was asked for, and is from Lower to Upper.
	Bounded      bool
	Lower, Upper float64
}

// A Basis says what is known of a parameter.
type Basis uint8

// The bases of a parameter.
const (
	Sampled Basis = iota // draws from its posterior
	Exact                // its posterior in closed form
	Point                // only a best value, and perhaps a standard error
)

// ExactParameter returns a parameter whose posterior is known in closed form.
func ExactParameter(name string, mean, sd float64, quantile func(p float64) float64) Parameter {
	p := blank(name, Exact)
	p.Mean, p.SD, p.Q5, p.Q50, p.Q95 = mean, sd, quantile(0.05), quantile(0.5), quantile(0.95)
	return p
}

// PointParameter returns a point estimate. If it has no standard error, se is NaN.
func PointParameter(name string, estimate, se float64) Parameter {
	p := blank(name, Point)
	p.Estimate, p.SE = estimate, se
	return p
}

// Bound gives the parameter an interval.
func (p *Parameter) Bound(lower, upper float64) { p.Bounded, p.Lower, p.Upper = true, lower, upper }

func blank(name string, basis Basis) Parameter {
	x := math.NaN()
	return Parameter{name, "", basis, density.Parameter, false, false, x, x, x, x, x, x, x, x, x, x, x, false, 0, 0}
}

// roleNames is indexed by density.Role.
var roleNames = []string{"", "transformed", "generated"}

// A cell is a number that may be absent, which null is not.
type cell struct {
	Number
	present bool
}

func (c cell) IsZero() bool { return !c.present }

func (c *cell) UnmarshalJSON(text []byte) error {
	c.present = true
	return c.Number.UnmarshalJSON(text)
}

type parameterJSON struct {
	Name     string `json:"name"`
	Meaning  string `json:"meaning,omitempty"`
	Mean     cell   `json:"mean,omitzero"`
	SD       cell   `json:"sd,omitzero"`
	Q5       cell   `json:"q5,omitzero"`
	Q50      cell   `json:"q50,omitzero"`
	Q95      cell   `json:"q95,omitzero"`
	MCSEMean cell   `json:"mcse_mean,omitzero"`
	ESSBulk  cell   `json:"ess_bulk,omitzero"`
	ESSTail  cell   `json:"ess_tail,omitzero"`
	Rhat     cell   `json:"rhat,omitzero"`
	Estimate cell   `json:"estimate,omitzero"`
	SE       cell   `json:"se,omitzero"`
	Lower    cell   `json:"lower,omitzero"`
	Upper    cell   `json:"upper,omitzero"`
	Role     string `json:"role,omitempty"`
	Folded   bool   `json:"folded,omitempty"`
	Constant bool   `json:"constant,omitempty"`
}

// pairs matches the numbers of p's basis with their cells.
func (j *parameterJSON) pairs(p *Parameter) ([]*cell, []*float64) {
	if p.Basis == Point {
		return []*cell{&j.Estimate, &j.SE}, []*float64{&p.Estimate, &p.SE}
	}
	cells := []*cell{&j.Mean, &j.SD, &j.Q5, &j.Q50, &j.Q95, &j.MCSEMean, &j.ESSBulk, &j.ESSTail, &j.Rhat}
	if p.Basis == Exact {
		cells = cells[:5]
	}
	return cells, []*float64{&p.Mean, &p.SD, &p.Q5, &p.Q50, &p.Q95, &p.MCSEMean, &p.ESSBulk, &p.ESSTail, &p.Rhat}
}

// MarshalJSON writes the numbers of p's basis alone, so that a point estimate
// never looks like a posterior.
func (p Parameter) MarshalJSON() ([]byte, error) {
	j := parameterJSON{Name: p.Name, Meaning: p.Meaning, Role: roleNames[p.Role], Folded: p.Folded, Constant: p.Constant}
	cells, values := j.pairs(&p)
	for i, c := range cells {
		*c = cell{Number(*values[i]), true}
	}
	if p.Bounded {
		j.Lower, j.Upper = cell{Number(p.Lower), true}, cell{Number(p.Upper), true}
	}
	return json.Marshal(j)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Parameter) UnmarshalJSON(text []byte) error {
	var j parameterJSON
	if err := json.Unmarshal(text, &j); err != nil {
		return err
	}
	*p = blank(j.Name, Exact)
	if p.Meaning = j.Meaning; j.Estimate.present {
		p.Basis = Point
	} else if j.Rhat.present {
		p.Basis = Sampled
	}
	p.Role, p.Folded, p.Constant = density.Role(max(0, slices.Index(roleNames, j.Role))), j.Folded, j.Constant
	if j.Lower.present {
		p.Bound(float64(j.Lower.Number), float64(j.Upper.Number))
	}
	cells, values := j.pairs(p)
	for i, c := range cells {
		if c.present {
			*values[i] = float64(c.Number)
		}
	}
	return nil
}

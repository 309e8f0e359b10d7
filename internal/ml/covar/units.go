package covar

import "slices"

// Stationary reports whether e depends on rows only by their differences.
func (e *Expr) Stationary() bool {
	return !slices.ContainsFunc(e.Leaves(), func(l *Expr) bool { return l.Family == Linear || l.Family == Polynomial })
}

// HasIntercept reports whether e is a polynomial with a constant term.
func (e *Expr) HasIntercept() bool { return e.Family == Polynomial && e.Others[2].Value > 0 }

// HasUnits reports whether e means something else once the columns are rescaled:
// it gives a number that is in their units, or has a period, which all share.
func (e *Expr) HasUnits() bool {
	stationary := e.Stationary()
	return slices.ContainsFunc(e.Params(), func(p *Param) bool {
		switch p.Role {
		case Period:
			return true
		case Length, Gamma, Offset:
			return p.State != Open
		}
		return p.Role == Variance && p.State != Open && !stationary
	})
}

// FreeOfUnits gives each column its own length wherever e leaves that out.
func (e *Expr) FreeOfUnits() {
	for _, l := range e.Leaves() {
		if l.Lengths != nil && l.Lengths[0].Role == Length && l.Lengths[0].State == Open {
			l.PerColumn = true
		}
	}
}

// Unscale restates the lengths of e, which was fitted to columns divided by sd,
// in the columns' own units. An sd of 0 counts as 1.
func (e *Expr) Unscale(sd []float64) {
	for _, l := range e.Leaves() {
		if l.Lengths == nil {
			continue
		}
		lengths := make([]*Param, len(sd))
		for j, unit := range sd {
			if lengths[j] = new(*l.Lengths[min(j, len(l.Lengths)-1)]); unit > 0 {
				lengths[j].Value *= unit
			}
		}
		l.Lengths = lengths
	}
}

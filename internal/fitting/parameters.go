package fitting

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
)

// Named returns the parameters that have one of the names, or whose [spell.Base] has,
// in the order of the names.
func Named(all []fit.Parameter, names []string) ([]fit.Parameter, error) {
	var chosen []fit.Parameter
	taken := make([]bool, len(all))
	for _, name := range names {
		found := false
		for i, p := range all {
			if p.Name != name && spell.Base(p.Name) != name {
				continue
			}
			if found = true; !taken[i] {
				chosen, taken[i] = append(chosen, p), true
			}
		}
		if !found {
			return nil, unknown(all, name)
		}
	}
	return chosen, nil
}

func unknown(all []fit.Parameter, name string) error {
	var names, bases []string
	for _, p := range all {
		names, bases = append(names, p.Name), append(bases, spell.Base(p.Name))
	}
	bases = slices.Compact(bases)
	if near := spell.Nearest(name, slices.Concat(bases, names)); near != "" {
		return fmt.Errorf("the fit has no parameter %q; did you mean %q?", name, near)
	}
	if len(bases) == 0 {
		return fmt.Errorf("the fit has no parameter %q, nor any other", name)
	}
	return fmt.Errorf("the fit has no parameter %q; it has %s", name, spell.List(bases))
}

// Leading returns up to n of the parameters that are not folded, in their order.
// Declared parameters come before what is derived from them, and every variable
// gets an equal share, so that a long vector does not crowd out a scalar.
func Leading(all []fit.Parameter, n int) []fit.Parameter {
	type ranked struct{ index, tier, rank int }
	var order []ranked
	seen := map[string]int{}
	for i, p := range all {
		if p.Folded {
			continue
		}
		base := spell.Base(p.Name)
		tier := int(p.Role)
		if base == p.Name { // a derived scalar is usually what the program is for
			tier = 0
		}
		order = append(order, ranked{i, tier, seen[base]})
		seen[base]++
	}
	slices.SortStableFunc(order, func(a, b ranked) int {
		if a.tier != b.tier {
			return a.tier - b.tier
		}
		return a.rank - b.rank
	})
	order = order[:min(n, len(order))]
	slices.SortFunc(order, func(a, b ranked) int { return a.index - b.index })
	chosen := make([]fit.Parameter, len(order))
	for i, r := range order {
		chosen[i] = all[r.index]
	}
	return chosen
}

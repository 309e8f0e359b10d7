package render

import (
	"fmt"
	"slices"
	"strings"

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

// Omitted says which of all are not shown, such as "78 of theta, 36 of r", or
// returns "".
func Omitted(all, shown []fit.Parameter) string {
	const most = 5
	left := map[string]int{}
	var bases []string
	for _, p := range all {
		base := spell.Base(p.Name)
		if left[base]++; left[base] == 1 {
			bases = append(bases, base)
		}
	}
	for _, p := range shown {
		left[spell.Base(p.Name)]--
	}
	var parts []string
	others := 0
	for _, base := range bases {
		if len(parts) == most {
			others += left[base]
		} else if left[base] > 0 {
			parts = append(parts, fmt.Sprintf("%d of %s", left[base], spell.Shorten(base, 30)))
		}
	}
	if others > 0 {
		parts = append(parts, spell.Count(others, "other"))
	}
	return strings.Join(parts, ", ")
}

// Columns returns the draws of each variable of f by name. It is empty unless a
// sampler made them.
func Columns(f *fit.Fit) map[string][]float64 {
	if f.Draws == nil || f.Summary.Sampler == nil {
		return nil
	}
	columns := make(map[string][]float64, len(f.Draws.Variables))
	for j, v := range f.Draws.Variables {
		columns[v.Name] = f.Draws.Column(j)
	}
	return columns
}

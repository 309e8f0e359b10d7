package render

import (
	"fmt"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
)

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

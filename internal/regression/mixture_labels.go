package regression

import (
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/bayes/labels"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/stan"
)

// Unsorted returns the program of a mixture without the order of its parts, or nil if they have unlike parameters.
func (g generated) Unsorted(program *stan.Model) *labels.Unsorted {
	sums := g.sortedParts()
	if sums == nil {
		return nil
	}
	t := &labels.Unsorted{Model: program, Parts: make([][]int, len(sums))}
	parameters := g.family.Parameters
	for k, s := range sums {
		// A part's variables have the name of its mean, or of a parameter of its own.
		names := []string{g.Parts[k].Parameter}
		for _, a := range parameters[:len(g.family.Components[k].Parameters)] {
			names = append(names, a.Name)
		}
		parameters = parameters[len(names)-1:]
		for _, v := range (*compiled.Model)(program).Bound().Variables {
			for at := v.First; at < v.End; at++ {
				switch {
				case v.Name == s.SampledLevel():
					t.Parts[k] = slices.Insert(t.Parts[k], 0, at)
				case slices.ContainsFunc(names, func(name string) bool { return strings.Contains(v.Name, name) }):
					t.Parts[k] = append(t.Parts[k], at)
				case v.Name == g.family.Simplex && k == 0:
					t.Shares = append(t.Shares, at)
				}
			}
		}
		if len(t.Parts[k]) != len(t.Parts[0]) || s.Level.Deliberate() {
			return nil
		}
	}
	return t
}

package regression

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/evidence"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/bayes"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/internal/regression/family"
	"github.com/occam-bayes/occam/table"
)

// A telling is one way to write a model and its data.
type telling struct {
	entry
	rows  *table.Table
	first *Model  // of its first response
	units float64 // what the change of the response's unit takes from the log likelihood
}

func (w *telling) recode(name string, f func(*table.Column) *table.Column) {
	w.rows = w.rows.Map(func(c *table.Column) *table.Column {
		if c.Name() == name {
			return f(c)
		}
		return c
	})
}

// move replaces each of some columns x that the formula has with unit × x + origin, and reports whether it has any.
func (w *telling) move(unit, origin float64, names ...string) (found bool) {
	for _, name := range names {
		if regexp.MustCompile(`\b` + name + `\b[^(]`).MatchString(w.formula + " ") {
			found = true
			w.recode(name, func(c *table.Column) *table.Column {
				x := slices.Clone(reftest.Must(c.Numbers()))
				for i := range x {
					x[i] = unit*x[i] + origin
				}
				return table.Numbers(name, x)
			})
		}
	}
	return found
}

// rewrite edits the formula, and reports whether that changes it.
func (w *telling) rewrite(pattern, with string) bool {
	was := w.formula
	w.formula = regexp.MustCompile(pattern).ReplaceAllString(was, with)
	return w.formula != was
}

// moveResponse moves a continuous one, with its bounds and errors.
func (w *telling) moveResponse(unit, origin float64) bool {
	m := w.first
	if m.Discrete() || m.family.Wide != family.Narrow || !m.family.Support.Allows(2) || m.family.Circular && unit != 1 {
		return false
	}
	for i, y := range m.y {
		if !censored(m.design, i) && (m.family.Apart == nil || !m.family.Apart(y)) {
			w.units += math.Log(unit)
		}
	}
	if m.design.SE != nil {
		w.move(unit, 0, "s")
	}
	return w.move(unit, origin, m.design.Responses[0].Name, "to", "low", "high")
}

// changes each tell the same thing another way, or report that they do not apply.
var changes = map[string]func(w *telling) bool{
	"row order": func(w *telling) bool {
		w.rows = w.rows.Subset(seeded.Rand(9, 9).Perm(w.rows.Len()))
		return true
	},
	"column order": func(w *telling) bool { return w.rewrite(`~ ([xz]) \+ ([^;]*)`, "~ $2 + $1") },
	"column unit": func(w *telling) bool {
		if strings.Contains(w.formula, "me(") {
			return w.move(1000, 0, "u", "v", "sx")
		}
		return w.move(1000, 0, "x", "t", "sx") || w.move(1000, 0, "z")
	},
	"column origin": func(w *telling) bool {
		return strings.Contains(w.formula, "me(") && w.move(1, 2000, "u") || w.move(1, 2000, "x", "m") || w.move(1, 2000, "z")
	},
	"renamed levels": func(w *telling) bool {
		for _, name := range []string{"g", "g2"} {
			w.recode(name, func(c *table.Column) *table.Column {
				labels := make([]string, c.Len())
				for i := range labels {
					labels[i] = strings.Map(func(r rune) rune { return 0x500 - r }, c.Label(i)) // in the opposite order
				}
				return table.Strings(name, labels)
			})
		}
		return regexp.MustCompile(`\bg\b`).MatchString(w.formula) && !strings.Contains(w.formula, "= A")
	},
	"class order":   func(w *telling) bool { return w.rewrite(`^cbind\((\w), (\w), (\w)\)`, "cbind($3, $1, $2)") },
	"response unit": func(w *telling) bool { return w.moveResponse(1000, 0) },
	"response origin": func(w *telling) bool {
		if w.first.family.Circular {
			return w.rewrite("^angle", "I(ifelse(angle > -2, angle - 1, angle - 1 + 6.283185307))")
		}
		return w.first.family.Support.Allows(-1) && w.moveResponse(1, 1e4)
	},
}

func (w telling) author(t *testing.T) author {
	r := w.request(t, "")
	r.Sampling.Sampler = "smc" // which leaves the effects unguided
	a, err := r.author(t.Context(), w.rows, fitting.Run{Formula: w.formula})
	if err != nil {
		t.Fatalf("%s: %v", w.formula, err)
	}
	return a
}

// evidence returns Laplace's approximation to the log evidence. It has no Monte Carlo error, and
// no linear map of the coordinates alters it, but a prior of another place or width does.
// A posterior with kinks, a ridge or several peaks must be sampled instead.
func (w telling) evidence(t *testing.T) (log, mcse float64) {
	if m := w.first; m.family.Kinked || m.Conditioned() || m.mixed() {
		if !*wholeCatalogue {
			t.Skip("it needs sampling; give -catalogue")
		}
		r := w.request(t, "")
		r.Sampling = bayes.Sampling{Chains: 2, NoLOO: true}
		s := reftest.Must(r.Fit(t.Context(), w.rows, fitting.Run{Formula: w.formula, Seed: 1, Threads: 1})).Summary
		if s.Evidence == nil {
			t.Fatalf("%s: %q", w.formula, s.Warnings)
		}
		return float64(s.Evidence.Log) + w.units, float64(s.Evidence.Error)
	}
	p := reftest.Must(w.author(t).problem(t.Context(), w.rows, nil, 1, 1))
	log, err := evidence.Laplace(t.Context(), p.Model, p.Init[0])
	if err != nil {
		t.Fatalf("%s: %v", w.formula, err)
	}
	return log + w.units, 0
}

// The default priors' places and widths are rounded, which the tolerance allows for.
func TestDefaultPriorsDoNotDependOnHowTheDataAreTold(t *testing.T) {
	const tolerance = 0.02
	for file, entries := range catalogue {
		rows := thinned(catalogued(t, file), 48)
		widened := !rows.Has("g") // so that every family meets a factor
		if widened {
			rows = reftest.Must(table.New(append(rows.Columns(), table.Strings("g", slices.Repeat([]string{"p", "q", "r"}, 16)))...))
		}
		for _, e := range entries {
			t.Run(e.String(), func(t *testing.T) {
				t.Parallel()
				plain := telling{entry: e, rows: rows}
				if widened {
					plain.rewrite(`^([^~]*)~ x($|;)`, "$1~ x + g$2")
				}
				if j, ok := plain.author(t).(*joint); ok {
					plain.first = j.models[0]
				} else {
					plain.first = plain.author(t).(*Model)
				}
				want, noise := plain.evidence(t)
				for name, change := range changes {
					other, reason := plain, e.except[name]
					if !change(&other) {
						if reason != "" {
							t.Errorf("%s does not apply", name)
						}
						continue
					}
					got, more := other.evidence(t)
					if gap := math.Abs(got - want); reason == "" && !(gap < tolerance+4*math.Hypot(noise, more)) {
						t.Errorf("%s changes the log evidence by %.3f", name, got-want)
					} else if reason != "" && gap < tolerance/10 {
						t.Errorf("%s changes nothing, though %s", name, reason)
					}
				}
			})
		}
	}
}

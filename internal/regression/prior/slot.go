package prior

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/regression/code"
)

// A Slot is a parameter that takes a prior.
type Slot struct {
	Name         string
	Classes      []string // that name it too, the narrowest first
	Lower, Upper float64  // of its own support, and then of that within its prior's
	Shrinkable   bool     // it is a coefficient, which may take a prior such as the horseshoe
	Ordered      bool     // it is ascending values, which a bound cannot cut
	Above        string   // Stan for a lower bound that is another parameter, which the prior is not normalised for
	Dist
	Start float64 // a fair starting value,
	Reach float64 // and how far from it a chain may start

	given  string // what the user's statement named, or ""
	note   string // on the default
	listed bool   // the statement gave it arguments of its own
}

// Free returns the slot of a parameter without bounds.
func Free(name string, classes ...string) *Slot {
	return &Slot{Name: name, Classes: classes, Lower: -inf, Upper: inf}
}

// Positive returns the slot of a scale.
func Positive(name string, classes ...string) *Slot {
	return &Slot{Name: name, Classes: classes, Upper: inf}
}

// Given reports whether there is a slot, and the user gave it a prior.
func (s *Slot) Given() bool { return s != nil && s.given != "" }

// GivenAs returns the name or class by which the user gave the prior.
func (s *Slot) GivenAs() string { return s.given }

// Deliberate reports whether the prior is meant to decide: it is a constant, or it shrinks.
func (s *Slot) Deliberate() bool { return s.Form == constant || s.Shrinks() }

// Fill gives s a default, unless the user gave it a prior.
func (s *Slot) Fill(note, form string, args ...float64) {
	if !s.Given() {
		s.Dist, s.note = New(form, args...), note
	}
}

// FillScale gives a standard deviation a heavy tail, so that in a conflict the data win.
func (s *Slot) FillScale(note string, typical float64) {
	s.Fill(note, "student_t", 3, 0, ThreeDigits(typical))
	s.Start = typical / 2
}

// Pick returns a value of a scale that lies a factor of exp(u) from its start.
func (s *Slot) Pick(u float64) float64 { return s.Within(s.Start * math.Exp(u)) }

// Within moves x strictly inside the bounds.
func (s *Slot) Within(x float64) float64 {
	margin := min(cmp.Or(s.Reach, math.Abs(s.Start)), s.Upper-s.Lower) / 10
	switch {
	case x <= s.Lower:
		return s.Lower + max(margin, 1e-6*math.Abs(s.Lower))
	case x >= s.Upper:
		return s.Upper - max(margin, 1e-6*math.Abs(s.Upper))
	}
	return x
}

// Draws returns a sample of the slot's prior.
func (s *Slot) Draws(rng *rand.Rand) []float64 { return s.Sample(s.Lower, s.Upper, rng) }

// Increment returns the Stan expression of the normalised log prior of n
// parameters like s.
func (s *Slot) Increment(variate string, n int) string {
	call := func(form, at string) string {
		return fmt.Sprintf("%s_%s(%s | %s)", s.Form, form, at, s.Arguments())
	}
	text, times := call("lpdf", variate), " - "
	if n > 1 {
		times += strconv.Itoa(n) + " * "
	}
	switch lower, upper := s.support(); {
	case s.Lower > lower && s.Upper < upper:
		return text + times + "log_diff_exp(" + call("lcdf", code.Number(s.Upper)) + ", " + call("lcdf", code.Number(s.Lower)) + ")"
	case s.Lower > lower:
		return text + times + call("lccdf", code.Number(s.Lower))
	case s.Upper < upper:
		return text + times + call("lcdf", code.Number(s.Upper))
	}
	return text
}

// Bounds returns the <lower=…, upper=…> of some parameters, or "".
func Bounds(slots ...*Slot) string {
	if above := slots[0].Above; above != "" {
		return "<lower=" + above + ">"
	}
	var parts []string
	for side, name := range []string{"lower", "upper"} {
		var texts []string
		for _, s := range slots {
			texts = append(texts, code.Number([]float64{s.Lower, s.Upper}[side]))
		}
		if len(slices.Compact(slices.Clone(texts))) > 1 {
			parts = append(parts, name+"=["+strings.Join(texts, ", ")+"]'")
		} else if !strings.HasSuffix(texts[0], "infinity()") {
			parts = append(parts, name+"="+texts[0])
		}
	}
	if parts == nil {
		return ""
	}
	return "<" + strings.Join(parts, ", ") + ">"
}

// Scalar declares a parameter with its bounds and its prior.
func Scalar(p *code.Program, name string, s *Slot, remark string) {
	if p.Scalar(name); s.Form == constant {
		p.Derive("real", name, s.Arguments(), remark)
		return
	}
	p.Parameters.Add("real%s %s;%s", Bounds(s), name, remark)
	p.Priors.Add("target += %s;", s.Increment(name, 1))
}

// Vector is [Scalar] for several.
func Vector(p *code.Program, name string, slots []*Slot, remark string) {
	Coefficients(p, name, slots, "", remark)
}

// Coefficients is [Vector] for slots whose priors may shrink them, on the scale of
// the named noise if the program has it.
func Coefficients(p *code.Program, name string, slots []*Slot, noise, remark string) {
	if slices.ContainsFunc(slots, (*Slot).Deliberate) {
		assemble(p, name, slots, noise, remark)
		return
	}
	p.Parameters.Add("vector%s[%d] %s;%s", Bounds(slots...), len(slots), name, remark)
	if s := slots[0]; !slices.ContainsFunc(slots, func(t *Slot) bool { return t.Dist != s.Dist || t.Lower != s.Lower || t.Upper != s.Upper }) {
		p.Priors.Add("target += %s;", s.Increment(name, len(slots)))
		return
	}
	for k, s := range slots {
		p.Priors.Add("target += %s;", s.Increment(code.Indexed(name, k), 1))
	}
}

// Element names the parameter of its own that an element of a vector is, when others are not parameters.
func Element(name string, k int) string { return name + "_at" + strconv.Itoa(k+1) }

// assemble defines a vector of which some elements are constant, or are shrunk together.
func assemble(p *code.Program, name string, slots []*Slot, noise, remark string) {
	elements := make([]string, len(slots))
	for k, s := range slots {
		switch {
		case elements[k] != "":
		case s.Form == constant:
			elements[k] = s.Arguments()
		case s.Shrinks():
			count := 0
			for j, other := range slots {
				if other.Dist == s.Dist {
					elements[j] = code.Indexed(Element(name, k), count)
					count++
				}
			}
			shrink(p, Element(name, k), count, s.Dist, noise)
			if count == len(slots) {
				p.Derive(fmt.Sprintf("vector[%d]", count), name, Element(name, k), remark)
				return
			}
		default:
			elements[k] = Element(name, k)
			Scalar(p, elements[k], s, "")
		}
	}
	p.Derive(fmt.Sprintf("vector[%d]", len(slots)), name, "["+strings.Join(elements, ", ")+"]'", remark)
}

// List describes the priors, one for each statement of the user's and for each
// parameter left to its default.
func List(slots []*Slot) (priors []fit.Prior) {
	seen := map[string]bool{}
	for _, s := range slots {
		p := fit.Prior{Of: cmp.Or(s.given, s.Name), Distribution: s.String(), Default: !s.Given(), Note: s.note}
		if s.listed {
			p.Of = s.Name
		}
		cut := ""
		if lower, upper := s.support(); s.Upper < upper {
			cut = fmt.Sprintf("cut to %g to %g", s.Lower, s.Upper)
		} else if s.Lower > lower {
			cut = fmt.Sprintf("cut at %g", s.Lower)
		}
		if cut != "" && p.Note != "" {
			cut += ", "
		}
		if p.Note = cut + p.Note; !seen[p.Of] {
			priors, seen[p.Of] = append(priors, p), true
		}
	}
	return priors
}

package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/show/render"
)

// Methods returns a paragraph for a paper: the model, its priors, the sampler, the
// diagnostics and the version. It is "" for a comparison, and for a summary that holds no model.
func (r *Report) Methods() string {
	const mostNotes = 8
	f := r.fits[0].Fit
	s := &f.Summary
	if r.comparison != nil || s.Kind == fit.CrossValidation || s.Kind == fit.Calibration || f.Origin.Version == "" {
		return ""
	}
	model := "The model (" + render.Title(s) + ")"
	if s.Formula != "" {
		model += " had the formula " + s.Formula + ", and"
	}
	if model += " was fitted"; s.Rows > 0 {
		model += " to " + spell.Count(s.Rows, "row")
	}
	sentences := []string{model + " with occam " + f.Origin.Version + "."}
	var priors []string
	for _, p := range s.Priors {
		statement, remark := render.Prior(p)
		if remark != "" {
			statement += " (" + remark + ")"
		}
		priors = append(priors, statement)
	}
	if priors != nil {
		sentences = append(sentences, "The priors were: "+strings.Join(first(priors, pageParameters), "; ")+".")
	}
	if s.Sampler != nil {
		sentences = append(sentences, sampling(s)...)
	}
	if s.Notes != nil { // such as a joint prior, or a sampler's remedy
		sentences = append(sentences, "Further: "+strings.Join(first(s.Notes, mostNotes), "; ")+".")
	}
	if !s.Verdict.OK() {
		sentences = append(sentences, "The fit failed its diagnostics.")
	}
	var passed, failed []string
	for _, c := range s.Checks {
		list := &passed // of several responses, all must pass
		if slices.ContainsFunc(s.Checks, func(other fit.Check) bool { return other.Name == c.Name && !other.OK }) {
			list = &failed
		}
		if !slices.Contains(*list, string(c.Name)) {
			*list = append(*list, string(c.Name))
		}
	}
	if passed != nil {
		sentences = append(sentences, "The model passed checks of "+strings.Join(passed, ", ")+".")
	}
	if failed != nil {
		sentences = append(sentences, "The model failed checks of "+strings.Join(failed, ", ")+".")
	}
	return strings.Join(sentences, " ")
}

func sampling(s *fit.Summary) []string {
	r := s.Sampler
	name := r.Name
	switch name {
	case "mirror":
		name = "Metropolis–Hastings with antithetic proposals from a fitted transport map"
	case "nuts":
		name = "the No-U-Turn sampler"
	}
	how := "sampled"
	if r.Approximate {
		how = "approximated"
	}
	run := fmt.Sprintf("The posterior was %s by %s, in %s of %s", how, name, spell.Count(r.Chains, "chain"), spell.Count(r.Draws, "draw"))
	if r.Warmup > 0 {
		run += " after " + spell.Count(r.Warmup, "warm-up iteration")
	}
	sentences := []string{fmt.Sprintf("%s (seed %d).", run, r.Seed)}
	rhat, bulk, tail := 0.0, math.Inf(1), math.Inf(1)
	for _, p := range s.Parameters {
		if !math.IsNaN(p.Rhat + p.ESSBulk + p.ESSTail) {
			rhat, bulk, tail = max(rhat, p.Rhat), min(bulk, p.ESSBulk), min(tail, p.ESSTail)
		}
	}
	if rhat == 0 || r.Approximate {
		return sentences
	}
	diagnostics := fmt.Sprintf("The largest R-hat was %.3f, and the least effective sample sizes were %.0f in the bulk and %.0f in the tails", rhat, math.Floor(bulk), math.Floor(tail))
	if r.EBFMI != nil {
		diagnostics += "; " + spell.Count(r.Divergences, "transition") + " diverged"
	}
	return append(sentences, diagnostics+".")
}

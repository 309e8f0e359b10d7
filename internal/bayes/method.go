package bayes

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/estimate"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/mcmc"
)

// methods lists every method of inference, each as a function of the settings.
var methods = []func(Sampling) Method{
	nuts, hmc, mirrored, metropolis, slice, gibbs, ensemble, tempering, smc,
	grid, inverse, importance, rejection, laplace, pathfinder, advi,
	posteriorMode, maximumLikelihood, sgd, anneal,
}

// fallback is the default method, which also takes over where another fails.
const fallback Sampler = "nuts"

// A Method is a way of inference with its settings, and all that other code may
// know of it. It has a sampler or an optimizer.
type Method struct {
	Name      Sampler
	flags     string // those of Sampling that it takes
	sampler   mcmc.Sampler
	optimizer estimate.Optimizer

	FromPrior    bool // it starts from draws of the prior
	IgnoresPrior bool // it maximises the likelihood alone

	approximation string             // what its draws are from, if not the posterior
	evidence      fit.EvidenceMethod // if it leaves one of its own in the draws' Run
	related       bool               // draws of one ancestor lie together
}

// The flags of a method that gives draws of the posterior, and of one that does so by chains.
const (
	drawFlags  = "chains draws evidence bic refit "
	chainFlags = drawFlags + "warmup thin "
)

// Draws reports whether the method gives draws, and not a point.
func (m Method) Draws() bool { return m.sampler != nil }

// Approximate reports whether the method's draws are not meant to be the posterior's.
func (m Method) Approximate() bool { return m.approximation != "" }

func (m Method) takes(flag string) bool { return slices.Contains(strings.Fields(m.flags), flag) }

// A Sampler names a method of inference.
type Sampler string

// Choices lists the methods, for help.
func (Sampler) Choices() string {
	draws := names(Method.Draws)
	draws[slices.Index(draws, string(fallback))] += " (default, but a formula first tries mirror)"
	return strings.Join(draws, ", ") + "; or a point by " + strings.Join(names(func(m Method) bool { return !m.Draws() }), ", ")
}

func names(keep func(Method) bool) (kept []string) {
	for _, method := range methods {
		if m := method(Sampling{}); keep(m) {
			kept = append(kept, string(m.Name))
		}
	}
	return kept
}

// Choose returns the method that s names, unless a setting does not apply to it.
func Choose(s Sampling) (Method, error) {
	name, all := cmp.Or(s.Sampler, fallback), names(func(Method) bool { return true })
	i := slices.Index(all, string(name))
	if i < 0 {
		if near := spell.Nearest(string(name), all); near != "" {
			return Method{}, fmt.Errorf("there is no sampler %q; did you mean %q?", name, near)
		}
		return Method{}, fmt.Errorf("there is no sampler %q; choose from %s", name, strings.Join(all, ", "))
	}
	chosen, given := methods[i](s), reflect.ValueOf(s)
	for _, field := range reflect.VisibleFields(given.Type()) {
		flag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if given.FieldByIndex(field.Index).IsZero() || chosen.takes(flag) {
			continue
		}
		if takers := names(func(m Method) bool { return m.takes(flag) }); takers != nil {
			return Method{}, fmt.Errorf("--%s does not apply to --sampler %s; it is for %s", flag, name, strings.Join(takers, ", "))
		}
	}
	switch {
	case s.Warmup != nil && *s.Warmup < 0:
		return Method{}, errors.New("--warmup cannot be negative; 0 means none")
	case s.Evidence != "" && s.Evidence != fit.EvidenceBridge && s.Evidence != fit.EvidenceLaplace:
		return Method{}, fmt.Errorf("--evidence %s: choose bridge or laplace; for smc, give --sampler smc", s.Evidence)
	case s.Evidence != "" && s.NoEvidence || s.Refit && s.NoLOO:
		return Method{}, errors.New("--evidence contradicts --no-evidence, and --refit contradicts --no-loo; give one of each pair")
	}
	return chosen, nil
}

// Package sbc judges a simulation-based calibration (Talts et al. 2018): if data
// are simulated from parameters that the prior drew, and inference is right,
// each true value's rank among its posterior draws is uniform.
package sbc

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/fitting"
)

const (
	// Level is the chance that a correct model fails, over all its parameters.
	Level = 0.01
	// rankDraws is how many draws a rank is taken among: few enough to be independent.
	rankDraws = 99
	// maxParameters is how many are tested, since each one weakens the test of the rest.
	maxParameters = 40
)

// A Trial is the outcome of one simulation.
type Trial struct {
	Names    []string
	Ranks    []float64 // from 0 to 1
	Failure  string    // why there are no ranks
	Doubtful bool      // the fit failed its own checks
	Unusable bool      // and so badly that its draws are no posterior
}

// Rank places true values, given by name, among the draws of a fit.
func Rank(f *fit.Fit, truth func(name string) (float64, bool), rng *rand.Rand) Trial {
	t := Trial{Doubtful: !f.Summary.Verdict.OK(), Unusable: f.Summary.Unusable() != ""}
	var known []fit.Parameter
	for _, p := range f.Summary.Parameters {
		if _, ok := truth(p.Name); ok {
			known = append(known, p)
		}
	}
	for _, p := range fitting.Leading(known, maxParameters) {
		x, _ := truth(p.Name)
		draws, below, equal := f.Draws.Of(p.Name), 0.0, 0.0
		n := min(rankDraws, len(draws))
		for i := range n {
			if draw := draws[i*len(draws)/n]; draw < x {
				below++
			} else if draw == x {
				equal++
			}
		}
		// Spreading a rank over its cell, and over ties, makes it exactly uniform.
		if u := (below + (equal+1)*rng.Float64()) / float64(n+1); !p.Constant {
			t.Names, t.Ranks = append(t.Names, p.Name), append(t.Ranks, u)
		}
	}
	return t
}

// Conclude tests each parameter's ranks.
func Conclude(title string, trials []Trial) (*fit.Fit, error) {
	f := &fit.Fit{Summary: fit.Summary{Kind: fit.Calibration, Title: fmt.Sprintf("%s, calibrated on %d simulations", title, len(trials))}}
	s := &f.Summary
	var names []string
	ranks, failed, doubtful, cause := map[string][]float64{}, 0, 0, ""
	var unusable []string
	for i, t := range trials {
		if t.Unusable {
			unusable = append(unusable, strconv.Itoa(i+1))
		}
		if t.Failure != "" {
			failed, cause = failed+1, t.Failure
		} else if t.Doubtful {
			doubtful++
		}
		for i, name := range t.Names {
			if ranks[name] == nil {
				names = append(names, name)
			}
			ranks[name] = append(ranks[name], t.Ranks[i])
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("no simulation gave a parameter to rank: %s", cause)
	}
	for _, name := range names {
		c := test(name, ranks[name], Level/float64(len(names)))
		if s.Calibration = append(s.Calibration, c); c.Verdict != fit.Calibrated {
			s.Fail(fmt.Sprintf("the posterior of %s is %s (p = %.1g); check that the simulator and the model agree, and that the sampler mixes", name, c.Verdict, c.P))
		}
	}
	s.Metrics = map[string]fit.Number{"simulations": fit.Number(len(trials) - failed)}
	if lost := fmt.Sprintf("%d of the simulations could not be fitted, as when %s; narrow the priors", failed, cause); failed > len(trials)/10 {
		s.Fail(lost)
	} else if failed > 0 {
		s.Warnings = append(s.Warnings, lost)
	}
	if doubtful > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%d of the fits failed their own checks, so the prior allows data that are hard to sample; their ranks are counted", doubtful))
	}
	if lost := fmt.Sprintf("the draws of %s are unusable (numbers %s), so their ranks test a sampler that has failed; narrow the priors", spell.Count(len(unusable), "simulation"), strings.Join(unusable[:min(len(unusable), 10)], ", ")); len(unusable) > len(trials)/10 {
		s.Fail(lost)
	} else if unusable != nil {
		s.Warnings = append(s.Warnings, lost)
	}
	return f, nil
}

// test is Neyman's smooth test of order 4. Its first component shows a shift
// and its second a wrong width, so the largest names the fault.
func test(name string, ranks []float64, level float64) fit.RankTest {
	var components [4]float64
	var mean, inside float64
	n := float64(len(ranks))
	for _, u := range ranks {
		x := 2*u - 1
		for k, legendre := range [4]float64{x, (3*x*x - 1) / 2, (5*x*x - 3) * x / 2, (35*x*x*x*x - 30*x*x + 3) / 8} {
			components[k] += legendre * math.Sqrt(float64(2*k+3)/n)
		}
		if mean += u / n; math.Abs(x) < 0.9 {
			inside++
		}
	}
	statistic := 0.0
	for _, c := range components {
		statistic += c * c
	}
	p := distuv.ChiSquared{K: 4}.Survival(statistic)
	result := fit.RankTest{Name: name, MeanRank: fit.Number(mean), Coverage: fit.Number(inside / n), P: fit.Number(p), Ranks: fit.Numbers(ranks)}
	switch shift, width := components[0], components[1]; {
	case p >= level:
		result.Verdict = fit.Calibrated
	case shift > 2 && shift > math.Abs(width)/2:
		result.Verdict = fit.TooLow
	case shift < -2 && -shift > math.Abs(width)/2:
		result.Verdict = fit.TooHigh
	case width > 2:
		result.Verdict = fit.TooNarrow
	case width < -2:
		result.Verdict = fit.TooWide
	default:
		result.Verdict = fit.Misshapen
	}
	return result
}

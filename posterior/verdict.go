package posterior

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/density"
	"gonum.org/v1/gonum/stat"
)

// The limits of R-hat and ESS are those that Vehtari et al. (2021) recommend.
const (
	maxRhat     = 1.01
	essPerChain = 100
	minEBFMI    = 0.3
	// Rarer divergences are reported, but cannot move a summary by its Monte
	// Carlo error unless the other checks fail too.
	maxDivergent = 0.001
	maxParetoK   = 0.7
)

// Beyond this R-hat, or this share of divergences, draws do not describe the
// posterior even roughly.
const (
	MaxUsableRhat      = 1.1
	MaxUsableDivergent = 0.05
)

// A Verdict says whether draws can be trusted.
type Verdict struct {
	Problems []Problem // the gravest first

	// The worst over the variables. Where none has one, they are 0 and +Inf.
	Rhat, BulkESS, TailESS float64

	// Disjoint says that two chains that each mix share none of a variable's range,
	// so that longer ones are unlikely to meet.
	Disjoint bool

	Divergences  int
	MaxDepthHits int       // trajectories that NUTS cut short
	EBFMI        []float64 // for each chain, where the sampler has an energy
}

// A Problem is one reason for doubt.
type Problem struct {
	Kind     ProblemKind
	Variable string // the one worst affected, if any
	Message  string // what is wrong, and what to try
	Minor    bool   // worth knowing, but no ground for distrust
}

// A ProblemKind names a check that draws can fail.
type ProblemKind string

// The checks of [Draws.Diagnose].
const (
	Improper       ProblemKind = "improper"
	TooFewDraws    ProblemKind = "too_few_draws"
	StuckChain     ProblemKind = "stuck_chain"
	SeparateModes  ProblemKind = "separate_modes"
	NotMixed       ProblemKind = "not_mixed"
	NotFinite      ProblemKind = "not_finite"
	Divergent      ProblemKind = "divergent"
	LowEBFMI       ProblemKind = "low_ebfmi"
	UnevenWeights  ProblemKind = "uneven_weights"
	LowESS         ProblemKind = "low_ess"
	DepthLimit     ProblemKind = "depth_limit"
	SamplerWarning ProblemKind = "sampler_warning"
)

// OK reports whether the draws have no problem but minor ones.
func (v Verdict) OK() bool {
	return !slices.ContainsFunc(v.Problems, func(p Problem) bool { return !p.Minor })
}

// Fails reports whether the draws have a problem of one of the kinds, other than
// a minor one.
func (v Verdict) Fails(kinds ...ProblemKind) bool {
	return slices.ContainsFunc(v.Problems, func(p Problem) bool { return !p.Minor && slices.Contains(kinds, p.Kind) })
}

// String returns the verdict in words: a line, then one for each problem.
func (v Verdict) String() string {
	text := "Do not trust these draws yet:"
	if len(v.Problems) == 0 {
		text = "These draws are trustworthy: the chains agree, and there are enough effective draws."
	} else if v.OK() {
		text = "These draws are trustworthy, but note:"
	}
	for _, p := range v.Problems {
		text += "\n- " + p.Message
	}
	return text
}

// Diagnose judges the draws, given what [Draws.Summarize] returned for them.
func (d *Draws) Diagnose(summaries []Summary) Verdict {
	v := Verdict{Divergences: d.Divergences(), EBFMI: d.ebfmi(), BulkESS: math.Inf(1), TailESS: math.Inf(1)}
	for _, s := range summaries { // what is undefined is NaN, and passes no comparison
		if s.Rhat > v.Rhat {
			v.Rhat = s.Rhat
		}
		if s.ESSBulk < v.BulkESS {
			v.BulkESS = s.ESSBulk
		}
		if s.ESSTail < v.TailESS {
			v.TailESS = s.ESSTail
		}
	}
	if d.Run.Improper {
		v.addImproper(summaries)
		return v // every other check would fail, and advise in vain
	}
	for _, depth := range d.Stats.TreeDepth {
		if d.Run.MaxDepth > 0 && int(depth) >= d.Run.MaxDepth {
			v.MaxDepthHits++
		}
	}
	if d.PerChain < 12 {
		v.add(Problem{Kind: TooFewDraws}, "%d draws a chain are too few to check; ask for more draws", d.PerChain)
	} else {
		v.checkMixing(d, summaries)
	}
	v.checkFinite(d, summaries)
	v.checkSampler(d)
	if d.PerChain >= 12 {
		v.checkESS(d, summaries)
	}
	for _, warning := range d.Run.Warnings {
		v.add(Problem{Kind: SamplerWarning}, "%s", warning)
	}
	var grave, minor []Problem
	for _, p := range v.Problems {
		if p.Minor {
			minor = append(minor, p)
		} else {
			grave = append(grave, p)
		}
	}
	v.Problems = slices.Concat(grave, minor)
	return v
}

func (v *Verdict) add(p Problem, format string, args ...any) {
	p.Message = fmt.Sprintf(format, args...)
	v.Problems = append(v.Problems, p)
}

// worstFirst returns the variables whose badness is positive, parameters before
// what is derived from them.
func worstFirst(summaries []Summary, badness func(Summary) float64) []int {
	var bad []int
	for j, s := range summaries {
		if badness(s) > 0 {
			bad = append(bad, j)
		}
	}
	slices.SortStableFunc(bad, func(i, j int) int {
		a, b := summaries[i], summaries[j]
		switch {
		case a.Role != b.Role:
			return int(a.Role) - int(b.Role)
		case badness(a) > badness(b):
			return -1
		case badness(a) < badness(b):
			return 1
		}
		return 0
	})
	return bad
}

// others names the variables after the worst, as far as a line allows.
func others(summaries []Summary, bad []int) string {
	const shown = 5
	var names []string
	for _, j := range bad[1:min(len(bad), 1+shown)] {
		names = append(names, summaries[j].Name)
	}
	if len(names) == 0 {
		return ""
	}
	text := strings.Join(names, ", ")
	if more := len(bad) - 1 - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return " (also " + text + ")"
}

func (v *Verdict) addImproper(summaries []Summary) {
	reach := func(s Summary) float64 { return max(math.Abs(s.Q5), math.Abs(s.Q95)) }
	name, far := "a parameter", ""
	if bad := worstFirst(summaries, reach); len(bad) > 0 {
		name, far = summaries[bad[0]].Name, fmt.Sprintf(" as far as %.0e", min(reach(summaries[bad[0]]), math.MaxFloat64))
	}
	v.add(Problem{Kind: Improper, Variable: name},
		"the posterior looks improper: %s ran off%s with nothing to pull it back, so the sampler stopped early; give every parameter a proper prior", name, far)
}

func (d *Draws) chain(x []float64, c int) []float64 { return x[c*d.PerChain : (c+1)*d.PerChain] }

func (v *Verdict) checkMixing(d *Draws, summaries []Summary) {
	const cure = "look for a discontinuity or a parameter on the edge of its range, or try a longer warm-up"
	if d.Dim > 0 && len(d.Points) > 0 {
		for c := range d.Chains {
			first, last := c*d.PerChain, (c+1)*d.PerChain-1
			if slices.Equal(d.Points[first*d.Dim:last*d.Dim], d.Points[(first+1)*d.Dim:(last+1)*d.Dim]) {
				v.add(Problem{Kind: StuckChain}, "chain %d is stuck: all its draws are one point; %s", c+1, cure)
				break
			}
		}
	} else if len(d.Stats.Accept) > 0 && len(d.Stats.Energy) > 0 && len(summaries) > 0 &&
		!slices.ContainsFunc(summaries, func(s Summary) bool { return !s.Constant }) {
		v.add(Problem{Kind: StuckChain}, "the chains are stuck: all their draws are one point; %s", cure)
	}
	bad := worstFirst(summaries, func(s Summary) float64 { return s.Rhat - maxRhat })
	if len(bad) == 0 {
		return
	}
	const inspected = 50
	for _, j := range bad[:min(len(bad), inspected)] {
		name, x := summaries[j].Name, d.Column(j)
		if !v.Disjoint {
			_, _, v.Disjoint = d.separateModes(x, 0)
		}
		if c := d.stuckChain(x); c >= 0 && len(v.Problems) == 0 && summaries[j].Role == density.Parameter {
			v.add(Problem{Kind: StuckChain, Variable: name}, "chain %d is stuck: %s never leaves %.4g; %s", c+1, name, d.chain(x, c)[0], cure)
		}
	}
	for _, j := range bad[:min(len(bad), inspected)] {
		if low, high, ok := d.separateModes(d.Column(j), 0.05); ok {
			s, x := summaries[j], d.Column(j)
			cure := "try --sampler tempering or --sampler smc, which weigh the modes, or order the components of a mixture"
			if d.Run.Tempered {
				cure = "try more temperatures or particles, or order the components of a mixture"
			}
			v.add(Problem{Kind: SeparateModes, Variable: s.Name},
				"the chains have settled in different modes: %s is near %.4g in chain %d and %.4g in chain %d (R-hat %.2f); %s",
				s.Name, stat.Mean(d.chain(x, low), nil), low+1, stat.Mean(d.chain(x, high), nil), high+1, s.Rhat, cure)
			return
		}
	}
	s := summaries[bad[0]]
	cause := "ask for more draws"
	if s.Rhat > 1.05 {
		cause = "run a longer warm-up and more draws; if that fails, the data may not identify it, so tighten its prior or reparameterise"
	}
	v.add(Problem{Kind: NotMixed, Variable: s.Name}, "the chains have not mixed: R-hat is %.3f, over %g, for %s%s; %s",
		s.Rhat, maxRhat, s.Name, others(summaries, bad), cause)
}

func (d *Draws) stuckChain(x []float64) int {
	for c := range d.Chains {
		if scan(d.chain(x, c)).flat() {
			return c
		}
	}
	return -1
}

// separateModes finds two chains that each mix well, and overlap only in tails of
// the given share. Chains that differ because they are slow do not qualify.
func (d *Draws) separateModes(x []float64, tail float64) (low, high int, ok bool) {
	low, high = -1, -1
	lowTop, highBottom := math.Inf(1), math.Inf(-1)
	for c := range d.Chains {
		chain := d.chain(x, c)
		if !(ESS(chain, 1) >= min(20, float64(d.PerChain)/4)) {
			continue
		}
		q := Quantiles(chain, tail, 1-tail)
		if q[1] < lowTop {
			low, lowTop = c, q[1]
		}
		if q[0] > highBottom {
			high, highBottom = c, q[0]
		}
	}
	return low, high, lowTop < highBottom
}

func (v *Verdict) checkFinite(d *Draws, summaries []Summary) {
	bad := worstFirst(summaries, func(s Summary) float64 { return float64(s.NonFinite) })
	if len(bad) > 0 {
		s := summaries[bad[0]]
		v.add(Problem{Kind: NotFinite, Variable: s.Name, Minor: s.Role == density.Generated},
			"%d of %d draws are NaN or infinite for %s%s; look for a value that is never assigned, an overflow, or an argument outside a function's domain",
			s.NonFinite, d.Len(), s.Name, others(summaries, bad))
	}
}

func (v *Verdict) checkESS(d *Draws, summaries []Summary) {
	need := float64(essPerChain * min(d.Chains, 4))
	least := func(s Summary) float64 {
		if s.ESSTail < s.ESSBulk { // the tail ESS of a binary variable is NaN
			return s.ESSTail
		}
		return s.ESSBulk
	}
	bad := worstFirst(summaries, func(s Summary) float64 { return need - least(s) })
	if len(bad) == 0 {
		return
	}
	s := summaries[bad[0]]
	part := "bulk"
	if least(s) != s.ESSBulk {
		part = "tail"
	}
	cure := fmt.Sprintf("try --draws %d", 1000*int(math.Ceil(1.5*need/least(s)*float64(d.PerChain)/1000)))
	if s.Rhat > MaxUsableRhat {
		cure = "more draws will help only once the chains mix"
	}
	v.add(Problem{Kind: LowESS, Variable: s.Name}, "too few effective draws: the %s ESS is %.0f, under %.0f, for %s%s; %s",
		part, math.Floor(least(s)), need, s.Name, others(summaries, bad), cure)
}

func (v *Verdict) checkSampler(d *Draws) {
	n := d.Len()
	if v.Divergences > 0 {
		accept := 0.95
		if d.Run.TargetAccept >= 0.9 {
			accept = 1 - (1-d.Run.TargetAccept)/5
		}
		name, where := d.divergenceSite()
		v.add(Problem{Kind: Divergent, Variable: name, Minor: float64(v.Divergences) <= maxDivergent*float64(n)},
			"%d of %d transitions diverged%s, so part of the posterior may be missed; try --target-accept %.4g, write group effects in non-centred form, or declare as bounds what the program rejects",
			v.Divergences, n, where, accept)
	}
	for c, e := range v.EBFMI {
		if e < minEBFMI {
			v.add(Problem{Kind: LowEBFMI}, "E-BFMI is %.2f, under %g, in chain %d, so the tails are explored slowly; write group effects in non-centred form, or lighten the tails of the priors",
				e, minEBFMI, c+1)
			break
		}
	}
	if v.MaxDepthHits > 0 {
		v.add(Problem{Kind: DepthLimit, Minor: true}, "%d of %d trajectories reached the maximum tree depth of %d, which costs time but does not bias; try --max-depth %d",
			v.MaxDepthHits, n, d.Run.MaxDepth, d.Run.MaxDepth+2)
	}
	if w := d.Run.Weights; w != nil && (w.ParetoK > maxParetoK || w.ESS < essPerChain) {
		v.add(Problem{Kind: UnevenWeights}, "the weights have collapsed: %d points are worth %.0f, and Pareto k is %.2f (over %g is unreliable); use a wider proposal, or --sampler nuts or smc",
			w.Points, w.ESS, w.ParetoK, maxParetoK)
	}
}

// divergenceSite looks for the parameter whose divergent draws lie furthest to
// one side of its others, as they do in the neck of a funnel.
func (d *Draws) divergenceSite() (name, where string) {
	// Under no relation the score is about standard normal.
	best := 3 + math.Sqrt(math.Log(float64(1+len(d.Variables))))
	for j, variable := range d.Variables {
		if variable.Role != density.Parameter {
			continue
		}
		x := d.Column(j)
		mean, sd := stat.MeanStdDev(x, nil)
		sum, count := 0.0, 0.0
		for i, divergent := range d.Stats.Divergent {
			if divergent {
				sum += x[i] - mean
				count++
			}
		}
		if score := math.Abs(sum) / (sd * math.Sqrt(count)); score > best && !scan(x).flat() {
			best, name, where = score, variable.Name, ", mostly where "+variable.Name+" is high"
			if sum < 0 {
				where = ", mostly where " + variable.Name + " is low"
			}
		}
	}
	return name, where
}

// ebfmi returns each chain's energy Bayesian fraction of missing information,
// ∑(Eᵢ − Eᵢ₋₁)² / ∑(Eᵢ − Ē)².
func (d *Draws) ebfmi() []float64 {
	if len(d.Stats.Energy) == 0 {
		return nil
	}
	fractions := make([]float64, d.Chains)
	for c := range fractions {
		energy := d.chain(d.Stats.Energy, c)
		steps := 0.0
		for i := 1; i < len(energy); i++ {
			steps += (energy[i] - energy[i-1]) * (energy[i] - energy[i-1])
		}
		fractions[c] = steps / (stat.Variance(energy, nil) * float64(len(energy)-1))
	}
	return fractions
}

package sampling

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/posterior"
)

const (
	// Draws that are worth less than poorShare of their number are thinned to be
	// worth goodShare. Those worth ampleShare would gain nothing by it.
	poorShare, goodShare, ampleShare = 0.15, 0.3, 0.5
	// With fewer draws a chain than these, their worth cannot be told; and even
	// independent ones may fail the checks.
	fewestJudged, fewestToPass = 100, 400

	maxRedraws = 5
	// The thinning grows by so much at one redraw. Chains that are retuned as well
	// may need less than their ESS suggests.
	maxGrowth, tunedGrowth = 16, 4

	// The budgets are in gradients: as many as cost so many nanoseconds, by the
	// target's count of its operations. Draws that fail their checks may also
	// take rescueRuns times the gradients of the first run.
	polishBudget, rescueBudget = 2e9, 1e10
	rescueRuns                 = 5
)

// errAfresh asks [Run] to begin the job again.
var errAfresh = errors.New("the job must start afresh")

// Cures are what a sampler can do about poor draws, beside thinning them.
type Cures struct {
	// Steady forbids every cure: the sampler shows what its settings give.
	Steady bool
	// Hops says that the chains move between modes, given time.
	Hops bool
	// Reshape, if set, looks in the latest draws for better coordinates, and
	// reports whether it has taken any. Restore takes back the former.
	Reshape func() bool
	Restore func()
	// Shorten, if set, makes the steps shorter, and says how, or "" if it cannot.
	Shorten func() string
	// Retune, if set, goes on with the warm-up from the draws so far. It returns
	// the gradients that an iteration of all chains then takes.
	Retune func() (float64, error)
}

// A treatment is the history of the attempts to get good draws.
type treatment struct {
	thin, redraws int
	first         float64 // gradients of the warm-up and the first draws
	symptom       string  // of the first draws

	shortened   string // how
	divergences int    // before the steps were last shortened
	reshaped    bool
	reshapedAt  int // the redraw that tried new coordinates

	ess    float64 // of the draws before the latest
	growth int     // of the thinning since then
}

// Persist has every chain keep its draws, at the thinning of [Job.ThinOr]. If
// they diverge or mix poorly it has them drawn again, as far as the user's
// settings and the budget allow, and notes what it did.
//
// The poor draws become warm-up. If the user has set its length, the job starts
// afresh instead, and repeats the same warm-up.
func (j *Job) Persist(thin int, cures Cures, sample func(c *Chain, thin int) error) error {
	t := &j.treatment
	t.thin = thin
	for {
		before := j.work()
		if err := j.Each(func(c *Chain) error { return sample(c, t.thin) }); err != nil {
			return err
		}
		iteration := (j.work() - before) / float64(j.Draws*t.thin)
		if t.redraws == 0 {
			t.first = j.work()
		}
		open := !cures.Steady && !j.Out.Run.Improper && j.Draws >= fewestJudged && t.redraws < maxRedraws
		v, err := j.judge(open)
		if err != nil {
			return err
		}
		// affordable is how many times the latest draws could be made again.
		affordable := func() float64 { return (j.budget(v) - j.work()) / (iteration * float64(j.Draws*t.thin)) }
		if !open || !j.prescribe(v, cures, affordable()) {
			j.noteTreatment()
			return nil
		}
		t.redraws++
		if j.Warmup != 0 {
			t.thin *= t.growth
			return errAfresh
		}
		j.Out.Run.Warmup += j.Draws * t.thin
		if cures.Retune != nil {
			if iteration, err = cures.Retune(); err != nil {
				return err
			}
			t.growth = int(max(min(float64(t.growth), affordable()), 1))
		}
		t.thin *= t.growth
		j.Out.Run.Thin = t.thin
		j.Expect(j.Chains * j.Draws * t.thin)
		for _, c := range j.Chain {
			c.kept = 0
		}
	}
}

// judge gives the verdict on the latest draws. Without a Judge to tell, it
// spares the summary of draws that cannot be cured or are plainly good.
func (j *Job) judge(curable bool) (posterior.Verdict, error) {
	if j.Judge != nil {
		return j.Judge(j.Out)
	}
	if !curable || j.Out.Divergences() == 0 && LeastESS(j.Out, j.Threads) >= ampleShare*float64(j.Out.Len()) {
		return posterior.Verdict{BulkESS: math.Inf(1), TailESS: math.Inf(1)}, nil
	}
	summaries, err := j.Out.Summarize(j.ctx, j.Threads)
	if err != nil {
		return posterior.Verdict{}, err
	}
	return j.Out.Diagnose(summaries), nil
}

// budget returns the gradients that the job may take in all, given its verdict.
func (j *Job) budget(v posterior.Verdict) float64 {
	each := Cost(j.Target) + 60 + 2*float64(j.Dim)
	if v.OK() {
		return polishBudget / each
	}
	return max(rescueBudget/each, rescueRuns*j.treatment.first)
}

// prescribe reports whether to draw again, and if so applies the cures and sets
// the growth of the thinning.
func (j *Job) prescribe(v posterior.Verdict, cures Cures, affordable float64) bool {
	t, n := &j.treatment, float64(j.Out.Len())
	ess := min(v.BulkESS, v.TailESS)
	apart := v.Rhat > posterior.MaxUsableRhat
	// The latest draws are the first in new coordinates, which may be at fault.
	onTrial := t.reshaped && t.reshapedAt == t.redraws
	switch {
	case affordable < 2,
		v.Disjoint && !cures.Hops && !onTrial,
		apart && t.growth >= tunedGrowth && ess < 1.5*t.ess: // longer chains agreed no better
		return false
	}
	slow := v.BulkESS < poorShare*n ||
		j.Draws >= fewestToPass && ess < ampleShare*n && v.Fails(posterior.NotMixed, posterior.LowESS, posterior.LowEBFMI)
	if !slow && v.Divergences == 0 {
		return false
	}
	if t.redraws == 0 {
		t.symptom = fmt.Sprintf("were worth %.0f independent ones", ess)
		if !slow {
			t.symptom = fmt.Sprintf("had divergences (%d)", v.Divergences)
		}
	}
	if onTrial && slow && ess < t.ess {
		cures.Restore()
		t.reshaped = false
	}
	t.ess, t.growth = ess, 1
	// New coordinates may make the dearer cures needless.
	if cures.Reshape != nil && t.reshapedAt == 0 && cures.Reshape() {
		t.reshaped, t.reshapedAt = true, t.redraws+1
		return true
	}
	if slow && j.Thin == 0 {
		t.growth = int(min(max(math.Ceil(goodShare*n/ess), 2), affordable, maxGrowth, float64(MaxIterations/j.Draws/t.thin)))
		if cures.Retune != nil {
			t.growth = min(t.growth, tunedGrowth)
		}
	}
	// Where shorter steps did not halve the divergences, they are not the cure.
	if v.Divergences > 0 && cures.Shorten != nil && (t.shortened == "" || 2*v.Divergences < t.divergences) {
		if how := cures.Shorten(); how != "" {
			t.shortened, t.divergences = how, v.Divergences
			return true
		}
	}
	return t.growth > 1 || cures.Retune != nil && j.Warmup == 0 && slow && !v.OK() && t.redraws == 0
}

func (j *Job) noteTreatment() {
	t, run := j.treatment, &j.Out.Run
	if t.redraws == 0 {
		return
	}
	var did []string
	if j.Warmup == 0 {
		did = append(did, fmt.Sprintf("%d iterations of warm-up", run.Warmup))
	}
	if t.reshaped {
		did = append(did, "new coordinates")
	}
	if t.shortened != "" {
		did = append(did, t.shortened)
	}
	if t.thin > 1 && j.Thin == 0 {
		did = append(did, fmt.Sprintf("one draw kept in %d", t.thin))
	}
	if last := len(did) - 1; last > 0 {
		did = slices.Replace(did, last-1, last+1, did[last-1]+" and "+did[last])
	}
	j.Note("the sampler's first %d draws %s, so it drew again, with %s", j.Out.Len(), t.symptom, strings.Join(did, ", "))
}

// work is the gradients spent so far. A density alone counts as half of one.
func (j *Job) work() (sum float64) {
	for _, e := range j.evaluators {
		sum += float64(e.gradients) + float64(e.evaluations)/2
	}
	return sum
}

// LeastESS returns the least effective sample size of a coordinate.
func LeastESS(d *posterior.Draws, threads int) float64 {
	sizes := make([]float64, d.Dim)
	_ = parallel.For(context.Background(), d.Dim, threads, func() func(int) error { // nothing in it fails
		column := make([]float64, d.Len())
		return func(k int) error {
			for i := range column {
				column[i] = d.Points[i*d.Dim+k]
			}
			sizes[k] = posterior.ESS(column, d.Chains)
			return nil
		}
	})
	least := math.Inf(1)
	for _, ess := range sizes {
		if ess < least { // which NaN, of a constant, is not
			least = ess
		}
	}
	return least
}

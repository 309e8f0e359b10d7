package hamilton

import (
	"cmp"
	"math"

	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/infer/warp"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/posterior"
)

// Settings describes a Hamiltonian sampler, with the defaults filled in.
type Settings struct {
	TargetAccept float64
	OpenTarget   bool // the user did not set TargetAccept, so a cure may raise it
	// MaxDepth selects NUTS. If it is 0, trajectories have Steps steps, or if that
	// is 0 too, enough to cross the posterior.
	MaxDepth, Steps int
	// StepSize, if not 0, is used with the first metric, and nothing is adapted.
	StepSize float64

	// Shortcuts lets a warm-up whose length is open give NUTS new coordinates, and, if the
	// target acceptance is open too, trajectories that stop short of their U-turn.
	Shortcuts bool

	// FirstStep and Metrics, one for each chain, are where warm-up begins, if they are set.
	FirstStep float64
	Metrics   []posterior.Metric
	Shape     Shape

	// Watch, if set, sees each iteration of warm-up and each draw kept, on its chain's goroutine.
	Watch func(chain int, it Iteration)
	// Warmed, if set, is called as warm-up ends.
	Warmed func()
}

const (
	minStep, maxStep = 1e-30, 1e3
	// How often a step may be halved: while the metric is rough or the density has
	// walls, which no step is short enough for; as a rule; and as a cure.
	fewHalvings, usualHalvings, mostHalvings = 2, 6, 10
)

type chain struct {
	*sampling.Chain
	*system
	Settings
	step   float64
	used   float64   // the step of the latest move
	warp   *warp.Map // from the coordinates that the chain moves in, unless those are the target's
	plain  *metric   // the last in the target's coordinates
	swings int       // the steps of a swing, or 0 if every trajectory runs to its U-turn
	vaults bool      // in place of those swings

	// What follows serves the warm-up.
	window           window
	draws, gradients moments // of the window
	climbing         bool
	mass             float64 // the log of that around it, after the latest round
	diverged         int     // trajectories in the latest round
	spent            int     // gradients in the latest round
	accepted         float64 // the sum of its swings' acceptances
	logSteps, tuned  float64 // the sum and number of the log step sizes tried in it
}

// Sample runs the job's chains.
func Sample(j *sampling.Job, s Settings) error {
	chains := make([]*chain, j.Chains)
	err := j.Each(func(c *sampling.Chain) error {
		chains[c.Index] = &chain{Chain: c, system: newSystem(c.Eval.Gradient, c.Rand, j.Dim), Settings: s, mass: math.Inf(-1), window: window{dim: j.Dim}}
		return chains[c.Index].start()
	})
	if err != nil {
		return err
	}
	thin := j.ThinOr(1)
	j.Expect(j.Chains * j.Draws * thin)
	w := &warmup{job: j, chains: chains, learner: learner{sampling.Cost(j.Target), j.SharedRand()}, targetCost: sampling.Cost(j.Target), fixed: j.Warmup != 0, halvings: usualHalvings}
	if err := w.run(); err != nil {
		return err
	}
	if j.Out.Run.Pooled = w.followed; s.Warmed != nil {
		s.Warmed()
	}
	n, stats := j.Out.Len(), &j.Out.Stats
	stats.Accept, stats.StepSize, stats.Energy = make([]float64, n), make([]float64, n), make([]float64, n)
	stats.Leapfrogs, stats.Divergent = make([]int32, n), make([]bool, n)
	if s.MaxDepth > 0 {
		stats.TreeDepth = make([]int32, n)
	}
	// Classic HMC shows what its settings give.
	cures := sampling.Cures{Steady: s.MaxDepth == 0, Reshape: w.reshape, Restore: w.restore, Shorten: w.shorten, Retune: w.retune}
	j.Out.Run.MaxDepth = s.MaxDepth
	if err := j.Persist(thin, cures, func(c *sampling.Chain, thin int) error { return chains[c.Index].sample(thin) }); err != nil {
		return err
	}
	j.Out.Run.TargetAccept = chains[0].TargetAccept
	for _, c := range chains {
		j.Out.Run.Metrics = append(j.Out.Run.Metrics, c.plain.Metric)
	}
	return j.ReportNaN()
}

func (c *chain) start() (err error) {
	t := c.current
	if t.logp, err = c.Start(t.x[:c.dim], t.force[:c.dim]); err != nil {
		return err
	}
	// Trajectories overshoot to where any formula overflows.
	c.Eval.Lenient = true
	scale := make([]float64, c.dim)
	simd.Fill(scale, 1)
	if c.StepSize == 0 && c.Shape != KeptMetric && c.Job.Warmup >= 0 && !c.cool() {
		for i, g := range t.force[:c.dim] {
			scale[i] = max(1/math.Sqrt(max(math.Abs(g), 1)), minScale)
		}
	}
	if c.Metrics != nil {
		c.setMetric(newMetric(c.Metrics[c.Index]))
	} else {
		c.setMetric(diagonalMetric(scale))
	}
	if c.step = c.StepSize; c.step == 0 {
		c.step = c.findStep(cmp.Or(c.FirstStep, 0.5))
	}
	return nil
}

// move makes one transition, of under 2^depth steps unless their number is set.
func (c *chain) move(depth int) {
	c.used = c.step
	if c.MaxDepth > 0 {
		c.noUTurn(c.step, min(depth, c.MaxDepth))
		return
	}
	step, steps := c.step, c.Steps
	if c.StepSize == 0 {
		step *= 0.8 + 0.4*c.rng.Float64() // so that no orbit is periodic
	}
	if steps == 0 {
		// Half an orbit of a standard normal takes a time of π.
		steps = int(min(math.Ceil((1+2*c.rng.Float64())/step), math.Ldexp(1, min(depth, 10))))
	}
	c.fixedLength(step, steps)
}

func (c *chain) sample(thin int) error {
	stats, x := &c.Job.Out.Stats, make([]float64, c.dim)
	angle := swingAngle
	if thin > 1 {
		angle = math.Pi / 2 // two longer swings would lead back towards their start
	}
	c.Eval.ForgetNaN()
	if c.warp == nil {
		c.plain = c.metric
	}
	c.window = window{dim: c.dim}
	for draw := range c.Job.Draws {
		accept, gradients := 0.0, 0
		for k := range thin {
			switch {
			case c.swings == 0 || (draw+k)%treeEvery == 0:
				c.move(math.MaxInt)
			case c.vaults:
				c.vault(angle)
			default:
				c.swing(angle, c.swings)
			}
			accept += c.trip.accept / float64(c.trip.steps*thin)
			gradients += c.trip.gradients
			if err := c.Tick(); err != nil {
				return err
			}
		}
		c.show()
		logp := c.current.logp
		if copy(x, c.current.x); c.warp != nil {
			logp -= c.warp.Apply(x, x)
		}
		i := c.Keep(x, logp)
		stats.Accept[i], stats.StepSize[i], stats.Energy[i] = accept, c.step, c.current.energy
		// Divergence and depth are the last transition's, so that thinning leaves their rates alone.
		stats.Leapfrogs[i], stats.Divergent[i] = int32(min(gradients, math.MaxInt32)), c.trip.divergent
		if stats.TreeDepth != nil {
			stats.TreeDepth[i] = int32(c.trip.depth)
		}
	}
	return nil
}

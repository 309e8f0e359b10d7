package regression

import "github.com/occam-bayes/occam/internal/regression/family"

// Walled reports whether the link lets the mean leave its range, so that the density may end abruptly.
// That alone then makes trajectories diverge. With effects a funnel might, which no other sampler would show.
func (g generated) Walled() bool {
	f := g.family
	return !g.HasEffects() && (g.edge() != "" || f.AnyCDF && !g.link.CDF ||
		g.link == family.Identity && f.Outcome != family.Logged && !f.Support.Allows(-1))
}

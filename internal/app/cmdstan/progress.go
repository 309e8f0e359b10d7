package cmdstan

import (
	"fmt"
	"strconv"
)

// progress prints CmdStan's lines of iterations. The chains advance together, and
// their work is spread over the iterations that were asked for.
type progress struct {
	*run
	warmup, samples int
	shown           int
}

func (p *progress) advance(done, total int) {
	last := p.warmup + p.samples
	// cmdstanr takes 100% for success, so that waits until the files are written.
	p.reach(int(float64(last) * min(float64(done)/float64(total), 0.99)))
}

func (p *progress) reach(iteration int) {
	refresh, last := p.output.part("refresh").int(), p.warmup+p.samples
	for refresh > 0 && p.shown < iteration {
		p.shown++
		stage, i := "Warmup", p.shown
		if i > p.warmup {
			stage, i = "Sampling", i-p.warmup
		}
		if i != 1 && i%refresh != 0 && p.shown != last {
			continue
		}
		for c := range p.paths {
			chain := ""
			if len(p.paths) > 1 {
				chain = fmt.Sprintf("Chain [%d] ", p.id+c)
			}
			p.say("%sIteration: %*d / %d [%3d%%]  (%s)", chain, len(strconv.Itoa(last)), p.shown, last, 100*p.shown/last, stage)
		}
	}
}

package classical

import (
	"cmp"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/model/neural"
)

// Training holds the settings that the networks share.
type Training struct {
	Hidden       []int
	Activation   neural.Activation
	WeightDecay  *float64
	Dropout      *float64
	Holdout      *float64
	Epochs       int
	BatchSize    int
	LearningRate float64
	Standardize  *bool
}

func (t Training) settings(rows int, seed uint64) neural.Settings {
	holdout := 0.15
	if t.Epochs > 0 || rows < 200 {
		holdout = 0
	}
	return neural.Settings{Hidden: t.Hidden, Activation: t.Activation, Epochs: t.Epochs, BatchSize: t.BatchSize, Rate: t.LearningRate, Seed: seed,
		Decay: *cmp.Or(t.WeightDecay, new(0.1/float64(rows))), Dropout: *cmp.Or(t.Dropout, new(0.0)), Holdout: *cmp.Or(t.Holdout, &holdout)}
}

func (p *study) history(h neural.History, weights int) {
	p.metrics(map[string]float64{"epochs": float64(h.Kept), "objective": h.Training[h.Kept-1], "weights": float64(weights)})
	c := fit.Curve{Name: "loss", Title: "Loss in training", XLabel: "epoch", YLabel: "mean loss", Mark: new(fit.Number(h.Kept)),
		Reading: "The loss should fall and level off. Where that of held-out rows rises, the network is learning noise; the vertical line is the epoch kept."}
	for i, losses := range [][]float64{h.Training, h.Holdout} {
		s := fit.Series{Name: []string{"fitted rows", "held-out rows"}[i], Y: fit.Numbers(losses)}
		for epoch := range losses {
			s.X = append(s.X, fit.Number(epoch+1))
		}
		if losses != nil {
			c.Series = append(c.Series, s)
		}
	}
	p.Curves = append(p.Curves, c)
	if n := len(h.Training); h.Holdout == nil && n >= 20 && h.Training[n-1] < 0.9*h.Training[n*9/10-1] && h.Training[n-1] > 0.02 {
		p.warn("training has not converged: the loss was still falling fast after %d epochs; raise --epochs or --learning-rate", n)
	}
}

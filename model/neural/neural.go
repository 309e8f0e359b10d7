// Package neural trains small neural networks: feed-forward ones for classes and
// numbers, and Elman's recurrent one for a series. They do not scale the
// columns, which should be standardised.
//
// An epoch takes time in proportion to rows × weights.
package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/optimize"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// Settings tunes the training of a network, by Adam. The zero value is ready to use.
type Settings struct {
	Hidden     []int      // the units of each hidden layer; nil means one of 32, or of 16 if recurrent
	Activation Activation // "" means ReLU, or Tanh if recurrent

	Weights []float64 // of the rows of a feed-forward network, in proportion; nil means 1

	Decay   float64 // adds Decay·‖weights‖²/2 to the mean loss; the biases are free
	Dropout float64 // the share of hidden units silenced at each step
	// Holdout is the share of the rows on which training is stopped early, once
	// they have not improved for a tenth of the epochs. The best epoch is kept. 0 means none.
	Holdout float64

	Epochs    int     // 0 means 200
	BatchSize int     // 0 means 32
	Rate      float64 // 0 means 0.003, falling as a cosine; any other is constant
	Seed      uint64
}

// An Activation is the function of a hidden unit.
type Activation string

// The activations.
const (
	ReLU     Activation = "relu"
	Tanh     Activation = "tanh"
	Logistic Activation = "logistic"
)

func (a Activation) apply(x []float64) {
	switch a {
	case Tanh:
		simd.Tanh(x, x)
	case Logistic:
		simd.InvLogit(x, x)
	default:
		for i, v := range x {
			x[i] = max(v, 0)
		}
	}
}

// chain multiplies delta by the slope of the activation where its value is y.
func (a Activation) chain(delta, y []float64) {
	for i, v := range y {
		switch {
		case a == Tanh:
			delta[i] *= 1 - v*v
		case a == Logistic:
			delta[i] *= v * (1 - v)
		case v <= 0:
			delta[i] = 0
		}
	}
}

const maxWeights = 50_000_000

func (s Settings) check() error {
	switch {
	case !s.Activation.known():
		return fmt.Errorf("there is no activation %q; choose relu, tanh or logistic", s.Activation)
	case len(s.Hidden) > 100 || slices.Min(s.Hidden) < 1 || slices.Max(s.Hidden) > 10_000:
		return errors.New("a network may have up to 100 hidden layers, each of 1 to 10,000 units")
	case !(s.Dropout >= 0 && s.Dropout < 1 && s.Holdout >= 0 && s.Holdout < 1):
		return errors.New("the dropout and the holdout are shares, from 0 to under 1")
	case !(s.Decay >= 0 && s.Rate >= 0) || s.Epochs < 0 || s.BatchSize < 0:
		return errors.New("the decay, rate, epochs and batch size cannot be negative")
	}
	return nil
}

// A History is the mean loss in each epoch: the cross-entropy, or half the
// squared error of the standardised response.
type History struct {
	Training, Holdout []float64
	Kept              int // the epoch whose weights these are, from 1
}

// A Scale standardises a response.
type Scale struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
}

func standardise(y []float64) (Scale, []float64) {
	mean, sd := stat.PopMeanStdDev(y, nil)
	if !(sd > 0) {
		sd = 1
	}
	z := make([]float64, len(y))
	simd.Affine(z, 1/sd, y, -mean/sd)
	return Scale{mean, sd}, z
}

// A layer is a view of weights: a row for each input, and then the biases.
type layer struct {
	weights linalg.Matrix
	biases  []float64
}

// layers cuts weights into layers, each given by its inputs and outputs.
func layers(rest []float64, shapes [][2]int) (all []layer) {
	for _, s := range shapes {
		all = append(all, layer{linalg.Wrap(s[0], s[1], rest), rest[s[0]*s[1]:][:s[1]]})
		rest = rest[(s[0]+1)*s[1]:]
	}
	return all
}

// countWeights returns how many weights and biases the layers have.
func countWeights(shapes [][2]int) (size int) {
	for _, s := range shapes {
		size += (s[0] + 1) * s[1]
	}
	return size
}

func (a Activation) known() bool { return a == ReLU || a == Tanh || a == Logistic }

// glorot returns starting weights that keep the variance of a signal (Glorot and Bengio 2010).
func glorot(shapes [][2]int, rng *rand.Rand) ([]float64, error) {
	size := countWeights(shapes)
	if size > maxWeights {
		return nil, fmt.Errorf("the network has %d weights, and the limit is %d; use fewer units", size, maxWeights)
	}
	if err := memory.Afford(6*float64(size), fmt.Sprintf("training %d weights", size), "use fewer units"); err != nil {
		return nil, err
	}
	all := make([]float64, size)
	for _, l := range layers(all, shapes) {
		for i := range l.weights.Rows * l.weights.Cols {
			l.weights.Data[i] = math.Sqrt(6/float64(l.weights.Rows+l.weights.Cols)) * (2*rng.Float64() - 1)
		}
	}
	return all, nil
}

func (l layer) forward(in linalg.Matrix) linalg.Matrix {
	out := linalg.Wrap(in.Rows, len(l.biases), slices.Repeat(l.biases, in.Rows))
	linalg.AddAB(out, 1, in, l.weights)
	return out
}

// backward adds to the gradient, given that of the layer's output, and returns that of its input.
func (l layer) backward(gradient layer, in, delta linalg.Matrix) linalg.Matrix {
	linalg.AddAtB(gradient.weights, 1, in, delta)
	for i := range delta.Rows {
		simd.Axpy(gradient.biases, 1, delta.Row(i))
	}
	before := linalg.New(in.Rows, in.Cols)
	linalg.AddABt(before, 1, delta, l.weights)
	return before
}

// drop returns a copy of x with units silenced at random, and the factor of each. With no rng it returns x.
func drop(x linalg.Matrix, share float64, rng *rand.Rand) (dropped linalg.Matrix, mask []float64) {
	if rng == nil || share == 0 {
		return x, nil
	}
	dropped, mask = x.Clone(), make([]float64, len(x.Data))
	for i := range mask {
		if rng.Float64() >= share {
			mask[i] = 1 / (1 - share)
		}
	}
	simd.Mul(dropped.Data, dropped.Data, mask)
	return dropped, mask
}

// A loss returns the mean loss of some items. Unless grad is nil it adds its
// gradient there, and rng, unless nil, drives dropout.
type loss func(grad, weights []float64, items []int, rng *rand.Rand) float64

// penalised adds weight decay to a loss.
func penalised(f loss, shapes [][2]int, decay float64, rng *rand.Rand) optimize.BatchFunc {
	return func(grad, weights []float64, items []int) float64 {
		clear(grad)
		value, gradients := f(grad, weights, items, rng), layers(grad, shapes)
		for i, l := range layers(weights, shapes) {
			w := l.weights.Data[:l.weights.Rows*l.weights.Cols]
			value += decay * simd.Dot(w, w) / 2
			simd.Axpy(gradients[i].weights.Data[:len(w)], decay, w)
		}
		return value
	}
}

// train returns the weights that minimise a loss over items, of which the last are held out.
func (s Settings) train(ctx context.Context, f loss, shapes [][2]int, items []int) ([]float64, History, error) {
	var h History
	rng := seeded.Rand(s.Seed, 1)
	weights, err := glorot(shapes, rng)
	cut := len(items) - int(math.Ceil(s.Holdout*float64(len(items))))
	if err == nil && cut < 1 {
		err = errors.New("there are too few rows to hold any out")
	}
	if err != nil {
		return nil, h, err
	}
	best, epochs := weights, cmp.Or(s.Epochs, 200)
	descent := optimize.SGD{Rate: s.Rate, BatchSize: s.BatchSize, Epochs: epochs, MaxNorm: 10, AfterEpoch: func(epoch int, weights []float64, loss float64) bool {
		if h.Training = append(h.Training, loss); cut == len(items) {
			h.Kept = epoch + 1
			return true
		}
		if h.Holdout = append(h.Holdout, f(nil, weights, items[cut:], nil)); epoch == 0 || h.Holdout[epoch] < h.Holdout[h.Kept-1] {
			best, h.Kept = slices.Clone(weights), epoch+1
		}
		return epoch+1-h.Kept < max(10, epochs/10)
	}}
	if s.Rate == 0 {
		descent.Rate, descent.Schedule = 0.003, optimize.Cosine
	}
	objective := penalised(f, shapes, s.Decay, rng)
	_, err = descent.Minimize(ctx, func(grad, weights []float64, batch []int) float64 {
		return objective(grad, weights, subset.Pick(items, batch))
	}, weights, cut, rng)
	return best, h, err
}

package neural

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/ml/weighting"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// A Network is a feed-forward network.
type Network struct {
	Units      []int      `json:"units"` // of each layer, from the inputs to the outputs
	Activation Activation `json:"activation"`
	// Weights holds, for each layer, a row for each of its inputs and then its biases.
	Weights []float64 `json:"weights"`
	Scale   *Scale    `json:"scale"` // nil for classes
	History `json:"-"`
}

// Classify trains a network on rows whose labels are 0, 1, ….
func Classify(ctx context.Context, x mat.Matrix, labels []int, s Settings) (*Network, error) {
	d, classes, err := vet.Classification(x, labels)
	if err != nil {
		return nil, err
	}
	return new(Network).fit(ctx, d, classes, s, crossEntropy(labels))
}

// Regress trains a network on rows whose responses are numbers.
func Regress(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Network, error) {
	d, err := vet.Regression(x, y)
	if err != nil {
		return nil, err
	}
	scale, z := standardise(y)
	return (&Network{Scale: &scale}).fit(ctx, d, 1, s, squaredError(z))
}

// A judge returns the loss of a row's outputs, and replaces them with its gradient.
type judge func(outputs []float64, row int) float64

func crossEntropy(labels []int) judge {
	return func(outputs []float64, row int) float64 {
		score := outputs[labels[row]]
		total := special.Softmax(outputs)
		outputs[labels[row]]--
		return total - score
	}
}

func squaredError(y []float64) judge {
	return func(outputs []float64, row int) float64 {
		outputs[0] -= y[row]
		return outputs[0] * outputs[0] / 2
	}
}

// weighted multiplies each row's loss by its weight.
func (j judge) weighted(weights []float64) judge {
	if weights == nil {
		return j
	}
	return func(outputs []float64, row int) float64 {
		loss := j(outputs, row)
		simd.Affine(outputs, weights[row], outputs, 0)
		return weights[row] * loss
	}
}

func (n *Network) fit(ctx context.Context, x *mat.Dense, outputs int, s Settings, j judge) (_ *Network, err error) {
	if s.Activation = cmp.Or(s.Activation, ReLU); len(s.Hidden) == 0 {
		s.Hidden = []int{32}
	}
	rows, inputs := x.Dims()
	if err := cmp.Or(s.check(), vet.Weights(s.Weights, rows)); err != nil {
		return nil, err
	}
	n.Units, n.Activation = slices.Concat([]int{inputs}, s.Hidden, []int{outputs}), s.Activation
	n.Weights, n.History, err = s.train(ctx, n.loss(x, j.weighted(weighting.MeanOne(s.Weights)), s.Dropout), n.shapes(), seeded.Rand(s.Seed, 0).Perm(rows))
	return n, err
}

func (n *Network) shapes() (shapes [][2]int) {
	for i, units := range n.Units[1:] {
		shapes = append(shapes, [2]int{n.Units[i], units})
	}
	return shapes
}

// A pass holds what each layer took in, with that before dropout and dropout's mask.
type pass struct {
	inputs, whole []linalg.Matrix
	masks         [][]float64
	outputs       linalg.Matrix
}

func (n *Network) forward(all []layer, x linalg.Matrix, dropout float64, rng *rand.Rand) (p pass) {
	p = pass{inputs: []linalg.Matrix{x}, whole: []linalg.Matrix{x}, masks: [][]float64{nil}}
	for i, l := range all {
		if p.outputs = l.forward(p.inputs[i]); i < len(all)-1 {
			n.Activation.apply(p.outputs.Data)
			dropped, mask := drop(p.outputs, dropout, rng)
			p.inputs, p.whole, p.masks = append(p.inputs, dropped), append(p.whole, p.outputs), append(p.masks, mask)
		}
	}
	return p
}

func (n *Network) loss(x *mat.Dense, j judge, dropout float64) loss {
	shapes := n.shapes()
	return func(grad, weights []float64, rows []int, rng *rand.Rand) (mean float64) {
		all := layers(weights, shapes)
		p := n.forward(all, linalg.Of(subset.Rows(x, rows)), dropout, rng)
		for i, row := range rows {
			mean += j(p.outputs.Row(i), row) / float64(len(rows))
		}
		if grad == nil {
			return mean
		}
		delta, gradients := p.outputs, layers(grad, shapes)
		simd.Affine(delta.Data, 1/float64(len(rows)), delta.Data, 0)
		for i, l := range slices.Backward(all) {
			if delta = l.backward(gradients[i], p.inputs[i], delta); p.masks[i] != nil {
				simd.Mul(delta.Data, delta.Data, p.masks[i])
			}
			if i > 0 {
				n.Activation.chain(delta.Data, p.whole[i].Data)
			}
		}
		return mean
	}
}

// Fits reports whether the parts of n, which may come from a file, agree with
// each other and with so many columns and classes.
func (n *Network) Fits(columns, classes int) bool {
	last := len(n.Units) - 1
	return last > 0 && n.Units[0] == columns && n.Units[last] == max(classes, 1) && (n.Scale == nil) == (classes > 0) && n.Activation.known() &&
		slices.Min(n.Units) > 0 && slices.Max(n.Units) <= maxWeights && len(n.Weights) == countWeights(n.shapes())
}

// Predict returns a row for each row of x: the probability of each class, or one number.
func (n *Network) Predict(x mat.Matrix) (*mat.Dense, error) {
	const block = 1024
	d, err := vet.Inputs(x, n.Units[0])
	if err != nil {
		return nil, err
	}
	in, all := linalg.Of(d), layers(n.Weights, n.shapes())
	out := linalg.New(in.Rows, n.Units[len(n.Units)-1])
	for first := 0; first < in.Rows; first += block {
		last := min(first+block, in.Rows)
		out.RowRange(first, last).Copy(n.forward(all, in.RowRange(first, last), 0, nil).outputs)
	}
	for i := range out.Rows {
		if row := out.Row(i); n.Scale == nil {
			special.Softmax(row)
		} else {
			row[0] = n.Scale.Mean + n.Scale.SD*row[0]
		}
	}
	return out.Dense(), nil
}

package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// A Recurrent is an Elman network that predicts a series one step ahead. At
// each step its hidden units take their own last state, the last value of the
// series, and that step's row of any other inputs.
type Recurrent struct {
	Inputs     int        `json:"inputs"` // the others
	Activation Activation `json:"activation"`
	Weights    []float64  `json:"weights"`
	Scale      Scale      `json:"scale"`
	// State and Last are the hidden units and the standardised value at the end of the fitted series.
	State   []float64 `json:"state"`
	Last    float64   `json:"last"`
	Fitted  []float64 `json:"-"` // the prediction of each fitted step
	History `json:"-"`
}

// Training unrolls windows of this many steps from a state of zeros, and scores their last part.
const window, scored = 24, 12

// Sequence trains a network on a series. x has a row of other inputs for each
// step, or is nil. Any steps held out are the last.
func Sequence(ctx context.Context, x mat.Matrix, y []float64, s Settings) (*Recurrent, error) {
	if s.Activation = cmp.Or(s.Activation, Tanh); len(s.Hidden) == 0 {
		s.Hidden = []int{16}
	}
	if err := cmp.Or(s.check(), vet.Vector("the series", y, len(y))); err != nil {
		return nil, err
	}
	if s.Weights != nil {
		return nil, errors.New("the steps of a series take no weights")
	}
	if len(s.Hidden) > 1 || len(y) < 8 {
		return nil, errors.New("a recurrent network has one hidden layer, and needs at least 8 steps")
	}
	r := &Recurrent{Activation: s.Activation, State: make([]float64, s.Hidden[0])}
	if x != nil {
		_, r.Inputs = x.Dims()
	}
	inputs, err := r.inputs(x, len(y))
	if err != nil {
		return nil, err
	}
	var z []float64
	r.Scale, z = standardise(y)
	if r.Weights, r.History, err = s.train(ctx, r.loss(inputs, z, s.Dropout), r.shapes(), subset.Sequence(len(y))[1:]); err != nil {
		return nil, err
	}
	r.Fitted, r.State, r.Last = r.run(inputs, y)
	return r, nil
}

func (r *Recurrent) inputs(x mat.Matrix, steps int) (linalg.Matrix, error) {
	if x == nil && r.Inputs == 0 {
		return linalg.New(steps, 0), nil
	} else if x == nil {
		return linalg.Matrix{}, fmt.Errorf("the network needs %d inputs at each step", r.Inputs)
	}
	d, err := vet.Inputs(x, r.Inputs)
	if err != nil {
		return linalg.Matrix{}, err
	} else if rows := d.RawMatrix().Rows; rows != steps {
		return linalg.Matrix{}, fmt.Errorf("there are %d rows of inputs for %d steps", rows, steps)
	}
	return linalg.Of(d), nil
}

// The first layer takes the state, the last value and the other inputs side by side.
func (r *Recurrent) shapes() [][2]int {
	units := len(r.State)
	return [][2]int{{units + 1 + r.Inputs, units}, {units, 1}}
}

// loss takes as items the last steps of windows.
func (r *Recurrent) loss(x linalg.Matrix, z []float64, dropout float64) loss {
	shapes, units := r.shapes(), len(r.State)
	return func(grad, weights []float64, ends []int, rng *rand.Rand) (mean float64) {
		all, state := layers(weights, shapes), linalg.New(len(ends), units)
		var in, states, dropped, deltas [window]linalg.Matrix
		var masks [window][]float64
		first := window - scored
		if grad == nil { // held-out windows must not score the steps before theirs
			first = window - 1
		}
		share := 1 / float64(len(ends)*(window-first))
		for t := range window {
			in[t] = linalg.New(len(ends), shapes[0][0])
			for i, end := range ends {
				if step, row := end-window+1+t, in[t].Row(i); step >= 1 {
					copy(row, state.Row(i))
					row[units] = z[step-1]
					copy(row[units+1:], x.Row(step))
				}
			}
			state = all[0].forward(in[t])
			r.Activation.apply(state.Data)
			if states[t] = state; t < first {
				continue
			}
			dropped[t], masks[t] = drop(state, dropout, rng)
			deltas[t] = all[1].forward(dropped[t])
			for i, end := range ends {
				gap := 0.0
				if step := end - window + 1 + t; step >= 1 {
					gap = deltas[t].Data[i] - z[step]
				}
				deltas[t].Data[i], mean = share*gap, mean+share*gap*gap/2
			}
		}
		if grad == nil {
			return mean
		}
		gradients, later := layers(grad, shapes), linalg.New(len(ends), units)
		for t := window - 1; t >= 0; t-- {
			if t >= first {
				own := all[1].backward(gradients[1], dropped[t], deltas[t])
				if masks[t] != nil {
					simd.Mul(own.Data, own.Data, masks[t])
				}
				simd.Axpy(later.Data, 1, own.Data)
			}
			r.Activation.chain(later.Data, states[t].Data)
			before := all[0].backward(gradients[0], in[t], later)
			for i, end := range ends {
				if copy(later.Row(i), before.Row(i)); end-window+1+t < 1 {
					clear(later.Row(i))
				}
			}
		}
		return mean
	}
}

func (r *Recurrent) run(x linalg.Matrix, y []float64) (predicted, state []float64, last float64) {
	all, state, last := layers(r.Weights, r.shapes()), r.State, r.Last
	for t, observed := range y {
		in := slices.Concat(state, []float64{last}, x.Row(t))
		hidden := all[0].forward(linalg.Wrap(1, len(in), in))
		r.Activation.apply(hidden.Data)
		state, last = hidden.Data, all[1].forward(hidden).Data[0]
		if predicted = append(predicted, r.Scale.Mean+r.Scale.SD*last); !math.IsNaN(observed) {
			last = (observed - r.Scale.Mean) / r.Scale.SD
		}
	}
	return predicted, state, last
}

// Fits is as [Network.Fits].
func (r *Recurrent) Fits(columns int) bool {
	return r.Inputs == columns && len(r.State) > 0 && r.Activation.known() && len(r.Weights) == countWeights(r.shapes())
}

// Predict continues the fitted series for len(y) steps, predicting each from
// those before it. Where y is NaN the prediction stands in for it, so a y of
// nothing else gives a forecast.
func (r *Recurrent) Predict(x mat.Matrix, y []float64) ([]float64, error) {
	inputs, err := r.inputs(x, len(y))
	if err != nil {
		return nil, err
	}
	predicted, _, _ := r.run(inputs, y)
	return predicted, nil
}

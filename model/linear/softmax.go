package linear

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/ml/standard"
	"github.com/occam-bayes/occam/internal/ml/vet"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/num/special"
)

// SoftmaxSettings tunes Softmax. The zero value has no penalty.
type SoftmaxSettings struct {
	Names       []string // of the columns, for messages
	NoIntercept bool
	Weights     []float64 // nil means 1
	// Lambda weighs the penalty. AutoLambda chooses it instead, by Laplace's
	// approximation to the evidence.
	Lambda     float64
	AutoLambda bool
}

// Multinomial is a fitted softmax regression.
type Multinomial struct {
	// Classes holds the score of each class. Without a penalty, or with two
	// classes, the first is 0 and the others are log odds against it. Otherwise
	// the coefficients sum to 0 over the classes.
	Classes []Coefficients `json:"classes"`
	// SE holds their standard errors, and is nil under a penalty.
	SE []Coefficients `json:"-"`
	// Joint has the uncertainty of each class but the first. The roots share their
	// columns, and so give the covariance between classes. It is nil under a
	// penalty, and past 1,000 coefficients.
	Joint []Uncertainty `json:"joint,omitzero"`

	Lambda        float64 `json:"lambda"`
	Objective     float64 `json:"objective"`
	LogLikelihood float64 `json:"log_likelihood"`
	Curve         *Curve  `json:"-"` // nil unless the penalty was chosen
	Report        `json:"-"`
}

// Softmax minimises the summed cross-entropy of labels 0, 1, … plus λ/2 times the
// sum of squared slopes, by Newton's method.
func Softmax(ctx context.Context, x mat.Matrix, labels []int, s SoftmaxSettings) (*Multinomial, error) {
	p, err := newSoftmaxProblem(ctx, x, labels, s)
	if err != nil {
		return nil, err
	}
	m := &Multinomial{Lambda: s.Lambda}
	if s.AutoLambda && len(p.kept) > 0 {
		widest := slices.Max(standard.NewScaler(p.x).SD)
		m.Lambda, m.Curve, err = chooseLambda(floats.Sum(p.weights)*widest*widest/4, func(lambda float64) (float64, error) {
			err := p.descend(ctx, lambda)
			slopes := float64(p.free * len(p.kept))
			return -p.objective(lambda) + (slopes*math.Log(lambda)-linalg.LogDet(p.factor))/2, err
		})
		if err != nil {
			return nil, err
		}
	}
	if err := p.descend(ctx, m.Lambda); err != nil {
		return nil, err
	}
	m.LogLikelihood, m.Objective = -p.objective(0), p.objective(m.Lambda)
	if !p.settled {
		reach := make([]float64, p.k)
		for i, v := range p.step {
			reach[i%p.k] = max(reach[i%p.k], math.Abs(v))
		}
		switch {
		case m.Lambda > 0:
			p.problems = append(p.problems, notConverged)
		case m.Objective < 1e-6:
			return nil, separationError(p.runaway(reach))
		default:
			p.problems = append(p.problems, quasiSeparation(p.runaway(reach)))
		}
	}
	m.Classes, m.Report = p.perClass(func(c int) Coefficients { return p.coefficients(p.w[c*p.k:]) }), Report{p.warnings, p.problems}
	if m.Lambda == 0 {
		root := invert(p.factor.Dense(), len(p.w))
		m.SE = p.perClass(func(c int) Coefficients {
			u := p.uncertainty(linalg.Of(root).RowRange(c*p.k, (c+1)*p.k).Dense(), 1)
			if len(p.w) <= 1000 {
				m.Joint = append(m.Joint, u)
			}
			return u.SE()
		})
	}
	return m, nil
}

// Predict returns the probability of each class, in a row for each row of x.
func (m *Multinomial) Predict(x mat.Matrix) (*mat.Dense, error) {
	d, err := inputs(x, len(m.Classes[0].Slopes))
	if err != nil {
		return nil, err
	}
	p := mat.NewDense(d.RawMatrix().Rows, len(m.Classes), nil)
	for c, class := range m.Classes {
		p.SetCol(c, class.at(d))
	}
	for i := range d.RawMatrix().Rows {
		special.Softmax(p.RawRowView(i))
	}
	return p, nil
}

type softmaxProblem struct {
	*frame
	labels        []int
	weights       []float64
	classes, free int // the last free classes have coefficients

	w, step []float64     // k for each free class
	p       linalg.Matrix // the probabilities at w
	factor  linalg.Matrix // of the Hessian
	settled bool
}

func newSoftmaxProblem(ctx context.Context, x mat.Matrix, labels []int, s SoftmaxSettings) (*softmaxProblem, error) {
	d, err := design(x)
	if err != nil {
		return nil, err
	}
	n := d.RawMatrix().Rows
	p := &softmaxProblem{labels: labels, weights: s.Weights}
	if p.classes, err = vet.Labels(labels, n); err != nil {
		return nil, err
	}
	for c := range p.classes {
		if !slices.Contains(labels, c) {
			return nil, fmt.Errorf("class %d has no rows; number the classes from 0 without gaps", c)
		}
	}
	if p.weights == nil {
		p.weights = slices.Repeat([]float64{1}, n)
	}
	if err := vet.Weights(p.weights, n); err != nil {
		return nil, err
	}
	if err := checkPenalties(s.Lambda); err != nil {
		return nil, err
	}
	if p.frame, err = newFrame(d, s.Names, s.NoIntercept); err != nil {
		return nil, err
	}
	penalised := (s.Lambda > 0 || s.AutoLambda) && len(p.kept) > 0
	if p.free = p.classes - 1; penalised && p.classes > 2 {
		p.free++
	}
	size := float64(p.free * p.k)
	if err := memory.Afford(3*size*size+float64(n*p.classes), fmt.Sprintf("Newton's method for %g coefficients", size), "use the sgd solver"); err != nil {
		return nil, err
	}
	if !penalised {
		r := p.frame.factor(ctx)
		if err := p.checkRank(ctx, r); err != nil {
			return nil, err
		}
		p.warnCollinear(r, invert(r, p.k))
	}
	p.w, p.p = make([]float64, p.free*p.k), linalg.New(n, p.classes)
	return p, nil
}

func (p *softmaxProblem) perClass(of func(free int) Coefficients) []Coefficients {
	all := []Coefficients{{Slopes: make([]float64, len(p.centre))}}[:p.classes-p.free]
	for c := range p.free {
		all = append(all, of(c))
	}
	return all
}

// objective also sets the probabilities.
func (p *softmaxProblem) objective(lambda float64) float64 {
	var sum float64
	row := make([]float64, p.k)
	for i, label := range p.labels {
		p.row(row, i)
		scores := p.p.Row(i)
		clear(scores)
		simd.MatTVec(scores[p.classes-p.free:], p.w, row)
		own := scores[label]
		sum += p.weights[i] * (special.Softmax(scores) - own)
	}
	for c := range p.free {
		slopes := p.w[c*p.k+p.first : (c+1)*p.k]
		sum += lambda * simd.Dot(slopes, slopes) / 2
	}
	return sum
}

// others returns 1 − p[c] for row i, without cancellation.
func (p *softmaxProblem) others(i, c int) float64 {
	return floats.Sum(p.p.Row(i)[:c]) + floats.Sum(p.p.Row(i)[c+1:])
}

// derivatives returns minus the gradient, and the Hessian's upper triangle.
func (p *softmaxProblem) derivatives(ctx context.Context, lambda float64) ([]float64, linalg.Matrix) {
	pull, hessian := make([]float64, len(p.w)), linalg.New(len(p.w), len(p.w))
	row, pinned := make([]float64, p.k), p.classes-p.free
	for i, label := range p.labels {
		p.row(row, i)
		for c := range p.free {
			residual := -p.p.At(i, pinned+c)
			if label == pinned+c {
				residual = p.others(i, label)
			}
			simd.Axpy(pull[c*p.k:][:p.k], p.weights[i]*residual, row)
		}
	}
	for a := range p.free {
		for b := a; b < p.free; b++ {
			block := gram(ctx, p.n, p.k, func(row []float64, i int) {
				other := p.p.At(i, pinned+b)
				if a == b {
					other = p.others(i, pinned+a)
				}
				p.row(row, i)
				simd.Affine(row, math.Sqrt(max(p.weights[i]*p.p.At(i, pinned+a)*other, 1e-100)), row, 0)
			})
			if a != b {
				block.Scale(-1, block)
			}
			// Shifting every intercept changes nothing. This pins their sum at 0.
			if pinned == 0 && p.first == 1 {
				block.Set(0, 0, block.At(0, 0)+1)
			}
			hessian.Slice(a*p.k, (a+1)*p.k, b*p.k, (b+1)*p.k).Copy(linalg.Of(block))
		}
		for j := a*p.k + p.first; j < (a+1)*p.k; j++ {
			pull[j] -= lambda * p.w[j]
			hessian.Set(j, j, hessian.At(j, j)+lambda)
		}
	}
	return pull, hessian
}

func (p *softmaxProblem) descend(ctx context.Context, lambda float64) error {
	current := p.objective(lambda)
	change := make([]float64, p.n)
	p.settled = false
	for stalls, steps := 0, 0; steps < maxScoringSteps && stalls < 5; steps++ {
		step, hessian := p.derivatives(ctx, lambda)
		if err := ctx.Err(); err != nil {
			return err
		}
		if !linalg.Cholesky(hessian) {
			if p.step == nil {
				return fmt.Errorf("the columns are too nearly collinear, or too large, for Newton's method; standardise them or raise lambda from %g", lambda)
			}
			return nil
		}
		linalg.CholeskySolveVec(hessian, step)
		p.factor, p.step = hessian, step
		var move float64
		for c := range p.free {
			p.apply(change, step[c*p.k:])
			move = max(move, floats.Norm(change, math.Inf(1)))
		}
		from, next := slices.Clone(p.w), math.Inf(1)
		for length := 1.0; !(next <= current*(1+1e-12)) && length > 1e-12; length /= 2 {
			simd.AddScaled(p.w, from, length, step)
			next = p.objective(lambda)
		}
		if p.settled = move < 1e-4; move < 1e-6 {
			return nil
		}
		if current-next < 1e-9*(next+0.1) {
			stalls++
		}
		current = next
	}
	return nil
}

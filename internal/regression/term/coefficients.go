package term

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/subset"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/frame"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// Coefficients is the intercept, and a coefficient for each column of the design.
type Coefficients struct {
	Intercept bool     `json:"intercept"`
	Columns   []string `json:"columns,omitempty"`

	intercept, b int // positions
}

// Variables implements [Term].
func (c *Coefficients) Variables(at Place, w *Walk) {
	if w.Stage != Leading {
		return
	}
	if c.intercept = w.Next(); c.Intercept {
		w.Add(at.Name("intercept"), "intercept"+at.ID)
	}
	c.b = w.Next()
	for k, column := range c.Columns {
		w.Add(at.Name("b", column), code.Indexed("b"+at.ID, k))
	}
}

// Bind implements [Term].
func (c *Coefficients) Bind(_ Place, rows *formula.Predictor, d Draws) (Adder, error) {
	if len(rows.Names) != len(c.Columns) {
		return nil, ErrShape
	}
	return func(eta []float64, i int) {
		if c.Intercept {
			simd.Axpy(eta, 1, d.Column(c.intercept))
		}
		if rows.X != nil {
			d.AddProduct(eta, c.b, rows.X.RawRowView(i))
		}
	}, nil
}

// Declare implements [Term].
func (c *Coefficients) Declare(at Place, rows *formula.Predictor) Writer {
	l := &Linear{saved: c, at: at, design: rows.X, read: readsCoefficients(rows)}
	if c.Intercept {
		l.Level = prior.Free(at.Name("intercept"), at.Name(prior.Centred+"intercept"), at.All("intercept"), at.All(prior.Centred+"intercept"))
	}
	for _, column := range c.Columns {
		s := prior.Free(at.Name("b", column), at.All("b"))
		s.Shrinkable, l.B = true, append(l.B, s)
	}
	return l
}

// Linear is the [Writer] of the coefficients. The model's pilot fit works on it, and
// sets its Scale, Rough and Spread.
type Linear struct {
	Level *prior.Slot // the intercept, or the one that the columns imply; or nil
	B     []*prior.Slot
	// Thresholds means that those of an ordinal response stand for the level.
	Thresholds bool

	frame.Frame
	Scale
	// Rough is the level and the coefficients of the frame that fit best without the effects, or nil.
	Rough  []float64
	Spread *Spread

	saved  *Coefficients
	at     Place
	design *mat.Dense
	read   bool // another term needs b in the model block
}

// HasLevel reports whether the predictor can move as a whole.
func (l *Linear) HasLevel() bool { return l.Level != nil || l.Thresholds }

// centred reports whether the level is sampled at the predictors' means, apart from the intercept.
func (l *Linear) centred() bool { return !l.atZero() && len(l.B) > 0 }

// atZero reports whether the user gave a prior on the intercept at predictors of zero.
func (l *Linear) atZero() bool {
	return l.Level.Given() && !strings.HasPrefix(l.Level.GivenAs(), prior.Centred)
}

func (l *Linear) ownSlots() []*prior.Slot { return subset.Pick(l.B, l.Own) }

// Slots implements [Writer].
func (l *Linear) Slots() []*prior.Slot {
	if l.Level == nil {
		return l.B
	}
	return append([]*prior.Slot{l.Level}, l.B...)
}

// MaxWhitened is the most columns that are whitened when they outnumber the rows.
// Past it, the coefficients of the standardised columns are independent.
const MaxWhitened = 1000

// Whiten sets the frame, once the user's priors and the rows' shares are known. It
// takes that of an earlier predictor if it can, as the classes of a response do.
func (l *Linear) Whiten(earlier *Linear) {
	var own []int
	for j, s := range l.B {
		if s.Given() || len(l.B) > max(MaxWhitened, len(l.Shares)) {
			own = append(own, j)
		}
	}
	if earlier != l && l.at.Class != "" && earlier.design == l.design && slices.Equal(own, earlier.Own) {
		l.Frame = earlier.Frame
	} else {
		l.Frame = frame.New(l.design, own, l.Shares, l.HasLevel())
	}
	if l.Constant != nil {
		l.Level = prior.Free(l.at.Name("intercept"))
	}
}

// Widen stretches the frame along an effect that exceeds the unit, so that the
// spherical prior cannot overrule it. It restates some whitened coefficients to match.
func (l *Linear) Widen(effect []float64, restated ...[]float64) {
	size := floats.Norm(effect, 2)
	if !(size > l.Unit) {
		return
	}
	l.Signal = max(l.Signal, size)
	floats.Scale(1/size, effect)
	stretch := linalg.New(l.Rank, l.Rank)
	stretch.AddDiagonal(1)
	linalg.AddAtA(stretch, size/l.Unit-1, linalg.Wrap(1, l.Rank, effect))
	l.Frame = l.Turned(stretch)
	for _, white := range restated {
		if white != nil {
			floats.AddScaled(white, (l.Unit/size-1)*floats.Dot(white, effect), effect)
		}
	}
}

// Where says in words at which predictors the level's default prior holds.
func (l *Linear) Where() string {
	const atMeans = "at the predictors' means"
	switch {
	case l.Constant != nil:
		return "which the columns imply, " + atMeans
	case len(l.B) > 0:
		return atMeans
	}
	return ""
}

// Defaults implements [Writer]. The prior of a whitened coefficient is only shown:
// it is the margin of the spherical one.
func (l *Linear) Defaults(scale Scale) {
	width, widest := scale.Width(), scale.Widest()
	if l.Level != nil {
		l.Level.Fill(l.Where(), "student_t", 3, prior.Rounded(scale.Centre, widest), widest)
		l.Level.Start, l.Level.Reach = scale.Centre, scale.Unit/2
	}
	for j, s := range l.B {
		if at, own := slices.BinarySearch(l.Own, j); own {
			size := l.Sizes[l.Whitened+at]
			s.CountRows(len(l.Shares))
			s.Fill("", "normal", 0, prior.ThreeDigits(widest/size))
			s.Reach = scale.Unit / size / float64(2*len(l.B))
			continue
		}
		sd, note := width*floats.Norm(l.Back.Row(j)[:l.Whitened], 2), ""
		if len(l.B) > 1 {
			note = "a margin of the joint prior"
		}
		if l.Constant != nil && math.Abs(l.Constant[j])*width > 1e-6*sd {
			s.Fill(note, "student_t", 3, prior.Rounded(l.Constant[j]*l.Level.Args[1], sd), prior.ThreeDigits(math.Hypot(sd, l.Constant[j]*widest)))
		} else {
			s.Fill(note, "normal", 0, prior.ThreeDigits(sd))
		}
	}
}

// JointPrior says in words what the margins cannot, or returns "".
func (l *Linear) JointPrior() string {
	if len(l.B) < 2 || l.Whitened == 0 {
		return ""
	}
	note := fmt.Sprintf("the default prior of %s is joint: one standard deviation of any combination of its columns has an effect of normal(0, %s), however they are written",
		l.at.All("b"), code.Number(l.Width()))
	if l.Widest() > l.Width() {
		note += fmt.Sprintf(", widened to %s along the one that the data or the offset show to be large", code.Number(l.Widest()))
	}
	return note
}

// RoughLevel returns the level about which chains start.
func (l *Linear) RoughLevel() float64 {
	if l.Rough == nil {
		return l.Centre
	}
	return l.Rough[0]
}

// Start implements [Writer].
func (l *Linear) Start(start Start) {
	id, coefficients := l.at.ID, make([]float64, l.X.Cols)
	if l.Rough != nil {
		copy(coefficients, l.Rough[1:])
	}
	for c := range l.Whitened {
		coefficients[c] += start.Jitter() * l.Unit / float64(2*len(l.B))
	}
	for j, s := range l.ownSlots() {
		coefficients[l.Whitened+j] = s.Within(coefficients[l.Whitened+j] + start.Jitter()*s.Reach)
		start.Values[prior.Element(l.ownName(), j)] = stan.Real(coefficients[l.Whitened+j])
	}
	start.Values["white"+id], start.Values[l.ownName()] = stan.Reals(coefficients[:l.Whitened]), stan.Reals(coefficients[l.Whitened:])
	if l.Level == nil {
		return
	}
	if x := l.RoughLevel() + l.Level.Reach*start.Jitter(); l.centred() {
		start.Values["centre"+id] = stan.Real(l.Level.Within(x))
	} else {
		start.Values["intercept"+id] = stan.Real(l.Level.Within(x - simd.Dot(l.Means, coefficients)))
	}
}

// StartLevel returns a start for [Linear.SampledLevel] that is close to the rough fit.
func (l *Linear) StartLevel(start Start) float64 {
	x := l.RoughLevel() + l.Level.Reach*start.Jitter()/4
	if l.atZero() && l.Rough != nil {
		x -= simd.Dot(l.Means, l.Rough[1:])
	}
	return x
}

// DrawPrior implements [Writer].
func (l *Linear) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	coefficients, own := linalg.New(l.X.Cols, prior.SampleSize), l.ownSlots()
	if slices.ContainsFunc(own, (*prior.Slot).Shrinks) { // whose margins rest on other parameters
		return
	}
	for c := range coefficients.Rows {
		if c < l.Whitened {
			copy(coefficients.Row(c), prior.New("normal", 0, l.Width()).Sample(math.Inf(-1), math.Inf(1), rng))
		} else {
			copy(coefficients.Row(c), own[c-l.Whitened].Draws(rng))
		}
	}
	var level []float64
	if l.Level != nil {
		level = l.Level.Draws(rng)
		drawn[l.Level.Name] = slices.Clone(level)
		for c := 0; c < len(l.Means) && l.centred(); c++ {
			simd.Axpy(drawn[l.Level.Name], -l.Means[c], coefficients.Row(c))
		}
	}
	if l.Back.Rows > 0 {
		coefficients = frame.Product(l.Back, coefficients)
	}
	for j, s := range l.B {
		if drawn[s.Name] = coefficients.Row(j); l.Constant != nil {
			simd.Axpy(drawn[s.Name], l.Constant[j], level)
		}
	}
}

// Defaulted visits each coefficient that has a default prior, with its draws.
func (l *Linear) Defaulted(d Draws, visit func(name string, x []float64)) {
	if l.saved.Intercept && !l.Level.Given() {
		visit(l.Level.Name, d.Column(l.saved.intercept))
	}
	for j, s := range l.B {
		if !s.Given() {
			visit(s.Name, d.Column(l.saved.b+j))
		}
	}
}

// AddLogDefault adds to each draw the log default prior of the level and of the
// whitened coefficients that the data bear on.
func (l *Linear) AddLogDefault(dst []float64, d Draws) {
	level := make([]float64, d.Len)
	if l.saved.Intercept {
		copy(level, d.Column(l.saved.intercept))
	}
	if k := len(l.B); k > 0 {
		b := linalg.Wrap(k, d.Len, d.Values[l.saved.b*d.Len:])
		forth, means := l.Forth(l.design, l.Shares, l.HasLevel())
		if linalg.AddAtx(level, b, means); l.Rank > 0 {
			for white := range slices.Chunk(frame.Product(forth, b).Data, d.Len) {
				simd.Mul(white, white, white)
				simd.Axpy(dst, -0.5/(l.Width()*l.Width()), white)
			}
		}
	}
	if l.Level != nil && !l.Level.Given() {
		student := distuv.StudentsT{Nu: l.Level.Args[0], Mu: l.Level.Args[1], Sigma: l.Level.Args[2]}
		for draw, x := range level {
			dst[draw] += student.LogProb(x)
		}
	}
}

package term

import (
	"math/rand/v2"
	"strconv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

// A Smooth is the penalised part of a spline.
type Smooth struct {
	Name string `json:"name"`
	Size int    `json:"size"`

	first int // the position of its weights
}

// Variables implements [Term].
func (s *Smooth) Variables(at Place, w *Walk) {
	switch w.Stage {
	case Scales:
		w.Add(at.Name("sds", s.Name), "sds"+at.ID)
	case Details:
		s.first = w.Next()
		w.Each(s.Size, func(k int) { w.Add(at.Name("s", s.Name, strconv.Itoa(k+1)), code.Indexed("s"+at.ID, k)) })
	}
}

// Bind implements [Term].
func (s *Smooth) Bind(at Place, rows *formula.Predictor, d Draws) (Adder, error) {
	z := rows.Smooths[at.Number].Z
	if z != nil && z.RawMatrix().Cols != s.Size {
		return nil, ErrShape
	}
	return func(eta []float64, i int) { d.AddProduct(eta, s.first, z.RawRowView(i)) }, nil
}

// Declare implements [Term].
func (s *Smooth) Declare(at Place, rows *formula.Predictor) Writer {
	return smoothWriter{at, rows.Smooths[at.Number], prior.Positive(at.Name("sds", s.Name), at.All("sds"))}
}

type smoothWriter struct {
	at   Place
	rows formula.Smooth
	sd   *prior.Slot
}

func (s smoothWriter) Slots() []*prior.Slot { return []*prior.Slot{s.sd} }

func (s smoothWriter) Defaults(scale Scale) {
	s.sd.FillScale("", defaultWidth*scale.Unit) // a wiggly curve needs a scale far above its own size
	s.sd.Start = scale.Unit / 2
}

func (s smoothWriter) Write(p *code.Program) []string {
	prior.Scalar(p, "sds"+s.at.ID, s.sd, code.Comment(s.rows.Name))
	return nil
}

func (s smoothWriter) Effects() Effects {
	z, sd := linalg.Of(s.rows.Z), "sds"+s.at.ID
	return Effects{Place: s.at, Label: s.rows.Name, Levels: z.Cols, Z: z, Scales: s.Slots(), Name: "s" + s.at.ID, Sizes: []string{sd}, Factor: sd}
}

func (s smoothWriter) Start(start Start) { start.Values["sds"+s.at.ID] = stan.Real(start.Scale(s.sd)) }

func (s smoothWriter) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	drawn[s.sd.Name] = s.sd.Draws(rng)
}

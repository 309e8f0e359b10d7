package term

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
	"github.com/occam-bayes/occam/table"
)

// A hinge is a whole special term: a slope that begins at the least fitted x.
type hinge struct {
	From float64 `json:"from"`

	slope int // position
}

func (h *hinge) Learn(call formula.Special) error {
	h.From = slices.Min(call.Arguments["x"].Values)
	return nil
}

func (h *hinge) Variables(at Place, w *Walk) {
	if w.Stage == Leading {
		h.slope = w.Next()
		w.Add(at.Name("b", "hinge"), "b"+at.ID)
	}
}

func (h *hinge) column(at Place, rows *formula.Predictor) (z []float64) {
	for _, x := range rows.Specials[at.Number].Arguments["x"].Values {
		z = append(z, max(x-h.From, 0))
	}
	return z
}

func (h *hinge) Bind(at Place, rows *formula.Predictor, d Draws) (Adder, error) {
	z := h.column(at, rows)
	return func(eta []float64, i int) { simd.Axpy(eta, z[i], d.Column(h.slope)) }, nil
}

func (h *hinge) Declare(at Place, rows *formula.Predictor) Writer {
	return hingeWriter{at, h.column(at, rows), prior.Free(at.Name("b", "hinge"), at.All("b"))}
}

type hingeWriter struct {
	at Place
	z  []float64
	b  *prior.Slot
}

func (h hingeWriter) Slots() []*prior.Slot { return []*prior.Slot{h.b} }
func (h hingeWriter) Defaults(s Scale)     { h.b.Fill("", "normal", 0, s.Width()/slices.Max(h.z)) }
func (h hingeWriter) Start(s Start)        { s.Values["b"+h.at.ID] = stan.Real(h.b.Within(s.Jitter())) }

func (h hingeWriter) Write(p *code.Program) []string {
	prior.Scalar(p, "b"+h.at.ID, h.b, "")
	return []string{"b" + h.at.ID + " * " + p.Column("x"+h.at.DataID, h.z, "")}
}

func (h hingeWriter) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	drawn[h.b.Name] = h.b.Draws(rng)
}

func rowsOf(text string) *table.Table {
	return reftest.Must(table.Read(strings.NewReader(text), table.Settings{}))
}

func learn(t *testing.T, text string) (*formula.Coding, *formula.Design) {
	t.Helper()
	c, d, err := reftest.Must(formula.Parse(text)).Learn(rowsOf("x,o,g\n1,10,a\n2,20,b\n4,30,a\n7,40,b\n"))
	if err != nil {
		t.Fatal(err)
	}
	return c, d
}

func names(p *Part, limit int) (all []string) {
	w := &Walk{Limit: limit}
	for w.Stage = Leading; w.Stage <= Details; w.Stage++ {
		p.Walk(w)
	}
	for _, v := range w.Variables {
		all = append(all, v.Name)
	}
	return all
}

func TestASavedPartKeepsItsOrder(t *testing.T) {
	const saved = `{"parameter":"sigma","intercept":true,"columns":["x"],"groups":[{"name":"g","effects":["intercept","x"],"levels":1}],"smooths":[{"name":"s(x)","size":1}]}`
	var p Part
	if err := json.Unmarshal([]byte(saved), &p); err != nil {
		t.Fatal(err)
	}
	const want = "[intercept_sigma b_sigma[x] sd_sigma[g:intercept] sd_sigma[g:x] cor_sigma[g:intercept,x] sds_sigma[s(x)] r_sigma[g=:intercept] r_sigma[g=:x] s_sigma[s(x):1]]"
	if got := fmt.Sprint(names(&p, 100)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := string(reftest.Must(json.Marshal(p))); got != saved {
		t.Errorf("saved again as %s", got)
	}
	if p.Groups[0].Levels = math.MaxInt; len(names(&p, 100)) > 110 {
		t.Error("a damaged size was walked")
	}
	if got := (Owner{Response: "u", Parameter: "sigma"}).Name("b", "x"); got != "b_sigma_u[x]" {
		t.Errorf("one of several responses has %s", got)
	}
}

func TestAPartAddsItsTerms(t *testing.T) {
	c, d := learn(t, "~ x + offset(o) + (1 | g)")
	p := reftest.Must(NewPart(Owner{}, &d.Predictor))
	names(&p, 100)
	const n = 4000
	draws := Draws{Len: n}
	for _, x := range []float64{100, 2, 3, 0.5, -0.5} { // intercept, b, sd, r
		draws.Values = append(draws.Values, slices.Repeat([]float64{x}, n)...)
	}
	rows, eta := rowsOf("x,o,g\n3,1,b\n3,1,new\n"), make([]float64, n)
	for _, want := range []struct {
		use      formula.Use
		row      int
		mean, sd float64
	}{{formula.Use{}, 0, 106.5, 0}, {formula.Use{}, 1, 107, 3}, {formula.Use{NoGroups: true}, 0, 107, 0}} {
		reftest.Must(p.Predictor(reftest.Must(c.Design(rows, want.use)), draws))(eta, want.row)
		// The n/2 independent effects estimate their sd with an error of sd/√n.
		if mean, sd := stat.MeanStdDev(eta, nil); math.Abs(mean-want.mean) > 1e-9 || math.Abs(sd-want.sd) > 4*want.sd/math.Sqrt(n) {
			t.Errorf("got %g ± %g, want %+v", mean, sd, want)
		}
	}
	_, other := learn(t, "~ x + o + (1 | g)")
	if _, err := p.Predictor(other, draws); !errors.Is(err, ErrShape) {
		t.Errorf("another formula's rows gave %v", err)
	}
}

func TestASpecialTermIsWrittenSavedAndBound(t *testing.T) {
	specials["hinge"] = func() learner { return new(hinge) }
	defer delete(specials, "hinge")
	design := func(x ...float64) *formula.Design {
		call := formula.Special{Function: "hinge", Arguments: map[string]formula.Argument{"x": {Values: x}}}
		return &formula.Design{Predictor: formula.Predictor{Specials: []formula.Special{call}}}
	}
	fitted := design(3, 5)
	p := reftest.Must(NewPart(Owner{}, &fitted.Predictor))
	sum, program := p.Sum(fitted), code.New([]int{0, 1})
	sum.Unit = 4
	sum.FillDefaults()
	program.Likelihood.Add("target += sum(%s);", sum.Write(program)[0])
	model := reftest.Must(stan.Compile(t.Context(), program.Source("Hinge"), program.Values))
	got, want := reftest.Must(model.NewEvaluator().LogDensity([]float64{5})), 10-0.5-math.Log(5*math.Sqrt(2*math.Pi))
	if math.Abs(got-want) > 1e-12 {
		t.Errorf("the log density is %g, want %g", got, want)
	}

	saved := reftest.Must(json.Marshal(p))
	var revived Part
	if err := json.Unmarshal(saved, &revived); err != nil || !slices.Equal(names(&revived, 9), []string{"b[hinge]"}) {
		t.Fatalf("%s gives %v", saved, err)
	}
	eta := make([]float64, 2)
	reftest.Must(revived.Predictor(design(10), Draws{Len: 2, Values: []float64{1, 2}}))(eta, 0)
	if !floats.Equal(eta, []float64{7, 14}) {
		t.Errorf("a new row has %v, want 7 and 14", eta)
	}
	if delete(specials, "hinge"); json.Unmarshal(saved, new(Part)) == nil {
		t.Error("a term of a later release was ignored")
	}
}

// At a timestamp x, effects with sd x and 1 and a correlation of −√(1 − 1/x²) sum to one of sd 1.
func TestANewLevelKeepsACorrelationNearOne(t *testing.T) {
	const x, n = 4e6, 4000
	c, d := learn(t, "~ 0 + (x | g)")
	p, draws, eta := reftest.Must(NewPart(Owner{}, &d.Predictor)), Draws{Len: n}, make([]float64, n)
	names(&p, 100)
	for _, v := range []float64{x, 1, -math.Sqrt(1 - 1/(x*x)), 0, 0, 0, 0} {
		draws.Values = append(draws.Values, slices.Repeat([]float64{v}, n)...)
	}
	reftest.Must(p.Predictor(reftest.Must(c.Design(rowsOf("x,g\n4e6,new\n"), formula.Use{})), draws))(eta, 0)
	if sd := stat.StdDev(eta, nil); math.Abs(sd-1) > 4/math.Sqrt(n) {
		t.Errorf("the effect has sd %g, want 1", sd)
	}
}

package term

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/prior"
	"github.com/occam-bayes/occam/stan"
)

func init() {
	for name, orders := range map[string][2]int{"ar": {1, 0}, "ma": {0, 1}, "arma": {1, 1}} {
		specials[name] = func() learner { return &Series{P: orders[0], Q: orders[1]} }
	}
	specials["cosy"] = func() learner { return &Series{Form: compound} }
	specials["unstr"] = func() learner { return &Series{Form: unstructured} }
}

// A Series is an autoregression and a moving average of the residuals, which start from 0
// in each group. As a term it has only their coefficients: the model, which knows the response,
// applies it, by [Series.Apply] and [Series.Step].
type Series struct {
	P int `json:"p"`
	Q int `json:"q"`
	// Form, if it is set, gives a series's residuals a covariance in place of that start.
	Form  form     `json:"form,omitempty"`
	Times []string `json:"times,omitempty"` // of an unstructured one
	// Spans has each group's first and last fitted time, if the call names a time.
	// Interval is the time between rows, if that is about even.
	Spans    [][2]float64 `json:"spans,omitempty"`
	Interval float64      `json:"interval,omitempty"`

	// Explosive means that the response grows too fast for a stationary default prior.
	Explosive bool `json:"-"`

	at    Place
	first int // the position of the autoregression's coefficients, and then the others
}

// Series returns the part's series, or nil.
func (p *Part) Series() *Series {
	s, _ := find[*Series](p)
	return s
}

// CheckSeries refuses a series in a part that may have none, and a second one.
func (p *Part) CheckSeries(rows *formula.Predictor, allowed bool) error {
	for n, s := range p.Specials {
		if _, is := s.Term.(*Series); is && !allowed {
			return fmt.Errorf("%s: a model can have one series, of the residuals of its main formula; arma() has both kinds of lag", rows.Specials[n].Name)
		} else if is {
			allowed = false
		}
	}
	return nil
}

// Call returns the series's call in some rows.
func (s *Series) Call(rows *formula.Predictor) formula.Special { return rows.Specials[s.at.Number] }

// Learn implements [learner].
func (s *Series) Learn(call formula.Special) error {
	if s.Form != "" {
		return s.learnTimes(call)
	}
	if s.P, s.Q = int(call.Number("p", float64(s.P))), int(call.Number("q", float64(s.Q))); s.Lags() == 0 {
		return errors.New("it has no lags; leave it out")
	}
	if call.Number("cov", 0) == 1 {
		if s.Lags() > 1 {
			return errors.New("as in brms, cov = TRUE takes one lag of each kind")
		}
		s.Form = stationary
	}
	time, g := call.Arguments["time"], call.Arguments["gr"]
	if time.Text == "" {
		return nil
	}
	s.Spans = make([][2]float64, len(g.Levels))
	var intervals []float64
	group := -1
	for _, i := range call.InTime() {
		span := &s.Spans[g.Index[i]]
		if g.Index[i] != group {
			group, span[0] = g.Index[i], time.Values[i]
		} else {
			intervals = append(intervals, time.Values[i]-span[1])
		}
		span[1] = time.Values[i]
	}
	if slices.Max(intervals) < 1.2*slices.Min(intervals) { // as months are
		s.Interval = stat.Mean(intervals, nil)
	}
	return nil
}

// Skipped returns how many steps lie between two times. After very many the past has faded.
func (s *Series) Skipped(from, to float64) int {
	const most = 1000
	if !(s.Interval > 0) {
		return 0
	}
	return int(min(max(math.Round((to-from)/s.Interval)-1, 0), most))
}

// Resume returns the past of a group's first row in some table, and how many steps ago that
// was. It is the fitted series's if the row comes after that. ends has so many draws of each
// lag of each group.
func (s *Series) Resume(group int, time float64, ends []float64, draws int) (past [][]float64, skipped int) {
	if group >= len(s.Spans) {
		return nil, 0
	}
	span, saved := s.Spans[group], len(ends)/len(s.Spans)/s.Lags()
	if time <= span[1] || saved == 0 {
		return nil, s.Skipped(span[0]-s.Interval, time)
	}
	for k := range s.Lags() {
		past = append(past, make([]float64, draws))
		for d := range draws { // which may have been thinned
			past[k][d] = ends[(group*s.Lags()+k)*saved+d*saved/draws]
		}
	}
	return past, s.Skipped(span[1], time)
}

// Lags is the length of the series's past. Without a Form, that is how many rows back it looks.
func (s *Series) Lags() int {
	if s.Form != "" {
		return 2
	}
	return max(s.P, s.Q)
}

// Variables implements [Term].
func (s *Series) Variables(at Place, w *Walk) {
	if w.Stage == Scales {
		s.at, s.first = at, w.Next()
		w.Each(s.P, func(k int) { w.Add(at.Name("ar", strconv.Itoa(k+1)), code.Indexed("ar"+at.ID, k)) })
		w.Each(s.Q, func(k int) { w.Add(at.Name("ma", strconv.Itoa(k+1)), code.Indexed("ma"+at.ID, k)) })
		s.formVariables(w)
	}
}

// Bind implements [Term].
func (s *Series) Bind(at Place, rows *formula.Predictor, _ Draws) (add Adder, _ error) {
	if s.P < 0 || s.Q < 0 || !slices.Contains([]form{"", stationary, compound, unstructured}, s.Form) ||
		s.Form == unstructured && len(s.Times) != len(rows.Specials[at.Number].Arguments["time"].Levels) || s.Lags() == 0 || s.Spans != nil && len(s.Spans) != len(rows.Specials[at.Number].Arguments["gr"].Levels) {
		return nil, ErrShape
	}
	return add, nil
}

// A Step is what the past of a series says of its next residual, under each draw.
type Step struct {
	Carried []float64 // its mean
	Spread  []float64 // its standard deviation, if the series has a Form; both are then in units of sigma
	// Then returns the past after the residual, which it takes over.
	Then func(residual []float64) [][]float64
}

// Step returns that of a row at some time. An empty past is the start of a series.
func (s *Series) Step(past [][]float64, time float64, d Draws) Step {
	switch s.Form {
	case stationary, compound:
		return s.filter(past, d)
	case unstructured:
		return s.condition(past, int(time), d)
	}
	// The past has the latest first. A row's own is its residual less the moving average's part.
	averaged := make([]float64, d.Len)
	for k, x := range past[:min(s.Q, len(past))] {
		simd.MulAdd(averaged, d.Column(s.first+s.P+k), x, averaged)
	}
	carried := slices.Clone(averaged)
	for k, x := range past[:min(s.P, len(past))] {
		simd.MulAdd(carried, d.Column(s.first+k), x, carried)
	}
	return Step{Carried: carried, Then: func(residual []float64) [][]float64 {
		simd.Axpy(residual, -1, averaged)
		return append([][]float64{residual}, past[:min(len(past), s.Lags()-1)]...)
	}}
}

const carriedFunction = `// What earlier residuals carry into each row. The rows are in_time in that order,
// and each is so many rows into its series.
vector carried(vector residual, vector ar, vector ma, array[] int in_time, array[] int into) {
  vector[rows(residual)] past = residual;
  vector[rows(residual)] total = rep_vector(0, rows(residual));
  for (t in 1:rows(residual)) {
    int n = in_time[t];
    for (k in 1:min(rows(ma), into[t])) total[n] += ma[k] * past[in_time[t - k]];
    past[n] -= total[n];
    for (k in 1:min(rows(ar), into[t])) total[n] += ar[k] * past[in_time[t - k]];
  }
  return total;
}`

// Apply adds the series to a predictor of a response. The program has all the rows, or none.
func (s *Series) Apply(p *code.Program, call formula.Special, predictor, response string) {
	order, group, id := call.InTime()[:len(p.Rows)], call.Arguments["gr"].Index, s.at.ID
	rows, into := make([]int, len(order)), make([]int, len(order))
	for t, i := range order {
		if rows[t] = i + 1; t > 0 && group[i] == group[order[t-1]] {
			into[t] = into[t-1] + 1
		}
	}
	timing := p.Datum("array[N] int<lower=1>", "in_time"+id, stan.Ints(rows), code.Comment(call.Name)) + ", " + p.Datum("array[N] int<lower=0>", "into"+id, stan.Ints(into), "")
	if s.Form != "" {
		p.Predictors.Add("matrix[N, 2] given = %s;", s.given(p, call, fmt.Sprintf("(%s - %s) ./ sigma, %s", response, predictor, timing)))
		p.Predictors.Add("%s += sigma .* given[:, 1];\nvector[N] %s = sigma .* given[:, 2];", predictor, SigmaGiven)
		return
	}
	vector := func(name string, size int) string {
		if size == 0 {
			return "rep_vector(0, 0)"
		}
		return name + id
	}
	p.Define(carriedFunction)
	p.Predictors.Add("%s += carried(%s - %[1]s, %[3]s, %s, %s);", predictor, response, vector("ar", s.P), vector("ma", s.Q), timing)
}

// Declare implements [Term].
func (s *Series) Declare(at Place, _ *formula.Predictor) Writer {
	all := s.formWriters()
	for _, w := range []*lagWriter{{base: "ar", size: s.P, sign: 1, free: &s.Explosive}, {base: "ma", size: s.Q, sign: -1, free: new(bool)}} {
		for k := range w.size {
			w.slots = append(w.slots, prior.Free(at.Name(w.base, strconv.Itoa(k+1)), at.All(w.base)))
			if s.Form == stationary {
				w.slots[k].Lower, w.slots[k].Upper, w.free = -1, 1, new(bool)
			}
		}
		if w.name = w.base + at.ID; w.size > 0 {
			all = append(all, w)
		}
	}
	return all
}

// A lagWriter writes the coefficients of one of the two polynomials. By default their
// partial autocorrelations are uniform, so that the series is stationary and invertible.
type lagWriter struct {
	slots
	base, name string
	size       int
	sign       float64
	free       *bool
}

func (w *lagWriter) partial() bool {
	return !*w.free && !slices.ContainsFunc(w.slots, (*prior.Slot).Given)
}

func (w *lagWriter) Defaults(Scale) {
	for _, s := range w.slots {
		switch s.Reach = 0.2 / float64(w.size); {
		case !w.partial():
			s.Fill("", "normal", 0, 1)
		case w.size == 1:
			s.Fill("", "uniform", -1, 1)
			s.Lower, s.Upper = -1, 1
		default:
			s.Fill("on its partial autocorrelation", "uniform", -1, 1)
			s.Lower, s.Upper = -1, 1
		}
	}
}

// sampled returns the name of the program's parameter.
func (w *lagWriter) sampled() string {
	if w.partial() && w.size > 1 {
		return w.name + "_partial"
	}
	return w.name
}

func (w *lagWriter) Write(p *code.Program) []string {
	if prior.Vector(p, w.sampled(), w.slots, ""); w.sampled() != w.name {
		p.Define(`// The autoregression that has these partial autocorrelations, by Durbin and Levinson's recursion.
vector from_partial(vector partial) {
  vector[rows(partial)] x = partial;
  for (k in 2:rows(x)) x[1:(k - 1)] = x[1:(k - 1)] - partial[k] * reverse(x[1:(k - 1)]);
  return x;
}`)
		p.Transformed.Add("vector[%d] %s = %s;", w.size, w.name, fmt.Sprintf("%g * from_partial(%s)", w.sign, w.sampled()))
	}
	return nil
}

func (w *lagWriter) Start(start Start) {
	start.Values[w.sampled()] = w.near0(start)
}

func (w *lagWriter) DrawPrior(drawn map[string][]float64, rng *rand.Rand) {
	if w.slots.DrawPrior(drawn, rng); w.sampled() == w.name {
		return
	}
	for i := range prior.SampleSize {
		var x []float64
		for k, s := range w.slots {
			partial, before := drawn[s.Name][i], slices.Clone(x)
			for j := range x {
				x[j] -= partial * before[k-1-j]
			}
			x = append(x, partial)
		}
		for k, s := range w.slots {
			drawn[s.Name][i] = w.sign * x[k]
		}
	}
}

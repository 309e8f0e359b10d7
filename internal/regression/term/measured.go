package term

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/regression/code"
)

// measured is the [unknown] of me(). The true values are normal, and those of one unit
// are correlated. A unit is a row, or a level of the calls' grouping.
type measured struct {
	Sets []measuredSet `json:"sets"`
}

// A measuredSet is the calls that have the same units.
type measuredSet struct {
	Names []string `json:"names"` // of the measured columns
	By    string   `json:"by,omitempty"`
	Units int      `json:"units"`
	// Seen is the [Fingerprint] of the fitted measurements. Rows that have it are the fitted units.
	Seen string `json:"seen,omitempty"`

	mean, sd, cor, values int // positions
}

// calls returns the positions of the set's calls.
func (m *measuredSet) calls(s formula.Special) (calls []int) {
	for k, c := range s.Calls {
		if c.Function == "me" && slices.Contains(m.Names, c.Arguments["x"].Text) {
			calls = append(calls, k)
		}
	}
	return calls
}

func (m *measuredSet) fingerprint(s formula.Special) string {
	var columns [][]float64
	for _, call := range m.calls(s) {
		columns = append(columns, s.Calls[call].Column, s.Calls[call].Arguments["sdx"].Values)
	}
	return Fingerprint(columns...)
}

// unit returns that of a row.
func unit(call formula.Special, row int) int {
	if index := call.Arguments["gr"].Index; index != nil {
		return index[row]
	}
	return row
}

func newMeasured(s formula.Special) (*measured, error) {
	const most = 10 // the work grows as the cube
	var m measured
	var names []string
	for _, c := range s.Calls {
		if c.Function != "me" {
			continue
		}
		name, g := c.Arguments["x"].Text, c.Arguments["gr"]
		if slices.Contains(names, name) {
			return nil, fmt.Errorf("%s has one true value, so all its calls of me() must be spelt alike", name)
		} else if names = append(names, name); len(names) > most {
			return nil, fmt.Errorf("the limit is %d columns under me()", most)
		} else if slices.Min(c.Column) == slices.Max(c.Column) {
			return nil, fmt.Errorf("%s does not vary; leave it out", name)
		}
		at := slices.IndexFunc(m.Sets, func(set measuredSet) bool { return set.By == g.Text && !s.Uncorrelated })
		if at < 0 {
			at, m.Sets = len(m.Sets), append(m.Sets, measuredSet{By: g.Text, Units: cmp.Or(len(g.Levels), len(c.Column))})
		}
		m.Sets[at].Names = append(m.Sets[at].Names, name)
	}
	if names == nil {
		return nil, nil
	}
	for n := range m.Sets {
		m.Sets[n].Seen = m.Sets[n].fingerprint(s)
	}
	return &m, nil
}

func setID(at Place, set int) string { return fmt.Sprintf("%s_%d", at.ID, set+1) }

func (m *measured) Variables(at Place, w *Walk) {
	for n := range m.Sets {
		set, id := &m.Sets[n], setID(at, n)
		each := func(base string) (first int) {
			first = w.Next()
			for k, name := range set.Names {
				w.Add(at.Name(base, name), code.Indexed(base+id, k))
			}
			return first
		}
		switch w.Stage {
		case Scales:
			set.mean, set.sd = each("meanme"), each("sdme")
			set.cor = w.Next()
			for k, name := range set.Names {
				w.Each(k, func(j int) { w.Add(at.Name("corme", set.Names[j]+","+name), code.Indexed("corme"+id, j, k)) })
			}
		case Details:
			set.values = w.Next()
			for k, name := range set.Names {
				w.Each(set.Units, func(u int) { w.Add(at.Name("Xme", name, strconv.Itoa(u+1)), code.Indexed("Xme"+id, u, k)) })
			}
		}
	}
}

// A belief is the normal distribution of a unit's true values, under each draw.
type belief struct {
	mean       [][]float64
	covariance [][][]float64
}

// believe returns what a row's measurements alone say of its true values.
func (m *measuredSet) believe(s formula.Special, d Draws, row int) belief {
	size, cor := len(m.Names), m.cor
	b := belief{make([][]float64, size), make([][][]float64, size)}
	for k := range size {
		b.mean[k], b.covariance[k] = slices.Clone(d.Column(m.mean+k)), make([][]float64, size)
		for j := range k + 1 {
			x := make([]float64, d.Len)
			if simd.Mul(x, d.Column(m.sd+j), d.Column(m.sd+k)); j < k {
				simd.Mul(x, x, d.Column(cor))
				cor++
			}
			b.covariance[j][k], b.covariance[k][j] = x, x
		}
	}
	gap := make([]float64, d.Len)
	for k, call := range m.calls(s) {
		c := s.Calls[call]
		simd.Affine(gap, -1, b.mean[k], c.Column[row])
		sd := c.Arguments["sdx"].Values[row]
		b.observe(k, gap, sd*sd)
	}
	return b
}

// observe takes in that value k, with noise of some variance, lies a gap from its mean.
func (b belief) observe(k int, gap []float64, variance float64) {
	with := b.covariance[k]
	for s := range gap {
		total := max(with[k][s]+variance, math.SmallestNonzeroFloat64)
		for i := range with {
			b.mean[i][s] += with[i][s] / total * gap[s]
			for j := 0; j <= i && i != k; j++ {
				if j != k {
					b.covariance[i][j][s] -= with[i][s] / total * with[j][s]
				}
			}
		}
		for i := range with {
			with[i][s] *= variance / total
		}
	}
}

// fresh draws the true values of a unit that was not fitted. Opposite pairs keep the noise out of the mean.
func (m *measuredSet) fresh(s formula.Special, d Draws, row int) [][]float64 {
	b, rng, gap := m.believe(s, d, row), seeded.Rand(d.Seed, uint64(m.values)), make([]float64, d.Len)
	for k := range m.Names {
		z := 0.0
		for i := range gap {
			if z = -z; i%2 == 0 {
				z = rng.NormFloat64()
			}
			gap[i] = z * math.Sqrt(max(b.covariance[k][k][i], 0))
		}
		b.observe(k, gap, 0)
	}
	return b.mean
}

func (m *measured) bind(s formula.Special, d Draws) (truth, error) {
	of := map[int]func(row int) []float64{}
	for n := range m.Sets {
		set := &m.Sets[n]
		calls, latest, drawn := set.calls(s), -1, [][]float64(nil)
		if len(calls) != len(set.Names) || set.Units < 1 {
			return nil, ErrShape
		}
		fitted := s.Fitted || set.By == "" && set.Seen == set.fingerprint(s)
		for k, call := range calls {
			of[call] = func(row int) []float64 {
				u := unit(s.Calls[call], row)
				if s.AsTrue {
					return slices.Repeat(s.Calls[call].Column[row:row+1], d.Len)
				} else if u < set.Units && (fitted || u < len(s.Calls[call].Arguments["gr"].Levels)) {
					return d.Column(set.values + k*set.Units + u)
				} else if u != latest {
					latest, drawn = u, set.fresh(s, d, row)
				}
				return drawn[k]
			}
		}
	}
	for k, c := range s.Calls {
		if c.Function == "me" && of[k] == nil {
			return nil, ErrShape
		}
	}
	return func(_, call, row int) []float64 { return of[call](row) }, nil
}

// Measured returns the names of the columns that the part has under me().
func (p *Part) Measured() (names []string) {
	if t, _ := find[*products](p); t != nil && t.Measured != nil {
		for _, set := range t.Measured.Sets {
			names = append(names, set.Names...)
		}
	}
	return names
}

// Latent returns what gives, under each draw, how far a fitted row's own true values move
// the part, and the variance of that if only its measurements were known. It is nil if the rows
// have none, or the part is not linear in them.
func (p *Part) Latent(design *formula.Design, d Draws) func(row int) (shift, variance []float64) {
	t, n := find[*products](p)
	if t == nil || t.Measured == nil || p.Bent() {
		return nil
	}
	at := slices.IndexFunc(t.Measured.Sets, func(set measuredSet) bool { return set.By == "" })
	if at < 0 {
		return nil
	}
	s, set := p.Of(design).Specials[n], &t.Measured.Sets[at]
	own := set.calls(s)
	for _, product := range s.Products {
		if len(slices.DeleteFunc(slices.Clone(product.Calls), func(call int) bool { return !slices.Contains(own, call) })) > 1 {
			return nil
		}
	}
	return func(row int) (shift, variance []float64) {
		truths, _ := t.truths(s, d) // of the fitted rows
		slopes, x := Draws{Len: d.Len, Values: make([]float64, len(own)*d.Len)}, make([]float64, d.Len)
		for k, product := range s.Products {
			member := -1
			simd.Affine(x, product.Rest[row], d.Column(t.b[k]), 0)
			for _, call := range product.Calls {
				if j := slices.Index(own, call); j >= 0 {
					member = j
				} else {
					simd.Mul(x, x, truths[kindOf(s.Calls[call])](k, call, row))
				}
			}
			if member >= 0 {
				simd.Axpy(slopes.Column(member), 1, x)
			}
		}
		b := set.believe(s, d, row)
		shift, variance = make([]float64, d.Len), make([]float64, d.Len)
		for k := range own {
			simd.AddScaled(x, d.Column(set.values+k*set.Units+row), -1, b.mean[k])
			simd.MulAdd(shift, x, slopes.Column(k), shift)
			for j := range own {
				simd.Mul(x, slopes.Column(j), slopes.Column(k))
				simd.MulAdd(variance, x, b.covariance[j][k], variance)
			}
		}
		return shift, variance
	}
}

package anatomy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/check"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

// A kernel is a user's density of data, as its integral shows it to be.
type kernel struct {
	shift float64   // the constant that it lacks, for each variate
	atoms []float64 // the real values that have a probability, as 0 has in a hurdle model
}

// A support is a range on which a user's density may be meant.
type support struct {
	from, to float64
	atoms    []float64
}

var (
	realSupports = []support{{-farthest, farthest, nil}, {0, farthest, nil}, {0, 1, nil}, {-math.Pi, math.Pi, nil}, {0, 2 * math.Pi, nil},
		{0, farthest, []float64{0}}, {0, 1, []float64{0}}, {0, 1, []float64{1}}, {0, 1, []float64{0, 1}}}
	wholeSupports = []support{{0, maxCount, nil}, {1, maxCount, nil}, {0, 1, nil}, {-maxCount / 10, maxCount, nil}}
)

const (
	maxCount       = 100_000    // that a mass function is summed to
	maxKernelSteps = 20_000_000 // of all the calls that check a program's densities
)

// verifyKernels integrates each user's density of data over its variate, for a
// few rows and a few values of the parameters.
func (a *Anatomy) verifyKernels(v *verdict) error {
	var calls []*check.Call
	uses, count, mixed := map[*check.Call][]*trace.Use{}, map[*check.Call]float64{}, map[*check.Call]bool{}
	for _, at := range a.atoms {
		for _, u := range at.densities() {
			if at.class != likelihood || u.Call.User == nil || u.Args[0].Len() == 0 {
				continue
			}
			if uses[u.Call] == nil {
				calls = append(calls, u.Call)
			}
			uses[u.Call], mixed[u.Call] = append(uses[u.Call], u), mixed[u.Call] || at.use == nil
			count[u.Call] += at.weight * float64(u.Args[0].Len())
		}
	}
	caller := a.bound.NewCaller()
	for _, call := range calls {
		k, err := a.integrateKernel(caller, uses[call], count[call])
		if err == nil && k.shift != 0 && mixed[call] {
			err = fmt.Errorf("integrates to %.4g, not 1", math.Exp(-k.shift))
		}
		if err != nil {
			return fmt.Errorf("%s in %s %w; give it all its constants, or use a built-in distribution", call.Name, where(&call.Span), err)
		}
		if v.kernels[call] = k; k.shift != 0 {
			v.correction += count[call] * k.shift
			v.notes = append(v.notes, fmt.Sprintf("%s integrates to %.4g, so occam divides it by that for the evidence, and for each row that it can tell apart", call.Name, math.Exp(-k.shift)))
		}
	}
	return nil
}

// unlike returns the first and last of some calls, and one for each set of known numbers among their scalar arguments.
func unlike(uses []*trace.Use) (some []*trace.Use) {
	seen := map[uint64]bool{}
	for i, u := range uses {
		var h uint64
		for _, arg := range u.Args[1:] {
			if arg.IsScalar() && arg.X.IsConst() {
				h = graph.Mix(h, math.Float64bits(arg.X.Float()))
			}
		}
		if !seen[h] || i == len(uses)-1 {
			seen[h], some = true, append(some, u)
		}
	}
	return some
}

// A section is a user's density as a function of one variate, and the datum that it was called with.
type section struct {
	f     func(y float64) float64
	datum float64
}

func (a *Anatomy) integrateKernel(caller *trace.Caller, uses []*trace.Use, count float64) (kernel, error) {
	var sections []section
	for i, u := range spread(unlike(uses), 6) {
		points := a.probes()
		if i > 0 {
			points = points[i%len(points):][:1]
		}
		for _, x := range points {
			some := a.sections(caller, u, x)
			if some == nil {
				return kernel{}, errors.New("is not a sum of one density for each number, so occam cannot check that it integrates to 1")
			}
			sections = append(sections, some...)
		}
	}
	least, most := math.Inf(1), math.Inf(-1)
	for _, u := range uses {
		for _, y := range u.Args[0].Vals() {
			least, most = min(least, y.Float()), max(most, y.Float())
		}
	}
	supports, whole := realSupports, isMass(uses[0])
	if whole {
		supports = wholeSupports
	}
	tolerance := max(1e-6, 0.01/count)
	var constants []float64
	for _, s := range supports {
		if least < s.from || most > s.to {
			continue
		}
		first, steady := 0.0, true
		for i := 0; i < len(sections) && steady; i++ {
			mass := s.logMass(sections[i], whole, most)
			if i == 0 {
				first = mass
			}
			steady = math.Abs(mass-first) < min(tolerance, 1e-4)
		}
		switch {
		case caller.Steps > maxKernelSteps:
			return kernel{}, errors.New("is too costly for occam to check that it integrates to 1")
		case steady && math.Abs(first) < tolerance:
			return kernel{atoms: s.atoms}, nil
		case steady && s.atoms == nil:
			constants = append(constants, first)
		}
	}
	switch {
	case constants == nil:
		return kernel{}, errors.New("does not integrate to 1 over the data, nor to any one constant")
	case slices.Max(constants)-slices.Min(constants) > tolerance:
		return kernel{}, errors.New("does not integrate to 1, and the range that it is meant for is unclear")
	}
	return kernel{shift: -constants[0]}, nil
}

// logMass sums or integrates a section, whose data go up to most.
func (s support) logMass(of section, whole bool, most float64) float64 {
	if !whole {
		logs := []float64{logIntegral(func(y float64) float64 {
			if slices.Contains(s.atoms, y) {
				return math.Inf(-1)
			}
			return of.f(y)
		}, s.from, s.to, farthest/1000, []float64{of.datum})}
		for _, y := range s.atoms {
			logs = append(logs, of.f(y))
		}
		return floats.LogSumExp(logs)
	}
	total, idle := math.Inf(-1), 0
	for y := s.from; y <= s.to && idle < 50; y++ {
		term := of.f(y)
		if term > math.Inf(-1) {
			total = floats.LogSumExp([]float64{total, term})
		}
		if idle++; y <= most || term > total-30 {
			idle = 0
		}
	}
	if idle < 50 && s.to == maxCount {
		return math.Inf(1)
	}
	return total
}

// sections returns a call at a point as functions of single variates: one, or
// a few of many. It returns nil if the call is not the sum of such functions.
func (a *Anatomy) sections(caller *trace.Caller, u *trace.Use, x []float64) (sections []section) {
	outputs := []graph.Val{u.Value}
	for i, arg := range u.Args {
		if arg.Kind == value.Tuple || u.Call.Args[i].Info().Type.Kind == value.Tuple {
			return nil
		}
		outputs = append(outputs, arg.Vals()...)
	}
	known := graph.Consts(a.evaluate([][]float64{x}, outputs...)[0])
	whole, args := known[0].Float(), slices.Clone(u.Args)
	known = known[1:]
	for i, arg := range args {
		if arg.IsScalar() {
			args[i].X = known[0]
		} else {
			args[i] = value.Of(arg.Kind, known[:arg.Len()], arg.Shape...)
		}
		known = known[arg.Len():]
	}
	y := args[0]
	if !y.IsScalar() && len(y.Shape) != 1 {
		return nil
	}
	sum := 0.0
	for k := range y.Len() {
		row := slices.Clone(args)
		for i, arg := range args {
			if !y.IsScalar() && !arg.IsScalar() && slices.Equal(arg.Shape, y.Shape) {
				row[i] = value.Of(arg.Kind, []graph.Val{arg.Data[k]}, 1)
			}
		}
		s := section{datum: y.At(k).Float(), f: func(at float64) float64 {
			if caller.Steps > maxKernelSteps {
				return math.Inf(-1)
			}
			if row[0].X = graph.Const(at); !y.IsScalar() {
				row[0].Data[0] = graph.Const(at)
			}
			logp, err := caller.Call(u.Call.User, row)
			if err != nil || logp != logp {
				return math.Inf(-1)
			}
			return logp
		}}
		sections, sum = append(sections, s), sum+s.f(s.datum)
	}
	if !y.IsScalar() && !near(sum, whole) {
		return nil
	}
	return spread(sections, 3)
}

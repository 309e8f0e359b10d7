package formula

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/expr"
	"github.com/occam-bayes/occam/internal/base/subset"
)

const (
	defaultBasis = 20
	maxBasis     = 100
	openBases    = "tp ts cr cs ps bs" // mgcv's that are no cycle
)

func init() {
	specials["s"] = special{parameters: "x z? k? by? bs? knots?", curves: (*coder).smooth, spans: true}
}

// A basis is a sort of smooth, as some unpenalised columns and some penalised blocks.
type basis struct {
	lines, blocks  []string // what their names add to the smooth's
	size, distinct int      // the numbers that it learns, and the least distinct values that each column needs
	learn          func(x [][]float64, counts []float64) []float64
	code           func(learnt []float64, x [][]float64) (lines [][]float64, blocks []*mat.Dense)
}

// smooth codes s(x), s(x, z) and their cyclic form.
func (e *coder) smooth(n *expr.Node, args []*expr.Node) ([]column, []Smooth, error) {
	of, k, by, kind := args[:1], args[2], args[3], "tp"
	if z := args[1]; z != nil && z.Kind != expr.Number {
		of = args[:2]
	} else if z != nil { // s(x, 10, g)
		k, by = z, cmp.Or(by, k)
	}
	if args[4] != nil {
		kind = args[4].Text
	}
	if err := checkTwoColumns(n, k); err != nil {
		return nil, nil, err
	}
	size, err := whole(n, k, "k, the size of the basis,", defaultBasis+10*(len(of)-1), 4, maxBasis)
	cyclic := kind == "cc" || kind == "cp"
	switch {
	case err != nil:
		return nil, nil, err
	case !cyclic && !among(kind, openBases):
		return nil, nil, fmt.Errorf(`%s: bs is "tp", "cr" or "ps", which are alike here, or "cc" for a cycle; for the effects of groups write (1 | g), and for a curve in each s(x, by = g)`, n)
	case !cyclic && args[5] != nil || cyclic && len(of) > 1:
		return nil, nil, fmt.Errorf(`%s: a cycle is of one column, and only it takes knots, as in s(hour, bs = "cc", knots = c(0, 24))`, n)
	case len(of) > 1:
		return e.curves(n, of, by, thinPlate(size))
	case !cyclic:
		return e.curves(n, of, by, pSpline(size))
	}
	var ends []float64
	if args[5] != nil {
		if ends, _ = constantList(args[5]); len(ends) != 2 || !(ends[0] < ends[1]) {
			return nil, nil, fmt.Errorf("%s: knots gives where a cycle starts and ends, as in c(0, 24)", n)
		}
	}
	return e.curves(n, of, by, cycle(size, ends))
}

// checkTwoColumns refuses a third column, which would stand in the place of k.
func checkTwoColumns(n, k *expr.Node) error {
	if k != nil && k.Key == "" && k.Kind == expr.Name {
		return fmt.Errorf("%s: a smooth is of at most two columns; for more, write gp() with k", n)
	}
	return nil
}

// curves codes a basis of some columns: once, for each level of a factor by, or times a number by.
func (e *coder) curves(n *expr.Node, of []*expr.Node, by *expr.Node, b basis) (lines []column, curves []Smooth, err error) {
	x, names := make([][]float64, len(of)), make([]string, len(of))
	for j, arg := range of {
		if x[j], err = e.finite(arg); err != nil {
			return nil, nil, err
		}
		names[j] = arg.String()
	}
	parts, varying := []column{{name: n.Text + "(" + strings.Join(names, ",") + ")"}}, false
	if by != nil {
		v, err := e.term(by)
		if err != nil {
			return nil, nil, err
		} else if v.wide {
			return nil, nil, errWide(by)
		}
		name := parts[0].name
		parts, varying = v.expand(false), v.levels == nil
		for i := range parts {
			parts[i].name = name + ":" + parts[i].name
		}
	}
	if err := checkCells(len(x[0]), int(math.Sqrt(float64(b.size)))*len(parts)); err != nil {
		return nil, nil, err
	}
	for _, part := range parts {
		times := part.compute(make([]float64, len(x[0])), 0)
		kept, err := e.recallNumbers(n.String()+" "+part.name, b.size, func() ([]float64, error) { return e.learnBasis(part.name, b, x, times) })
		if err != nil {
			return nil, nil, err
		}
		straight, blocks := make([][]float64, len(b.lines)), make([]*mat.Dense, len(b.blocks))
		if len(times) > 0 {
			straight, blocks = b.code(kept, x)
		}
		if varying { // a curve's own level is then the number's coefficient
			lines = append(lines, column{name: part.name + ":mean", pieces: []piece{{values: times}}})
			unit, err := e.recallNumbers(n.String()+" size", 1, func() ([]float64, error) {
				counts, err := e.counts()
				return []float64{math.Sqrt(stat.MomentAbout(2, times, 0, counts))}, err
			})
			if err != nil {
				return nil, nil, err
			}
			for _, z := range blocks {
				if z != nil {
					z.Scale(1/unit[0], z)
				}
			}
		}
		for j, line := range straight {
			lines = append(lines, column{name: part.name + b.lines[j], pieces: []piece{{values: floats.MulTo(make([]float64, len(times)), line, times)}}})
		}
		for j, z := range blocks {
			for i, factor := range times {
				floats.Scale(factor, z.RawRowView(i))
			}
			curves = append(curves, Smooth{part.name + b.blocks[j], z})
		}
	}
	return lines, curves, nil
}

// learnBasis learns from the rows in which a curve counts.
func (e *coder) learnBasis(name string, b basis, x [][]float64, times []float64) ([]float64, error) {
	counts, err := e.counts()
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(subset.Sequence(len(times)), func(i int) bool { return times[i] == 0 || counts[i] == 0 })
	own := make([][]float64, len(x))
	for j := range x {
		if own[j] = subset.Pick(x[j], rows); countDistinct(own[j], b.distinct) < b.distinct {
			return nil, fmt.Errorf("%s needs at least %d distinct values, and has %d; use a straight line or factor()", name, b.distinct, countDistinct(own[j], b.distinct))
		}
	}
	counts = subset.Pick(counts, rows)
	floats.Scale(float64(len(rows))/floats.Sum(counts), counts) // gonum takes 1 from their sum
	return b.learn(own, counts), nil
}

// counts returns the observations that each row stands for, so that a spline is
// the same whether they are counted or written out.
func (e *coder) counts() ([]float64, error) {
	counts := e.repeat(1)
	for _, name := range []string{"weights", "trials"} {
		if n := e.coding.formula.additions[name]; n != nil {
			factor, err := e.finite(n)
			if err != nil {
				return nil, err
			}
			floats.Mul(counts, factor)
		}
	}
	return counts, nil
}

package formula

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// The most distinct points of an exact Gaussian process, and basis functions of an approximate one.
const maxPoints, maxWaves = 300, 2000

const processColumns = "x x2? x3? x4? x5? x6? x7? x8?"

func init() {
	specials["gp"] = special{parameters: processColumns + " by? k? cov? iso? gr? cmc? scale? c?", positional: len(parameterNames(processColumns)),
		settings: "k cov iso gr cmc scale c", spans: true, finish: (*coder).processes}
}

// Coordinates returns the columns of a Gaussian process, which are centred and scaled.
func (s Special) Coordinates() (columns []Argument) {
	for _, name := range parameterNames(processColumns) {
		if a, given := s.Arguments[name]; given {
			columns = append(columns, a)
		}
	}
	return columns
}

// Point returns a row's coordinates.
func Point(columns []Argument, row int) []float64 {
	x := make([]float64, len(columns))
	for j, c := range columns {
		x[j] = c.Values[row]
	}
	return x
}

// Points returns the distinct coordinates, in order, of the rows that a Gaussian process enters.
func (s Special) Points() (points [][]float64) {
	columns := s.Coordinates()
	for i, by := range s.Arguments["by"].Values {
		if by != 0 {
			points = append(points, Point(columns, i))
		}
	}
	slices.SortFunc(points, slices.Compare)
	return slices.CompactFunc(points, slices.Equal)
}

// processes returns a Gaussian process for each level of by, or the one. In each, by is its multiplier.
func (e *coder) processes(s Special) (all []Special, err error) {
	err = cmp.Or(s.checkNumbers(parameterNames(processColumns)...), s.checkWhole(1, maxWaves, "k"), s.checkWhole(0, 1, "iso", "gr", "cmc", "scale"))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, c := range s.Coordinates() {
		names = append(names, c.Text)
	}
	if size := math.Pow(s.Number("k", 1), float64(len(names))); size > maxWaves {
		return nil, fmt.Errorf("k for each of %d columns makes %g basis functions, and the limit is %d", len(names), size, maxWaves)
	} else if !(s.Number("c", 1) > 0.5) {
		return nil, errors.New("c must be one number above 0.5, such as 1.25")
	}
	by := s.Arguments["by"]
	multipliers := []column{{pieces: []piece{{values: e.repeat(1)}}}}
	if by.Levels != nil {
		multipliers = variable{name: by.Text, levels: by.Levels, index: by.Index}.expand(s.Number("cmc", 1) == 0)
	} else if by.Text != "" {
		multipliers = []column{{name: by.Text, pieces: []piece{{values: by.Values}}}}
	}
	for _, m := range multipliers {
		one := s
		one.Name = strings.TrimSuffix(s.Function+"("+strings.Join(names, ",")+"):"+m.name, ":")
		one.Arguments = map[string]Argument{"by": {Values: m.compute(make([]float64, e.table.Len()), 0)}}
		for name, a := range s.Arguments {
			if name != "by" {
				one.Arguments[name] = a
			}
		}
		if err := e.standardise(&one, s.Name+m.name); err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

// standardise centres the coordinates, and scales their greatest distance to 1. It learns how
// far an approximation reaches from 0, that distance, and the centres.
func (e *coder) standardise(s *Special, key string) (err error) {
	if s.Learnt, err = e.recallNumbers(key, 2+len(s.Coordinates()), s.learnProcess); err != nil {
		return err
	}
	reach, size, centres := s.Learnt[0], s.Learnt[1], s.Learnt[2:]
	for _, name := range parameterNames(processColumns) {
		a, given := s.Arguments[name]
		if !given {
			continue
		}
		x := make([]float64, len(a.Values))
		for i, v := range a.Values {
			if x[i] = (v - centres[0]) / size; s.Number("k", 0) > 0 && math.Abs(x[i]) >= reach && s.Arguments["by"].Values[i] != 0 {
				return fmt.Errorf("%s is %g at %s, and the approximation holds only from %g to %g; fit with a larger c, or without k",
					a.Text, v, e.table.Where(i), centres[0]-reach*size, centres[0]+reach*size)
			}
		}
		a.Values, centres = x, centres[1:]
		s.Arguments[name] = a
	}
	return nil
}

func (s Special) learnProcess() ([]float64, error) {
	points := s.Points()
	if len(points) < 2 {
		return nil, fmt.Errorf("%s has under two distinct points; leave it out", s.Name)
	} else if len(points) > maxPoints && s.Number("k", 0) == 0 {
		return nil, fmt.Errorf("it has %d distinct points, and the limit of an exact process is %d; approximate it by k basis functions, as in gp(x, k = 30)", len(points), maxPoints)
	}
	centres, size := make([]float64, len(points[0])), 1.0
	for j := range centres {
		x := make([]float64, len(points))
		for i, p := range points {
			x[i] = p[j]
		}
		centres[j] = stat.Mean(x, nil)
	}
	if s.Number("scale", 1) == 1 {
		size = Diameter(points)
	}
	low, high := 0.0, 0.0
	for _, p := range points {
		for j, x := range p {
			low, high = min(low, x-centres[j]), max(high, x-centres[j])
		}
	}
	return append([]float64{s.Number("c", 1.25) * max(1, (high-low)/size), size}, centres...), nil
}

// Diameter returns the greatest distance between two of some points.
func Diameter(points [][]float64) (most float64) {
	type far struct {
		point    []float64
		distance float64 // from the centre
	}
	centre, all := make([]float64, len(points[0])), make([]far, len(points))
	for _, p := range points {
		floats.AddScaled(centre, 1/float64(len(points)), p)
	}
	for i, p := range points {
		all[i] = far{p, floats.Distance(p, centre, 2)}
	}
	slices.SortFunc(all, func(a, b far) int { return cmp.Compare(b.distance, a.distance) })
	for i, a := range all {
		for _, b := range all[:i] {
			if a.distance+b.distance <= most { // and so are all nearer ones
				break
			}
			most = max(most, floats.Distance(a.point, b.point, 2))
		}
	}
	return most
}

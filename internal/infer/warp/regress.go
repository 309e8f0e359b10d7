package warp

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/internal/num/linalg"
	"github.com/occam-bayes/occam/internal/num/simd"
)

// fit returns the funnel on a basis that agrees best with a survey, which it spoils, or nil.
func (t fitter) fit(s *survey, b basis, noise float64) *funnel {
	dim, n := len(t.centre), len(s.weights)
	d, offsets := newDesign(b, s.means, noise), s.means.Transposed()
	for _, j := range t.order {
		simd.Affine(offsets.Row(j), 1, offsets.Row(j), -t.centre[j])
	}
	for i, weight := range s.weights {
		if weight == 0 {
			s.blank(i, offsets)
		}
	}
	if !d.weigh(b.size(), s.weights) {
		return nil
	}
	f := &funnel{basis: b, centre: slices.Clone(t.centre)}
	for _, h := range t.hubs {
		f.centre[h.at] = 0
	}
	places := t.wire(f, s)
	scales, means := linalg.New(dim, b.size()), linalg.New(dim+len(f.child), len(b.terms))
	y, scratch, precision := make([]float64, n), make([]float64, n), make([]float64, n)
	usual := make([]float64, dim) // precision
	for _, j := range t.order {
		simd.Log(y, s.diagonal.Row(j))
		usual[j] = math.Exp(simd.Dot(y, s.weights) / simd.Sum(s.weights))
		simd.Affine(y, -0.5, y, 0)
		d.regress(scales.Row(j), y)
	}
	for _, j := range t.order {
		// An error in a mean matters as the scale is small.
		const heaviest = 1e6
		for i, v := range s.diagonal.Row(j) {
			precision[i] = min(s.weights[i]*v/usual[j], heaviest)
		}
		if !d.weigh(len(b.terms), precision) {
			return nil
		}
		copy(y, offsets.Row(j))
		for k, e := range s.later[j] {
			link := means.Row(dim + places[j][k])
			d.regress(link, e.values)
			d.subtract(y, link, offsets.Row(e.with), scratch)
		}
		d.regress(means.Row(j), y)
	}
	if !finite.All(scales.Data) || !finite.All(means.Data) {
		return nil
	}
	f.scales, f.means = inLines(scales), inLines(means)
	return f
}

// blank replaces the numbers of a point, which may not be finite, by harmless ones.
func (s *survey) blank(i int, offsets linalg.Matrix) {
	for _, j := range s.order {
		s.diagonal.Set(j, i, 1)
		offsets.Set(j, i, 0)
		for _, e := range s.later[j] {
			e.values[i] = 0
		}
	}
}

// wire drops all but the strongest links of a survey, and gives those to a funnel. It
// returns the place there of each that is left. The sampler's metric makes up for the rest.
func (t fitter) wire(f *funnel, s *survey) (places [][]int) {
	type link struct {
		child    int
		entry    entry
		strength float64
	}
	const faint = 0.01
	var links []link
	for _, j := range t.order {
		for _, e := range s.later[j] {
			// The strength is how far a parent's sd moves the child, in the child's sd.
			sum := 0.0
			for i, v := range e.values {
				sum += s.weights[i] * v * v * s.diagonal.At(j, i)
			}
			if strength := t.sd[e.with] * math.Sqrt(sum/simd.Sum(s.weights)); strength > faint {
				links = append(links, link{j, e, strength})
			}
		}
		s.later[j] = s.later[j][:0]
	}
	if most := 300 + 4*len(t.order); len(links) > most {
		slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(b.strength, a.strength) })
		links = links[:most]
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(t.rank[b.entry.with], t.rank[a.entry.with]) })
	places = make([][]int, len(t.centre))
	for i, l := range links {
		if i == 0 || l.entry.with != links[i-1].entry.with {
			f.parents = append(f.parents, parent{at: l.entry.with, from: i})
		}
		f.parents[len(f.parents)-1].to = i + 1
		f.child = append(f.child, int32(l.child))
		s.later[l.child], places[l.child] = append(s.later[l.child], l.entry), append(places[l.child], i)
	}
	return places
}

// inLines returns aᵀ with each row at the start of a line of the cache, where it loads fastest.
func inLines(a linalg.Matrix) linalg.Matrix {
	const line = 8
	t := linalg.New(a.Cols, (a.Rows+line-1)/line*line).Slice(0, a.Cols, 0, a.Rows)
	linalg.Transpose(t, a)
	return t
}

package graph

import (
	"math"
	"slices"
)

const (
	minSquares = 3  // the fewest squares with one scale that are taken together
	minFactor  = 8  // the fewest products whose common factor is taken out
	minReduce  = 16 // the fewest terms of a fused sum
)

// A summer rewrites long sums, such as a log likelihood, so that they cost less.
// It touches only terms that nothing else uses.
type summer struct {
	*dag
	uses []int32
	list termList
}

func (g *dag) rewriteSums() {
	order, uses := g.live()
	s := summer{dag: g, uses: uses}
	for _, id := range order {
		if n := g.nodes[id]; n.op != opLinear || n.end-n.start < minSquares || !s.isPromising(id) {
			continue
		}
		terms := make([]term, len(g.operands(id)))
		for i, x := range g.operands(id) {
			terms[i] = term{x, g.weights(id)[i]}
		}
		c, terms := s.rewrite(terms)
		g.nodes[id] = g.stageTerms(opLinear, 0, g.nodes[id].c+c, terms)
	}
}

// isPromising cheaply passes over the many sums that are linear predictors.
func (s *summer) isPromising(id int32) bool {
	n := 0
	for _, x := range s.operands(id) {
		if s.isSole(x) && s.nodes[x].op != opInput {
			n++
		}
	}
	return n >= minSquares
}

// isSole reports whether a node has one use, as those that the summer makes have.
func (s *summer) isSole(id int32) bool { return int(id) >= len(s.uses) || s.uses[id] == 1 }

// rewrite returns a constant and terms with the same sum, overwriting terms.
func (s *summer) rewrite(terms []term) (float64, []term) {
	c, terms := s.reduceSquares(s.takeOutFactors(terms))
	return c, s.fuse(terms)
}

// A family is the terms of a sum that share a factor, without it.
type family struct {
	factor int32 // or none
	terms  []term
}

const none = -1

// families groups the products among terms by the operand that more of them
// share, where at least least do. The first family has all the other terms.
func (s *summer) families(terms []term, least int32) []family {
	isProduct := func(t term) bool { return s.nodes[t.node].op == opMul && !s.isSquare(t.node) && s.isSole(t.node) }
	s.readyCount()
	var counted []int32
	for _, t := range terms {
		if isProduct(t) {
			for _, x := range s.operands(t.node) {
				counted = append(grow(counted, 1), x)
				s.count[x]++
			}
		}
	}
	defer s.unmark(counted)

	// The first family is never ahead of the reading, so it reuses the memory.
	all, place := []family{{none, terms[:0]}}, map[int32]int{}
	for _, t := range terms {
		at := 0
		if isProduct(t) {
			rest, factor := s.operands(t.node)[0], s.operands(t.node)[1]
			if s.count[rest] > s.count[factor] {
				rest, factor = factor, rest
			}
			if s.count[factor] >= least {
				if place[factor] == 0 {
					place[factor], all = len(all), append(all, family{factor, make([]term, 0, s.count[factor])})
				}
				at, t.node = place[factor], rest
			}
		}
		all[at].terms = append(all[at].terms, t)
	}
	return all
}

// takeOutFactors turns Σ w·a·xᵢ into a·Σ w·xᵢ.
func (s *summer) takeOutFactors(terms []term) []term {
	all := s.families(terms, minFactor)
	terms = all[0].terms
	for _, f := range all[1:] {
		var c float64
		for _, t := range f.terms {
			if s.nodes[t.node].op != opLinear || !s.isSole(t.node) {
				s.list.add(t)
				continue
			}
			c += t.coef * s.nodes[t.node].c
			for i, x := range s.operands(t.node) {
				s.list.add(term{x, t.coef * s.weights(t.node)[i]})
			}
		}
		more, inner := s.rewrite(slices.Clone(s.list.take()))
		sum := s.linear(c+more, inner)
		terms = append(terms, term{s.mul(f.factor, sum.node), sum.coef})
	}
	return terms
}

// reduceSquares turns Σ w·(a·xᵢ)² into a²·Σ w·xᵢ², and then shortens that sum.
func (s *summer) reduceSquares(terms []term) (c float64, rest []term) {
	bases := terms[:0]
	for _, t := range terms {
		if s.isSquare(t.node) && s.isSole(t.node) && isScale(Const(t.coef)) {
			bases = append(bases, term{s.operands(t.node)[0], t.coef})
		} else {
			rest = append(rest, t)
		}
	}
	for _, f := range s.families(bases, minSquares) {
		more, squares := s.sumSquares(f.terms)
		if f.factor == none {
			c, rest = more, append(rest, squares...)
		} else {
			sum := s.linear(more, squares)
			rest = append(rest, term{s.mul(s.mul(f.factor, f.factor), sum.node), sum.coef})
		}
	}
	return c, rest
}

// sumSquares returns a constant and terms that add up to Σ coef·node².
func (s *summer) sumSquares(rows []term) (c float64, terms []term) {
	for _, sign := range []float64{-1, 1} {
		var like []term
		for _, t := range rows {
			if t.coef*sign > 0 {
				like = append(grow(like, 1), t)
			}
		}
		if fewer, residual, ok := s.triangularise(like); ok {
			c, like = c+sign*residual, like[:0]
			for _, row := range fewer {
				like = append(like, term{row.node, sign * row.coef * row.coef})
			}
		}
		for _, group := range byWeight(like) {
			if len(group) < minBatch {
				for _, t := range group {
					terms = append(terms, term{s.mul(t.node, t.node), t.coef})
				}
				continue
			}
			pairs := make([]int32, 0, 2*len(group))
			for _, t := range group {
				pairs = append(pairs, t.node, t.node)
			}
			terms = append(terms, term{s.intern(s.stage(opDot, 0, pairs...)), group[0].coef})
		}
	}
	return c, terms
}

// byWeight groups terms by their weight, in order of appearance.
func byWeight(terms []term) (groups [][]term) {
	place := map[float64]int{}
	for _, t := range terms {
		at, ok := place[t.coef]
		if !ok {
			at, groups = len(groups), append(groups, nil)
			place[t.coef] = at
		}
		groups[at] = append(groups[at], t)
	}
	return groups
}

// fuse turns Σ w·f(aᵢ·xᵢ) into nodes that need no value of f but their sum.
func (s *summer) fuse(terms []term) (rest []term) {
	byFunc := make([][]term, len(s.funcs))
	for _, t := range terms {
		if f := s.function(t.node); f != nil && f.reduce != nil && s.isSole(t.node) && !math.IsNaN(t.coef) {
			byFunc[s.nodes[t.node].aux] = append(byFunc[s.nodes[t.node].aux], t)
		} else {
			rest = append(rest, t)
		}
	}
	for f, like := range byFunc {
		for _, group := range byWeight(like) {
			// Rows that were merged are few, and run better beside the others.
			if len(group) < max(minReduce, len(like)/8) {
				rest = append(rest, group...)
				continue
			}
			weight := group[0].coef
			for i, t := range group {
				x := s.operands(t.node)[0]
				group[i] = term{x, 1}
				if n := s.nodes[x]; n.op == opLinear && n.c == 0 && n.end-n.start == 1 {
					group[i] = term{s.args[n.start], s.coefs[n.start]}
				}
			}
			for part := range slices.Chunk(group, maxStep) {
				rest = append(rest, term{s.intern(s.stageTerms(opReduce, int32(f), 0, part)), weight})
			}
		}
	}
	return rest
}

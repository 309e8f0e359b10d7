package graph

import (
	"math"
	"slices"
)

const (
	minSquares = 3   // the fewest squares with one scale that are taken together
	minFactor  = 8   // the fewest products whose common factor is taken out
	minReduce  = 16  // the fewest terms of a fused sum
	minPairs   = 128 // the fewest products of one weight that become an inner product
)

// A summer rewrites long sums, such as a log likelihood, so that they cost less.
// It touches only terms that nothing else uses.
type summer struct {
	*DAG
	uses []int32
	list termList
}

func (g *DAG) rewriteSums() {
	order, uses := g.Live()
	s := summer{DAG: g, uses: uses}
	for _, id := range order {
		if n := g.Nodes[id]; n.Op != OpLinear || n.End-n.Start < minSquares || !s.isPromising(id) {
			continue
		}
		terms := make([]Term, len(g.Operands(id)))
		for i, x := range g.Operands(id) {
			terms[i] = Term{x, g.Weights(id)[i]}
		}
		c, terms := s.rewrite(terms)
		g.Nodes[id] = g.stageTerms(OpLinear, 0, g.Nodes[id].C+c, terms)
	}
}

// isPromising cheaply passes over the many sums that are linear predictors.
func (s *summer) isPromising(id int32) bool {
	n := 0
	for _, x := range s.Operands(id) {
		if s.isSole(x) && s.Nodes[x].Op != OpInput {
			n++
		}
	}
	return n >= minSquares
}

// isSole reports whether a node has one use, as those that the summer makes have.
func (s *summer) isSole(id int32) bool { return int(id) >= len(s.uses) || s.uses[id] == 1 }

// rewrite returns a constant and terms with the same sum, overwriting terms.
func (s *summer) rewrite(terms []Term) (float64, []Term) {
	c, terms := s.reduceSquares(s.takeOutFactors(terms))
	return c, s.pairUp(s.fuse(terms))
}

// pairUp turns Σ w·xᵢ·yᵢ into an inner product, which stores no product.
func (s *summer) pairUp(terms []Term) (rest []Term) {
	var products []Term
	for _, t := range terms {
		if s.Nodes[t.Node].Op == OpMul && !s.IsSquare(t.Node) && s.isSole(t.Node) && isScale(Const(t.Coef)) {
			products = append(products, t)
		} else {
			rest = append(rest, t)
		}
	}
	if len(products) < minPairs {
		return terms
	}
	for _, group := range byWeight(products) {
		if len(group) < minPairs {
			rest = append(rest, group...)
			continue
		}
		pairs := make([]int32, 0, 2*len(group))
		for _, t := range group {
			pairs = append(pairs, s.Operands(t.Node)...)
		}
		rest = append(rest, Term{s.intern(s.stage(OpDot, 0, pairs...)), group[0].Coef})
	}
	return rest
}

// A family is the terms of a sum that share a factor, without it.
type family struct {
	factor int32 // or none
	terms  []Term
}

const none = -1

// families groups the products among terms by the operand that more of them
// share, where at least least do. The first family has all the other terms.
func (s *summer) families(terms []Term, least int32) []family {
	isProduct := func(t Term) bool { return s.Nodes[t.Node].Op == OpMul && !s.IsSquare(t.Node) && s.isSole(t.Node) }
	s.readyCount()
	var counted []int32
	for _, t := range terms {
		if isProduct(t) {
			for _, x := range s.Operands(t.Node) {
				counted = append(Grow(counted, 1), x)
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
			rest, factor := s.Operands(t.Node)[0], s.Operands(t.Node)[1]
			if s.count[rest] > s.count[factor] {
				rest, factor = factor, rest
			}
			if s.count[factor] >= least {
				if place[factor] == 0 {
					place[factor], all = len(all), append(all, family{factor, make([]Term, 0, s.count[factor])})
				}
				at, t.Node = place[factor], rest
			}
		}
		all[at].terms = append(all[at].terms, t)
	}
	return all
}

// takeOutFactors turns Σ w·a·xᵢ into a·Σ w·xᵢ.
func (s *summer) takeOutFactors(terms []Term) []Term {
	all := s.families(terms, minFactor)
	terms = all[0].terms
	for _, f := range all[1:] {
		var c float64
		for _, t := range f.terms {
			if s.Nodes[t.Node].Op != OpLinear || !s.isSole(t.Node) {
				s.list.add(t)
				continue
			}
			c += t.Coef * s.Nodes[t.Node].C
			for i, x := range s.Operands(t.Node) {
				s.list.add(Term{x, t.Coef * s.Weights(t.Node)[i]})
			}
		}
		more, inner := s.rewrite(slices.Clone(s.list.take()))
		sum := s.linear(c+more, inner)
		terms = append(terms, Term{s.mul(f.factor, sum.Node), sum.Coef})
	}
	return terms
}

// reduceSquares turns Σ w·(a·xᵢ)² into a²·Σ w·xᵢ², and then shortens that sum.
func (s *summer) reduceSquares(terms []Term) (c float64, rest []Term) {
	bases := terms[:0]
	for _, t := range terms {
		if s.IsSquare(t.Node) && s.isSole(t.Node) && isScale(Const(t.Coef)) {
			bases = append(bases, Term{s.Operands(t.Node)[0], t.Coef})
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
			rest = append(rest, Term{s.mul(s.mul(f.factor, f.factor), sum.Node), sum.Coef})
		}
	}
	return c, rest
}

// sumSquares returns a constant and terms that add up to Σ coef·node².
func (s *summer) sumSquares(rows []Term) (c float64, terms []Term) {
	for _, sign := range []float64{-1, 1} {
		var like []Term
		for _, t := range rows {
			if t.Coef*sign > 0 {
				like = append(Grow(like, 1), t)
			}
		}
		if fewer, residual, ok := s.triangularise(like); ok {
			c, like = c+sign*residual, like[:0]
			for _, row := range fewer {
				like = append(like, Term{row.Node, sign * row.Coef * row.Coef})
			}
		}
		for _, group := range byWeight(like) {
			if len(group) < MinBatch {
				for _, t := range group {
					terms = append(terms, Term{s.mul(t.Node, t.Node), t.Coef})
				}
				continue
			}
			pairs := make([]int32, 0, 2*len(group))
			for _, t := range group {
				pairs = append(pairs, t.Node, t.Node)
			}
			terms = append(terms, Term{s.intern(s.stage(OpDot, 0, pairs...)), group[0].Coef})
		}
	}
	return c, terms
}

// byWeight groups terms by their weight, in order of appearance.
func byWeight(terms []Term) (groups [][]Term) {
	place := map[float64]int{}
	for _, t := range terms {
		at, ok := place[t.Coef]
		if !ok {
			at, groups = len(groups), append(groups, nil)
			place[t.Coef] = at
		}
		groups[at] = append(groups[at], t)
	}
	return groups
}

// fuse turns Σ w·f(aᵢ·xᵢ) into nodes that need no value of f but their sum.
func (s *summer) fuse(terms []Term) (rest []Term) {
	byFunc := make([][]Term, len(s.Funcs))
	for _, t := range terms {
		if f := s.Function(t.Node); f != nil && f.Reduce != nil && s.isSole(t.Node) && !math.IsNaN(t.Coef) {
			byFunc[s.Nodes[t.Node].Aux] = append(byFunc[s.Nodes[t.Node].Aux], t)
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
			weight := group[0].Coef
			for i, t := range group {
				group[i] = s.multiple(s.Operands(t.Node)[0])
			}
			rest = append(rest, Term{s.intern(s.stageTerms(OpReduce, int32(f), 0, group)), weight})
		}
	}
	return rest
}

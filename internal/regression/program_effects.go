package regression

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/regression/code"
	"github.com/occam-bayes/occam/internal/regression/term"
	"github.com/occam-bayes/occam/stan"
)

// The guided forms of a [block], with one effect for each level and with several.
const (
	guidedOne = `// Effects that are normal(0, scale) in the prior. They are measured from their
// approximate posterior, so that z is nearly standard normal, which samples well.
vector effect_lp(vector z, real scale, real weight, vector information, vector score) {
  vector[rows(z)] root = sqrt(1 + weight * square(scale) * information);
  vector[rows(z)] u = (z + weight * scale * score ./ root) ./ root;
  target += std_normal_lpdf(u) - sum(log(root));
  return scale * u;
}`
	guidedSeveral = `// Rows of effects that are multi_normal_cholesky(0, factor) in the prior. They are measured
// from their approximate posterior, so that z is nearly standard normal, which samples well.
matrix effects_lp(matrix z, matrix factor, real weight, array[] matrix information, matrix score) {
  int Q = cols(z);
  matrix[rows(z), Q] u;
  for (j in 1:rows(z)) {
    matrix[Q, Q] gain = symmetrize_from_lower_tri(factor' * information[j] * factor);
    matrix[Q, Q] root = cholesky_decompose(add_diag(weight * gain, 1));
    vector[Q] shift = mdivide_left_tri_low(root, weight * (score[j] * factor)');
    u[j] = mdivide_right_tri_low(z[j] + shift', root);
    target += -sum(log(diagonal(root)));
  }
  target += std_normal_lpdf(to_vector(u));
  return u * factor';
}`
)

const informed = `// The part of each level's score that its prior mean accounts for.
matrix informed(matrix expected, array[] matrix information) {
  matrix[rows(expected), cols(expected)] part;
  for (j in 1:rows(expected)) part[j] = expected[j] * information[j];
  return part;
}`

// writeEffects declares the effects of a part's blocks, and returns what they add to its predictor.
func (m *Model) writeEffects(p *code.Program, part int) (summands []string) {
	s := &m.sums[part]
	if s.blocks == nil {
		return nil
	}
	level := s.AtMeans()
	if s.Thresholds { // to the pilot, their shift is a level
		level = code.Number(stat.Mean(m.pilotCuts(), nil)) + " - mean(cuts)"
	}
	earlier := "[" + level + "]'"
	if s.X.Cols > 0 {
		earlier = fmt.Sprintf("append_row(%s, %s)", level, s.Sampled())
	}
	for _, e := range s.Effects() {
		if e.Index != nil {
			summands = append(summands, e.ByLevel(p)...)
		}
	}
	for i, b := range s.blocks {
		id := m.blockID(part, i)
		name := m.writeBlock(p, part, id, b, earlier)
		if earlier = fmt.Sprintf("append_row(%s, to_vector(%s))", earlier, name); b.index == nil {
			summands = append(summands, b.writeBasis(p, id)+" * "+name)
		}
	}
	s.Finish(p)
	return summands
}

func (m *Model) blockID(part, i int) string { return m.Parts[part].Suffix + "_" + strconv.Itoa(i+1) }

// turnedBack is the Stan of a turned smooth's weights, as the design has them.
func turnedBack(id string) string { return fmt.Sprintf("turn%s' * turned%[1]s", id) }

// writeBlock returns the variable that holds the block's effects.
func (m *Model) writeBlock(p *code.Program, part int, id string, b *block, earlier string) (name string) {
	shape := fmt.Sprintf("matrix[%d, %d]", b.levels, b.width)
	z, free := "z"+id, shape
	if b.width == 1 {
		free = fmt.Sprintf("vector[%d]", b.levels)
	}
	p.Parameters.Add("%s %s;", free, z)

	name, scale := b.members[0].Name, b.members[0].Factor
	switch {
	case b.index == nil:
		if shape = free; b.turn.Rows > 0 {
			p.Constants("turn"+id, b.turn, "")
			p.Generated.Add("%s %s = %s;", free, name, turnedBack(id))
			name = "turned" + id
		}
	case len(b.members) > 1:
		name, scale = "effects"+id, "factor"+id
		p.Transformed.Add("matrix[%d, %[1]d] %s = rep_matrix(0, %[1]d, %[1]d);", b.width, scale)
		b.eachMember(func(e term.Effects, from, to int) {
			if from == to {
				p.Transformed.Add("%s[%d, %[2]d] = %s;", scale, from, e.Factor)
			} else {
				p.Transformed.Add("%s[%d:%d, %[2]d:%[3]d] = %s;", scale, from, to, e.Factor)
			}
		})
	}

	var value string
	mean := b.writeMean(p, id)
	switch {
	case !m.unguided:
		value = m.guided(p, part, id, b, z, scale, earlier, mean)
	case b.members[0].Measure != nil:
		value = b.measured(p, id, term.Guide{Z: z})
	case b.width == 1:
		value = scale + " * " + z
		p.Priors.Add("target += std_normal_lpdf(%s);", z)
	default:
		value = z + " * " + scale + "'"
		p.Priors.Add("target += std_normal_lpdf(to_vector(%s));", z)
	}
	if b.width == 1 && b.index != nil {
		value = "to_matrix(" + value + ")"
	}
	if mean != "" {
		value = mean + " + " + value
	}
	p.Transformed.Add("%s %s = %s;", shape, name, value)
	if len(b.members) > 1 {
		b.eachMember(func(e term.Effects, from, to int) {
			p.Transformed.Add("matrix[%d, %d] %s = %s[:, %d:%d];", b.levels, to-from+1, e.Name, name, from, to)
		})
	}
	return name
}

// writeMean returns the variable that holds the prior mean of the block's effects, or "" if that is 0.
func (b *block) writeMean(p *code.Program, id string) string {
	if !slices.ContainsFunc(b.members, func(e term.Effects) bool { return e.Mean != "" }) {
		return ""
	}
	p.Transformed.Add("matrix[%d, %d] expected%s = rep_matrix(0, %[1]d, %[2]d); // given the effects that these are correlated with", b.levels, b.width, id)
	b.eachMember(func(e term.Effects, from, to int) {
		if e.Mean != "" {
			p.Transformed.Add("expected%s[:, %d:%d] = %s;", id, from, to, e.Mean)
		}
	})
	return "expected" + id
}

// eachMember visits a block's members with their first and last columns, from 1.
func (b *block) eachMember(visit func(e term.Effects, from, to int)) {
	to := 0
	for _, e := range b.members {
		from := to + 1
		to += len(e.Scales)
		visit(e, from, to)
	}
}

// guided declares a block's guide, and returns the call that follows it.
func (m *Model) guided(p *code.Program, part int, id string, b *block, z, scale, earlier, mean string) string {
	function, name := guidedOne, "effect_lp"
	score := fmt.Sprintf("score%s - csr_matrix_times_vector(%d, %d, pull%[1]s, pull_columns%[1]s, pull_starts%[1]s, %[4]s)", id, b.size(), b.earlier, earlier)
	if b.width == 1 {
		p.Datum(fmt.Sprintf("vector[%d]", b.levels), "information"+id, stan.Reals(b.information), term.GuideRemark)
	} else {
		function, name, score = guidedSeveral, "effects_lp", fmt.Sprintf("to_matrix(%s, %d, %d)", score, b.levels, b.width)
		p.Datum(fmt.Sprintf("array[%d] matrix[%d, %[2]d]", b.levels, b.width), "information"+id, stan.Reals(b.information, b.levels, b.width, b.width), term.GuideRemark)
	}
	p.Datum(fmt.Sprintf("vector[%d]", b.size()), "score"+id, stan.Reals(b.score), "")
	p.Datum(fmt.Sprintf("vector[%d]", len(b.pull.values)), "pull"+id, stan.Reals(b.pull.values), "")
	p.Datum(fmt.Sprintf("array[%d] int", len(b.pull.columns)), "pull_columns"+id, stan.Ints(b.pull.columns), "")
	p.Datum(fmt.Sprintf("array[%d] int", len(b.pull.starts)), "pull_starts"+id, stan.Ints(b.pull.starts), "")
	if mean != "" && b.width == 1 {
		score += fmt.Sprintf(" - information%s .* %s[:, 1]", id, mean)
	} else if mean != "" {
		p.Define(informed)
		score += fmt.Sprintf(" - informed(%s, information%s)", mean, id)
	}
	weight := m.guideWeight(part)
	if b.members[0].Measure != nil {
		return b.measured(p, id, term.Guide{Z: z, Weight: weight, Information: "information" + id, Score: score})
	}
	p.Define(function)
	return name + "(" + strings.Join([]string{z, scale, weight, "information" + id}, ", ") + ",\n  " + score + ")"
}

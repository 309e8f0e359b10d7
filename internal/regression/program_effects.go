package regression

import (
	"fmt"
	"strings"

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

const guideRemark = " // what follows guides the sampler, and does not change the posterior"

// sampled returns the program's name for a group's sd or r as they are sampled,
// which is not always as they are shown.
func (m *Model) sampled(base string, part, n int) string {
	if m.terms[part].groups[n].undo.Rows > 0 {
		base += "_centred"
	}
	return base + m.numbered(part, n)
}

// weightsOf returns the program's name for a smooth's weights as they are sampled.
func (p *program) weightsOf(part int, b *block) string {
	if b.turn.Rows > 0 {
		return "s_turned" + p.numbered(part, b.smooth)
	}
	return "s" + p.numbered(part, b.smooth)
}

// scales declares the scales and correlations of a part's effects.
func (p *program) scales(part int) {
	t, described := &p.terms[part], &p.Parts[part]
	for n, g := range described.Groups {
		id, q := p.numbered(part, n), len(g.Effects)
		p.vector(p.sampled("sd", part, n), t.sd[n], comment(append([]string{g.Name}, g.Effects...)...))
		if q == 1 {
			continue
		}
		p.parameters.add("cholesky_factor_corr[%d] L%s;", q, id)
		p.priors.add("target += lkj_corr_cholesky_lpdf(L%s | %s);", id, t.cor[n].arguments())
		if t.groups[n].undo.Rows == 0 {
			p.generated.add("matrix[%d, %[1]d] cor%s = multiply_lower_tri_self_transpose(L%[2]s);", q, id)
			continue
		}
		undo := p.constants("undo"+id, t.groups[n].undo, " // from the effects of the centred columns to those as written")
		p.generated.add("matrix[%d, %d] r%s = %s * %s';", g.Levels, q, id, p.sampled("r", part, n), undo)
		p.generated.add("matrix[%d, %[1]d] cov%s = tcrossprod(%s * %s);", q, id, undo, p.factor(part, n))
		p.generated.add("vector[%d] sd%s = sqrt(diagonal(cov%[2]s));", q, id)
		p.generated.add("matrix[%d, %[1]d] cor%s = cov%[2]s ./ (sd%[2]s * sd%[2]s');", q, id)
	}
	for n, smooth := range described.Smooths {
		p.scalar("sds"+p.numbered(part, n), t.sds[n], comment(smooth.Name))
	}
}

// effects declares a part's group effects and smooths.
func (p *program) effects(part int) {
	t := &p.terms[part]
	earlier := "[" + p.guideLevel(part) + "]'"
	if t.x.Cols > 0 {
		earlier = fmt.Sprintf("append_row(%s, %s)", p.guideLevel(part), p.frameCoefficients(part))
	}
	for i, b := range t.blocks {
		id := p.numbered(part, i)
		effects := p.block(part, id, b, earlier)
		earlier = fmt.Sprintf("append_row(%s, to_vector(%s))", earlier, effects)
	}
}

// block writes one block, and returns the variable that holds its effects.
func (p *program) block(part int, id string, b *block, earlier string) (name string) {
	shape := fmt.Sprintf("matrix[%d, %d]", b.levels, b.width)
	z, free := "z"+id, shape
	if b.width == 1 {
		free = fmt.Sprintf("vector[%d]", b.levels)
	}
	p.parameters.add("%s %s;", free, z)

	var scale string
	switch {
	case b.index == nil:
		name, shape, scale = p.weightsOf(part, b), free, "sds"+p.numbered(part, b.smooth)
		if id := p.numbered(part, b.smooth); b.turn.Rows > 0 {
			p.generated.add("%s s%s = %s' * %s;", free, id, p.constants("turn"+id, b.turn, ""), name)
		}
	case len(b.groups) == 1:
		name, scale = p.sampled("r", part, b.groups[0]), p.factor(part, b.groups[0])
	default:
		name, scale = "effects"+id, "factor"+id
		p.transformed.add("matrix[%d, %[1]d] %s = rep_matrix(0, %[1]d, %[1]d);", b.width, scale)
		p.eachGroup(part, b, func(n, from, to int) {
			if from == to {
				p.transformed.add("%s[%d, %[2]d] = %s;", scale, from, p.factor(part, n))
			} else {
				p.transformed.add("%s[%d:%d, %[2]d:%[3]d] = %s;", scale, from, to, p.factor(part, n))
			}
		})
	}

	var value string
	switch {
	case !p.unguided:
		value = p.guided(part, id, b, z, scale, earlier)
	case b.width == 1:
		value = scale + " * " + z
		p.priors.add("target += std_normal_lpdf(%s);", z)
	default:
		value = z + " * " + scale + "'"
		p.priors.add("target += std_normal_lpdf(to_vector(%s));", z)
	}
	if b.width == 1 && b.index != nil {
		value = "to_matrix(" + value + ")"
	}
	p.transformed.add("%s %s = %s;", shape, name, value)
	if len(b.groups) > 1 {
		p.eachGroup(part, b, func(n, from, to int) {
			p.transformed.add("matrix[%d, %d] %s = %s[:, %d:%d];", b.levels, to-from+1, p.sampled("r", part, n), name, from, to)
		})
	}
	return name
}

// eachGroup visits a block's groups with their first and last columns, from 1.
func (p *program) eachGroup(part int, b *block, visit func(n, from, to int)) {
	to := 0
	for _, n := range b.groups {
		from := to + 1
		to += len(p.Parts[part].Groups[n].Effects)
		visit(n, from, to)
	}
}

// factor returns the Cholesky factor of a group's covariance.
func (p *program) factor(part, n int) string {
	if id := p.numbered(part, n); len(p.Parts[part].Groups[n].Effects) > 1 {
		return fmt.Sprintf("diag_pre_multiply(%s, L%s)", p.sampled("sd", part, n), id)
	}
	return "sd" + p.numbered(part, n) + "[1]"
}

// guided declares a block's guide, and returns the call that follows it.
func (p *program) guided(part int, id string, b *block, z, scale, earlier string) string {
	function, name := guidedOne, "effect_lp"
	score := fmt.Sprintf("score%s - csr_matrix_times_vector(%d, %d, pull%[1]s, pull_columns%[1]s, pull_starts%[1]s, %[4]s)", id, b.size(), b.earlier, earlier)
	if b.width == 1 {
		p.datum(fmt.Sprintf("vector[%d]", b.levels), "information"+id, stan.Reals(b.information), guideRemark)
	} else {
		function, name, score = guidedSeveral, "effects_lp", fmt.Sprintf("to_matrix(%s, %d, %d)", score, b.levels, b.width)
		p.datum(fmt.Sprintf("array[%d] matrix[%d, %[2]d]", b.levels, b.width), "information"+id, stan.Reals(b.information, b.levels, b.width, b.width), guideRemark)
	}
	p.datum(fmt.Sprintf("vector[%d]", b.size()), "score"+id, stan.Reals(b.score), "")
	p.datum(fmt.Sprintf("vector[%d]", len(b.pull.values)), "pull"+id, stan.Reals(b.pull.values), "")
	p.datum(fmt.Sprintf("array[%d] int", len(b.pull.columns)), "pull_columns"+id, stan.Ints(b.pull.columns), "")
	p.datum(fmt.Sprintf("array[%d] int", len(b.pull.starts)), "pull_starts"+id, stan.Ints(b.pull.starts), "")
	p.define(function)
	weight := "1"
	if p.scaledGuide(part) {
		weight = "inv_square(sigma)"
	}
	return name + "(" + strings.Join([]string{z, scale, weight, "information" + id}, ", ") + ",\n  " + score + ")"
}

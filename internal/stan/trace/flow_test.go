package trace_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/stan"
)

// flowGrammar describes programs whose branches, loops, indexes and sizes depend
// on x. A capital letter after $ stands for one of its choices, and # for a
// name unique to the choice. Those before "" expand no further in depth.
var flowGrammar = map[byte][]string{
	'R': { // a real
		"x[1]", "x[2]", "x[3]", "r", "s", "0.7", "0.0", "v[2]", "m[2, 1]", "u.1", "a[2, 3]", "",
		"($R + $R)", "($R - $R)", "sin($R * $R)", "($R * $I)", "tanh($R)", "($C ? $R : $R)", "v[$I]", "m[$I, $I]", "a[$I][$I]", "u.2[$I]",
		"(r > 0 ? log(r) : $R)", "(s < 0 ? sqrt(-s) : $R)", "(r > 0.01 ? normal_lcdf(s | 0, r + 1) : $R)", "sum($V)", "early($R, $R)", "search($V, $R)",
		"max($V)", "sum(v[1:$I])", "dot_product($V, $V)", "depth($R, $I)", "(s > 0 ? exponential_lpdf(s | 2) : 0)",
	},
	'I': { // an int from 1 to 3
		"1", "2", "3", "i", "k[2]", "",
		"($C ? $I : $I)", "(1 + $C)", "(4 - $I)", "k[$I]", "max($I, $I)", "(1 + $I * $I % 3)", "first($V)", "(1 + $I %/% 2)", "sort_indices_asc(x)[$I]",
	},
	'C': { // a condition
		"(x[1] > 0)", "(x[2] < x[3])", "(r > 0.11)", "(i == 2)", "",
		"($R > $R + 0.013)", "($I == $I)", "($C && $C)", "($C || $C)", "(!$C)", "(i < 3 && v[i + 1] > 0.017)", "(r <= 0 || log(r) < -1)",
	},
	'V': { // a vector of 3
		"x", "v", "a[1]", "m[:, 2]", "u.2", "",
		"[$R, $R, $R]'", "sin($V + $R)", "($C ? $V : $V)", "v[k]", "v[{$I, $I, $I}]", "m[$I]'", "a[$I]", "tanh(m * $V)", "reverse($V)", "sort_asc($V)", "clip($V, $R)",
	},
	'S': { // a statement
		"r = $R;", "s += $R;", "i = $I;", "v = $V;", "v[$I] = $R;", "k[$I] = $I;", "m[$I, $I] -= $R;", "m[$I] = $V';", "a[$I] = $V;", "a[$I, $I] = $R;",
		"v[2:3] = v[1:2];", "v[{3, 1, 2}] = v;", "m = m';", "u = ($R, $V);", "u.2[$I] = $R;", "(r, s) = (s, r);", "target += $R;", "$R ~ normal($R, 2);", "add_lp($R);", "",
		"if ($C) { $S $S }", "if ($C) { $S } else { $S $S }", "if ($C) { $S } else if ($C) { $S } else { $S }", "{ vector[3] w# = v; $S a[2] = w#; }",
		"for (j# in 1:3) { $S if ($C) break; s += j#; $S }", "for (j# in 1:3) { if ($C) continue; v[j#] += $R; $S }", "for (j# in $I:$I) { $S r += 0.1 * j#; }",
		"{ int n# = 0; while ($C && n# < 3) { n# += 1; $S } }", "if ($C && $C && $C) reject(\"no\");", "{ int n# = $I; vector[n#] w# = v[1:n#]; $S r = sum(w#); }",
		"if (s > 0.019) { s ~ lognormal($R, 1); $S }", "if ($C) { $S $S } else { $S $S }",
	},
}

const flowProgram = `
functions {
  real early(real p, real q) { if (p > 0.3) return q; if (q < -0.2) return p * q; return p - q; }
  real search(vector w, real p) { for (j in 1:3) { if (w[j] > p + 0.007) return w[j] * j; } return p; }
  int first(vector w) { for (j in 1:2) if (w[j] > 0.003) return j; return 3; }
  real depth(real p, int n) { return n <= 1 ? p : cos(depth(p, n - 1)); }
  vector clip(vector w, real p) { vector[3] y = w; for (j in 1:3) if (y[j] > p) y[j] = p; return y; }
  void add_lp(real p) { if (p < 0.023) return; target += -p; }
}
%s { vector[3] x; }
model {
  real r = x[1], s = x[2] - x[3];
  int i = 1;
  array[3] int k = {3, 1, 2};
  vector[3] v = cos(3 * x);
  matrix[3, 3] m = x * v';
  array[3] vector[3] a = {x, v, -x};
  tuple(real, vector[3]) u = (x[3], v - x);
  %s
  target += r + 2 * s + i + [1, 2, 3] * (v + m * [3, 1, 2]' + a[1] - a[2] + 2 * a[3] + u.2 + to_vector(k)) + u.1;
}`

var flowHole = regexp.MustCompile(`\$[A-Z]`)

func expand(rng *rand.Rand, text string, depth int) string {
	return flowHole.ReplaceAllStringFunc(text, func(hole string) string {
		choices := flowGrammar[hole[1]]
		choice := ""
		for choice == "" {
			n := len(choices)
			if depth <= 0 {
				n = slices.Index(choices, "")
			}
			choice = choices[rng.IntN(n)]
		}
		return expand(rng, strings.ReplaceAll(choice, "#", fmt.Sprint(rng.Uint32())), depth-1-rng.IntN(2))
	})
}

// With x as data a program is simply interpreted. With x as a parameter it is
// recorded once for all its courses, and must give the same density.
func TestRecordedControlFlowEqualsInterpreted(t *testing.T) {
	finite, slopes := 0, 0
	const programs, points = 500, 4
	for seed := range uint64(programs) {
		rng := rand.New(rand.NewPCG(seed, 0))
		body := expand(rng, strings.Repeat("$S\n", 1+rng.IntN(5)), 4)
		plain := reftest.Must(stan.Parse("", fmt.Sprintf(flowProgram, "data", body)))
		interpret := func(x []float64) float64 {
			m, err := plain.Bind(t.Context(), stan.Values{"x": stan.Reals(x)}, stan.Settings{})
			if err != nil {
				return math.Inf(-1)
			}
			return reftest.Must(m.NewEvaluator().(density.Gradienter).Gradient(nil, nil))
		}
		m, err := stan.Compile(t.Context(), fmt.Sprintf(flowProgram, "parameters", body), nil)
		if err != nil && !strings.Contains(err.Error(), ": no") {
			t.Errorf("seed %d: %v", seed, err)
			continue
		}
		var recorded density.Gradienter
		if err == nil {
			recorded = m.NewEvaluator().(density.Gradienter)
		}
		for range points {
			x, gradient := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}, make([]float64, 3)
			got, want := math.Inf(-1), interpret(x)
			if recorded != nil {
				got = reftest.Must(recorded.Gradient(gradient, x))
			}
			if got != want && !(math.Abs(got-want) < 1e-9*max(1, math.Abs(got))) {
				t.Errorf("seed %d at %v: got %g, want %g\n%s", seed, x, got, want, body)
				break
			}
			if math.IsInf(want, 0) {
				continue
			}
			finite++
			for j := range x {
				const h = 1e-6
				moved := func(by float64) float64 {
					y := slices.Clone(x)
					y[j] += by
					return interpret(y)
				}
				up, down := (moved(h)-want)/h, (want-moved(-h))/h
				if !(math.Abs(up-down) < 1e-3*max(1, math.Abs(gradient[j]))) && gradient[j] == gradient[j] {
					continue // the step crosses a branch
				}
				if slopes++; !(math.Abs(gradient[j]-(up+down)/2) < 1e-5*max(1, math.Abs(up))) {
					t.Errorf("seed %d at %v: slope %d is %g, want %g\n%s", seed, x, j+1, gradient[j], (up+down)/2, body)
				}
			}
		}
	}
	if finite < programs*points*3/4 || slopes < 2*finite {
		t.Errorf("only %d densities and %d slopes were compared", finite, slopes)
	}
}

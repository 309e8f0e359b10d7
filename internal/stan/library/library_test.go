package library_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/internal/stan/library"
	"github.com/occam-bayes/occam/stan"
)

// A record is a value and gradient that testdata/library/record.py took from a peer.
type record struct {
	Call, Peer   string
	At, Gradient []float64
	Value        float64
}

var must = reftest.Must[*stan.Model]

func records(path string) (all []record) {
	reftest.Must(0, json.Unmarshal(reftest.Must(os.ReadFile(path)), &all))
	return all
}

var helpers = "functions {\n" + string(reftest.Must(os.ReadFile("testdata/library/helpers.stan"))) + "}\n"

// tolerance is relative. The solvers are held to what their controls ask, and
// CmdStan integrates the Wiener densities to 1e-4.
func (r record) tolerance() float64 {
	switch {
	case strings.Contains(r.Call, "wiener"):
		return 1e-4
	case strings.Contains(r.Call, "ode") || strings.HasPrefix(r.Call, "dae"):
		return 1e-5
	}
	return 1e-7
}

func (r record) hold(t *testing.T, m *stan.Model) {
	t.Helper()
	gradient := make([]float64, m.Dim())
	value, err := m.NewEvaluator().(density.Gradienter).Gradient(gradient, r.At)
	if err != nil {
		t.Errorf("%s: %v", r.Call, err)
		return
	}
	if !(math.Abs(value-r.Value) <= r.tolerance()/100*max(1, math.Abs(r.Value))) && !(r.tolerance() > 1e-7 && math.Abs(value-r.Value) <= r.tolerance()) {
		t.Errorf("%s at %v = %.15g, but %s gives %.15g (%v)", r.Call, r.At, value, r.Peer, r.Value, m.Explain(r.At))
	} else if !(floats.Distance(gradient, r.Gradient, 2) <= r.tolerance()*max(1, floats.Norm(r.Gradient, 2))) {
		t.Errorf("%s at %v has the gradient %.10g, but %s gives %.10g", r.Call, r.At, gradient, r.Peer, r.Gradient)
	}
}

func TestFunctionsEqualTheirPeers(t *testing.T) {
	for _, r := range records("testdata/library/recorded.json") {
		m, err := stan.Compile(t.Context(), fmt.Sprintf("%sparameters { vector[%d] x; } transformed parameters { real y = fold(%s); } model { target += y; }", helpers, len(r.At), r.Call), nil)
		if err != nil {
			t.Errorf("%s: %v", r.Call, err)
			continue
		}
		r.hold(t, m)
		if strings.Contains(r.Call, "_jacobian") {
			continue
		}
		// With data for arguments, the call is folded to a constant.
		m, err = stan.Compile(t.Context(), fmt.Sprintf("%sdata { vector[%d] x; } model { target += fold(%s); }", helpers, len(r.At), r.Call), stan.Values{"x": stan.Reals(r.At)})
		if err != nil {
			t.Errorf("%s of data: %v", r.Call, err)
			continue
		}
		r.At, r.Gradient = nil, nil
		r.hold(t, m)
	}
}

var scalarCall = regexp.MustCompile(`^\w+_(lpdf|lpmf|lcdf|lccdf)\((x\[1\]|\d+)( \| (\d+, )?(x\[\d\],? ?)+)?\)$`)

// A long vector takes the vector kernels, which a scalar does not.
func TestVectorisedDistributionsSumTheirScalars(t *testing.T) {
	const n = 37
	tested := 0
	for _, r := range records("testdata/library/recorded.json") {
		if !scalarCall.MatchString(r.Call) || strings.Contains(r.Call, "wiener") {
			continue
		}
		tested++
		call := regexp.MustCompile(`x\[(\d)\]`).ReplaceAllString(r.Call, "x[$1]'")
		m := must(stan.Compile(t.Context(), fmt.Sprintf("parameters { array[%d] vector[%d] x; } model { target += %s; }", len(r.At), n, call), nil))
		long := record{Call: call, Peer: r.Peer, Value: n * r.Value}
		for i := range r.At {
			long.At, long.Gradient = append(long.At, slices.Repeat(r.At[i:i+1], n)...), append(long.Gradient, slices.Repeat(r.Gradient[i:i+1], n)...)
		}
		long.hold(t, m)
	}
	if tested < 300 {
		t.Errorf("only %d calls were found", tested)
	}
}

func TestProgramsEqualCmdStan(t *testing.T) {
	for _, name := range []string{"constraints", "control", "indexing", "truncation"} {
		m := must(stan.CompileFile(t.Context(), "testdata/language/"+name+".stan", ""))
		for _, r := range records("testdata/language/" + name + ".json") {
			r.Call, r.Peer = name, "CmdStan"
			r.hold(t, m)
		}
	}
}

// Eigenvectors and Schur forms are not unique, so they are held to their definitions.
var identities = []string{
	"to_complex(m, 0) * eigenvectors(m) - eigenvectors(m) * diag_matrix(eigenvalues(m))",
	"complex_schur_decompose_u(m) * complex_schur_decompose_t(m) * conj(complex_schur_decompose_u(m))' - to_complex(m, 0)",
	"complex_schur_decompose(m).1 * conj(complex_schur_decompose(m).1)' - to_complex(identity_matrix(3), 0)",
	"[[complex_schur_decompose(m).2[2, 1], complex_schur_decompose(m).2[3, 2]]]",
}

func TestDecompositionsMeetTheirDefinitions(t *testing.T) {
	for _, zero := range identities {
		m := must(stan.Compile(t.Context(), helpers+"parameters { matrix[3, 3] m; } model { target += fold("+zero+") - 1.7 * rows("+zero+"); }", nil))
		record{Call: zero, Peer: "algebra", At: []float64{1.2, -0.4, 0.2, 0.3, 0.9, -0.8, -0.5, 0.6, 1.7}, Gradient: make([]float64, 9)}.hold(t, m)
	}
}

func TestEveryFunctionIsTested(t *testing.T) {
	calls := strings.Join(identities, " ")
	for _, r := range records("testdata/library/recorded.json") {
		calls += " " + r.Call
	}
	for name := range univariate {
		calls += " " + name + "_rng("
	}
	for _, c := range moments {
		calls += " " + c.statistic
	}
	for _, name := range library.Names() {
		if name != "elt_pow" && !regexp.MustCompile(`\b`+name+`\(`).MatchString(calls) { // which is written .^
			t.Errorf("no test calls %s", name)
		}
	}
}

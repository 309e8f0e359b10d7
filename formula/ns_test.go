package formula_test

import (
	"encoding/json"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

const splineRows = "x\n0.3\n1\n1.7\n2\n3.5\n4\n4\n6.2\n7\n9.5\n"

// The values are R's model.matrix of new rows, a row at a time.
func TestSplinesAreThoseOfR(t *testing.T) {
	for call, want := range map[string][]float64{
		"ns(x)":                  {-0.113295526463, 0.191730890937, 0.801783725737, 1.01965973817},
		"ns(x, 3)":               {0.237037919885, -0.560271447001, 0.323233527116, -0.0844740358295, 0.62148515295, -0.357908101061, -0.1614481409, 0.381604696673, 0.779843444227, -0.763209393346, 0.440313111546, 1.3228962818},
		"ns(x, 6)":               {0, 0, 0, 0.367643790636, -1.06489925564, 0.697255464999, 0.552259528367, 0.305185261143, 0.00776397515528, -0.0349427415213, 0.1012134582, -0.0662707166783, 0, 0, 0, -0.146035524629, 0.42299945065, 0.723036073979, 0, 0, 0, -1.10053103827, 0.601538179821, 1.49899285845},
		"ns(x, knots = c(5, 2))": {0.178479370309, -0.47594498749, 0.297465617181, -0.0726135153104, 0.569966827365, -0.35576630414, -0.15306122449, 0.408163265306, 0.744897959184, -0.816326530612, 0.510204081633, 1.30612244898},
		"ns(x, df = 2, Boundary.knots = c(1, 7))": {-0.528328603718, 0.342699634844, 0.368560415691, -0.216953193471, -0.0217822498013, 1.82493983771, -0.376526188707, 2.86585482511},
		"ns(x, df = 3, intercept = TRUE)":         {-0.83224712757, 0.673056699449, -0.414188738123, 0.179611862071, 0.456793620597, -0.258663917666, -0.146220765675, 0.391716679817, 0.758943581651, -0.646867952496, 0.428572703104, 1.23793519274},
		"ns(pmax(x, 3), 4)":                       {0, 0, 0, 0, 0, 0, 0, 0, 0, -0.158074190439, 0.394159020315, 0.763915170124, 0, -0.98013138634, 0.495912028277, 1.48421935806},

		"bs(x, df = 5)":                                        {-5.6015279449, 1.14386980489, -0.0379657150757, 0, 0, 0.123265157049, 0.697631826892, 0.177991904948, 0.00111111111111, 0, 0, 0, 0, 0, 1, 0, -0.0411725955204, 0.615093623987, -2.65130645296, 3.07738542449},
		"bs(x, knots = c(2, 6), degree = 2)":                   {-2.28859345596, 0.174406604747, 0, 0, 0.537280701754, 0.454385964912, 0.00833333333333, 0, 0, 0, 0, 1, 0, 0.238095238095, -2.1768707483, 2.9387755102},
		"bs(x, 4, intercept = TRUE)":                           {1.48663521205, -0.552178793047, 0.0683649934248, -0.00282141242706, 0.440484507274, 0.415313964001, 0.130527245829, 0.0136742828964, 0, 0, 0, 1, -0.0200658029917, 0.281723874003, -1.31846773034, 2.05680965932},
		"bs(x, degree = 1, df = 3, Boundary.knots = c(0, 12))": {-0.5, 0, 0, 0.75, 0.25, 0, 0, 0.3125, 0.6875, 0, 0, 1},
	} {
		learnt, _, err := reftest.Must(formula.Parse("~ " + call)).Learn(rowsOf(splineRows))
		if err != nil {
			t.Fatal(err)
		}
		var c formula.Coding
		if err := json.Unmarshal(reftest.Must(json.Marshal(learnt)), &c); err != nil {
			t.Fatal(err)
		}
		got := reftest.Must(c.Design(rowsOf("x\n-1\n2.5\n9.5\n12\n"), formula.Use{})).X.RawMatrix().Data
		if !floats.EqualApprox(got, want, 1e-10) {
			t.Errorf("%s gives %v, want %v", call, got, want)
		}
	}
}

func TestNaturalSplinesRefuseBadKnots(t *testing.T) {
	for call, want := range map[string]string{
		"ns(x, 0)": "df must be", "ns(x, knots = 11)": "between them", "ns(x, knots = x)": "knots takes", "ns(0 * x)": "distinct",
		"ns(x, Boundary.knots = 1)": "two numbers", "ns(x, 3, Boundary.knots = c(20, 30))": "between them", "ns(pmax(x, 8), 3)": "between them",
	} {
		if _, _, err := reftest.Must(formula.Parse("~ " + call)).Learn(rowsOf(splineRows)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", call, err, want)
		}
	}
}

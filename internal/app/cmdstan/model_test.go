package cmdstan

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam-bayes/occam/internal/base/stancsv"
	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// The posterior of p is Beta(3, 9), and v is normal with deviations 1 and 10 and correlation 0.9.
const coin = `data { int<lower=0> n; int k; }
transformed data { real shared = normal_rng(0, 1); }
parameters { real<lower=0, upper=1> p; vector[2] v; }
model { k ~ binomial(n, p); v ~ multi_normal([0, 0]', [[1, 9], [9, 100]]); }
generated quantities { real odds = p / (1 - p); real same = shared; }`

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func call(t *testing.T, name, line string) (status int, out, errs string) {
	var stdout, stderr strings.Builder
	status = Called(name).Run(t.Context(), Console{&stdout, &stderr}, strings.Fields(line))
	return status, stdout.String(), stderr.String()
}

func succeed(t *testing.T, name, line string) string {
	t.Helper()
	status, out, errs := call(t, name, line)
	if status != 0 {
		t.Fatalf("%s %s: status %d\n%s", name, line, status, errs)
	}
	return out
}

// built enters a folder that has a program built as m.
func built(t *testing.T, program string) {
	t.Chdir(t.TempDir())
	write(t, "makefile", makefile)
	write(t, "m.stan", program)
	write(t, "d.json", `{"n": 10, "k": 2}`)
	write(t, "at.json", `{"p": 0.25, "v": [0, 0]}`)
	succeed(t, "make", "m")
}

func modelLine(arguments string) string {
	return "m" + exe() + " random seed=1 data file=d.json " + arguments
}

func output(t *testing.T, arguments string) *stancsv.File {
	t.Helper()
	succeed(t, runner, modelLine(arguments))
	return reftest.Must(stancsv.Read("output.csv"))
}

func valuesOf(f *stancsv.File, name string) (values []float64) {
	for _, row := range f.Rows {
		values = append(values, row[slices.Index(f.Header, name)])
	}
	return values
}

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s is %g, want %g within %g", what, got, want, within)
	}
}

func TestMethodsFindThePosterior(t *testing.T) {
	built(t, coin)
	write(t, "dense.json", `{"inv_metric": [[0.5, 0, 0], [0, 1, 9], [0, 9, 100]]}`)
	const many = "sample num_samples=6000 "
	// Each has at least 600 effective draws, so five standard errors are a fifth of a deviation.
	for _, arguments := range []string{
		many, many + "algorithm=hmc metric=unit_e", many + "algorithm=hmc metric=diag_e",
		many + "num_warmup=0 adapt engaged=0 algorithm=hmc metric=dense_e metric_file=dense.json stepsize=0.7",
		"pathfinder", "variational algorithm=fullrank",
	} {
		f := output(t, arguments)
		near(t, arguments+": the mean of p", stat.Mean(valuesOf(f, "p"), nil), 0.25, 0.12/5)
		near(t, arguments+": the deviation of v[2]", stat.StdDev(valuesOf(f, "v.2"), nil), 10, 1.5)
		near(t, arguments+": the correlation", stat.Correlation(valuesOf(f, "v.1"), valuesOf(f, "v.2"), nil), 0.9, 0.04)
	}
	near(t, "the mode", valuesOf(output(t, "optimize"), "p")[0], 0.2, 1e-8)
	near(t, "the mode of the logit", valuesOf(output(t, "optimize jacobian=1"), "p")[0], 0.25, 1e-8)

	succeed(t, runner, modelLine("laplace mode=output.csv draws=4000 output file=l.csv"))
	var logits []float64
	for _, p := range valuesOf(reftest.Must(stancsv.Read("l.csv")), "p") {
		logits = append(logits, math.Log(p/(1-p)))
	}
	near(t, "Laplace's deviation", stat.StdDev(logits, nil), 1/math.Sqrt(12*0.25*0.75), 0.04)

	write(t, "free.json", `{"params_r": [[0, 0, 0], [0, 1, 0]]}`)
	f := output(t, "log_prob unconstrained_params=free.json jacobian=0")
	near(t, "the slope in p", valuesOf(f, "g_p")[0], 2-10*0.5, 1e-7)
	near(t, "the slope in v[2]", valuesOf(f, "g_v.2")[1], 9.0/19, 1e-7)

	write(t, "draws.csv", "# a comment\nlp__,v.2,v.1,p\n0,0,0,0.5\n0,0,0,0.75\n")
	if odds := valuesOf(output(t, "generate_quantities fitted_params=draws.csv"), "odds"); !slices.Equal(odds, []float64{1, 3}) {
		t.Errorf("the odds are %v", odds)
	}
}

func TestRowsOfChains(t *testing.T) {
	built(t, coin)
	out := succeed(t, runner, modelLine("id=3 sample num_chains=2 num_warmup=31 num_samples=20 thin=3 save_warmup=true output diagnostic_file=latent.csv sig_figs=3"))
	if !strings.Contains(out, "Chain [4] Iteration: 51 / 51 [100%]  (Sampling)") {
		t.Errorf("no last iteration in:\n%s", out)
	}
	all, latent := reftest.Must(stancsv.Read("output_4.csv")), reftest.Must(stancsv.Read("latent_4.csv"))
	kept := reftest.Must(stancsv.ReadChains([]string{"output_4.csv"}, func(*stancsv.File) error { return nil }))[0]
	if len(all.Rows) != 11+7 || len(kept.Rows) != 7 || all.Config["id"] != "4" || !slices.Equal(valuesOf(all, "lp__"), valuesOf(latent, "lp__")) {
		t.Errorf("chain %s has %d rows, of which %d are kept, and %d latent ones", all.Config["id"], len(all.Rows), len(kept.Rows), len(latent.Rows))
	}
	first, second := output(t, "id=1 sample num_samples=5"), output(t, "id=2 sample num_samples=5")
	if slices.Equal(valuesOf(first, "p"), valuesOf(second, "p")) || valuesOf(first, "same")[0] != valuesOf(second, "same")[0] {
		t.Error("chains must differ in their draws, and share their transformed data")
	}
	write(t, "some.json", `{"p": 0.75}`)
	if f := output(t, "init=some.json sample algorithm=fixed_param num_samples=2"); !slices.Equal(valuesOf(f, "odds"), []float64{3, 3}) {
		t.Errorf("fixed_param gives the odds %v", valuesOf(f, "odds"))
	}
}

// occam learns a dense metric for the first, and other coordinates for the second, but writes a diagonal.
func TestAdaptationCanBeGivenBack(t *testing.T) {
	for _, program := range []string{
		strings.Replace(coin, "[[1, 9], [9, 100]]", "[[1, 9.99], [9.99, 100]]", 1),
		`parameters { real m; real<lower=0> s; vector[8] z; }
		model { m ~ normal(0, 5); s ~ lognormal(1, 0.3); z ~ std_normal(); linspaced_vector(8, -5, 5) ~ normal(m + s * z, 0.3); }`,
	} {
		built(t, program)
		output(t, "sample adapt save_metric=1")
		var saved struct{ Stepsize json.Number }
		if err := json.Unmarshal(reftest.Must(os.ReadFile("output_metric.json")), &saved); err != nil {
			t.Fatal(err)
		}
		f := output(t, "sample num_warmup=100 num_samples=300 adapt engaged=0 algorithm=hmc metric_file=output_metric.json stepsize="+saved.Stepsize.String())
		if accept := stat.Mean(valuesOf(f, "accept_stat__"), nil); accept < 0.7 || slices.Max(valuesOf(f, "divergent__")) > 0 {
			t.Errorf("the mean acceptance is %g", accept)
		}
	}
}

func TestOptimizeTellsNoMaximumFromAKink(t *testing.T) {
	for program, want := range map[string]int{
		"parameters { real m; vector[3] a; real<lower=0> s; } model { a ~ normal(m, s); [1, 2, 9] ~ normal(a, 9); }": 1,
		"parameters { real<lower=0> x; } model { x ~ gamma(0.2, 1); }":                                               1,
		"parameters { real x; } model { target += x; }":                                                              1,
		"parameters { real<lower=0> x; } model { x ~ exponential(1); }":                                              0,
		"parameters { vector[2] b; } model { b ~ double_exponential(0, 1); [0.3, 4] ~ normal(b, 1); }":               0,
	} {
		built(t, program)
		if status, out, _ := call(t, runner, modelLine("optimize")); status != want || strings.Contains(out, "Optimization terminated") != (want == 0) {
			t.Errorf("%s: status %d, want %d", program, status, want)
		}
	}
}

func TestPathfinderGoesOnWithoutAPathThatCannotStart(t *testing.T) {
	built(t, coin)
	write(t, "init_1.json", `{"p": 1.1}`)
	write(t, "init_2.json", `{"p": 0.1}`)
	out := succeed(t, runner, modelLine("pathfinder num_paths=2 init=init.json"))
	if paths := valuesOf(reftest.Must(stancsv.Read("output.csv")), "path__"); !strings.Contains(out, "path 1 is left out") || stat.Mean(paths, nil) != 2 {
		t.Errorf("the paths are %v after:\n%s", paths[:5], out)
	}
}

func TestProfilesCountTheirBlocks(t *testing.T) {
	built(t, `transformed data { profile("once") { } } parameters { vector[3] x; }
		model { for (i in 1:3) profile("a, b") { target += -exp(x[i]) + x[i]; } } generated quantities { profile("after") { } }`)
	output(t, "optimize")
	rows := reftest.Must(csv.NewReader(bytes.NewReader(reftest.Must(os.ReadFile("profile.csv")))).ReadAll())
	var counts []string
	for _, row := range rows[1:] {
		counts = append(counts, row[0], strconv.FormatBool(row[5] != "0"), row[7], row[8])
	}
	if want := []string{"a, b", "true", "30", "0", "after", "false", "0", "10", "once", "false", "0", "1"}; !slices.Equal(counts, want) {
		t.Errorf("the profiles are %q", rows)
	}
}

func TestRefusals(t *testing.T) {
	built(t, coin)
	write(t, "bad.json", `{"n": -1, "k": 2, "p": 2, "inv_metric": [1, -1, 1]}`)
	for arguments, want := range map[string]string{
		"":                                   "a method must be specified",
		"sample iter=3":                      "iter=3 is either mistyped or misplaced",
		"sample thin=0":                      `0 is not a valid value for "thin"`,
		"sample num_warmup=0":                "num_warmup",
		"sample algorithm=hmc engine=static": "engine=static",
		"sample algorithm=hmc stepsize_jitter=0.1":             "stepsize_jitter",
		"sample algorithm=hmc metric_file=bad.json":            "positive definite",
		"pathfinder init=bad.json":                             "m.stan:3:",
		"sample data file=bad.json":                            "m.stan:1:",
		"sample init=bad.json":                                 "m.stan:3:",
		"sample output file=d.json":                            "would overwrite an input",
		"log_prob constrained_params=d.json":                   "no value for the parameter p",
		"sample num_chains=3 output file=a.csv,b.csv":          "2 files for 3 chains",
		"pathfinder num_paths=1 output diagnostic_file=d.json": "would overwrite an input",
	} {
		status, out, errs := call(t, runner, modelLine(arguments))
		if status != 1 || !strings.HasPrefix(errs, "Exception: ") || !strings.Contains(errs, want) || !strings.Contains(out, want) {
			t.Errorf("%s: status %d and %q, want %q on both streams", arguments, status, errs, want)
		}
	}
}

package cmdstan

import (
	"context"
	"encoding/csv"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// TestMain lets an installed copy of the test binary be the tools.
func TestMain(m *testing.M) {
	if tool := Called(os.Args[0]); tool != nil {
		os.Exit(tool.Run(context.Background(), Console{os.Stdout, os.Stderr}, os.Args[1:]))
	}
	os.Exit(m.Run())
}

func TestInstalledFolderBuildsAModelThatMoves(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("real", 0o777); err != nil {
		t.Fatal(err)
	}
	write(t, "real/makefile", "CMDSTAN_VERSION := 2.39.0\n")
	_, err := Install("real")
	reftest.Refused(t, err, "perhaps a real CmdStan")

	reftest.Must(Install("it's here"))
	folder := reftest.Must(Install("it's here")) // which renews it
	makes := []string{filepath.Join(folder, "bin", "make")}
	if gnu, err := exec.LookPath("make"); err == nil {
		makes = append(makes, gnu)
	}
	for _, program := range makes {
		write(t, "m.stan", "parameters { real<upper=0> s; }\n#include part.stan\n")
		write(t, "real/part.stan", "model {\n\n 1 ~ normal(0, s); }")
		flags := "STANCFLAGS += --include-paths='" + reftest.Must(filepath.Abs("real")) + "' --name='x_model'"
		summary := "bin/stansummary" + exe()
		if err := os.Remove(filepath.Join(folder, summary)); err != nil { // which the last make restored
			t.Fatal(err)
		}
		command := exec.CommandContext(t.Context(), program, "-s", summary, "print-STAN_MPI", reftest.Must(filepath.Abs("m"+exe())), flags)
		command.Dir = folder
		if out, err := command.CombinedOutput(); err != nil || string(out) != "STAN_MPI =\n" {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		if err := errors.Join(os.Rename("m"+exe(), "moved"+exe()), os.Remove("m.stan"), os.Remove("real/part.stan")); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.CommandContext(t.Context(), "./moved", "sample").CombinedOutput(); err == nil || !strings.Contains(string(out), "part.stan:3:") {
			t.Errorf("a failed start must name its line, not: %v\n%s", err, out)
		}
	}
}

func TestStanc(t *testing.T) {
	built(t, "data { int N; array[N] tuple(int, array[2] vector[2]) t; complex_matrix[2, 2] z; } parameters { array[2] cov_matrix[2] c; }")
	// As CmdStan's stanc prints it, less its lists of functions.
	const want = `{"inputs":{"N":{"type":"int","dimensions":0},"t":{"type":[{"type":"int","dimensions":0},{"type":"real","dimensions":2}],"dimensions":1},` +
		`"z":{"type":"complex","dimensions":2}},"parameters":{"c":{"type":"real","dimensions":3}},"transformedparameters":{},"generatedquantities":{},"included_files":[]}`
	if got := strings.Join(strings.Fields(succeed(t, "stanc", "--info m.stan")), ""); got != want {
		t.Errorf("--info gives %s", got)
	}
	write(t, "loose.stan", "functions { real f(real x); } model { if (1) target += f((1)); /* kept */ }")
	const tidy = "functions {\n  real f(real x);\n}\nmodel {\n  if (1) {\n    target += f(1); /* kept */\n  }\n}\n"
	if got := succeed(t, "stanc", "loose.stan --auto-format --canonicalize=braces,parentheses --allow-undefined"); got != tidy {
		t.Errorf("the formatted program is:\n%s", got)
	}
	write(t, "typo.stan", "model {\n x ~ normal(0, 1); }")
	for line, want := range map[string]string{"typo.stan --o=t.hpp": "typo.stan:2:2", "typo.stan --auto-format": "typo.stan:2:2", "m.stan --canonicalize=all": "strip-comments"} {
		if status, out, errs := call(t, "stanc", line); status != 1 || out != "" || !strings.Contains(errs, want) {
			t.Errorf("stanc %s: status %d, %q and %q", line, status, out, errs)
		}
	}
}

func TestSummary(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "o.csv", "lp__,a.1.1,a.2.1,a.1.2\n9,9,9,9\n# Adaptation terminated\n0,1,0,0\n0,2,0,0\n0,3,0,0\n0,4,0,0\n0,10,0,0\n")
	succeed(t, "stansummary", "--percentiles=50 --sig_figs=5 --csv_filename=s.csv o.csv")
	rows := reftest.Must(csv.NewReader(strings.NewReader(string(reftest.Must(os.ReadFile("s.csv"))))).ReadAll())
	// R's mean, sd, mad and median of c(1:4, 10).
	if got := slices.Delete(rows[2][:6], 2, 3); !slices.Equal(got, []string{"a[1,1]", "4", "3.5355", "1.4826", "3"}) || rows[3][0] != "a[1,2]" {
		t.Errorf("the summary is %q", rows)
	}
	if out := succeed(t, "diagnose", "o.csv"); strings.Contains(out, "no problems") {
		t.Errorf("five draws pass:\n%s", out)
	}
}

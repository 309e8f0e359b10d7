package benchmark

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

// crossed writes a table of a number y, an outcome z and a count, which depend on x, a subject and an item.
func crossed(b *testing.B, rows, subjects, items int) string {
	file := reftest.Must(os.Create(filepath.Join(b.TempDir(), "table.csv")))
	rng, text, effects := rand.New(rand.NewPCG(1, 0)), bufio.NewWriter(file), make([]float64, subjects+items)
	for k := range effects {
		effects[k] = rng.NormFloat64()
	}
	fmt.Fprintln(text, "y,z,count,x,subject,item")
	for range rows {
		s, i, x, z := rng.IntN(subjects), rng.IntN(items), rng.NormFloat64(), 0
		eta := 0.3*x + 0.35*effects[s] + 0.5*effects[subjects+i]
		if rng.Float64() < 1/(1+math.Exp(-eta)) {
			z = 1
		}
		fmt.Fprintf(text, "%.4f,%d,%.0f,%.4f,s%d,i%d\n", eta+1.2*rng.NormFloat64(), z, distuv.Poisson{Lambda: math.Exp(1 + eta), Src: rng}.Rand(), x, s, i)
	}
	reftest.Must(0, errors.Join(text.Flush(), file.Close()))
	return file.Name()
}

// BenchmarkBesideR sets a whole fit beside R's point estimate, if Rscript and lme4 are
// installed. R's time leaves out its start and its reading of the table.
func BenchmarkBesideR(b *testing.B) {
	const groups = " ~ x + (1 | subject) + (1 | item)"
	for _, job := range []struct {
		family, formula, inR  string
		rows, subjects, items int
	}{
		{"gaussian", "y" + groups, "lmer(%s, d)", 73_000, 3000, 1000},
		{"bernoulli", "z" + groups, "glmer(%s, d, binomial)", 73_000, 3000, 1000},
		{"poisson", "count ~ x + item", "glm(%s, poisson, d)", 10_000, 1, 500},
	} {
		b.Run(job.family, func(b *testing.B) {
			path := crossed(b, job.rows, job.subjects, job.items)
			measure(b, "fit", job.formula, path, "--family", job.family, "--threads", "1", "--json", "--all")
			r := exec.Command("Rscript", "-e", "library(lme4); d <- read.csv(commandArgs(TRUE)); cat(sum(system.time("+fmt.Sprintf(job.inR, job.formula)+")[1:2]))", path)
			r.Env = append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
			if out, err := r.Output(); err != nil {
				b.Log("R did not run:", err)
			} else {
				b.ReportMetric(reftest.Must(strconv.ParseFloat(string(out), 64)), "R-CPU-s")
			}
		})
	}
}

// BenchmarkMillion is for the memory of formulas that are compiled in pieces.
func BenchmarkMillion(b *testing.B) {
	path := simulated(b, 1_000_000, 10, 1000)
	for name, terms := range map[string]string{"slopes": " + (x1 | g)", "smooth": " - x1 + s(x1) + (1 | g)"} {
		b.Run(name, func(b *testing.B) { measure(b, "fit", "y ~ . - g - won"+terms, path, "--json") })
	}
}

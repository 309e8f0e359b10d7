package benchmark

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/dev/reftest"
	"github.com/occam-bayes/occam/posterior"
)

var built = sync.OnceValue(func() string {
	path := filepath.Join(reftest.Must(os.UserCacheDir()), "occam-benchmark", "occam")
	reftest.Must(exec.Command("go", "build", "-o", path, "../../../cmd/occam").Output())
	return path
})

// A cost is that of one process.
type cost struct{ cpu, wall, megabytes float64 }

func occam(b *testing.B, args ...string) ([]byte, cost) {
	c := exec.Command(built(), args...)
	var messages bytes.Buffer
	c.Stderr = &messages
	start := time.Now()
	out, err := c.Output()
	if err != nil {
		b.Fatalf("%v: %v\n%s", args, err, &messages)
	}
	state := c.ProcessState
	return out, cost{(state.UserTime() + state.SystemTime()).Seconds(), time.Since(start).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1000}
}

// measure reports the median cost of a command, and the health of its fit if it prints one.
func measure(b *testing.B, args ...string) {
	var cpu, wall, memory []float64
	var summary fit.Summary
	built()
	for b.Loop() {
		out, c := occam(b, args...)
		cpu, wall, memory = append(cpu, c.cpu), append(wall, c.wall), append(memory, c.megabytes)
		if slices.Contains(args, "--json") {
			reftest.Must(0, json.Unmarshal(out, &summary))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(posterior.Quantiles(cpu, 0.5)[0], "CPU-s")
	b.ReportMetric(posterior.Quantiles(wall, 0.5)[0], "wall-s")
	b.ReportMetric(slices.Max(memory), "MB")
	if summary.Sampler != nil {
		rhat, ess := 0.0, math.Inf(1)
		for _, p := range summary.Parameters {
			rhat, ess = max(rhat, p.Rhat), min(ess, p.ESSBulk)
		}
		b.ReportMetric(rhat, "R-hat")
		b.ReportMetric(ess, "ESS")
		b.ReportMetric(float64(summary.Sampler.Divergences), "divergences")
	}
}

// simulated writes a table of predictors x1…, a group g, a number y and an outcome won.
func simulated(b *testing.B, rows, predictors, groups int) string {
	// The table is streamed, because a child's peak memory counts its parent's.
	file := reftest.Must(os.Create(filepath.Join(b.TempDir(), "table.csv")))
	rng, text := rand.New(rand.NewPCG(1, 0)), bufio.NewWriter(file)
	fmt.Fprint(text, "g,y,won")
	for j := range predictors {
		fmt.Fprintf(text, ",x%d", j+1)
	}
	effects, x := make([]float64, groups), make([]float64, predictors)
	for g := range effects {
		effects[g] = rng.NormFloat64()
	}
	for i := range rows {
		eta, won := 0.0, 0
		for j := range x {
			x[j] = rng.NormFloat64()
			eta += 0.5 * math.Cos(float64(j)) * x[j]
		}
		if rng.Float64() < 1/(1+math.Exp(-eta)) {
			won = 1
		}
		fmt.Fprintf(text, "\ng%d,%.5f,%d", i%groups, eta+effects[i%groups]+rng.NormFloat64(), won)
		for _, v := range x {
			fmt.Fprintf(text, ",%.5f", v)
		}
	}
	reftest.Must(0, errors.Join(text.Flush(), file.Close()))
	return file.Name()
}

const sleepstudy = "../../../examples/sleepstudy/sleepstudy.csv"

func BenchmarkSmall(b *testing.B) {
	slopes := []string{"fit", "reaction ~ days + (days | subject)", sleepstudy, "--json"}
	b.Run("start", func(b *testing.B) { measure(b, "version") })
	b.Run("eight-schools", func(b *testing.B) {
		measure(b, "fit", "../../../examples/eight-schools/model.stan", "../../../examples/eight-schools/data.json")
	})
	b.Run("sleepstudy", func(b *testing.B) { measure(b, slopes...) })
	b.Run("sleepstudy-bare", func(b *testing.B) { measure(b, append(slopes, "--no-evidence", "--no-loo")...) })
}

func BenchmarkLarge(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("gaussian-", rows), func(b *testing.B) {
			measure(b, "fit", "y ~ . - g - won + (1 | g)", simulated(b, rows, 10, 1000), "--json")
		})
		b.Run(fmt.Sprint("logistic-", rows/10), func(b *testing.B) {
			measure(b, "fit", "won ~ . - g - y", simulated(b, rows/10, 10, 1), "--family", "bernoulli", "--json")
		})
	}
}

func BenchmarkCores(b *testing.B) {
	path := simulated(b, 100_000, 10, 1)
	for _, chains := range []string{"4", "1"} {
		for _, threads := range []string{"1", "2"} {
			b.Run("chains-"+chains+"-threads-"+threads, func(b *testing.B) {
				measure(b, "fit", "won ~ . - g - y", path, "--family", "bernoulli", "--chains", chains, "--threads", threads, "--no-evidence", "--no-loo")
			})
		}
	}
}

func BenchmarkGroups(b *testing.B) {
	for _, size := range [][2]int{{1000, 1}, {1000, 2}, {10_000, 2}} {
		b.Run(fmt.Sprintf("%d-threads-%d", size[0], size[1]), func(b *testing.B) {
			measure(b, "fit", "y ~ x1", simulated(b, 100*size[0], 1, size[0]), "--by", "g", "-o", b.TempDir(), "--threads", strconv.Itoa(size[1]))
		})
	}
}

func BenchmarkSamplers(b *testing.B) {
	for name, job := range map[string][]string{
		"line":       {"fit", "reaction ~ days", sleepstudy},
		"multilevel": {"fit", "reaction ~ days + (1 | subject)", sleepstudy},
	} {
		samplers := "nuts hmc metropolis slice gibbs ensemble tempering smc importance laplace"
		if name == "line" {
			samplers += " grid rejection"
		}
		for sampler := range strings.FieldsSeq(samplers) {
			b.Run(name+"-"+sampler, func(b *testing.B) {
				measure(b, append(job, "--sampler", sampler, "--threads", "1", "--no-evidence", "--no-loo", "--json")...)
			})
		}
	}
}

// BenchmarkFirstGradient runs over a folder of NAME/model.stan and NAME/data.json, which OCCAM_CASES names.
func BenchmarkFirstGradient(b *testing.B) {
	models := reftest.Must(filepath.Glob(filepath.Join(os.Getenv("OCCAM_CASES"), "*", "model.stan")))
	if len(models) == 0 {
		b.Skip("OCCAM_CASES names no folder of cases")
	}
	at := filepath.Join(b.TempDir(), "at.json")
	var wall, memory []float64
	for _, model := range models {
		args := []string{"log-density", model, filepath.Join(filepath.Dir(model), "data.json"), "--at", at}
		reftest.Must(0, os.WriteFile(at, []byte("[]"), 0o666))
		out, _ := occam(b, args...)
		var answer struct{ Dimension int }
		reftest.Must(0, json.Unmarshal(out, &answer))
		reftest.Must(0, os.WriteFile(at, reftest.Must(json.Marshal([][]float64{slices.Repeat([]float64{0.1}, answer.Dimension)})), 0o666))
		_, c := occam(b, args...)
		wall, memory = append(wall, c.wall), append(memory, c.megabytes)
	}
	b.ReportMetric(posterior.Quantiles(wall, 0.5)[0], "median-s")
	b.ReportMetric(slices.Max(wall), "longest-s")
	b.ReportMetric(slices.Max(memory), "MB")
}

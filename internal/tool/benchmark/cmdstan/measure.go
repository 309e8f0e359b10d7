package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/posterior"
	"github.com/occam-bayes/occam/stan"
)

// maxDisagreement is how many combined standard errors two means may be apart.
const maxDisagreement = 5

//go:embed timer/timer.cpp
var timerSource []byte

// run returns a command's output and the CPU seconds of its whole process.
func run(ctx context.Context, stdin io.Reader, name string, args ...string) ([]byte, float64, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return nil, 0, fmt.Errorf("%s: %w\n%s", name, err, stderr.Bytes()[max(0, stderr.Len()-2000):])
	}
	return stdout.Bytes(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}

// compile builds a model's sampler and gradient timer, unless the cache has them.
func (s settings) compile(ctx context.Context, model string) (folder string, err error) {
	source, err := os.ReadFile(model)
	if err != nil {
		return "", err
	}
	digest := func(text []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(text)) }
	shared := filepath.Join(s.cache, digest(append([]byte(s.cmdstan), timerSource...)))
	folder = filepath.Join(shared, digest(source))
	if _, err := os.Stat(filepath.Join(folder, "model")); err == nil {
		return folder, nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	timer, executable := filepath.Join(shared, "timer.cpp"), filepath.Join(folder, "model")
	if _, err := os.Stat(timer); err != nil { // writing it again would have make compile it again
		if err := os.WriteFile(timer, timerSource, 0o644); err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(executable+".stan", source, 0o644); err != nil {
		return "", err
	}
	if _, _, err := run(ctx, nil, "make", "-C", s.cmdstan, "CMDSTAN_MAIN="+timer, executable+".hpp", executable+".o", executable); err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	if err := os.Rename(executable, filepath.Join(folder, "timer")); err != nil {
		return "", err
	}
	_, _, err = run(ctx, nil, "make", "-C", s.cmdstan, executable+".hpp", executable+".o", executable)
	return folder, err
}

// A side is one program's measurements, with an element for each seed.
type side struct {
	nanoseconds      []float64 // per gradient
	essPerSecond     []float64
	gradientsPerDraw []float64 // after warm-up, per effective draw
	divergences      int
}

// record adds a run, and returns the summaries of the named variables.
func (s *side) record(ctx context.Context, d *posterior.Draws, seconds float64, names []string) ([]posterior.Summary, error) {
	all, err := d.Summarize(ctx, 1)
	if err != nil {
		return nil, err
	}
	byName := map[string]posterior.Summary{}
	for _, summary := range all {
		byName[summary.Name] = summary
	}
	ess, summaries := math.Inf(1), make([]posterior.Summary, len(names))
	for i, name := range names {
		summary, ok := byName[name]
		if !ok {
			return nil, fmt.Errorf("the draws lack %s", name)
		}
		if summaries[i] = summary; !summary.Constant {
			ess = min(ess, summary.ESSBulk)
		}
	}
	var gradients float64
	for _, n := range d.Stats.Leapfrogs {
		gradients += float64(n)
	}
	s.essPerSecond, s.gradientsPerDraw = append(s.essPerSecond, ess/seconds), append(s.gradientsPerDraw, gradients/ess)
	s.divergences += d.Divergences()
	return summaries, nil
}

func (s settings) measure(ctx context.Context, c *study, scratch string) error {
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	for seed := 1; seed <= s.seeds; seed++ {
		measure := s.measureSeed
		if s.gradients {
			measure = s.timeAtRandom
		}
		if err := measure(ctx, c, scratch, seed); err != nil {
			return err
		}
	}
	return nil
}

// timeAtRandom times both programs at a point near the origin.
func (s settings) timeAtRandom(ctx context.Context, c *study, scratch string, seed int) error {
	model, err := stan.CompileFile(ctx, c.model, c.data)
	if err != nil {
		return err
	}
	point, rng := make([]float64, model.Dim()), seeded.Rand(uint64(seed), 0)
	for k := range point {
		point[k] = rng.Float64() - 0.5
	}
	return s.timeGradients(ctx, c, scratch, point)
}

func (s settings) measureSeed(ctx context.Context, c *study, scratch string, number int) error {
	saved, seed := filepath.Join(scratch, "fit.occam"), strconv.Itoa(number)
	_, seconds, err := run(ctx, nil, s.occam, "fit", c.model, c.data, "--seed", seed, "--threads", "1", "--no-evidence", "--no-loo", "-o", saved)
	if err != nil {
		return err
	}
	f, err := fit.ReadFile(saved)
	if err != nil {
		return err
	}
	var names []string
	for _, v := range f.Draws.Variables {
		if v.Role == density.Parameter {
			names = append(names, v.Name)
		}
	}
	ours, err := c.occam.record(ctx, f.Draws, seconds, names)
	if err != nil {
		return err
	}

	_, seconds, err = run(ctx, nil, filepath.Join(c.built, "model"), "sample", "num_chains=4",
		"data", "file="+c.data, "random", "seed="+seed, "output", "file="+filepath.Join(scratch, "draws.csv"))
	if err != nil {
		return err
	}
	var files []string
	for chain := 1; chain <= 4; chain++ {
		files = append(files, filepath.Join(scratch, fmt.Sprintf("draws_%d.csv", chain)))
	}
	draws, err := posterior.ReadStanCSV(files...)
	if err != nil {
		return err
	}
	theirs, err := c.cmdstan.record(ctx, draws, seconds, names)
	if err != nil {
		return err
	}
	c.disagreement = max(c.disagreement, disagreement(ours, theirs))
	return s.timeGradients(ctx, c, scratch, f.Draws.Point(f.Draws.Len()-1))
}

func disagreement(a, b []posterior.Summary) (most float64) {
	for i := range a {
		if !a[i].Constant || !b[i].Constant {
			most = max(most, math.Abs(a[i].Mean-b[i].Mean)/math.Hypot(a[i].MCSEMean, b[i].MCSEMean))
		}
	}
	return most
}

// timeGradients times both programs at one draw from the posterior.
func (s settings) timeGradients(ctx context.Context, c *study, scratch string, point []float64) error {
	text, err := json.Marshal([][]float64{point})
	if err != nil {
		return err
	}
	at := filepath.Join(scratch, "point.json")
	if err := os.WriteFile(at, text, 0o644); err != nil {
		return err
	}
	out, _, err := run(ctx, nil, s.occam, "log-density", c.model, c.data, "--at", at, "--time", "--json")
	if err != nil {
		return err
	}
	var ours struct {
		Nanoseconds float64 `json:"ns_per_gradient"`
	}
	if err := json.Unmarshal(out, &ours); err != nil {
		return err
	}
	out, _, err = run(ctx, strings.NewReader(strings.Trim(fmt.Sprint(point), "[]")+"\n"), filepath.Join(c.built, "timer"), c.data)
	if err != nil {
		return err
	}
	theirs, err := strconv.ParseFloat(string(bytes.TrimSpace(out)), 64)
	c.occam.nanoseconds, c.cmdstan.nanoseconds = append(c.occam.nanoseconds, ours.Nanoseconds), append(c.cmdstan.nanoseconds, theirs)
	return err
}

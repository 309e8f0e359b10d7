package cmdstan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/stan/compiled"
)

// A run is one call of a model.
type run struct {
	Console
	executable
	root, method, output *argument // method is the chosen one's group

	model       *compiled.Model
	id          int
	seed        uint64 // for the method. Chains in separate processes differ only by their id.
	threads     int
	began       time.Time
	paths       []string // of the output, for each chain
	diagnostics []string // likewise, if there are to be any
	inputs      []string // files that no output may replace
	remarks     []string // for the head of the output; the clients would take a = for a setting
	visited     *visit
}

// A method is what a model can be asked to do.
type method struct {
	run         func(*run, context.Context) error
	diagnostics bool // it writes a diagnostic_file, which otherwise has only the settings, as in CmdStan
}

var methods = map[string]method{
	"sample":              {(*run).sample, true},
	"optimize":            {run: (*run).optimize},
	"laplace":             {(*run).laplace, true},
	"pathfinder":          {(*run).pathfinder, true},
	"variational":         {(*run).variational, true},
	"generate_quantities": {run: (*run).generate},
	"log_prob":            {run: (*run).logProb},
	"diagnose":            {run: (*run).testGradient},
}

func runModel(ctx context.Context, c Console, args []string) error {
	if len(args) == 0 {
		return errors.New(runner + " is run by the models that make builds")
	}
	e, err := readExecutable(args[0])
	if err != nil {
		return err
	}
	if slices.Equal(args[1:], []string{"info"}) {
		c.say("%s", strings.Join(versionLines, "\n"))
		c.say("STAN_THREADS=%t\nSTAN_MPI=false\nSTAN_OPENCL=false\nSTAN_NO_RANGE_CHECKS=false", e.Threads)
		return nil
	}
	root, help, err := parseArguments(args[1:])
	if help != nil {
		help.help(c)
		return nil
	}
	if err == nil {
		r := &run{Console: c, executable: e, root: root, method: root.part("method").chosen(), output: root.part("output"), began: time.Now()}
		err = r.do(ctx)
	}
	if _, said := errors.AsType[exitStatus](err); err == nil || said {
		return err
	}
	// cmdstanpy passes on the lines that start with "Ex", and brms only standard output.
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if !strings.HasPrefix(line, " ") {
			c.say("Stopped: %s", line)
			line = "Exception: " + line
		}
		fmt.Fprintln(c.Err, line)
	}
	return exitStatus(1)
}

func (r *run) do(ctx context.Context) error {
	seed, threads := r.root.part("random").part("seed"), r.root.part("num_threads")
	if seed.real() < 0 {
		seed.value = strconv.Itoa(int(rand.Int32()))
	}
	if n := os.Getenv("STAN_NUM_THREADS"); n != "" && !threads.given {
		if err := threads.set(n); err != nil {
			return fmt.Errorf("STAN_NUM_THREADS: %w", err)
		}
	}
	if r.threads = threads.int(); r.threads < 1 {
		r.threads = runtime.GOMAXPROCS(0)
	}
	r.id = r.root.part("id").int()
	r.seed = uint64(seed.real()) | uint64(r.id)<<32
	r.say("%s\n", strings.Join(r.root.echo(), "\n"))

	m := methods[r.method.name]
	var unused []string
	for _, a := range r.root.all(false) {
		if a.tunes && a.given {
			unused = append(unused, a.name)
		}
	}
	if unused != nil {
		r.remarks = append(r.remarks, "occam tunes itself, and does not use "+strings.Join(unused, ", "))
		r.say("%s", r.remarks[0])
	}
	if err := r.bind(ctx, uint64(seed.real())); err != nil {
		return err
	}
	chains := 1
	if n := r.method.part("num_chains"); n != nil {
		chains = n.int()
	}
	var err error
	if r.paths, err = r.names(r.output.part("file").value, ".csv", chains); err != nil {
		return err
	}
	if given := r.output.part("diagnostic_file").value; given != "" {
		if r.diagnostics, err = r.names(given, ".csv", chains); err != nil {
			return err
		}
	}
	for _, path := range slices.Concat(r.paths, r.diagnostics) {
		if err := safefile.Check(path, r.inputs...); err != nil {
			return err
		}
	}
	if r.output.part("save_cmdstan_config").on() {
		first, _, _ := strings.Cut(r.output.part("file").value, ",")
		if err := r.save(stem(first)+"_config.json", r.config()); err != nil {
			return err
		}
	}
	if err := m.run(r, ctx); err != nil {
		return err
	}
	if !m.diagnostics {
		err = r.writeDiagnostic(func(*sheet) {})
	}
	return cmp.Or(err, r.writeProfiles(ctx))
}

// bind gives the program its data. All chains share the seed of the transformed data.
func (r *run) bind(ctx context.Context, seed uint64) error {
	p, err := compiled.ParseTexts(r.Files)
	if err != nil {
		return err
	}
	values, err := r.readValues(r.root.part("data").part("file").value)
	if err != nil {
		return err
	}
	jacobian := r.method.part("jacobian")
	r.model, err = p.Bind(ctx, values, compiled.Settings{Seed: seed, Output: r.Out, NoJacobian: jacobian != nil && !jacobian.on()})
	if err != nil {
		return err
	}
	return cmp.Or(r.model.Prepare(ctx), ctx.Err())
}

// sayNotes tells how the model has run. Those on the program were told as it was built.
func (r *run) sayNotes() {
	for _, note := range r.model.Notes()[len(r.model.Program().Notes()):] {
		r.say("Warning: %s", note)
	}
}

func (r *run) needParameters() error {
	if r.model.Dim() == 0 {
		return fmt.Errorf("the model has no parameters, so there is nothing for %s to do; use sample", r.method.name)
	}
	return nil
}

package cli

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// fitArgs are the arguments of fit, which every command that fits shares.
type fitArgs struct {
	seed    uint64
	threads int
	table   tableArgs
}

// bind gives c those arguments, with their help and completion. Add c's own
// flags first: they hide a kind's flags of the same name.
func (f *fitArgs) bind(c *cobra.Command) {
	flags := c.Flags()
	flags.Uint64Var(&f.seed, "seed", 1, "seed `N` of the random numbers; equal seeds give equal results")
	threadsFlag(c, &f.threads)
	f.table.bind(c)
	addSettings(flags)
	c.Args = between(1, 3, "a Stan program, or a formula and a table")
	c.ValidArgsFunction = completeKinds
	c.SetHelpFunc(func(c *cobra.Command, _ []string) { fmt.Fprint(c.OutOrStdout(), fitHelp(c)) })
}

func threadsFlag(c *cobra.Command, threads *int) {
	c.Flags().IntVar(threads, "threads", 0, "use at most `N` threads (default: all cores)")
}

// limitThreads applies --threads to the whole process, the collector included.
func limitThreads(threads int) error {
	if threads < 0 {
		return usagef("--threads %d: give a number above 0", threads)
	}
	if threads > 0 && threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(threads)
	}
	return nil
}

// parseFit returns the fit that the arguments describe, and its table, which is nil
// for a Stan program.
func (a *app) parseFit(c *cobra.Command, f *fitArgs, args []string) (occam.Spec, *table.Table, error) {
	spec, tablePath, err := f.spec(c, args)
	if err != nil || tablePath == "" {
		return spec, nil, err
	}
	t, err := a.readTable(tablePath, &f.table)
	return spec, t, err
}

// spec is [app.parseFit] without reading the table.
func (f *fitArgs) spec(c *cobra.Command, args []string) (spec occam.Spec, tablePath string, err error) {
	model, rest, err := chooseModel(args)
	if err != nil {
		return spec, "", err
	}
	spec = occam.Spec{Seed: f.seed, Threads: f.threads}
	kind := model.Kind()
	switch stan := kind.Input == occam.NoTable; {
	case len(rest) > 2:
		return spec, "", usagef("unexpected argument %q; put a formula in quotes, as in: %s %s", rest[2], c.CommandPath(), kind.Example)
	case len(rest) == 0 || len(rest) == 1 && !stan:
		return spec, "", usagef("an argument is missing; for example: %s %s", c.CommandPath(), kind.Example)
	case stan && f.table.refuse() != nil:
		return spec, "", f.table.refuse()
	case stan:
		model = occam.Stan{File: rest[0], DataFile: optional(rest, 1)}
	case rest[0] == "" || rest[1] == "":
		return spec, "", usagef("an argument is empty; for example: %s %s", c.CommandPath(), kind.Example)
	default:
		spec.Formula, tablePath = rest[0], rest[1]
	}
	if spec.Model, err = configure(model, c.Flags()); err != nil {
		return spec, "", err
	}
	return spec, tablePath, limitThreads(f.threads)
}

func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// chooseModel returns the kind that the first argument names or implies, and the
// arguments that the kind takes.
func chooseModel(args []string) (model occam.Model, rest []string, err error) {
	first, models := args[0], occam.Models()
	names := make([]string, len(models))
	for i, m := range models {
		names[i] = m.Kind().Name
	}
	_, missing := os.Stat(first)
	name, rest := first, args
	switch {
	case slices.Contains(names, first):
		rest = args[1:]
	case hasExtension(first, ".stan"):
		return occam.Stan{}, args, nil
	case hasExtension(first, ".csv", ".tsv", ".gz", ".xlsx", ".parquet", ".json", ".occam") && (missing == nil || !strings.Contains(first, "~")):
		return nil, nil, usagef("the model comes before %s: give a formula in quotes, or a Stan program", first)
	case strings.Contains(first, "~") || len(args) == 2 && missing != nil && strings.ContainsAny(first, " +="):
		return occam.Regression{}, args, nil
	case missing == nil:
		return occam.Stan{}, args, nil
	}
	if i := slices.Index(names, name); i >= 0 {
		return models[i], rest, nil
	}
	if near := spell.Nearest(first, names); near != "" {
		return nil, nil, usagef("unknown kind of model %q; did you mean %q?", first, near)
	}
	return nil, nil, usagef("%q is not a Stan program, a formula in quotes, or a kind of model (%s)", first, strings.Join(names, ", "))
}

func completeKinds(_ *cobra.Command, args []string, prefix string) (kinds []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, m := range occam.Models() {
		if k := m.Kind(); len(args) == 0 && prefix != "" && strings.HasPrefix(k.Name, prefix) {
			kinds = append(kinds, cobra.CompletionWithDesc(k.Name, k.About))
		}
	}
	return kinds, cobra.ShellCompDirectiveDefault
}

// helpWidth is where the text of flags wraps.
const helpWidth = 100

// fitHelp is the help of the kind named so far, or else of all kinds.
func fitHelp(c *cobra.Command) string {
	var b strings.Builder
	path := c.CommandPath()
	if args := c.Flags().Args(); len(args) > 0 {
		if model, _, err := chooseModel(args); err == nil {
			k := model.Kind()
			fmt.Fprintf(&b, "%s: %s\n\nExample:\n  %s %s\n\nFlags of %[1]s:\n", k.Name, k.About, path, k.Example)
			fmt.Fprintf(&b, "%s\nFlags of every kind:\n%s", kindFlags(model).FlagUsagesWrapped(helpWidth), c.Flags().FlagUsagesWrapped(helpWidth))
			return b.String()
		}
	}
	fmt.Fprintf(&b, "%s\n\nUsage:\n", c.Long)
	for _, form := range fitForms {
		if form != lackedForm[c.Name()] {
			fmt.Fprintf(&b, "  %s %s [flags]\n", path, form)
		}
	}
	fmt.Fprintf(&b, "\nExamples:\n%s\n", c.Example)
	if lackedForm[c.Name()] != fitForms[2] {
		fmt.Fprintf(&b, "\nKinds ('%s KIND --help' lists the flags of each):\n", path)
		for _, m := range occam.Models() {
			fmt.Fprintf(&b, "  %-13s %s\n", m.Kind().Name, m.Kind().About)
		}
	}
	fmt.Fprintf(&b, "\nFlags of every kind:\n%s", c.Flags().FlagUsagesWrapped(helpWidth))
	fmt.Fprintf(&b, "\nFlags of formula models (Stan programs share those of sampling):\n%s", kindFlags(occam.Regression{}).FlagUsagesWrapped(helpWidth))
	return b.String()
}

var fitForms = []string{"'FORMULA' TABLE", "MODEL.stan [DATA.json]", "KIND 'FORMULA' TABLE"}

// Folds need a table, and calibration a prior.
var lackedForm = map[string]string{"cv": fitForms[1], "calibrate": fitForms[2]}

// kindFlags returns the flags of one kind, to be shown.
func kindFlags(model occam.Model) *pflag.FlagSet {
	flags := pflag.NewFlagSet(model.Kind().Name, pflag.ContinueOnError)
	flags.SortFlags = false
	for _, s := range settingsOf(reflect.TypeOf(model)) {
		s.addTo(flags)
	}
	return flags
}

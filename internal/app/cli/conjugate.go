package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/conjugate"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/bayes/exact"
	"github.com/occam-bayes/occam/table"
)

// conjugateArgs are the flags of conjugate.
type conjugateArgs struct {
	exact.Settings
	numbers            map[string]*float64 // those given
	counts             []float64
	column, trialsFrom string
	next               int
	table              *table.Table
}

var conjugateNumbers = [][2]string{
	{"successes", "binomial: the number of successes"}, {"trials", "binomial: the number of trials"},
	{"events", "poisson: the total count"}, {"exposure", "poisson: the time or number of units that it was made over (default 1)"},
	{"n", "normal: the number of observations"}, {"mean", "normal: their mean"}, {"sd", "normal: their standard deviation, with divisor n − 1"},
	{"known-mean", "normal: take the true mean as known"}, {"known-sd", "normal: take the true standard deviation as known"},
	{"above", "give the probability that the first parameter is above `X`"}, {"below", "and that it is below `X`"},
}

// conjugateFamilies gives the flags of each family: those that it always takes,
// and those that describe its data with a table and without one.
var conjugateFamilies = map[string]struct {
	always, withTable, without string
	fit                        func(*conjugateArgs) (*fit.Fit, error)
}{
	"binomial":     {"next", "column trials-column", "successes trials", (*conjugateArgs).binomial},
	"poisson":      {"", "column", "counts events exposure", (*conjugateArgs).poisson},
	"normal":       {"known-mean known-sd", "column", "n mean sd", (*conjugateArgs).normal},
	"multinomial":  {"", "column", "counts", (*conjugateArgs).multinomial},
	"hierarchical": {"", "column trials-column", "", (*conjugateArgs).hierarchical},
}

func (a *app) conjugateCommand() *cobra.Command {
	var (
		p       = conjugateArgs{numbers: map[string]*float64{}}
		view    display
		reading tableArgs
		output  string
	)
	c := &cobra.Command{
		Use:   "conjugate FAMILY [TABLE]",
		Short: "Give an exact posterior, from counts, sufficient statistics or a column",
		Long: `Give the exact posterior and evidence of a conjugate model.

  FAMILY        data                                  --prior (the default first)
  binomial      --successes --trials                  beta(1, 1), jeffreys
  poisson       --counts, or --events --exposure      jeffreys, gamma(shape, rate)
  normal        --n --mean --sd                       jeffreys, normal_inv_gamma(mean, kappa, shape, scale)
                  with --known-sd                     jeffreys, normal(mean, sd)
                  with --known-mean                   jeffreys, inv_gamma(shape, scale)
  multinomial   --counts                              dirichlet(1), dirichlet(a, b, ...), jeffreys
  hierarchical  TABLE --column --trials-column        a beta shared by the rows' probabilities

Every family also takes its data from a table's --column.`,
		Example: `  occam conjugate binomial --successes 241945 --trials 493472 --above 0.5
  occam conjugate normal heights.csv --column height
  occam conjugate poisson --counts 3,0,2,5 --prior 'gamma(2, 0.5)'`,
		Args:      between(1, 2, "a family: binomial, poisson, normal, multinomial or hierarchical"),
		ValidArgs: []string{"binomial", "poisson", "normal", "multinomial", "hierarchical"},
	}
	flags := c.Flags()
	for _, n := range conjugateNumbers {
		p.numbers[n[0]] = flags.Float64(n[0], 0, n[1])
	}
	flags.Float64SliceVar(&p.counts, "counts", nil, "poisson, multinomial: the `counts`, such as 3,0,2")
	flags.Lookup("counts").DefValue = ""
	flags.StringVar(&p.column, "column", "", "the table's `column` of observations")
	flags.StringVar(&p.trialsFrom, "trials-column", "", "the table's `column` of trials")
	flags.IntVar(&p.next, "next", 0, "binomial: predict the successes in `N` further trials")
	flags.StringVar(&p.Prior, "prior", "", "the `prior`, such as 'beta(1, 1)' or jeffreys")
	flags.IntVar(&p.Draws, "draws", 4000, "the `number` of direct draws, for --test and the saved fit")
	flags.Uint64Var(&p.Seed, "seed", 1, "seed `N` of those draws")
	flags.StringVarP(&output, "output", "o", "", "save the fit to this `file`")
	reading.bind(c)
	a.displayFlags(c, &view)

	c.RunE = func(c *cobra.Command, args []string) error {
		family, ok := conjugateFamilies[args[0]]
		if !ok {
			return usagef("unknown family %q; choose from %s", args[0], strings.Join(c.ValidArgs, ", "))
		}
		taken, err := family.without, reading.refuse()
		if len(args) == 2 {
			taken = family.withTable
			p.table, err = a.readTable(args[1], &reading)
		}
		if err := cmp.Or(err, p.check(c, args[0], strings.Fields(taken+" "+family.always))); err != nil {
			return err
		}
		p.Interval = view.Interval
		f, err := family.fit(&p)
		if err != nil {
			return err
		}
		f.Origin = fit.Origin{Version: occam.Version(), Kernels: occam.Kernels()}
		return a.finish(c, f, output, view)
	}
	return c
}

// check refuses the flags that do not apply, and forgets the numbers that were not given.
func (p *conjugateArgs) check(c *cobra.Command, family string, taken []string) error {
	for name, x := range p.numbers {
		if !c.Flags().Changed(name) {
			delete(p.numbers, name)
		} else if *x-*x != 0 {
			return usagef("--%s must be finite", name)
		}
	}
	p.Above, p.Below = p.numbers["above"], p.numbers["below"]
	for _, f := range conjugateFamilies {
		for name := range strings.FieldsSeq(f.always + " " + f.withTable + " " + f.without) {
			if c.Flags().Changed(name) && !slices.Contains(taken, name) {
				return usagef("--%s does not apply here; %s takes --%s", name, family, strings.Join(taken, ", --"))
			}
		}
	}
	if p.Draws < 1 || p.next < 0 {
		return usagef("--draws and --next take a number above 0")
	}
	return nil
}

func (p *conjugateArgs) need(names ...string) ([]float64, error) {
	x := make([]float64, len(names))
	for i, name := range names {
		if p.numbers[name] == nil {
			return nil, usagef("give --%s, or a table and its --column", strings.Join(names, " and --"))
		}
		x[i] = *p.numbers[name]
	}
	return x, nil
}

func (p *conjugateArgs) cells(name, flag string) (*table.Column, error) {
	if p.table == nil || name == "" {
		return nil, usagef("give a table, and name its column with --%s", flag)
	}
	c, err := p.table.Column(name)
	for i := 0; err == nil && i < c.Len(); i++ {
		if c.Missing(i) {
			return nil, fmt.Errorf("%s is missing at %s; remove that row", name, p.table.Where(i))
		}
	}
	return c, err
}

func (p *conjugateArgs) values(name, flag string) ([]float64, error) {
	c, err := p.cells(name, flag)
	if err != nil {
		return nil, err
	}
	return c.Numbers()
}

func (p *conjugateArgs) binomial() (*fit.Fit, error) {
	if p.table == nil {
		x, err := p.need("successes", "trials")
		if err != nil {
			return nil, err
		}
		return exact.Binomial(x[0], x[1], p.next, p.Settings)
	}
	successes, err := p.values(p.column, "column")
	trials := slices.Repeat([]float64{1}, len(successes))
	if err == nil && p.trialsFrom != "" {
		trials, err = p.values(p.trialsFrom, "trials-column")
	}
	if err != nil {
		return nil, err
	}
	for i, s := range successes {
		if s < 0 || s > trials[i] || s != math.Trunc(s) {
			return nil, fmt.Errorf("%s is %g at %s, out of %g trials; give counts, and any --trials-column", p.column, s, p.table.Where(i), trials[i])
		}
	}
	return exact.Binomial(floats.Sum(successes), floats.Sum(trials), p.next, p.Settings)
}

func (p *conjugateArgs) poisson() (f *fit.Fit, err error) {
	switch events := p.numbers["events"]; {
	case p.table != nil:
		p.counts, err = p.values(p.column, "column")
	case (events == nil) == (p.counts == nil) || events == nil && p.numbers["exposure"] != nil:
		err = usagef("give either --counts, or --events and --exposure, or a table and its --column")
	case events != nil:
		return exact.Poisson(conjugate.Total(*events, *cmp.Or(p.numbers["exposure"], new(1.0))), p.Settings)
	}
	counts, countErr := conjugate.CountsOf(p.counts)
	if err := cmp.Or(err, countErr); err != nil {
		return nil, err
	}
	return exact.Poisson(counts, p.Settings)
}

func (p *conjugateArgs) normal() (*fit.Fit, error) {
	var sample conjugate.Sample
	if p.table != nil {
		x, err := p.values(p.column, "column")
		if err != nil {
			return nil, err
		}
		sample = conjugate.SampleOf(x)
	} else {
		x, err := p.need("n", "mean", "sd")
		if err != nil {
			return nil, err
		} else if x[2] < 0 {
			return nil, usagef("--sd cannot be negative")
		}
		sample = conjugate.Sample{N: x[0], Mean: x[1], Squares: (x[0] - 1) * x[2] * x[2]}
	}
	return exact.Normal(sample, p.numbers["known-mean"], p.numbers["known-sd"], p.Settings)
}

func (p *conjugateArgs) multinomial() (*fit.Fit, error) {
	const most = 1000
	var labels []string
	for k := range p.counts {
		labels = append(labels, strconv.Itoa(k+1))
	}
	if p.counts == nil {
		c, err := p.cells(p.column, "column")
		if err != nil {
			return nil, err
		}
		var codes []int32
		labels, codes = c.Levels()
		p.counts = make([]float64, len(labels))
		for _, code := range codes {
			p.counts[code]++
		}
	}
	if len(labels) > most {
		return nil, fmt.Errorf("there are %d categories (%s), and the limit is %d", len(labels), spell.List(labels), most)
	}
	return exact.Multinomial(labels, p.counts, p.Settings)
}

func (p *conjugateArgs) hierarchical() (*fit.Fit, error) {
	successes, err := p.values(p.column, "column")
	trials, trialsErr := p.values(p.trialsFrom, "trials-column")
	if err := cmp.Or(err, trialsErr); err != nil {
		return nil, err
	}
	return exact.Hierarchical(successes, trials, p.Settings)
}

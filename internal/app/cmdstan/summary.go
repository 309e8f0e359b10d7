package cmdstan

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/base/stancsv"
	"github.com/occam-bayes/occam/posterior"
)

// runSummary is stansummary.
func runSummary(ctx context.Context, c Console, args []string) error {
	flags := pflag.NewFlagSet("stansummary", pflag.ContinueOnError)
	flags.SetOutput(c.Out)
	digits := flags.IntP("sig_figs", "s", 2, "significant figures")
	file := flags.StringP("csv_filename", "c", "", "also write the table to this file")
	percentiles := flags.StringP("percentiles", "p", "5,50,95", "percentiles to report")
	only := flags.StringArrayP("include_param", "i", nil, "report only this variable; may be repeated")
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	if *digits < 1 || *digits > 18 {
		return errors.New("--sig_figs must be from 1 to 18")
	}
	table := [][]string{{"name", "Mean", "MCSE", "StdDev", "MAD"}}
	var probabilities []float64
	for _, word := range strings.Fields(strings.ReplaceAll(*percentiles, ",", " ")) {
		p, err := strconv.ParseFloat(word, 64)
		if err != nil || !(p >= 0 && p <= 100) {
			return fmt.Errorf("--percentiles must be numbers from 0 to 100, not %s", word)
		}
		table[0], probabilities = append(table[0], word+"%"), append(probabilities, p/100)
	}
	table[0] = append(table[0], "ESS_bulk", "ESS_tail", "ESS_bulk/s", "R_hat")

	chains, err := stancsv.ReadChains(flags.Args(), func(*stancsv.File) error { return nil })
	if err != nil {
		return err
	}
	d, seconds, err := joinColumns(chains, *only)
	if err != nil {
		return err
	}
	c.say("Inference for Stan model: %s\n%d chains, each with %d draws after warm-up\n", chains[0].Config["model"], d.Chains, d.PerChain)
	summaries, err := d.Summarize(ctx, 0)
	if err != nil {
		return err
	}
	for j, s := range summaries {
		deviations := slices.Clone(d.Column(j))
		for i, x := range deviations {
			deviations[i] = math.Abs(x - s.Q50)
		}
		const normalMAD = 1.4826 // makes it the standard deviation of a normal
		row := []string{s.Name}
		for _, x := range slices.Concat(
			[]float64{s.Mean, s.MCSEMean, s.SD, normalMAD * posterior.Quantiles(deviations, 0.5)[0]},
			posterior.Quantiles(d.Column(j), probabilities...), []float64{s.ESSBulk, s.ESSTail, s.ESSBulk / seconds},
		) {
			row = append(row, string(stancsv.AppendFloat(nil, x, *digits)))
		}
		// With two figures, an R-hat of 1.04 would pass for 1.
		table = append(table, append(row, string(stancsv.AppendFloat(nil, s.Rhat, max(*digits, 3)))))
	}
	out := tabwriter.NewWriter(c.Out, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range table {
		fmt.Fprintln(out, strings.Join(row, "\t")+"\t")
	}
	if err := out.Flush(); err != nil || *file == "" {
		return err
	}
	if err := safefile.Check(*file, flags.Args()...); err != nil {
		return err
	}
	return safefile.Write(*file, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(table) }, flags.Args()...)
}

var indexes = regexp.MustCompile(`\d+`)

// joinColumns returns the columns, the sampler's own among them, and the
// seconds that they took. As in CmdStan, the last index of a variable runs fastest.
func joinColumns(chains []*stancsv.File, only []string) (d *posterior.Draws, seconds float64, err error) {
	type column struct {
		name, base string
		j          int
		key        []int // the place of its variable, and its indexes
	}
	var columns []column
	place := map[string]int{}
	for j, name := range chains[0].Header {
		name = chains[0].VariableName(name)
		base := name[:strings.IndexAny(name+"[", "[.")]
		if _, seen := place[base]; !seen {
			place[base] = j
		}
		key := []int{place[base]}
		for _, index := range indexes.FindAllString(name[len(base):], -1) {
			i, _ := strconv.Atoi(index)
			key = append(key, i)
		}
		if only == nil || slices.Contains(only, name) || slices.Contains(only, base) {
			columns = append(columns, column{name, base, j, key})
		}
	}
	for _, name := range only {
		if !slices.ContainsFunc(columns, func(c column) bool { return c.name == name || c.base == name }) {
			return nil, 0, fmt.Errorf("--include_param: there is no variable %s", name)
		}
	}
	slices.SortStableFunc(columns, func(a, b column) int { return slices.Compare(a.key, b.key) })
	d = &posterior.Draws{Chains: len(chains), PerChain: len(chains[0].Rows)}
	for _, c := range columns {
		d.Variables = append(d.Variables, density.Variable{Name: c.name})
		for _, chain := range chains {
			for _, row := range chain.Rows {
				d.Values = append(d.Values, row[c.j])
			}
		}
	}
	for _, chain := range chains {
		seconds += chain.Seconds
	}
	return d, seconds, nil
}

// runDiagnose gives occam's verdict on a sampler's output.
func runDiagnose(ctx context.Context, c Console, paths []string) error {
	d, err := posterior.ReadStanCSV(paths...)
	if err != nil {
		return err
	}
	summaries, err := d.Summarize(ctx, 0)
	if err != nil {
		return err
	}
	v := d.Diagnose(summaries)
	if c.say("%s\n", v); v.OK() {
		c.say("Processing complete, no problems detected.")
	} else {
		c.say("Processing complete.")
	}
	return nil
}

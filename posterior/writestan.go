package posterior

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/internal/base/stancsv"
)

var (
	stanName   = regexp.MustCompile(`^[A-Za-z]\w*(\[\d+(,\d+)*\]|\.\d+)*(\.real|\.imag)?$`)
	notLetters = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// WriteStanCSV writes one chain, counted from 0, in CmdStan's format and at full
// precision. A name that Stan could not have, such as b[tension=high], becomes
// one like b_tension_high; a comment lets [ReadStanCSV] restore it. Statistics
// that the sampler does not have are written as 0, and its energy as NaN.
func (d *Draws) WriteStanCSV(w io.Writer, chain int) error {
	if err := d.Validate(); err != nil {
		return err
	}
	if chain < 0 || chain >= d.Chains {
		return fmt.Errorf("there is no chain %d among %d, counted from 0", chain, d.Chains)
	}
	out := bufio.NewWriter(w)
	first := chain * d.PerChain
	fmt.Fprintf(out, stanPreamble, d.PerChain, d.Run.Warmup, cmp.Or(d.Run.TargetAccept, 0.8),
		cmp.Or(notLetters.ReplaceAllString(d.Run.Sampler, ""), "nuts"), cmp.Or(d.Run.MaxDepth, 10), chain+1, d.Run.Seed)
	columns, renamed := d.stanHeader()
	for _, j := range renamed {
		// Escaped, the name can hold nothing that another reader takes for syntax.
		quoted := strings.NewReplacer("=", `\x3d`, ",", `\x2c`, "(", `\x28`).Replace(strconv.QuoteToASCII(d.Variables[j].Name))
		fmt.Fprintf(out, "# %s%s = %s\n", stancsv.RenamedPrefix, columns[j], quoted)
	}
	fmt.Fprintln(out, strings.Join(append([]string{"lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"}, columns...), ","))
	fmt.Fprintf(out, "# Adaptation terminated\n# Step size = %g\n# Diagonal elements of inverse mass matrix:\n# %s\n",
		statAt(d.Stats.StepSize, first, 0), d.stanMetric(chain))

	var line []byte
	cell := func(v float64) { line = append(stancsv.AppendFloat(line, v, -1), ',') }
	for i := first; i < first+d.PerChain; i++ {
		line = line[:0]
		cell(statAt(d.LogDensity, i, 0))
		cell(statAt(d.Stats.Accept, i, 0))
		cell(statAt(d.Stats.StepSize, i, 0))
		cell(float64(statAt(d.Stats.TreeDepth, i, 0)))
		cell(float64(statAt(d.Stats.Leapfrogs, i, 0)))
		if statAt(d.Stats.Divergent, i, false) {
			cell(1)
		} else {
			cell(0)
		}
		cell(statAt(d.Stats.Energy, i, math.NaN()))
		for j := range d.Variables {
			cell(d.Values[j*d.Len()+i])
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	fmt.Fprint(out, stanTiming)
	return out.Flush()
}

// The comments that cmdstanpy, ArviZ and RStan require. The rows are already thinned,
// and a fit keeps no timings.
const (
	stanPreamble = `# stan_version_major = 2
# stan_version_minor = 39
# stan_version_patch = 0
# model = occam_model
# method = sample
#   sample
#     num_samples = %d
#     num_warmup = %d
#     save_warmup = 0
#     thin = 1
#     adapt
#       engaged = 1
#       delta = %g
#     algorithm = hmc
#       hmc
#         engine = %s
#           nuts
#             max_depth = %d
#         metric = diag_e
# id = %d
# random
#   seed = %d
`
	stanTiming = `# 
#  Elapsed Time: 0 seconds (Warm-up)
#                0 seconds (Sampling)
#                0 seconds (Total)
# 
`
)

func statAt[T any](stat []T, i int, missing T) T {
	if len(stat) == 0 {
		return missing
	}
	return stat[i]
}

// stanHeader returns a distinct column for each variable, and which are renamed.
func (d *Draws) stanHeader() (columns []string, renamed []int) {
	// A renamed column must not clash with an array's name either.
	taken := map[string]bool{}
	columns = make([]string, len(d.Variables))
	for j, v := range d.Variables {
		if stanName.MatchString(v.Name) && !strings.HasSuffix(v.Name, "__") {
			columns[j] = stancsv.Column(v.Name)
			taken[baseName(columns[j])] = true
		} else {
			renamed = append(renamed, j)
		}
	}
	for _, j := range renamed {
		base := strings.Trim(notLetters.ReplaceAllString(d.Variables[j].Name, "_"), "_")
		if base == "" || base[0] <= '9' {
			base = "v" + base
		}
		columns[j] = base
		for n := j + 1; taken[columns[j]]; n++ {
			columns[j] = base + "_" + strconv.Itoa(n)
		}
		taken[columns[j]] = true
	}
	return columns, renamed
}

// baseName returns a column's name up to its first index.
func baseName(column string) string {
	if i := strings.IndexAny(column, ".:"); i >= 0 {
		return column[:i]
	}
	return column
}

// stanMetric lists the diagonal of a chain's inverse mass matrix.
func (d *Draws) stanMetric(chain int) string {
	if chain >= len(d.Run.Metrics) || d.Dim == 0 {
		return strings.Repeat("1, ", max(d.Dim-1, 0)) + "1"
	}
	cells := make([]string, d.Dim)
	for i, variance := range d.Run.Metrics[chain].Diagonal() {
		cells[i] = strconv.FormatFloat(variance, 'g', -1, 64)
	}
	return strings.Join(cells, ", ")
}

// Diagonal returns the diagonal of the inverse mass matrix.
func (m Metric) Diagonal() []float64 {
	diagonal := make([]float64, len(m.Scale))
	for i, scale := range m.Scale {
		variance := 1.0
		for k, u := range m.Directions {
			variance += (m.Variances[k] - 1) * u[i] * u[i]
		}
		diagonal[i] = scale * scale * variance
	}
	return diagonal
}

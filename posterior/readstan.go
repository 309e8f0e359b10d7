package posterior

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/stancsv"
)

// ReadStanCSV reads the output of CmdStan or RStan, one file for each chain. Saved warm-up
// draws are left out, and a column such as a.1.2 becomes the variable a[1,2].
// The files do not say which variables are parameters, so all count as such.
func ReadStanCSV(paths ...string) (*Draws, error) {
	chains, err := stancsv.ReadChains(paths, checkMethod)
	if err != nil {
		return nil, err
	}
	for c, chain := range chains {
		for earlier := range c {
			if slices.EqualFunc(chain.Rows, chains[earlier].Rows, slices.Equal) {
				return nil, fmt.Errorf("%s and %s hold the same draws, which would overstate their worth; give each chain once", paths[earlier], paths[c])
			}
		}
	}
	return joinStanChains(chains, paths), nil
}

// checkMethod refuses a file whose rows look like draws from the posterior, and are not.
func checkMethod(c *stancsv.File) error {
	first := slices.IndexFunc(c.Header, func(name string) bool { return !strings.HasSuffix(name, "__") })
	switch method := c.Config["method"]; {
	case method != "" && method != "sample" && method != "sampling" && method != "generate_quantities":
		return fmt.Errorf("the file comes from Stan's method %q, whose rows are not draws from the posterior; use method \"sample\"", method)
	case first < 0:
	case isDiagnostic(c.Header[first:]):
		return errors.New("this is Stan's diagnostic file, of unconstrained values, momenta and gradients; give the output file of the same run")
	case c.Fixed() && len(c.Rows) > 1 && !slices.ContainsFunc(c.Rows, func(row []float64) bool { return row[first] != c.Rows[0][first] }):
		return fmt.Errorf("the file comes from Stan's algorithm fixed_param, which left %s at its initial value, so its rows are not draws from the posterior; use algorithm hmc", c.Header[first])
	}
	return nil
}

// isDiagnostic reports whether the columns are some variables, then p_ and g_ of each.
func isDiagnostic(columns []string) bool {
	n := len(columns) / 3
	for j, name := range columns[:n] {
		if columns[n+j] != "p_"+name || columns[2*n+j] != "g_"+name {
			return false
		}
	}
	return len(columns) == 3*n
}

func joinStanChains(chains []*stancsv.File, paths []string) *Draws {
	first := chains[0]
	d := &Draws{Chains: len(chains), PerChain: len(first.Rows)}
	d.Run = Run{Sampler: first.Config["engine"], Warmup: first.Count("num_warmup"), Thin: max(first.Count("thin"), 1), MaxDepth: first.Count("max_depth")}
	d.Run.Seed, _ = strconv.ParseUint(first.Config["seed"], 10, 64)
	if delta, _ := strconv.ParseFloat(first.Config["delta"], 64); delta > 0 && delta < 1 {
		d.Run.TargetAccept = delta
	}
	if first.Fixed() {
		d.Run.Sampler, d.Run.Warmup, d.Run.MaxDepth = "fixed_param", 0, 0
		d.Run.Warnings = append(d.Run.Warnings, "Stan's algorithm fixed_param made these rows, so they are simulations from the program, not draws from a posterior")
	}
	if planned := first.Planned(); planned > d.PerChain {
		d.Run.Warnings = append(d.Run.Warnings, fmt.Sprintf("%s holds %d of the %d draws that were asked for; the run may have been cut short", paths[0], d.PerChain, planned))
	}
	column := func(dst []float64, j int) []float64 {
		for _, chain := range chains {
			for _, row := range chain.Rows {
				dst = append(dst, row[j])
			}
		}
		return dst
	}
	counts := func(j int) (dst []int32) {
		for _, v := range column(nil, j) {
			dst = append(dst, int32(v))
		}
		return dst
	}
	d.Values = make([]float64, 0, len(first.Header)*d.Len())
	for j, name := range first.Header {
		switch name {
		case "lp__":
			d.LogDensity = column(nil, j)
		case "accept_stat__":
			d.Stats.Accept = column(nil, j)
		case "stepsize__":
			d.Stats.StepSize = column(nil, j)
		case "energy__":
			if energy := column(nil, j); !math.IsNaN(energy[0]) {
				d.Stats.Energy = energy
			}
		case "treedepth__":
			d.Stats.TreeDepth = counts(j)
		case "n_leapfrog__":
			d.Stats.Leapfrogs = counts(j)
		case "divergent__":
			for _, v := range counts(j) {
				d.Stats.Divergent = append(d.Stats.Divergent, v != 0)
			}
		default:
			if !strings.HasSuffix(name, "__") {
				d.Variables = append(d.Variables, density.Variable{Name: first.VariableName(name)})
				d.Values = column(d.Values, j)
			}
		}
	}
	return d
}

package posterior

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/density"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxStanLine bounds a line of a CSV file; it allows millions of variables.
const maxStanLine = 1 << 28

// ReadStanCSV reads the output of CmdStan or RStan, one file for each chain. Saved warm-up
// draws are left out, and a column such as a.1.2 becomes the variable a[1,2].
// The files do not say which variables are parameters, so all count as such.
func ReadStanCSV(paths ...string) (*Draws, error) {
	if len(paths) == 0 {
		return nil, errors.New("no CSV file of draws is given")
	}
	chains := make([]*stanChain, len(paths))
	for c, path := range paths {
		chain, err := readStanFile(path)
		if err != nil {
			return nil, err
		}
		chains[c] = chain
		if !slices.Equal(chain.header, chains[0].header) {
			return nil, fmt.Errorf("%s and %s have different columns, so they are not chains of one model", paths[0], path)
		}
		if len(chain.rows) != len(chains[0].rows) {
			return nil, fmt.Errorf("%s has %d draws and %s has %d; chains must be equally long, so leave out any that did not finish",
				paths[0], len(chains[0].rows), path, len(chain.rows))
		}
		for earlier := range c {
			if slices.EqualFunc(chain.rows, chains[earlier].rows, slices.Equal) {
				return nil, fmt.Errorf("%s and %s hold the same draws, which would overstate their worth; give each chain once", paths[earlier], path)
			}
		}
	}
	return joinStanChains(chains, paths), nil
}

// A stanChain is the content of one file.
type stanChain struct {
	config  map[string]string // from comments such as "# thin = 1 (Default)"
	names   map[string]string // the variables behind columns that WriteStanCSV renamed
	header  []string
	rows    [][]float64
	adapted int // rows above the comment that ends warm-up
}

func readStanFile(path string) (*stanChain, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	chain, err := readStanChain(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return chain, nil
}

func readStanChain(r io.Reader) (*stanChain, error) {
	chain := &stanChain{config: map[string]string{}, names: map[string]string{}}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxStanLine)
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		var err error
		switch {
		case strings.Trim(line, ",") == "":
		case chain.isComment(line):
			chain.readComment(line)
		case chain.header == nil:
			err = chain.readHeader(line)
		default:
			err = chain.readRow(line)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if chain.adapted > 0 {
		chain.rows = chain.rows[chain.adapted:]
	} else if saved := chain.config["save_warmup"]; (saved == "1" || saved == "true") && !chain.fixed() {
		chain.rows = chain.rows[min(chain.kept(chain.count("num_warmup")), len(chain.rows)):]
	}
	if err := chain.checkMethod(); err != nil {
		return nil, err
	}
	if len(chain.rows) == 0 {
		return nil, errors.New("the file holds no draws; CmdStan may have stopped before the end of warm-up")
	}
	return chain, nil
}

func (c *stanChain) fixed() bool {
	return strings.EqualFold(c.config["algorithm"], "fixed_param") || strings.EqualFold(c.config["sampler_t"], "fixed_param")
}

// checkMethod refuses a file whose rows look like draws from the posterior, and are not.
func (c *stanChain) checkMethod() error {
	first := slices.IndexFunc(c.header, func(name string) bool { return !strings.HasSuffix(name, "__") })
	switch method := c.config["method"]; {
	case method != "" && method != "sample" && method != "sampling" && method != "generate_quantities":
		return fmt.Errorf("the file comes from Stan's method %q, whose rows are not draws from the posterior; use method \"sample\"", method)
	case first < 0:
	case isDiagnostic(c.header[first:]):
		return errors.New("this is Stan's diagnostic file, of unconstrained values, momenta and gradients; give the output file of the same run")
	case c.fixed() && len(c.rows) > 1 && !slices.ContainsFunc(c.rows, func(row []float64) bool { return row[first] != c.rows[0][first] }):
		return fmt.Errorf("the file comes from Stan's algorithm fixed_param, which left %s at its initial value, so its rows are not draws from the posterior; use algorithm hmc", c.header[first])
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

// spreadsheetError matches what a spreadsheet leaves in place of a number, such as #DIV/0!.
var spreadsheetError = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A)`)

// isComment tells a comment from a row whose first cell starts with #.
func (c *stanChain) isComment(line string) bool {
	line = strings.TrimPrefix(line, `"`)
	if c.header == nil || !strings.HasPrefix(line, "#") || strings.HasPrefix(line, "# ") {
		return strings.HasPrefix(line, "#")
	}
	_, rest, _ := strings.Cut(line, ",")
	full := strings.Count(line, ",")+1 == len(c.header) && strings.Trim(rest, ",") != ""
	return !full && !spreadsheetError.MatchString(line)
}

// rstanKeys gives CmdStan's names for RStan's settings.
var rstanKeys = map[string]string{"warmup": "num_warmup", "adapt_delta": "delta", "max_treedepth": "max_depth"}

func (c *stanChain) readComment(line string) {
	switch {
	case strings.Contains(line, "Adaptation terminated"):
		c.adapted = len(c.rows)
	case strings.Contains(line, "Point Estimate Generated by Stan"):
		c.config["method"] = "optimize"
	}
	key, value, ok := strings.Cut(strings.TrimLeft(line, `"# `), "=")
	if !ok {
		return
	}
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	if column, ok := strings.CutPrefix(key, renamedPrefix); ok {
		if name, err := strconv.Unquote(value); err == nil {
			c.names[column] = name
		}
		return
	}
	c.config[cmp.Or(rstanKeys[key], key)] = strings.TrimSuffix(strings.TrimRight(value, `",`), " (Default)")
	if key == "sampler_t" && strings.HasPrefix(value, "NUTS") {
		c.config["engine"] = "nuts"
	}
}

func (c *stanChain) readHeader(line string) error {
	header, err := csv.NewReader(strings.NewReader(line)).Read()
	if err != nil {
		return err
	}
	for j := range header {
		header[j] = strings.TrimSpace(header[j])
	}
	if !slices.Contains(header, "lp__") && c.config["method"] == "" {
		return fmt.Errorf("this is not CmdStan's output, whose header has comma-separated columns from lp__ on; it starts with %.40q", line)
	}
	seen := map[string]bool{}
	for _, column := range header {
		if seen[column] {
			return fmt.Errorf("the column %q appears twice", column)
		}
		seen[column] = true
	}
	c.header = header
	return nil
}

func (c *stanChain) readRow(line string) error {
	if cells := strings.Count(line, ",") + 1; cells != len(c.header) {
		return fmt.Errorf("%d values stand under %d columns; if the run was cut short, delete its last line", cells, len(c.header))
	}
	row := make([]float64, 0, len(c.header))
	for cell := range strings.SplitSeq(line, ",") {
		cell = strings.Trim(cell, `" `)
		if cell == "-nan" { // how C++ prints a NaN with its sign bit set
			cell = "nan"
		}
		value, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			return fmt.Errorf("%.40q in column %s is not a number", cell, c.header[len(row)])
		}
		row = append(row, value)
	}
	c.rows = append(c.rows, row)
	return nil
}

func (c *stanChain) count(key string) int {
	n, _ := strconv.ParseInt(c.config[key], 10, 32) // 0 if the file does not say
	return max(int(n), 0)
}

// kept returns how many rows are left of a number of iterations after thinning.
func (c *stanChain) kept(iterations int) int {
	thin := max(c.count("thin"), 1)
	return (iterations + thin - 1) / thin
}

// planned returns the number of draws that were asked for. RStan counts warm-up among them.
func (c *stanChain) planned() int {
	return c.kept(max(c.count("num_samples"), c.count("iter")-c.count("num_warmup")))
}

func joinStanChains(chains []*stanChain, paths []string) *Draws {
	first := chains[0]
	d := &Draws{Chains: len(chains), PerChain: len(first.rows)}
	d.Run = Run{Sampler: first.config["engine"], Warmup: first.count("num_warmup"), Thin: max(first.count("thin"), 1), MaxDepth: first.count("max_depth")}
	d.Run.Seed, _ = strconv.ParseUint(first.config["seed"], 10, 64)
	if delta, _ := strconv.ParseFloat(first.config["delta"], 64); delta > 0 && delta < 1 {
		d.Run.TargetAccept = delta
	}
	if first.fixed() {
		d.Run.Sampler, d.Run.Warmup, d.Run.MaxDepth = "fixed_param", 0, 0
		d.Run.Warnings = append(d.Run.Warnings, "Stan's algorithm fixed_param made these rows, so they are simulations from the program, not draws from a posterior")
	}
	if planned := first.planned(); planned > d.PerChain {
		d.Run.Warnings = append(d.Run.Warnings, fmt.Sprintf("%s holds %d of the %d draws that were asked for; the run may have been cut short", paths[0], d.PerChain, planned))
	}
	column := func(dst []float64, j int) []float64 {
		for _, chain := range chains {
			for _, row := range chain.rows {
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
	d.Values = make([]float64, 0, len(first.header)*d.Len())
	for j, name := range first.header {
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
				d.Variables = append(d.Variables, density.Variable{Name: first.variableName(name)})
				d.Values = column(d.Values, j)
			}
		}
	}
	return d
}

var dottedIndexes = regexp.MustCompile(`(\.\d+)+`)

// variableName turns a.1.2 into a[1,2], and the tuple element t:1 into t.1.
func (c *stanChain) variableName(column string) string {
	if name, ok := c.names[column]; ok {
		return name
	}
	name := dottedIndexes.ReplaceAllStringFunc(column, func(indexes string) string {
		return "[" + strings.ReplaceAll(indexes[1:], ".", ",") + "]"
	})
	return strings.ReplaceAll(name, ":", ".")
}

package cmdstan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/base/stancsv"
	"github.com/occam-bayes/occam/internal/infer/sampling"
	"github.com/occam-bayes/occam/internal/num/simd"
	"github.com/occam-bayes/occam/internal/stan/trace"
	"github.com/occam-bayes/occam/internal/stan/value"
)

var versionLines = []string{"stan_version_major = " + major, "stan_version_minor = " + minor, "stan_version_patch = " + patch}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// names returns a file for each of n chains, from a list with commas, or from one
// name to which their ids are added. A name with no ending gets ext.
func (r *run) names(given, ext string, n int) ([]string, error) {
	if err := sampling.InRange("the number of chains or paths", n, 1, sampling.MaxChains); err != nil {
		return nil, err
	}
	names := []string{given}
	if n > 1 {
		names = strings.Split(given, ",")
	}
	if len(names) != n {
		if len(names) > 1 {
			return nil, fmt.Errorf("%s lists %d files for %d chains; give one name, or one for each", given, len(names), n)
		}
		names = nil
		for i := range n {
			names = append(names, fmt.Sprintf("%s_%d%s", stem(given), r.id+i, filepath.Ext(given)))
		}
	}
	for i, name := range names {
		if filepath.Ext(name) == "" && !safefile.Stream(name) {
			names[i] += ext
		}
	}
	return names, nil
}

func (r *run) startTime() string { return r.began.UTC().Format(time.DateTime) + " UTC" }

func (r *run) config() object {
	o := object{
		{"stan_major_version", major}, {"stan_minor_version", minor}, {"stan_patch_version", patch},
		{"model_name", r.Name}, {"start_datetime", r.startTime()},
	}
	for _, a := range r.root.parts {
		o.add(a.name, a.json())
	}
	return append(o, member{"mpi_enabled", false}, member{"stanc_version", stancVersion}, member{"stancflags", r.Flags})
}

// A sheet is a CSV file being written. Its writer keeps the first error.
type sheet struct {
	out    *bufio.Writer
	digits int

	line, spare []byte // the last row, and room for the next
	cells       []cell

	recorder density.Recorder
	rng      *rand.Rand
	values   []float64
	visited  visit
}

// writeSheet writes the file of a chain, counted from 0: the settings, the columns if any, and what fill adds.
func (r *run) writeSheet(path string, chain int, columns []string, fill func(*sheet) error) error {
	if err := safefile.Check(path, r.inputs...); err != nil {
		return err
	}
	return safefile.Write(path, func(w io.Writer) error {
		s := &sheet{out: bufio.NewWriterSize(w, 1<<16), digits: r.output.part("sig_figs").int(), recorder: r.model.NewRecorder(), rng: r.stream(sheetStream, chain)}
		if s.digits < 0 {
			s.digits = 8
		}
		s.comment(versionLines...)
		draws := !slices.Contains(r.diagnostics, path) // whose head says more
		if s.comment("model = " + r.Name); draws {
			s.comment("start_datetime = " + r.startTime())
		}
		for _, line := range r.root.echo() {
			if chain > 0 && strings.HasPrefix(line, "id = ") {
				line = "id = " + strconv.Itoa(r.id+chain)
			}
			s.comment(line)
		}
		if draws {
			s.comment("stanc_version = "+stancVersion, "stancflags = "+r.Flags)
		}
		s.comment(r.remarks...)
		if columns != nil {
			fmt.Fprintln(s.out, strings.Join(columns, ","))
		}
		s.values = make([]float64, r.model.NumVariables())
		err := cmp.Or(fill(s), s.out.Flush())
		if chain == 0 && s.visited.point != nil {
			r.visited = &s.visited
		}
		return err
	}, r.inputs...)
}

// writeDiagnostic writes the diagnostic_file, if it was asked for.
func (r *run) writeDiagnostic(fill func(*sheet)) (err error) {
	for c := 0; c < len(r.diagnostics) && err == nil; c++ {
		err = r.writeSheet(r.diagnostics[c], c, nil, func(out *sheet) error {
			fill(out)
			return nil
		})
	}
	return err
}

// Random numbers that are not a sampler's.
const (
	startStream = iota
	sheetStream
	drawStream
)

func (r *run) stream(purpose, chain int) *rand.Rand {
	return sampling.Stream(^r.seed, purpose*sampling.MaxChains+chain)
}

func (s *sheet) comment(lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(s.out, "# %s\n", line)
	}
}

func (s *sheet) numbers(xs ...float64) string {
	words := make([]string, len(xs))
	for i, x := range xs {
		words[i] = string(stancsv.AppendFloat(nil, x, s.digits))
	}
	return strings.Join(words, ", ")
}

// A cell is a number of the last row, and where its text lies.
type cell struct {
	bits     uint64
	from, to int
}

// row writes numbers. Turning them into text can cost more than drawing them, so one that
// repeats the one above it, as constants and resampled draws do, is copied.
func (s *sheet) row(parts ...[]float64) {
	line, j := s.spare[:0], 0
	for _, part := range parts {
		for _, x := range part {
			now := cell{bits: math.Float64bits(x), from: len(line)}
			if j == len(s.cells) {
				s.cells = append(s.cells, cell{bits: ^now.bits})
			}
			if above := s.cells[j]; above.bits == now.bits {
				line = append(line, s.line[above.from:above.to]...)
			} else {
				line = stancsv.AppendFloat(line, x, s.digits)
			}
			now.to, line = len(line), append(line, ',')
			s.cells[j], j = now, j+1
		}
	}
	s.line, s.spare, s.cells = line, s.line, s.cells[:j]
	_, _ = s.out.Write(append(line[:max(len(line)-1, 0)], '\n'))
}

// point writes some statistics, and the variables at an unconstrained point. They
// are NaN where the program rejects it, as it may a draw of an approximation.
func (s *sheet) point(x []float64, statistics ...float64) error {
	if err := s.recorder.Record(s.values, x, s.rng); trace.Rejects(err) {
		simd.Fill(s.values, math.NaN())
	} else if err != nil {
		return err
	}
	s.visited.point = x
	s.row(statistics, s.values)
	return nil
}

// A phase is a part of a run, with the time that it took.
type phase struct {
	name string
	took time.Duration
}

func elapsed(indent string, phases ...phase) []string {
	lines, label, total := []string{""}, indent+"Elapsed Time: ", phase{name: "Total"}
	for _, p := range phases {
		total.took += p.took
	}
	for _, p := range append(phases, total) {
		lines = append(lines, fmt.Sprintf("%s%.3f seconds (%s)", label, p.took.Seconds(), p.name))
		label = strings.Repeat(" ", len(label))
	}
	return append(lines, "")
}

// columns returns the names of some statistics, and then of the variables.
func (r *run) columns(statistics ...string) []string {
	columns := slices.Clone(statistics)
	for _, v := range r.model.Variables() {
		columns = append(columns, stancsv.Column(v.Name))
	}
	return columns
}

// coordinates names the unconstrained coordinates. As in CmdStan, the first index
// runs fastest in the names, although the elements of an array lie one after another.
func (r *run) coordinates(prefix string) (columns []string) {
	for _, v := range r.model.Bound().Variables {
		n, dims := v.End-v.First, v.Type.Dims
		if n == 0 {
			continue
		}
		if shape := slices.Clone(v.Decl.Shape); n != len(v.Names()) {
			switch v.Type.Name {
			case "column_stochastic_matrix":
				shape[dims]--
			case "row_stochastic_matrix":
				shape[dims+1]--
			case "sum_to_zero_matrix":
				shape[dims]--
				shape[dims+1]--
			default:
				shape = append(shape[:dims], n/value.Count(shape[:dims]))
			}
			v.Decl.Kind, v.Decl.Shape = value.Real, shape
		}
		for _, name := range v.Names() {
			columns = append(columns, prefix+stancsv.Column(name))
		}
	}
	return columns
}

package fit

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/table"
)

// An Input is the table, or the Stan data, that a fit was made from.
type Input struct {
	Keep Keep `json:"keep"`
	// Hash identifies the columns that the model uses, or a Stan data file.
	Hash string `json:"hash,omitempty"`
	// File is where the data are. Its path is saved as it is from the folder of
	// the fit, so that the two can be moved together.
	File table.Source `json:"file,omitzero"`
}

// Keep is how much of its input a saved fit holds, beside the hash.
type Keep string

// What a fit can keep.
const (
	KeepPath    Keep = "path" // the default
	KeepRows    Keep = "rows" // of the columns that the model uses, or the Stan data that it declares
	KeepNothing Keep = "nothing"
)

// savedAt returns the input as a fit at that path holds it. For "", or a stream,
// the data are taken to lie beside the fit.
func (in Input) savedAt(path string) Input {
	switch {
	case in.Keep != KeepPath || in.File.Path == "":
		in.File.Path = ""
	case path == "" || safefile.Stream(path):
		in.File.Path = filepath.Base(in.File.Path)
	default:
		in.File.Path = filepath.ToSlash(route(path, in.File.Path))
	}
	return in
}

// route returns the path to a file from the folder of another. Where links give
// a choice, it is the one that climbs least, and so names the fewest folders.
func route(from, to string) string {
	// Either pair may fail, which leaves its route empty.
	realFrom, _ := safefile.Resolve(from)
	realTo, _ := safefile.Resolve(to)
	from, _ = filepath.Abs(from)
	to, _ = filepath.Abs(to)
	folder := filepath.Dir(realFrom)
	direct, _ := filepath.Rel(folder, realTo)
	written, _ := filepath.Rel(filepath.Dir(from), to)

	reached, _ := os.Stat(filepath.Join(folder, written))
	wanted, _ := os.Stat(realTo)
	climbs := func(path string) int { return strings.Count(filepath.ToSlash(path), "../") }
	if os.SameFile(reached, wanted) && (direct == "" || climbs(written) <= climbs(direct)) {
		return written
	}
	return cmp.Or(direct, filepath.Base(to))
}

// loadedFrom undoes [Input.savedAt].
func (in *Input) loadedFrom(path string) {
	if resolved, err := safefile.Resolve(path); err == nil && in.File.Path != "" {
		in.File.Path = filepath.Join(filepath.Dir(resolved), filepath.FromSlash(in.File.Path))
	}
}

// WithoutData returns a fit that shares all of f but its data.
func (f *Fit) WithoutData() *Fit {
	bare := *f
	if bare.StanData = nil; f.Data != nil {
		bare.Data = new(*f.Data)
		bare.Data.Sample, bare.Data.Observed = nil, nil
	}
	bare.Curves = observe(f.Curves, nil)
	return &bare
}

// WithRows returns a fit that shares all of f, and has the rows of d, which must
// be all those that were fitted.
func (f *Fit) WithRows(d *Data) *Fit {
	whole := *f
	whole.Data = new(*f.Data)
	if whole.Data.Sample, whole.Data.Observed = d.Sample, d.Observed; d.Observed != nil {
		response, _ := d.Observed.Numbers() // a series is of numbers
		whole.Curves = observe(f.Curves, response)
	}
	return &whole
}

// observe returns curves whose observed series are of that response, or are empty.
func observe(curves []Curve, response []float64) []Curve {
	return convert(curves, func(c Curve) Curve {
		c.Series = convert(c.Series, func(s Series) Series {
			if !s.Observed {
				return s
			}
			s.Y = nil
			if !slices.ContainsFunc(s.X, func(row Number) bool { return !(row >= 1 && row <= Number(len(response))) }) {
				s.Y = convert(s.X, func(row Number) Number { return Number(response[int(row)-1]) })
			}
			return s
		})
		return c
	})
}

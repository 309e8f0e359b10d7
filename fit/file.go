package fit

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/safefile"
)

// The errors of reading a fit file.
var (
	ErrNotFit  = errors.New("not a fit saved by occam")
	ErrDamaged = errors.New("the fit file is damaged")
	ErrNewer   = errors.New("the fit was saved by a newer occam")
)

const (
	// formatVersion rises when an older occam would misread a file.
	formatVersion = 1
	formatName    = "occam fit"

	manifestEntry = "manifest.json"
	sourceEntry   = "model.stan"
	dataEntry     = "data.txt"
	arraysFolder  = "arrays/"

	// Entries are stored uncompressed, but a user may zip them again. These
	// limits keep a small file from claiming all memory.
	maxExpansion = 100
	minBudget    = 64 << 20
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type manifest struct {
	header
	*Fit
	Entries  []string     `json:"entries"` // all others, so that a missing one is noticed
	Draws    *drawsEntry  `json:"draws,omitempty"`
	Prior    *drawsEntry  `json:"prior,omitempty"`
	Sample   []savedCells `json:"sample,omitempty"`
	Observed *savedCells  `json:"observed,omitempty"`
}

// Save writes the fit to a .occam file. If it fails, an earlier file at that
// path is left as it was.
func (f *Fit) Save(path string) error { return safefile.Write(path, f.Write) }

// Write writes the fit in the .occam format. Equal fits give equal bytes.
func (f *Fit) Write(w io.Writer) error {
	arrays := store{}
	for name, a := range f.Arrays {
		arrays[arraysFolder+name] = a
	}
	m := manifest{header: header{formatName, formatVersion}, Fit: f}
	m.Draws, m.Prior = arrays.putDraws("draws/", f.Draws), arrays.putDraws("prior/", f.Prior)
	m.Sample, m.Observed = arrays.putSample(f.Data)

	archive := zip.NewWriter(w)
	create := func(name string) (io.Writer, error) {
		m.Entries = append(m.Entries, name)
		// The date is 1980-01-01, the first that a zip file can hold. Modified would add a field to every entry.
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, ModifiedDate: 1<<5 | 1})
	}
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		entry, err := create(name + ".npy")
		if err == nil {
			err = writeNPY(entry, arrays[name])
		}
		if err != nil {
			return fmt.Errorf("array %s: %w", name, err)
		}
	}
	for _, text := range [][2]string{{sourceEntry, f.Source}, {dataEntry, string(f.StanData)}} {
		if text[1] == "" {
			continue
		}
		entry, err := create(text[0])
		if err == nil {
			_, err = io.WriteString(entry, text[1])
		}
		if err != nil {
			return err
		}
	}
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	entry, err := create(manifestEntry)
	if err != nil {
		return err
	}
	if _, err := entry.Write(text); err != nil {
		return err
	}
	return archive.Close()
}

// ReadFile reads a .occam file. The fit has no predictor; occam.Load adds it.
func ReadFile(path string) (*Fit, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f, err := Read(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Read is [ReadFile] for a file's contents, of the given size.
func Read(r io.ReaderAt, size int64) (*Fit, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		start := make([]byte, 4)
		if _, _ = r.ReadAt(start, 0); string(start) == "PK\x03\x04" {
			return nil, damaged(errors.New("it is cut short, or its index is unreadable"))
		}
		return nil, notFit()
	}
	entries := map[string]*zip.File{}
	budget := uint64(minBudget + maxExpansion*size)
	for _, entry := range archive.File {
		if entry.UncompressedSize64 > budget {
			return nil, damaged(fmt.Errorf("it claims to unpack to over %d times its size", maxExpansion))
		}
		entries[entry.Name], budget = entry, budget-entry.UncompressedSize64
	}
	if entries[manifestEntry] == nil {
		return nil, notFit()
	}
	text, err := readEntry(entries[manifestEntry], readAll)
	if err != nil {
		return nil, damaged(err)
	}
	m := manifest{Fit: &Fit{}}
	err = json.Unmarshal(text, &m)
	if err != nil { // a later format may not decode at all, but for its header
		if err := json.Unmarshal(text, &m.header); err != nil {
			return nil, damaged(fmt.Errorf("%s: %w", manifestEntry, err))
		}
	}
	switch {
	case m.Format != formatName:
		return nil, notFit()
	case m.Version > formatVersion:
		return nil, fmt.Errorf("%w: it has format %d, and this one reads up to %d; upgrade occam", ErrNewer, m.Version, formatVersion)
	case err != nil:
		return nil, damaged(fmt.Errorf("%s: %w", manifestEntry, err))
	}
	if err := m.load(entries); err != nil {
		return nil, damaged(err)
	}
	return m.Fit, nil
}

func notFit() error {
	return fmt.Errorf("%w; make one with occam fit ... -o FILE.occam", ErrNotFit)
}

func damaged(cause error) error {
	return fmt.Errorf("%w (%w); copy it again or refit the model", ErrDamaged, cause)
}

// load fills in the parts of the fit that lie outside the manifest.
func (m *manifest) load(entries map[string]*zip.File) (err error) {
	f, arrays := m.Fit, store{}
	for _, name := range m.Entries {
		entry := entries[name]
		if entry == nil {
			return fmt.Errorf("%s is missing", name)
		}
		switch stem, isArray := strings.CutSuffix(name, ".npy"); {
		case isArray:
			arrays[stem], err = readEntry(entry, readNPY)
			if own, ok := strings.CutPrefix(stem, arraysFolder); ok {
				f.setArray(own, arrays[stem])
			}
		case name == sourceEntry:
			var text []byte
			text, err = readEntry(entry, readAll)
			f.Source = string(text)
		case name == dataEntry:
			f.StanData, err = readEntry(entry, readAll)
		}
		if err != nil {
			return err
		}
	}
	if f.Draws, err = arrays.draws("draws/", m.Draws); err != nil {
		return err
	}
	if f.Prior, err = arrays.draws("prior/", m.Prior); err != nil {
		return err
	}
	if err := arrays.sample(f.Data, m.Sample, m.Observed); err != nil {
		return err
	}
	return f.checkShapes()
}

// checkShapes holds a file to what those who render a fit assume.
func (f *Fit) checkShapes() error {
	if s := f.Summary.Selection; s != nil && len(s.Values) != len(s.Scores) {
		return errors.New("the selection does not have a score for each value")
	}
	for _, t := range f.Summary.Tables {
		if len(t.Cells) != len(t.Rows) || slices.ContainsFunc(t.Cells, func(row []Number) bool { return len(row) != len(t.Columns) }) {
			return fmt.Errorf("the table %q is ragged", t.Name)
		}
	}
	for _, c := range f.Curves {
		if slices.ContainsFunc(c.Series, func(s Series) bool { return len(s.X) != len(s.Y) }) {
			return fmt.Errorf("the curve %q is ragged", c.Name)
		}
	}
	return nil
}

func readAll(r io.Reader, _ int) ([]byte, error) { return io.ReadAll(r) }

func readEntry[T any](entry *zip.File, read func(r io.Reader, size int) (T, error)) (value T, err error) {
	r, err := entry.Open()
	if err == nil {
		defer func() { _ = r.Close() }()
		value, err = read(r, int(entry.UncompressedSize64))
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", entry.Name, err)
	}
	return value, err
}

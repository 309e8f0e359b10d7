package fit

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/internal/base/memory"
)

// The errors of reading a fit file.
var (
	ErrNotFit  = errors.New("not a fit saved by occam")
	ErrDamaged = errors.New("the fit file is damaged")
	ErrNewer   = errors.New("the fit was saved by a newer occam")
)

// Format is the version of the files that [Fit.Save] writes. It rises when an
// older occam would misread one.
const Format = 2

const (
	formatName = "occam fit"

	manifestEntry = "manifest.json"
	checksumEntry = "checksum.txt"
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

// checksum covers the manifest and, through their CRCs, the entries that it lists.
func checksum(manifest []byte, crcs []uint32) []byte {
	h := sha256.New()
	h.Write(manifest)
	for _, crc := range crcs {
		h.Write(binary.LittleEndian.AppendUint32(nil, crc))
	}
	return hex.AppendEncode(nil, h.Sum(nil))
}

// ReadFile reads a .occam file. The fit has no predictor; occam.Load adds it.
func ReadFile(path string) (*Fit, error) { return readFile(path, false) }

// ReadBrief is [ReadFile] without the draws, the rows and the arrays that a
// model predicts by. It is all that analysis.Compare needs.
func ReadBrief(path string) (*Fit, error) { return readFile(path, true) }

func readFile(path string, brief bool) (*Fit, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f, err := read(file, info.Size(), brief)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.Input.loadedFrom(path)
	return f, nil
}

// Read is [ReadFile] for a file's contents, of the given size. The path of the
// fit's data is then taken from the working folder.
func Read(r io.ReaderAt, size int64) (*Fit, error) { return read(r, size, false) }

func read(r io.ReaderAt, size int64, brief bool) (*Fit, error) {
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
	case m.Version > Format:
		return nil, fmt.Errorf("%w: it has format %d, and this one reads up to %d; upgrade occam", ErrNewer, m.Version, Format)
	case err != nil:
		return nil, damaged(fmt.Errorf("%s: %w", manifestEntry, err))
	}
	if err := m.verify(text, entries); err != nil {
		return nil, damaged(err)
	}
	if brief {
		m.Draws, m.Prior, m.Sample, m.Observed = nil, nil, nil, nil
		m.Entries = slices.DeleteFunc(m.Entries, func(name string) bool {
			return !strings.HasPrefix(name, arraysFolder) || strings.HasPrefix(name, arraysFolder+"model")
		})
	}
	var bytes float64
	for _, name := range m.Entries {
		bytes += float64(entries[name].UncompressedSize64)
	}
	if err := memory.Afford(bytes/8, "reading the fit", "use a larger machine, or refit with fewer draws"); err != nil {
		return nil, err
	}
	if err := m.load(entries); err != nil {
		return nil, damaged(err)
	}
	if m.Version == 1 {
		m.migrate()
	}
	return m.Fit, nil
}

// verify checks that the file has every entry, and is as it was saved.
func (m *manifest) verify(text []byte, entries map[string]*zip.File) error {
	var crcs []uint32
	for _, name := range m.Entries {
		if entries[name] == nil {
			return fmt.Errorf("%s is missing", name)
		}
		crcs = append(crcs, entries[name].CRC32) // which reading the entry checks
	}
	if entries[checksumEntry] == nil && m.Version == 1 {
		return nil
	} else if entries[checksumEntry] == nil {
		return fmt.Errorf("%s is missing", checksumEntry)
	}
	sum, err := readEntry(entries[checksumEntry], readAll)
	if err == nil && !slices.Equal(sum, checksum(text, crcs)) {
		err = errors.New("it has been changed since it was saved")
	}
	return err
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

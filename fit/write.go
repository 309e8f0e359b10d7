package fit

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"github.com/occam-bayes/occam/internal/base/safefile"
)

// Save writes the fit to a .occam file. If it fails, an earlier file at that
// path is left as it was. The file is no more readable than the fit's data, or
// than any other inputs that are named.
func (f *Fit) Save(path string, inputs ...string) error {
	write := func(w io.Writer) error { return f.savedAt(path).write(w) }
	return safefile.Write(path, write, append([]string{f.Input.File.Path}, inputs...)...)
}

// Write writes the fit in the .occam format, as if beside its data. Equal fits
// give equal bytes.
func (f *Fit) Write(w io.Writer) error { return f.savedAt("").write(w) }

func (f *Fit) savedAt(path string) *Fit {
	saved := *f
	if saved.Input = f.Input.savedAt(path); f.Input.Keep != KeepRows {
		return saved.WithoutData()
	}
	return &saved
}

func (f *Fit) write(w io.Writer) error {
	arrays := store{}
	for name, a := range f.Arrays {
		arrays[arraysFolder+name] = a
	}
	m := manifest{header: header{formatName, Format}, Fit: f}
	m.Draws, m.Prior = arrays.putDraws("draws/", f.Draws), arrays.putDraws("prior/", f.Prior)
	m.Sample, m.Observed = arrays.putSample(f.Data)

	archive := entryWriter{zip: zip.NewWriter(w)}
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		if err := archive.add(name+".npy", func(w io.Writer) error { return writeNPY(w, arrays[name]) }); err != nil {
			return fmt.Errorf("array %s: %w", name, err)
		}
	}
	if err := cmp.Or(archive.addText(sourceEntry, []byte(f.Source)), archive.addText(dataEntry, f.StanData)); err != nil {
		return err
	}
	m.Entries = archive.names
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	sum := checksum(text, archive.crcs)
	return cmp.Or(archive.addText(manifestEntry, text), archive.addText(checksumEntry, sum), archive.zip.Close())
}

// An entryWriter remembers the entries that it adds to an archive.
type entryWriter struct {
	zip   *zip.Writer
	names []string
	crcs  []uint32
}

func (a *entryWriter) add(name string, write func(io.Writer) error) error {
	// The date is 1980-01-01, the first that a zip file can hold. Modified would add a field to every entry.
	entry, err := a.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, ModifiedDate: 1<<5 | 1})
	if err != nil {
		return err
	}
	crc := crc32.NewIEEE()
	err = write(io.MultiWriter(entry, crc))
	a.names, a.crcs = append(a.names, name), append(a.crcs, crc.Sum32())
	return err
}

// addText leaves out a text that is empty.
func (a *entryWriter) addText(name string, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	return a.add(name, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
}

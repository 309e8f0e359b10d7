package cli

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/occam-bayes/occam/internal/dev/reftest"
)

var edits = flag.Int("edits", 1, "the edits that TestEditedFitsAreNoBugs tries on each saved fit")

type entries map[string][]byte

func unzip(path string) entries {
	file := must(os.ReadFile(path))
	all := entries{}
	for _, entry := range must(zip.NewReader(bytes.NewReader(file), int64(len(file)))).File {
		all[entry.Name] = must(io.ReadAll(must(entry.Open())))
	}
	return all
}

func (e entries) save(path string, method uint16) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, contents := range e {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})).Write(contents))
	}
	must(0, archive.Close())
	must(0, os.WriteFile(path, file.Bytes(), 0o666))
}

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// edit changes one value of the manifest, or one array, and says how.
func (e entries) edit(rng *rand.Rand) string {
	arrays := slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(name string) bool { return !strings.HasSuffix(name, ".npy") })
	if len(arrays) == 0 || rng.IntN(3) > 0 {
		var manifest any
		must(0, json.Unmarshal(e["manifest.json"], &manifest))
		part := oneOf(rng, "summary", "summary", "state", "state", "state", "data", "draws", "prior", "curves", "sample", "observed", "origin", "entries")
		edited, how := editValue(rng, within(manifest, part))
		manifest.(map[string]any)[part] = edited
		e["manifest.json"] = must(json.Marshal(manifest))
		return part + how
	}
	name := oneOf(rng, arrays...)
	start := 10 + int(binary.LittleEndian.Uint16(e[name][8:]))
	numbers := slices.Clone(e[name][start:])
	if rng.IntN(2) == 0 && len(numbers) > 0 {
		x, every := oneOf(rng, math.NaN(), math.Inf(1), 0, -1, 1e9, 1e300), oneOf(rng, 8, len(numbers))
		for at := 8 * rng.IntN(every/8); at < len(numbers); at += every {
			binary.LittleEndian.PutUint64(numbers[at:], math.Float64bits(x))
		}
		e[name] = slices.Concat(e[name][:start], numbers)
		return fmt.Sprintf("%s has %g every %d bytes", name, x, every)
	}
	n := len(numbers) / 8
	shape := oneOf(rng, [2]int{0, 1}, [2]int{1, 1}, [2]int{n / 2, 1}, [2]int{n + 1, 1}, [2]int{1, n}, [2]int{n / 2, 2})
	dims := strings.TrimSuffix(fmt.Sprintf("%d, %d", shape[0], shape[1]), oneOf(rng, "", "1"))
	header := "{'descr': '<f8', 'fortran_order': False, 'shape': (" + dims + "), }\n"
	numbers = append(numbers, make([]byte, 8)...)[:8*shape[0]*shape[1]]
	e[name] = slices.Concat(binary.LittleEndian.AppendUint16(slices.Clone(e[name][:8]), uint16(len(header))), []byte(header), numbers)
	return fmt.Sprintf("%s has the shape (%s)", name, dims)
}

func editValue(rng *rand.Rand, value any) (edited any, how string) {
	switch v := value.(type) {
	case map[string]any:
		if len(v) > 0 && rng.IntN(12) > 0 {
			key := oneOf(rng, slices.Sorted(maps.Keys(v))...)
			v[key], how = editValue(rng, v[key])
			return v, "/" + key + how
		}
		edited = oneOf[any](rng, nil, map[string]any{})
	case []any:
		if len(v) == 0 {
			return []any{nil}, " = [null]"
		} else if i := rng.IntN(len(v)); rng.IntN(3) > 0 {
			v[i], how = editValue(rng, v[i])
			return v, fmt.Sprintf("/%d%s", i, how)
		}
		v = oneOf(rng, v[:0], v[1:], append(v, v[0]), append(v, nil))
		return v, fmt.Sprintf(" has %d elements", len(v))
	case float64:
		edited = oneOf[any](rng, nil, 0, -1, v+1, v-1, 2e9, 1e15, 1e300)
	case string:
		edited = oneOf(rng, "", "0", "-1", "2", "2000000000", "NaN", "true", "false", "ols", "stan", "formula", "classification", "clustering", "y ~ z", v+v)
	case bool:
		edited = !v
	}
	return edited, fmt.Sprintf(" = %v", edited)
}

// Format 1 has no checksum, so its edits reach every part that reads a fit.
func TestEditedFitsAreNoBugs(t *testing.T) {
	folder, out := reftest.Path(t, "fits/1/cases"), t.TempDir()
	path := filepath.Join(out, "edited.occam")
	// The last has the scores that compare reads.
	for i, original := range append(must(filepath.Glob(filepath.Join(folder, "*.occam"))), reftest.Path(t, "fits/1/formula.occam")) {
		rows := filepath.Join(folder, "new.csv")
		if strings.HasPrefix(filepath.Base(original), "stan") {
			rows = filepath.Join(folder, "new.json")
		}
		for n := range *edits {
			file := unzip(original)
			how := file.edit(rand.New(rand.NewPCG(uint64(i), uint64(n))))
			t.Log(filepath.Base(original), how) // for a crash or a hang, with -v
			file.save(path, zip.Store)
			commands := [][]string{{"summary", path}, {"summary", path, "--json", "--test", "intercept > 0"}, {"draws", path}, {"draws", path, "--stan-csv", filepath.Join(out, "chains")},
				{"predict", path, rows, "--force"}, {"predict", path, original, rows, "--force"}, {"compare", path, original, "--force"}}
			if (i+n)%8 == 0 { // a page costs more than all the rest
				commands = append(commands, []string{"report", path, "-o", "-"}, []string{"report", path, original, "--force", "-o", "-"})
			}
			for _, command := range commands {
				// Either is a panic that reached the top, as it would in a Go program.
				if _, stderr, _ := call(t, command...); strings.Contains(stderr, "a bug of its own") || strings.Contains(stderr, "seems to be damaged") {
					t.Errorf("%s in %s, then %s: %s", how, filepath.Base(original), command[0], stderr)
				}
			}
		}
	}
}

func TestEveryEditOfANewFitIsNoticed(t *testing.T) {
	path, edited := filepath.Join(t.TempDir(), "new.occam"), filepath.Join(t.TempDir(), "edited.occam")
	call(t, "fit", "y ~ x", reftest.Path(t, "fits/1/cases/rows.csv"), "--draws", "10", "--keep-data", "-o", path)
	unzip(path).save(edited, zip.Deflate)
	if _, stderr, status := call(t, "summary", edited); status != 0 {
		t.Fatalf("zipping a fit again spoils it: %s", stderr)
	}
	for n := range 100 {
		file := unzip(path)
		how := file.edit(rand.New(rand.NewPCG(0, uint64(n))))
		if maps.EqualFunc(file, unzip(path), bytes.Equal) {
			continue
		}
		file.save(edited, zip.Store)
		if _, stderr, status := call(t, "summary", edited); status != exitFailed || !strings.Contains(stderr, "damaged") {
			t.Errorf("%s gives status %d: %s", how, status, stderr)
		}
	}
}

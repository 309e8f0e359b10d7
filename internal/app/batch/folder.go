package batch

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/table"
)

const indexFile, estimatesFile = "groups.json", "estimates.csv"

// A group's files are its stem and one of these.
const (
	fitExtension     = ".occam"
	failureExtension = ".failed"
	// next follows either in the name of a result that has yet to join the folder.
	next = ".next"
	// oldExtension is that of an earlier fit of a group that has since failed.
	oldExtension = ".occam.old"
)

var (
	unsafe    = regexp.MustCompile(`[^a-z0-9]+`)
	groupFile = regexp.MustCompile(`^((?:[a-z0-9_]+-)?[0-9a-f]{16})(\.occam\.old|(?:\.occam|\.failed)(?:\.next)?)$`)
)

// stem names a group's files. The hash keeps apart keys that differ only in case
// or punctuation, and keeps clear of the names that Windows reserves.
func stem(key string) string {
	slug := unsafe.ReplaceAllString(strings.ToLower(key), "_")
	sum := sha256.Sum256([]byte(key))
	return strings.TrimLeft(slug[:min(len(slug), 40)]+"-", "_-") + hex.EncodeToString(sum[:8])
}

// A folder is the place of one run's results. Its JSON is the index, which says
// which fits are current.
type folder struct {
	By           string            `json:"by"`
	Fingerprints map[string]string `json:"fingerprints"` // by key
	// Reading and Exact say how a new cell finds its key.
	Reading *table.Reading `json:"reading,omitempty"`
	Exact   bool           `json:"exact,omitempty"`

	dir string
}

// readFolder returns the run whose results dir holds.
func readFolder(dir string) (folder, error) {
	f, path := folder{dir: dir}, filepath.Join(dir, indexFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, fmt.Errorf("%s is a folder, but has no %s; make one with occam fit ... --by COLUMN -o DIR", dir, indexFile)
	} else if err != nil {
		return f, err
	}
	if err := json.Unmarshal(text, &f); err != nil {
		return f, fmt.Errorf("%s is damaged (%w); remove it, and run the same occam fit again", path, err)
	}
	return f, nil
}

func (f folder) writeIndex(inputs []string) error {
	text, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(f.dir, indexFile), text, inputs)
}

// check refuses a folder in which a run would replace an input, or a file that occam did not write.
func (f folder) check(inputs []string) error {
	if info, err := os.Stat(f.dir); err != nil {
		return nil // making it tells what is wrong, if anything
	} else if !info.IsDir() {
		return fmt.Errorf("%s is a file, and --by needs a folder; give another name", f.dir)
	}
	for _, own := range [][2]string{{indexFile, `{"by":`}, {estimatesFile, "group,parameter,mean,"}} {
		path := filepath.Join(f.dir, own[0])
		if err := safefile.Check(path, inputs...); err != nil {
			return err
		}
		if file, err := os.Open(path); err == nil {
			start, _ := io.ReadAll(io.LimitReader(file, 64))
			if _ = file.Close(); len(start) > 0 && !bytes.HasPrefix(start, []byte(own[1])) {
				return fmt.Errorf("%s is not as occam wrote it, and this run would replace it; move it, or give another folder", path)
			}
		}
	}
	return nil
}

// displaces reports whether the run would replace or remove a fit of the one whose results the folder holds.
func (f folder) displaces() bool {
	earlier, _ := readFolder(f.dir)
	for key, print := range earlier.Fingerprints {
		if print != f.Fingerprints[key] {
			if _, err := os.Stat(filepath.Join(f.dir, stem(key)+fitExtension)); err == nil {
				return true
			}
		}
	}
	return false
}

// A failure is the contents of a group's .failed file.
type failure struct {
	Failure
	Fingerprint string `json:"fingerprint"`
}

func readFailure(path string) (f failure, ok bool) {
	text, err := os.ReadFile(path)
	return f, err == nil && json.Unmarshal(text, &f) == nil
}

var errPending = errors.New("it has not been fitted yet")

// result returns a group's fit in this run, and the name of its file. Otherwise
// the error is the [Fault] that it failed with, or errPending.
func (f folder) result(key string, load func(path string) (*fit.Fit, error)) (*fit.Fit, string, error) {
	// Another shard may be renaming them, in this order.
	for _, name := range []string{stem(key) + fitExtension + next, stem(key) + fitExtension} {
		if found, err := load(filepath.Join(f.dir, name)); err == nil && found.Origin.Group != nil && found.Origin.Group.Fingerprint == f.Fingerprints[key] {
			return found, name, nil
		}
	}
	for _, name := range []string{stem(key) + failureExtension + next, stem(key) + failureExtension} {
		if failed, ok := readFailure(filepath.Join(f.dir, name)); ok && failed.Fingerprint == f.Fingerprints[key] {
			return nil, name, Fault{errors.New(failed.Error)}
		}
	}
	return nil, "", errPending
}

// settle makes the entries' files the folder's only results. Shards may do so together.
func (f folder) settle(entries []entry) error {
	files, err := os.ReadDir(f.dir)
	if err != nil {
		return err
	}
	byStem := map[string]entry{}
	for _, e := range entries {
		byStem[stem(e.key)] = e
	}
	for _, file := range files {
		parts := groupFile.FindStringSubmatch(file.Name())
		if parts == nil {
			continue
		}
		name, group, extension := parts[0], parts[1], parts[2]
		e, current := byStem[group]
		switch path := filepath.Join(f.dir, name); {
		case !current && !isGroups(path, group), name == strings.TrimSuffix(e.found, next):
		case name == e.found:
			err = os.Rename(path, strings.TrimSuffix(path, next))
		case e.verdict == failed && extension == fitExtension:
			err = os.Rename(path, filepath.Join(f.dir, group+oldExtension))
		case e.verdict == failed && extension == oldExtension:
		default:
			err = os.Remove(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// discard removes what a run has left of its failures, none of which joined the folder.
func (f folder) discard(entries []entry) {
	for _, e := range entries {
		if strings.HasSuffix(e.found, next) {
			_ = os.Remove(filepath.Join(f.dir, e.found))
		}
	}
}

// isGroups reports whether a file holds the result of the group that it is named for.
func isGroups(path, group string) bool {
	if f, err := fit.ReadBrief(path); err == nil {
		return f.Origin.Group != nil && stem(f.Origin.Group.Key) == group
	}
	failed, ok := readFailure(path)
	return ok && stem(failed.Key) == group
}

func writeFile(path string, contents []byte, inputs []string) error {
	return safefile.Write(path, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	}, inputs...)
}

package batch

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/formula"
	"github.com/occam-bayes/occam/internal/parallel"
	"github.com/occam-bayes/occam/table"
)

// An index says which fits of a folder are current. Earlier runs may have left others.
type index struct {
	By           string            `json:"by"`
	Fingerprints map[string]string `json:"fingerprints"` // by key
}

const indexFile = "groups.json"

// Groups is the work of one fit for each value of a column.
type Groups struct {
	index
	dir    string
	spec   occam.Spec
	table  *table.Table
	groups []table.Group
}

// NewGroups divides t, and writes the index of dir.
func NewGroups(ctx context.Context, t *table.Table, spec occam.Spec, by, dir string) (*Groups, error) {
	g := &Groups{index: index{by, map[string]string{}}, dir: dir, spec: spec}
	g.spec.Threads, g.spec.Progress, g.spec.Output = 1, nil, nil
	if err := g.divide(t); err != nil {
		return nil, Fault{err}
	}
	settings, err := json.Marshal(spec)
	if err != nil {
		return nil, Fault{err}
	}
	prints := make([]string, len(g.groups))
	err = parallel.Each(ctx, len(prints), spec.Threads, func(i int) error {
		h, rows := sha256.New(), g.table.Subset(g.groups[i].Rows)
		fmt.Fprintf(h, "%s %q %q", settings, by, g.groups[i].Key)
		for _, c := range rows.Columns() {
			fmt.Fprint(h, " ", c.Kind())
		}
		err := rows.WriteCSV(h)
		prints[i] = hex.EncodeToString(h.Sum(nil)[:12])
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, group := range g.groups {
		g.Fingerprints[group.Key] = prints[i]
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	text, err := json.Marshal(g.index)
	if err != nil {
		return nil, err
	}
	return g, writeFile(filepath.Join(dir, indexFile), text)
}

func (g *Groups) divide(t *table.Table) (err error) {
	if _, err := formula.Parse(g.spec.Formula); err != nil {
		return err
	}
	if g.groups, err = t.GroupBy(g.By); err != nil {
		return fmt.Errorf("--by: %w", err)
	}
	// The column is constant in each group, so a dot must not bring it in.
	named := regexp.MustCompile(`(^|[^\pL\pN_.])` + regexp.QuoteMeta(strings.ToValidUTF8(g.By, "")) + `($|[^\pL\pN_.])`)
	if g.table = t; !named.MatchString(g.spec.Formula) {
		g.table, err = t.Select(slices.DeleteFunc(slices.Clone(t.Names()), func(name string) bool { return name == g.By })...)
	}
	return err
}

var unsafe = regexp.MustCompile(`[^a-z0-9]+`)

// stem names a group's files. The hash keeps apart keys that differ only in case
// or punctuation, and keeps clear of the names that Windows reserves.
func stem(key string) string {
	slug := unsafe.ReplaceAllString(strings.ToLower(key), "_")
	sum := sha256.Sum256([]byte(key))
	return strings.TrimLeft(slug[:min(len(slug), 40)]+"-", "_-") + hex.EncodeToString(sum[:8])
}

const fitExtension, failureExtension = ".occam", ".failed"

// Len is the number of groups.
func (g *Groups) Len() int { return len(g.groups) }

// A failure is the contents of a group's .failed file.
type failure struct {
	Failure
	Fingerprint string `json:"fingerprint"`
}

var errPending = errors.New("it has not been fitted yet")

// result returns a group's current fit. Otherwise the error is the [Fault] that
// it failed with, or errPending.
func (x index) result(dir, key string) (*fit.Fit, error) {
	path := filepath.Join(dir, stem(key))
	if f, err := occam.Load(path + fitExtension); err == nil && f.Origin.Group != nil && f.Origin.Group.Fingerprint == x.Fingerprints[key] {
		return f, nil
	}
	var failed failure
	if text, err := os.ReadFile(path + failureExtension); err == nil && json.Unmarshal(text, &failed) == nil && failed.Fingerprint == x.Fingerprints[key] {
		return nil, Fault{errors.New(failed.Error)}
	}
	return nil, errPending
}

// Do fits group i. A group that fails is recorded, and is no error here.
func (g *Groups) Do(ctx context.Context, i int) error {
	key := g.groups[i].Key
	if _, err := g.result(g.dir, key); !errors.Is(err, errPending) {
		return nil
	}
	spec, path := g.spec, filepath.Join(g.dir, stem(key))
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", spec.Seed, key))
	spec.Seed = binary.LittleEndian.Uint64(sum[:]) >> 11 // whole in any reader of JSON
	f, err := occam.Fit(ctx, g.table.Subset(g.groups[i].Rows), spec)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		text, _ := json.Marshal(failure{Failure{key, err.Error()}, g.Fingerprints[key]})
		return writeFile(path+failureExtension, text)
	}
	f.Origin.Group = &fit.Group{Column: g.By, Key: key, Fingerprint: g.Fingerprints[key]}
	_ = os.Remove(path + failureExtension) // there is one only if an earlier run failed
	return f.Save(path + fitExtension)
}

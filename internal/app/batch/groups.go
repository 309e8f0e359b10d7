package batch

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/table"
)

// Groups is the work of one fit for each value of a column.
//
// If its fits displace none, they join the folder as they finish. Otherwise they
// wait under other names until every group is done, so that a run which fails or
// is stopped leaves the earlier one whole.
type Groups struct {
	folder
	spec   occam.Spec
	table  *table.Table
	groups []table.Group
	inputs []string // no output is more readable than these

	waits    func() bool
	announce func() error // writes the index before the first fit that does not wait
}

// NewGroups divides t as a job says. It changes nothing in dir.
func NewGroups(ctx context.Context, job Job, t *table.Table, dir string) (*Groups, error) {
	g := &Groups{folder: folder{By: job.By, Fingerprints: map[string]string{}, dir: dir}, spec: job.Spec, inputs: job.inputs()}
	g.spec.Threads, g.spec.Progress, g.spec.Output = 1, nil, nil
	g.waits = sync.OnceValue(g.displaces)
	g.announce = sync.OnceValue(func() error { return g.writeIndex(g.inputs) })
	var err error
	if g.groups, err = t.GroupBy(g.By); err != nil {
		return nil, fmt.Errorf("--by: %w", err)
	} else if len(g.groups) == 0 {
		return nil, errors.New("the table has no rows")
	}
	keys, _ := t.Column(g.By)
	if reading, known := keys.Reading(); known {
		g.Reading = &reading
	}
	labels, _ := keys.Levels()
	twin, _ := table.Twins(labels)
	g.Exact = twin != "" || keys.Kind() == table.Text && !keys.Ordered()
	if g.table, err = job.modelled(t); err != nil {
		return nil, err
	}
	var coding []byte
	if g.spec, coding, err = g.spec.Across(g.table, g.groups); err != nil {
		return nil, err
	}
	return g, g.fingerprint(ctx, job, coding)
}

// modelled leaves out the column of By, which is constant in each group, so that
// a dot does not bring it in.
func (j Job) modelled(t *table.Table) (*table.Table, error) {
	named := regexp.MustCompile(`(^|[^\pL\pN_.])` + regexp.QuoteMeta(strings.ToValidUTF8(j.By, "")) + `($|[^\pL\pN_.])`)
	if j.By == "" || named.MatchString(j.Spec.Formula) {
		return t, nil
	}
	return t.Select(slices.DeleteFunc(t.Names(), func(name string) bool { return name == j.By })...)
}

// fingerprint hashes, for each group, all that its fit depends on.
func (g *Groups) fingerprint(ctx context.Context, job Job, coding []byte) error {
	settings, err := json.Marshal(Job{Spec: job.Spec, Reading: job.Reading, By: job.By, Version: occam.Version()})
	if err != nil {
		return err
	}
	read, _, err := job.columns(g.table)
	if err != nil {
		return err
	}
	used, err := g.table.Select(read...)
	if err != nil {
		return err
	}
	common, prints := sha256.Sum256(append(settings, coding...)), make([]string, len(g.groups))
	err = parallel.Each(ctx, len(prints), job.Spec.Threads, func(i int) error {
		h, rows := sha256.New(), used.Subset(g.groups[i].Rows)
		fmt.Fprintf(h, "%x %q", common, g.groups[i].Key)
		for _, c := range rows.Columns() {
			reading, _ := c.Reading()
			fmt.Fprint(h, " ", reading)
		}
		err := rows.WriteCSV(h)
		prints[i] = hex.EncodeToString(h.Sum(nil)[:12])
		return err
	})
	for i, group := range g.groups {
		g.Fingerprints[group.Key] = prints[i]
	}
	return err
}

// Len is the number of groups.
func (g *Groups) Len() int { return len(g.groups) }

// Check refuses a folder that is not fit for the results, and a model that no
// group can start on, as with a misspelt family. It changes nothing.
func (g *Groups) Check(ctx context.Context) error {
	if err := g.check(g.inputs); err != nil {
		return err
	}
	// A fit that is cancelled from the outset only reads its arguments.
	over, cancel := context.WithCancel(ctx)
	cancel()
	var failures []Failure
	for i, group := range g.groups {
		_, err := g.fit(over, i)
		if err != nil && !errors.Is(err, context.Canceled) {
			_, err = g.fit(ctx, i)
		}
		if err == nil || errors.Is(err, context.Canceled) {
			return ctx.Err()
		}
		failures = append(failures, Failure{group.Key, err.Error()})
	}
	return fmt.Errorf("%sno group can be fitted, so %s is as it was", Describe(failures[:min(len(failures), maxFailures)]), g.dir)
}

// Claim keeps other runs out of the folder, but for the other shards of this
// one, until release is called.
func (g *Groups) Claim(s Shard) (release func(), err error) {
	index, err := json.Marshal(g.folder)
	if err != nil {
		return nil, err
	}
	if release, err = claim(g.dir, digest(index), s, g.inputs); err == nil && staged(g.dir) {
		release()
		return nil, fmt.Errorf("a job on a cluster is using the folder %s; wait for it, or run occam-cluster cancel %[1]s", g.dir)
	}
	return release, err
}

func (g *Groups) fit(ctx context.Context, i int) (*fit.Fit, error) {
	spec := g.spec
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", spec.Seed, g.groups[i].Key))
	spec.Seed = binary.LittleEndian.Uint64(sum[:]) >> 11 // whole in any reader of JSON
	return occam.Fit(ctx, g.table.Subset(g.groups[i].Rows), spec)
}

// Do fits group i. A group that fails is recorded, and is no error here.
func (g *Groups) Do(ctx context.Context, i int, pool *memory.Pool) error {
	key := g.groups[i].Key
	if _, _, err := g.result(key, occam.Load); err == nil {
		return nil
	}
	var f *fit.Fit
	err := pool.Do(func() (err error) {
		f, err = g.fit(ctx, i)
		return err
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	path := filepath.Join(g.dir, stem(key))
	if err != nil {
		text, _ := json.Marshal(failure{Failure{key, err.Error()}, g.Fingerprints[key]})
		return writeFile(path+failureExtension+next, text, g.inputs)
	}
	f.Origin.Group = &fit.Group{Column: g.By, Key: key, Fingerprint: g.Fingerprints[key]}
	if path += fitExtension; g.waits() {
		path += next
	} else if err := g.announce(); err != nil {
		return err
	}
	return f.Save(path, g.inputs...)
}

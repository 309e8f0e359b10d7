package batch

import (
	"context"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/parallel"
	"github.com/occam-bayes/occam/internal/safefile"
	"github.com/occam-bayes/occam/table"
)

const (
	estimatesFile = "estimates.csv"
	maxFailures   = 50 // that an Outcome names
)

// The verdicts of a group.
const (
	trusted   = "ok"
	untrusted = "untrusted"
	failed    = "failed"
	pending   = "pending"
)

// An entry is what the table of estimates says of one group.
type entry struct {
	verdict, message, file string
	rows                   float64
	parameters             []fit.Parameter
}

// Collect writes the table of estimates, in which a group that is still to be
// fitted is marked pending.
func (g *Groups) Collect(ctx context.Context) (Outcome, error) {
	entries := slices.Repeat([]entry{{verdict: pending}}, len(g.groups))
	// Shards may finish together. Whichever writes last looks again afterwards, so
	// the table ends up with every group.
	for before := -1; ; {
		err := parallel.Each(ctx, len(entries), 0, func(i int) error {
			if entries[i].verdict == pending {
				entries[i] = g.entry(i)
			}
			return nil
		})
		o := g.count(entries)
		if err != nil || o.Finished+o.Failed == before {
			return o, err
		}
		before = o.Finished + o.Failed
		t, err := g.estimates(entries)
		if err == nil {
			err = safefile.Write(filepath.Join(g.dir, estimatesFile), t.WriteCSV)
		}
		if err != nil {
			return o, err
		}
	}
}

func (g *Groups) entry(i int) entry {
	key := g.groups[i].Key
	f, err := g.result(g.dir, key)
	if errors.Is(err, errPending) {
		return entry{verdict: pending}
	} else if err != nil {
		return entry{verdict: failed, message: err.Error()}
	}
	s := &f.Summary
	e := entry{verdict: trusted, message: strings.Join(s.Warnings, " | "), file: stem(key) + fitExtension, rows: float64(s.Rows)}
	if !s.Verdict.OK() {
		e.verdict = untrusted
	}
	for _, p := range s.Parameters {
		if !p.Folded {
			e.parameters = append(e.parameters, p)
		}
	}
	score := func(name string, x, se fit.Number) {
		e.parameters = append(e.parameters, fit.PointParameter(name, float64(x), float64(se)))
	}
	if s.Evidence != nil && s.Evidence.Reliable {
		score("log_evidence", s.Evidence.Log, s.Evidence.Error)
	}
	if s.LOO != nil {
		score("elpd", s.LOO.ELPD, s.LOO.SE)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Metrics)) {
		if _, repeated := s.Parameter(name); !repeated {
			score(name, s.Metrics[name], fit.Number(math.NaN()))
		}
	}
	return e
}

func (g *Groups) count(entries []entry) Outcome {
	o := Outcome{Units: len(entries), Failures: []Failure{}, Result: estimatesFile}
	for i, e := range entries {
		switch e.verdict {
		case untrusted:
			o.Untrusted++
			fallthrough
		case trusted:
			o.Finished++
		case failed:
			if o.Failed++; o.Failed <= maxFailures {
				o.Failures = append(o.Failures, Failure{g.groups[i].Key, e.message})
			}
		}
	}
	return o
}

// estimates has a row for each parameter of each group, and one for a group with none.
func (g *Groups) estimates(entries []entry) (*table.Table, error) {
	textNames := []string{"group", "parameter", "verdict", "file", "warnings"}
	numberNames := []string{"mean", "sd", "q5", "q50", "q95", "ess_bulk", "rhat", "estimate", "se", "rows"}
	texts, numbers := make([][]string, len(textNames)), make([][]float64, len(numberNames))
	for i, e := range entries {
		if e.parameters == nil {
			e.parameters = []fit.Parameter{fit.PointParameter("", math.NaN(), math.NaN())}
		}
		for _, p := range e.parameters {
			for j, text := range []string{g.groups[i].Key, p.Name, e.verdict, e.file, e.message} {
				texts[j] = append(texts[j], text)
			}
			for j, x := range []float64{p.Mean, p.SD, p.Q5, p.Q50, p.Q95, p.ESSBulk, p.Rhat, p.Estimate, p.SE, e.rows} {
				numbers[j] = append(numbers[j], x)
			}
			e.message = "" // once for each group
		}
	}
	var columns []*table.Column
	for j, name := range textNames {
		columns = append(columns, table.Strings(name, texts[j]))
	}
	for j, name := range numberNames {
		columns = slices.Insert(columns, 2+j, table.Numbers(name, numbers[j]))
	}
	return table.New(columns...)
}

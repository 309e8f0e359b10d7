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
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/table"
)

const maxFailures = 50 // that an Outcome names

// The verdicts of a group.
const (
	trusted   = "ok"
	untrusted = "untrusted"
	unusable  = "unusable"
	failed    = "failed"
	pending   = "pending"
)

// An entry is what the table of estimates says of one group.
type entry struct {
	key, found             string // found is the file that holds its result now
	verdict, message, file string
	unusable               string // the reason
	rows                   float64
	parameters             []fit.Parameter
}

// Collect writes the table of estimates, in which a group that is still to be
// fitted is marked pending. Once none is, it removes the fits of earlier runs.
// A run with no fit changes nothing, and nor does one whose fits are waiting.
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
		o := count(entries)
		switch {
		case err != nil:
			return o, err
		case o.Failed == o.Units:
			g.discard(entries)
			return o, nil
		case o.Finished == 0 || o.Pending() > 0 && g.waits():
			return o, nil
		case o.Pending() == before:
			o.Result = estimatesFile
			return o, nil
		}
		if before = o.Pending(); before == 0 {
			err = g.settle(entries)
		}
		if err == nil {
			err = g.publish(entries)
		}
		if err != nil {
			return o, err
		}
	}
}

func (g *Groups) publish(entries []entry) error {
	t, err := estimates(entries)
	if err == nil {
		err = g.announce()
	}
	if err != nil {
		return err
	}
	return safefile.Write(filepath.Join(g.dir, estimatesFile), t.WriteCSV, g.inputs...)
}

func (g *Groups) entry(i int) entry {
	key := g.groups[i].Key
	f, found, err := g.result(key, fit.ReadBrief)
	if errors.Is(err, errPending) {
		return entry{key: key, verdict: pending}
	} else if err != nil {
		return entry{key: key, found: found, verdict: failed, message: err.Error()}
	}
	s := &f.Summary
	e := entry{key: key, found: found, verdict: trusted, message: strings.Join(s.Warnings, " | "), file: stem(key) + fitExtension, rows: float64(s.Rows)}
	if e.unusable = s.Unusable(); e.unusable != "" {
		e.verdict = unusable
	} else if !s.Verdict.OK() {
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

func count(entries []entry) Outcome {
	o := Outcome{Units: len(entries), Failures: []Failure{}}
	for _, e := range entries {
		switch e.verdict {
		case unusable:
			if o.Unusable++; o.Unusable <= maxFailures {
				o.Unusables = append(o.Unusables, Failure{e.key, e.unusable})
			}
			fallthrough
		case untrusted:
			o.Untrusted++
			fallthrough
		case trusted:
			o.Finished++
		case failed:
			if o.Failed++; o.Failed <= maxFailures {
				o.Failures = append(o.Failures, Failure{e.key, e.message})
			}
		}
	}
	return o
}

// estimates has a row for each parameter of each group, and one for a group with none.
func estimates(entries []entry) (*table.Table, error) {
	textNames := []string{"group", "parameter", "verdict", "file", "warnings"}
	numberNames := []string{"mean", "sd", "q5", "q50", "q95", "ess_bulk", "rhat", "estimate", "se", "rows"}
	texts, numbers := make([][]string, len(textNames)), make([][]float64, len(numberNames))
	for _, e := range entries {
		if e.parameters == nil {
			e.parameters = []fit.Parameter{fit.PointParameter("", math.NaN(), math.NaN())}
		}
		for _, p := range e.parameters {
			for j, text := range []string{e.key, p.Name, e.verdict, e.file, e.message} {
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

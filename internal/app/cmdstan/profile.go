package cmdstan

import (
	"context"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/occam-bayes/occam/internal/base/safefile"
	"github.com/occam-bayes/occam/internal/engine/graph"
	"github.com/occam-bayes/occam/internal/stan/syntax"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

// A visit is a point of the output.
type visit struct {
	point       []float64
	constrained bool
}

// A tally is a row of the profile_file.
type tally struct {
	forward, reverse         time.Duration
	nodes, gradients, others int
}

// writeProfiles times the profile blocks. Compiling fuses them with the rest of the program,
// so they are timed in a few more passes, through the interpreter, at a point of the output.
func (r *run) writeProfiles(ctx context.Context) error {
	if !strings.Contains(r.model.Program().Source(), "profile") {
		return nil
	}
	tallies := r.timeProfiles(ctx)
	if len(tallies) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	rows := [][]string{strings.Fields("name thread_id total_time forward_time reverse_time chain_stack no_chain_stack autodiff_calls no_autodiff_calls")}
	seconds := func(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'g', -1, 64) }
	for _, name := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[name]
		rows = append(rows, []string{
			name, "1", seconds(t.forward + t.reverse), seconds(t.forward), seconds(t.reverse),
			strconv.Itoa(t.nodes), "0", strconv.Itoa(t.gradients), strconv.Itoa(t.others),
		})
	}
	path := r.output.part("profile_file").value
	if err := safefile.Check(path, slices.Concat(r.inputs, r.paths)...); err != nil {
		return err
	}
	return safefile.Write(path, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) }, r.inputs...)
}

func (r *run) timeProfiles(ctx context.Context) map[string]tally {
	const passes = 10
	tallies, bound, at := map[string]tally{}, r.model.Bound(), r.visited
	// add shares out the time of a reverse sweep, if there was one, by the nodes recorded.
	add := func(profiles trace.Profiles, sweep time.Duration, nodes int) {
		for name, p := range profiles {
			t := tallies[name]
			if t.forward += p.Took; nodes > 0 {
				t.reverse, t.nodes, t.gradients = t.reverse+sweep*time.Duration(p.Nodes)/time.Duration(nodes), t.nodes+p.Nodes, t.gradients+p.Entries
			} else {
				t.others += p.Entries
			}
			tallies[name] = t
		}
	}
	add(bound.Profiles, 0, 0)
	// A pass that fails has still timed the blocks before the fault, of which the method has told.
	for i := 0; i < passes && at != nil; i++ {
		plain := graph.NewBuilder()
		plain.Rand = r.stream(drawStream, i)
		request := trace.Request{Point: graph.Consts(at.point), Constrained: at.constrained, Last: syntax.GeneratedQuantitiesBlock, Profiles: trace.Profiles{}}
		_, _ = bound.Run(ctx, plain, request)
		if add(request.Profiles, 0, 0); at.constrained || len(at.point) == 0 {
			continue
		}
		tape := graph.NewTape(at.point)
		request = trace.Request{Point: tape.Inputs(len(at.point)), Last: syntax.ModelBlock, Profiles: trace.Profiles{}}
		rec, _ := bound.Run(ctx, tape, request)
		began := time.Now()
		tape.Gradient(make([]float64, len(at.point)), rec.Density)
		add(request.Profiles, time.Since(began), tape.Len())
	}
	return tallies
}

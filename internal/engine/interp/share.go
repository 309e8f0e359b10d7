package interp

import (
	"slices"

	"github.com/occam-bayes/occam/internal/engine/backend"
	"github.com/occam-bayes/occam/internal/engine/plan"
)

type sharedStep struct {
	steps            sequence
	forward, prepare []backend.Task
}

// A preparer is a step whose Backward starts with a part that can run beside others.
type preparer interface {
	prepare(f *backend.Frame)
	finish(f *backend.Frame)
}

func share(shared *plan.Shared, emit Emitter) *sharedStep {
	s := &sharedStep{}
	for one := range slices.Chunk(shared.Steps, 1) {
		r := Around(one, emit)
		s.steps, s.forward = append(s.steps, r), append(s.forward, r.Forward)
		if p, ok := r.(preparer); ok {
			s.prepare = append(s.prepare, p.prepare)
		}
	}
	return s
}

func (s *sharedStep) Forward(f *backend.Frame) { f.Share(s.forward) }

func (s *sharedStep) Backward(f *backend.Frame) {
	if len(s.prepare) < 2 || f.Threads < 2 {
		s.steps.Backward(f)
		return
	}
	f.Share(s.prepare)
	for _, r := range slices.Backward(s.steps) {
		if p, ok := r.(preparer); ok {
			p.finish(f)
		} else {
			r.Backward(f)
		}
	}
}

package occam

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"sync"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/base/memory"
	"github.com/occam-bayes/occam/internal/base/parallel"
	"github.com/occam-bayes/occam/internal/bayes"
)

// A Batch is several independent fits, and what is concluded from them all.
// [CrossValidation] and [Calibration] make one. Run does the whole of it; to
// share it among machines, make the same batch on each and use Part and Combine.
type Batch struct {
	stage   string
	size    int
	spec    Spec
	part    func(ctx context.Context, i int) ([]byte, error)
	combine func(parts [][]byte) (*fit.Fit, error)
}

func newBatch[T any](stage string, size int, spec Spec, do func(context.Context, int) (T, error), conclude func([]T) (*fit.Fit, error)) *Batch {
	b := &Batch{stage: stage, size: size, spec: spec}
	b.part = func(ctx context.Context, i int) ([]byte, error) {
		result, err := do(ctx, i)
		if err != nil {
			return nil, err
		}
		var encoded bytes.Buffer
		err = gob.NewEncoder(&encoded).Encode(result)
		return encoded.Bytes(), err
	}
	b.combine = func(parts [][]byte) (*fit.Fit, error) {
		results := make([]T, len(parts))
		for i, part := range parts {
			if err := gob.NewDecoder(bytes.NewReader(part)).Decode(&results[i]); err != nil {
				return nil, fmt.Errorf("part %d of the batch is damaged: %w", i, err)
			}
		}
		return conclude(results)
	}
	return b
}

// Len is the number of parts.
func (b *Batch) Len() int { return b.size }

// Part makes fit i, from 0, and returns what Combine needs of it, in a form that
// only this version of occam reads. It is safe for concurrent use.
func (b *Batch) Part(ctx context.Context, i int) ([]byte, error) {
	if i < 0 || i >= b.size {
		return nil, fmt.Errorf("a batch of %d parts has no part %d", b.size, i)
	}
	return b.part(ctx, i)
}

// Combine returns the conclusion from all the parts, in order. It is a fit that
// has a summary and can be saved and reported, but cannot predict.
func (b *Batch) Combine(parts [][]byte) (*fit.Fit, error) {
	if len(parts) != b.size {
		return nil, fmt.Errorf("the batch has %d parts, not %d", b.size, len(parts))
	}
	f, err := b.combine(parts)
	if err != nil {
		return nil, err
	}
	f.Origin, f.Summary.Formula = fit.Origin{Version: Version(), Kernels: Kernels()}, b.spec.Formula
	if f.Summary.Warnings == nil {
		f.Summary.Warnings = []string{}
	}
	return f, nil
}

// Run makes all the parts, on the spec's threads, and combines them.
func (b *Batch) Run(ctx context.Context) (*fit.Fit, error) {
	parts, progress := make([][]byte, b.size), b.spec.run().Stage(b.stage)
	var mu sync.Mutex
	done, pool := 0, memory.NewPool(b.size, b.spec.Threads)
	err := parallel.Each(ctx, b.size, b.spec.Threads, func(i int) error {
		err := pool.Do(func() (err error) {
			parts[i], err = b.part(ctx, i)
			return err
		})
		if progress != nil {
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(done, b.size)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return b.Combine(parts)
}

// forPart returns the spec of one fit of a batch, which runs quietly on one
// thread and skips what only compares it with other models.
func (s Spec) forPart() (Spec, error) {
	model, err := s.model()
	if m, ok := model.(bayesian); ok {
		var bare Sampling
		bare, err = bayes.Bare(m.sampling())
		model = m.with(bare)
	}
	return Spec{Formula: s.Formula, Model: model, Seed: s.Seed, NoData: true, Threads: 1}, err
}

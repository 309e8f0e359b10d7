package stan

import (
	"context"

	"github.com/occam-bayes/occam/density"
	"github.com/occam-bayes/occam/internal/stan/anatomy"
	"github.com/occam-bayes/occam/internal/stan/compiled"
	"github.com/occam-bayes/occam/internal/stan/trace"
)

func init() {
	anatomy.Of = func(ctx context.Context, model density.Target) (*anatomy.Anatomy, error) {
		return model.(*Model).inner().Anatomy(ctx)
	}
	anatomy.Open = func(model density.Target) (*trace.Bound, anatomy.Rebind) {
		m := model.(*Model).inner()
		return m.Bound(), func(ctx context.Context, data trace.Source, seed uint64) (density.Target, error) {
			again, err := m.Program().Bind(ctx, data, compiled.Settings{Seed: seed})
			return (*Model)(again), err
		}
	}
}

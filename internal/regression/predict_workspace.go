package regression

import (
	"math/rand/v2"
	"sync"

	"github.com/occam-bayes/occam/internal/base/seeded"
	"github.com/occam-bayes/occam/internal/regression/family"
)

// A workspace is what predicting one row takes. It is kept for the next row, and for a
// later call, since drawing its noise takes the time of several rows.
type workspace struct {
	purpose
	noise  *family.Noise
	values []float64
}

// A purpose is all that a workspace depends on.
type purpose struct {
	family  *family.Family
	draws   int
	seed    uint64
	inverts bool
}

var workspaces sync.Pool

func (p *Posterior) workspace(seed uint64) *workspace {
	wanted := purpose{p.family, p.draws, seed, p.Inverts}
	if w, ok := workspaces.Get().(*workspace); ok && w.purpose == wanted {
		return w
	}
	stream := func() *rand.Rand { return seeded.Rand(seed, noiseStream) }
	return &workspace{wanted, p.family.NewNoise(p.draws, stream, p.Inverts), make([]float64, p.draws)}
}

// spareColumns holds the predictors of cursors that are done, which would be most of a small prediction's garbage.
var spareColumns sync.Pool

func newColumn(n int) []float64 {
	if spare, ok := spareColumns.Get().(*[]float64); ok && len(*spare) == n {
		clear(*spare)
		return *spare
	}
	return make([]float64, n)
}

// release gives up the cursor's memory. It must not be used again.
func (c *cursor) release() {
	for _, column := range c.eta {
		spareColumns.Put(&column)
	}
}

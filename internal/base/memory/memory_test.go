package memory

import (
	"errors"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const mebi, gibi = 1 << 20, 1 << 30

func setLimit(t *testing.T, bytes int64) {
	before := debug.SetMemoryLimit(bytes)
	t.Cleanup(func() { debug.SetMemoryLimit(before) })
}

func TestTheTightestLimitDecides(t *testing.T) {
	free := system{machine: limit{16 * gibi, "machine"}}
	capped := system{free.machine, []limit{{8 * gibi, "ulimit"}, {4 * gibi, "cgroup"}}}
	for _, c := range []struct {
		system system
		asked  int64
		want   float64
		source string
	}{
		{free, math.MaxInt64, 12 * gibi, "machine"},
		{free, free.heap(), 12 * gibi, "machine"},
		{free, 40 * gibi, 40 * gibi, "GOMEMLIMIT"},
		{capped, math.MaxInt64, 3 * gibi, "cgroup"},
		{capped, 40 * gibi, 3 * gibi, "cgroup"},
		{capped, gibi, gibi, "GOMEMLIMIT"},
	} {
		if got := c.system.budget(c.asked); got.bytes != c.want || !strings.HasSuffix(got.source, c.source) {
			t.Errorf("%v, asked for %d, has the budget %v, want %g from %s", c.system, c.asked, got, c.want, c.source)
		}
	}
}

func TestRefusalGivesSizeAndLimit(t *testing.T) {
	setLimit(t, 200*mebi)
	const want = "the work needs 1.5 GiB of memory, over the limit of 200 MiB (set by GOMEMLIMIT); do less"
	if err := Afford(1.5*gibi/8, "the work", "do less"); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
	if Afford(200*mebi/8, "", "") != nil || Afford(math.NaN(), "", "") == nil {
		t.Error("the whole budget is refused, or NaN is afforded")
	}
}

func TestAnEndlessStreamIsRefused(t *testing.T) {
	setLimit(t, 200*mebi)
	if _, err := ReadAll(rand.NewChaCha8([32]byte{}), 100, "the data", "send less"); err == nil || !strings.Contains(err.Error(), "or more") {
		t.Errorf("got %v", err)
	}
}

func TestFitsThatRunAtOnceShareTheBudget(t *testing.T) {
	setLimit(t, 200*mebi)
	pool, sizes := NewPool(10, 8), []int64{10, 90, 10, 90, 190, 90, 10, 300, 190, 10}
	var used atomic.Int64
	var group sync.WaitGroup
	for _, size := range sizes {
		group.Go(func() {
			err := pool.Do(func() error {
				if err := Afford(float64(size)*mebi/8, "", ""); err != nil {
					return err
				}
				defer used.Add(-size)
				if total := used.Add(size); total > 200 {
					t.Errorf("%d MiB are in use at once", total)
				}
				time.Sleep(time.Millisecond)
				return nil
			})
			if _, short := errors.AsType[*Shortfall](err); short != (size > 200) {
				t.Errorf("a fit of %d MiB gives %v", size, err)
			}
		})
	}
	if group.Wait(); sharers() != 1 {
		t.Errorf("%d shares are left", sharers())
	}
}

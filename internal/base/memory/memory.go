// Package memory refuses work that would not fit, before it starts.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
)

// Afford refuses, with a [*Shortfall], work that needs more float64 values than
// fit in the budget. The message reads "WHAT needs 12 GiB …; INSTEAD".
func Afford(values float64, what, instead string) error {
	const always = 1 << 20 // bytes, for which the system is not worth asking
	if 8*values <= always {
		return nil
	}
	s := Shortfall{what, instead, 8 * values, budget(), sharers()}
	if !(s.need*float64(s.sharers) <= s.limit.bytes) {
		return &s
	}
	if s.need > s.limit.bytes/8 {
		makeRoom(s.need, s.limit.bytes)
	}
	return nil
}

// makeRoom collects garbage, such as the last fold's design, if need would not
// fit beside it. Go's own collection starts only after an allocation.
func makeRoom(need, limit float64) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(heap)
	used, made := float64(heap[0].Value.Uint64()), heap[1].Value.Uint64()
	// A caller that asks as it grows must not bring on a collection each time.
	if used+need > limit && float64(made) > float64(madeBefore.Load())+limit/8 {
		madeBefore.Store(made)
		runtime.GC()
	}
}

// madeBefore is the bytes ever allocated when makeRoom last collected.
var madeBefore atomic.Uint64

// A Shortfall is the refusal of work for want of memory.
type Shortfall struct {
	what, instead string
	need          float64
	limit         limit
	sharers       int
}

func (s *Shortfall) Error() string {
	shared := ""
	if s.need <= s.limit.bytes {
		shared = fmt.Sprintf(", which %d fits share", s.sharers)
	}
	return fmt.Sprintf("%s needs %s of memory, over the limit of %s (%s)%s; %s", s.what, Size(s.need), Size(s.limit.bytes), s.limit.source, shared, s.instead)
}

// Size spells a number of bytes, as in "1.5 GiB".
func Size(bytes float64) string {
	unit := "MiB"
	bytes /= 1 << 20
	for _, larger := range []string{"GiB", "TiB", "PiB"} {
		if bytes >= 1000 {
			bytes, unit = bytes/1024, larger
		}
	}
	if bytes < 1000 {
		bytes = math.Round(bytes*100) / 100
	}
	return fmt.Sprintf("%.3g %s", bytes, unit)
}

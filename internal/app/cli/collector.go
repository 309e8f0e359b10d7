package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/occam-bayes/occam/internal/base/memory"
)

// tuneCollector puts off the first garbage collection until the heap holds about
// 32 MB, which most fits never reach. From then on [pace] applies.
func tuneCollector() {
	// Asking the system for its limits can wait as long.
	runtime.AddCleanup(new([64]byte), func(struct{}) { memory.LimitHeap() }, struct{}{})
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(800)
		runtime.AddCleanup(new([64]byte), pace, struct{}{})
	}
}

// pace runs after each collection. A large heap is mostly numbers, which cost
// nothing to scan, so it is given less room to grow than Go's default.
func pace(struct{}) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	switch live, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64(); {
	case live > 192<<20 && scanned < live/10:
		debug.SetGCPercent(10)
	case live > 192<<20:
		debug.SetGCPercent(20)
	case live > 96<<20 && scanned < live/10:
		debug.SetGCPercent(40)
	default:
		debug.SetGCPercent(100)
	}
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}

package memory

import (
	"fmt"
	"os"
	"runtime/metrics"

	"golang.org/x/sys/unix"
)

// processCaps returns the resource limits on memory that are set.
func processCaps() (caps []limit) {
	var r unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &r) == nil && r.Cur != unix.RLIM_INFINITY {
		caps = append(caps, limit{max(float64(r.Cur)-reserved(), 0), "the address space that ulimit -v leaves"})
	}
	if unix.Getrlimit(unix.RLIMIT_DATA, &r) == nil && r.Cur != unix.RLIM_INFINITY {
		caps = append(caps, limit{float64(r.Cur), "ulimit -d"})
	}
	return caps
}

// reserved is the address space that can never hold the heap: the program, and
// over a gigabyte that Go's runtime sets aside for its own tables.
func reserved() float64 {
	var pages float64
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &pages); err != nil {
		return 1.25 * (1 << 30)
	}
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(mapped)
	return pages*float64(os.Getpagesize()) - float64(mapped[0].Value.Uint64())
}

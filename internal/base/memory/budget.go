package memory

import (
	"cmp"
	"math"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// A limit is an amount of memory, and what sets it.
type limit struct {
	bytes  float64
	source string
}

// Of what the system allows, a job's arrays may take arrayShare. The rest is for
// its table and its garbage, which is collected in earnest from heapShare on.
const arrayShare, heapShare = 0.75, 0.85

// A system holds what the operating system allows. Past a cap the process dies.
// Past the machine's memory it may only swap, so GOMEMLIMIT can overrule that.
type system struct {
	machine limit
	caps    []limit
}

var thisSystem = sync.OnceValue(func() system {
	s := system{limit{4 << 30, "the 4 GiB that a machine is taken to have"}, processCaps()}
	if bytes, err := memlimit.FromSystem(); err == nil {
		s.machine = limit{float64(bytes), "this machine's memory"}
	}
	if bytes, err := memlimit.FromCgroup(); err == nil {
		s.caps = append(s.caps, limit{float64(bytes), "the cgroup's limit"})
	}
	return s
})

func least(limits []limit) limit {
	return slices.MinFunc(limits, func(a, b limit) int { return cmp.Compare(a.bytes, b.bytes) })
}

// heap is the limit that [LimitHeap] gives to Go's runtime.
func (s system) heap() int64 {
	return int64(heapShare * least(append([]limit{s.machine}, s.caps...)).bytes)
}

// budget is what arrays may take, given the memory limit of Go's runtime.
func (s system) budget(asked int64) limit {
	share := func(l limit) limit { return limit{arrayShare * l.bytes, "three quarters of " + l.source} }
	limits := []limit{{float64(asked), "set by GOMEMLIMIT"}}
	if asked == math.MaxInt64 || asked == s.heap() {
		limits[0] = share(s.machine)
	}
	for _, l := range s.caps {
		limits = append(limits, share(l))
	}
	return least(limits)
}

func budget() limit { return thisSystem().budget(debug.SetMemoryLimit(-1)) }

// LimitHeap makes the collector work harder as the process nears what the system
// allows, unless GOMEMLIMIT does so already. It is for a command, not a library.
func LimitHeap() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(thisSystem().heap())
	}
}

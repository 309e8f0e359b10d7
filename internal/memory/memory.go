// Package memory refuses work that would not fit, before it starts.
package memory

import (
	"fmt"
	"math"
	"runtime/debug"
)

// defaultMemory bounds one model's working arrays unless GOMEMLIMIT is set.
const defaultMemory = 4 << 30

// Afford refuses work that needs more float64 values than fit in the memory
// limit. The message reads "WHAT needs 12 GiB …; INSTEAD".
func Afford(values float64, what, instead string) error {
	limit := debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		limit = defaultMemory
	}
	if 8*values <= float64(limit) {
		return nil
	}
	return fmt.Errorf("%s needs %.1f GiB of memory, over the limit of %.1f GiB (which GOMEMLIMIT sets); %s",
		what, 8*values/(1<<30), float64(limit)/(1<<30), instead)
}

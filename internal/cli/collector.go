package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// tuneCollector puts off the first garbage collection until the heap holds about
// 32 MB, which most fits never reach. From then on the default pace applies, so
// large fits need no more memory.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

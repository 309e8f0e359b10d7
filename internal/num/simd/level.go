package simd

import "runtime"

//go:generate go run ./gen

// An instructionSet names a family of kernels. The assembly relies on the
// order of the constants.
type instructionSet uint8

const (
	portable instructionSet = iota
	narrow                  // AVX2 or NEON
	avx512
)

// level is the set in use. Only tests change it.
var level = detect()

// Name returns the set of kernels in use: "avx512", "avx2", "neon" or "portable".
func Name() string {
	if level == narrow && onARM {
		return "neon"
	}
	return [...]string{portable: "portable", narrow: "avx2", avx512: "avx512"}[level]
}

const onARM = runtime.GOARCH == "arm64"

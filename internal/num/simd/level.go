package simd

//go:generate go run ./gen

// An instructionSet names a family of kernels. The assembly relies on the
// order of the constants.
type instructionSet uint8

const (
	portable instructionSet = iota
	avx2
	avx512
)

// level is the set in use. Only tests change it.
var level = detect()

// Name returns the set of kernels in use: "avx512", "avx2" or "portable".
func Name() string { return [...]string{portable: "portable", avx2: "avx2", avx512: "avx512"}[level] }

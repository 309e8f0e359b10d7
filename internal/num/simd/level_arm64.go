//go:build !purego

package simd

// detect has nothing to ask: every arm64 processor has NEON.
func detect() instructionSet { return narrow }

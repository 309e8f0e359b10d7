//go:build purego || !amd64

package simd

func detect() instructionSet { return portable }

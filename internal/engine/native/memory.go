//go:build !purego && unix && (amd64 || arm64)

package native

import "golang.org/x/sys/unix"

// call jumps to emitted code, which returns to the caller.
//
//go:noescape
func call(entry *byte, memory, pool *float64)

// mapCode copies code to memory that is never writable and executable at once.
func mapCode(code []byte) ([]byte, error) {
	mapped, err := unix.Mmap(-1, 0, len(code), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	copy(mapped, code)
	if err := unix.Mprotect(mapped, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		unmapCode(mapped)
		return nil, err
	}
	return mapped, nil
}

// unmapCode can fail only by leaving the memory in place, which harms nothing.
func unmapCode(mapped []byte) { _ = unix.Munmap(mapped) }

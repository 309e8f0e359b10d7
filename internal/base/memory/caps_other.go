//go:build !linux

package memory

// processCaps is empty, since macOS and Windows enforce no ulimit on memory.
func processCaps() []limit { return nil }

package fit

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// The .npy format, version 1.0: the magic string, the length of the header, and
// a Python dictionary padded so that the numbers start at a multiple of 64.
const (
	npyMagic  = "\x93NUMPY\x01\x00"
	npyPrefix = "{'descr': '<f8', 'fortran_order': False, 'shape': ("
	npyChunk  = 1 << 12 // numbers converted at a time
)

func writeNPY(w io.Writer, a Array) error {
	header, size := npyPrefix, 1
	for _, n := range a.Shape {
		header, size = header+strconv.Itoa(n)+", ", size*n
	}
	if size != len(a.Values) {
		return fmt.Errorf("it has %d numbers, but shape %v", len(a.Values), a.Shape)
	}
	header += "), }"
	header += strings.Repeat(" ", 63-(len(npyMagic)+2+len(header))%64) + "\n"
	buffer := make([]byte, 0, 8*min(size, npyChunk)+256)
	buffer = append(binary.LittleEndian.AppendUint16(append(buffer, npyMagic...), uint16(len(header))), header...)
	for values := a.Values; ; buffer = buffer[:0] {
		n := min(len(values), npyChunk)
		for _, x := range values[:n] {
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(x))
		}
		values = values[n:]
		if _, err := w.Write(buffer); err != nil || len(values) == 0 {
			return err
		}
	}
}

// readNPY reads an array that takes size bytes, header included.
func readNPY(r io.Reader, size int) (Array, error) {
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, start); err != nil {
		return Array{}, err
	}
	header := make([]byte, binary.LittleEndian.Uint16(start[len(npyMagic):]))
	if _, err := io.ReadFull(r, header); err != nil {
		return Array{}, err
	}
	shape, ok := strings.CutPrefix(string(header), npyPrefix)
	if !ok || string(start[:len(npyMagic)]) != npyMagic {
		return Array{}, errors.New("it is not an array of 64-bit floats in row order")
	}
	shape, _, _ = strings.Cut(shape, ")")
	var a Array
	count := 1.0 // a float cannot overflow
	for _, field := range strings.Fields(strings.ReplaceAll(shape, ",", " ")) {
		n, err := strconv.ParseUint(field, 10, 31)
		if err != nil {
			return Array{}, fmt.Errorf("its shape is (%s)", shape)
		}
		a.Shape, count = append(a.Shape, int(n)), count*float64(n)
	}
	if rest := size - len(start) - len(header); 8*count != float64(rest) {
		return Array{}, fmt.Errorf("it has %d bytes of numbers, but shape %v", rest, a.Shape)
	}
	a.Values = make([]float64, int(count))
	buffer := make([]byte, 8*min(len(a.Values), npyChunk))
	for values := a.Values; len(values) > 0; {
		n := min(len(values), npyChunk)
		if _, err := io.ReadFull(r, buffer[:8*n]); err != nil {
			return Array{}, err
		}
		for i := range values[:n] {
			values[i] = math.Float64frombits(binary.LittleEndian.Uint64(buffer[8*i:]))
		}
		values = values[n:]
	}
	// A zip file checks its sum on reaching the end.
	_, err := io.Copy(io.Discard, r)
	return a, err
}

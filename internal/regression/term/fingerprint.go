package term

import (
	"encoding/binary"
	"hash/fnv"
	"strconv"
)

// Fingerprint returns a hash of some columns, by which a fit knows its own rows again.
func Fingerprint(columns ...[]float64) string {
	h := fnv.New64a()
	for _, x := range columns {
		_ = binary.Write(h, binary.LittleEndian, x) // a hash takes all that it is given
	}
	return strconv.FormatUint(h.Sum64(), 16)
}

package fitting

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// The size of a thinned sample: as many rows as the cells allow, within bounds.
const (
	maxSampleRows  = 2000
	minSampleRows  = 100
	maxSampleCells = 200_000
)

// Describe fills in the rest of d, whose Task and columns are set. The fit used the
// given rows of t (nil means all), and response has a cell for each of them, or is
// nil. The sample keeps the inputs and the columns named in also.
func Describe(d *fit.Data, t *table.Table, rows []int, response *table.Column, also ...string) error {
	names := slices.Concat(d.Inputs, also)
	used, err := t.Select(names...)
	if err != nil {
		return err
	}
	if rows != nil && len(rows) < t.Len() {
		used, d.Omitted = used.Subset(rows), others(rows, t.Len())
	}
	d.Rows, d.Sample, d.Observed = used.Len(), used, response
	d.RowsHash = digest(nil, d.Rows, func(i int) uint64 { return uint64(used.Row(i)) })
	if response != nil {
		d.Response, d.ResponseHash = response.Name(), hashColumn(response)
	}
	return nil
}

// fittedRows returns the rows of the fitted table t that are not omitted.
func fittedRows(d *fit.Data, t *table.Table) *table.Table {
	if d.Omitted == nil {
		return t
	}
	return t.Subset(others(d.Omitted, t.Len()))
}

// others returns the numbers below n that an ascending list lacks.
func others(list []int, n int) []int {
	rest := []int{}
	for i := range n {
		if len(list) > 0 && list[0] == i {
			list = list[1:]
		} else {
			rest = append(rest, i)
		}
	}
	return rest
}

// Thin returns d with no more rows in its sample than plots need.
func Thin(d fit.Data) *fit.Data {
	if d.Sample == nil {
		return &d
	}
	chosen := spread(d.Sample.Len(), min(maxSampleRows, max(minSampleRows, maxSampleCells/(len(d.Sample.Names())+1))))
	if d.Sample = d.Sample.Subset(chosen); d.Observed != nil {
		alone, _ := table.New(d.Observed) // one column cannot clash
		d.Observed = alone.Subset(chosen).Columns()[0]
	}
	return &d
}

// hashRows returns the [fit.Input.Hash] of the rows in d.Sample, before any are thinned.
// It does not depend on the format of the table's file, or on its other columns.
func hashRows(d *fit.Data) string {
	var columns []string
	for _, c := range d.Sample.Columns() {
		if values, err := c.Numbers(); err == nil && (!slices.Contains(d.Groups, c.Name()) || !c.Coded()) {
			columns = append(columns, fingerprint(values))
			continue
		}
		var labels []string // as they come, whatever order the column gives them
		codes := map[string]uint64{}
		cells := digest(nil, c.Len(), func(i int) uint64 {
			label := c.Label(i)
			if codes[label] == 0 {
				labels = append(labels, label)
				codes[label] = uint64(len(labels))
			}
			return codes[label]
		})
		columns = append(columns, digest(append(labels, cells), 0, nil))
	}
	return digest(columns, 0, nil)
}

// fingerprint joins two CRCs of some numbers, which tell an edit as surely as a
// digest does, in a fifth of the time.
func fingerprint(values []float64) string {
	var (
		buffer [1 << 12]byte
		a, b   uint32
	)
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	for part := range slices.Chunk(values, len(buffer)/8) {
		for i, x := range part {
			binary.LittleEndian.PutUint64(buffer[8*i:], math.Float64bits(x+0))
		}
		a, b = crc32.Update(a, castagnoli, buffer[:8*len(part)]), crc32.Update(b, crc32.IEEETable, buffer[:8*len(part)])
	}
	return fmt.Sprintf("%d %08x%08x", len(values), a, b)
}

// qualify records the columns beside the response that the likelihood depends on.
func qualify(d *fit.Data, columns ...[]float64) {
	if all := slices.Concat(columns...); len(all) > 0 {
		d.QualifiersHash = hashColumn(table.Numbers("", all))
	}
}

// spread picks up to k of n rows, one at random from each of k equal runs: even
// steps would alias with a table's own period.
func spread(n, k int) []int {
	k = min(k, n)
	rng := rand.New(rand.NewPCG(uint64(n), 0))
	rows := make([]int, k)
	for i := range rows {
		from, to := i*n/k, (i+1)*n/k
		rows[i] = from + rng.IntN(to-from)
	}
	return rows
}

func hashColumn(c *table.Column) string {
	if values, err := c.Numbers(); err == nil {
		return digest(nil, len(values), func(i int) uint64 { return math.Float64bits(values[i] + 0) })
	}
	levels, codes := c.Levels()
	return digest(levels, len(codes), func(i int) uint64 { return uint64(codes[i]) })
}

func digest(labels []string, n int, word func(i int) uint64) string {
	h := sha256.New()
	var buffer []byte
	for _, label := range labels {
		buffer = append(binary.LittleEndian.AppendUint64(buffer, uint64(len(label))), label...)
	}
	for i := range n {
		if buffer = binary.LittleEndian.AppendUint64(buffer, word(i)); len(buffer) >= 1<<14 {
			h.Write(buffer)
			buffer = buffer[:0]
		}
	}
	h.Write(buffer)
	return hex.EncodeToString(h.Sum(nil)[:16])
}

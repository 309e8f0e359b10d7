package fit

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam-bayes/occam/table"
)

// Data describes the rows that a model was fitted to.
type Data struct {
	Task     Task     `json:"task"`
	Rows     int      `json:"rows"`
	Omitted  []int    `json:"omitted,omitempty"`  // the table's other rows, from 0
	Response string   `json:"response,omitempty"` // as modelled, such as "log(y)"
	Inputs   []string `json:"inputs,omitempty"`   // the table's columns that predict it
	Groups   []string `json:"groups,omitempty"`   // those of Inputs that only label groups
	Outcome  []string `json:"outcome,omitempty"`  // the columns that only the likelihood reads

	// RowsHash identifies which rows were fitted and ResponseHash the response
	// in them, so that fits of different data are never compared.
	RowsHash     string `json:"rows_hash,omitempty"`
	ResponseHash string `json:"response_hash,omitempty"`
	// QualifiersHash does so for any trials, weights and censoring.
	QualifiersHash string `json:"qualifiers_hash,omitempty"`
	// MeasureHash is the [Measure] of the response, which a Stan program has too.
	MeasureHash string `json:"measure_hash,omitempty"`
	// AuxiliaryHash identifies any other data that the evidence is a density of,
	// such as predictors that are measured with error.
	AuxiliaryHash string `json:"auxiliary_hash,omitempty"`
	// Censored means that some responses may be only bounds.
	Censored bool `json:"censored,omitempty"`
	// Discrete means that the likelihood is a probability, not a density.
	Discrete bool `json:"discrete,omitempty"`

	// Sample holds some of the rows, in their order, for plots, and Observed
	// the response as modelled in them. Under [KeepRows] they are all the rows.
	// Otherwise neither is saved, and occam.WithTable brings them back.
	Sample   *table.Table  `json:"-"`
	Observed *table.Column `json:"-"`
}

// A Task is what a model's predictions are.
type Task string

// The tasks of a model.
const (
	Regression     Task = "regression"     // [Prediction.Value]
	Classification Task = "classification" // [Prediction.Label], or a probability as the Value
	Clustering     Task = "clustering"     // [Prediction.Label]
	Projection     Task = "projection"     // scores, in [Prediction.Extra]
)

// The size of a thinned sample: as many rows as the cells allow, within bounds.
const (
	maxSampleRows  = 2000
	minSampleRows  = 100
	maxSampleCells = 200_000
)

// Observe fills in the rest of d, whose Task and columns are set. The fit used the
// given rows of t (nil means all), and response has a cell for each of them, or is
// nil. The sample keeps the inputs and the columns named in also.
func (d *Data) Observe(t *table.Table, rows []int, response *table.Column, also ...string) error {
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

// Fitted returns the rows of the fitted table t that are not omitted.
func (d *Data) Fitted(t *table.Table) *table.Table {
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
func (d Data) Thin() *Data {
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

// Hash returns the [Input.Hash] of the rows in d.Sample, before any are thinned.
// It does not depend on the format of the table's file, or on its other columns.
func (d *Data) Hash() string {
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

// Qualify records the columns beside the response that the likelihood depends on.
func (d *Data) Qualify(columns ...[]float64) {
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

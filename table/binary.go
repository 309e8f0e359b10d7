package table

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
)

// A packedTable is a table in a form that encoding/gob takes.
type packedTable struct {
	Rows          []int32
	Jumps         [][2]int
	Part, MayDrop bool
	Columns       []packedColumn
}

type packedColumn struct {
	Name                           string
	Kind, Unless                   Kind
	Values                         []float64
	Codes                          []int32
	Labels, Spellings              []string
	Listed, Ordered, Comma, Single bool
	Source                         provenance
	How                            Reading
	HasMarks                       bool // gob takes an empty slice for nil
	Certainties                    [3]certainty
	Fault, Doubt                   string
}

// MarshalBinary encodes the table's cells, their rows' numbers and how they were
// read, for another process of the same release. It is no format to keep data in.
func (t *Table) MarshalBinary() ([]byte, error) {
	p := packedTable{Rows: make([]int32, t.rows), Part: t.part, MayDrop: t.mayDrop}
	for i := range p.Rows {
		p.Rows[i] = int32(t.Row(i))
	}
	if t.origin != nil {
		for _, j := range t.origin.jumps {
			p.Jumps = append(p.Jumps, [2]int{j.row, j.line})
		}
	}
	for _, c := range t.columns {
		p.Columns = append(p.Columns, c.packed())
	}
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(p)
	return b.Bytes(), err
}

func (c *Column) packed() packedColumn {
	p := packedColumn{
		Name: c.name, Kind: c.kind, Unless: c.unless, Values: c.values,
		Listed: c.listed, Ordered: c.ordered, Comma: c.comma, Single: c.single,
		Source: c.source, How: c.how, HasMarks: c.how.NA != nil, Certainties: [3]certainty{c.decimal, c.order, c.century},
	}
	if c.codes != nil { // without the labels of rows that were left out
		p.Labels, p.Codes = c.Levels()
	}
	for i := 0; c.spelt != nil && i < c.Len(); i++ {
		p.Spellings = append(p.Spellings, c.spelling(i))
	}
	if c.fault != nil {
		p.Fault = c.fault.Error()
	}
	if c.doubt != nil {
		p.Doubt = c.doubt.Error()
	}
	return p
}

// UnmarshalBinary decodes what [Table.MarshalBinary] wrote.
func (t *Table) UnmarshalBinary(data []byte) error {
	var p packedTable
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&p); err != nil {
		return fmt.Errorf("the table is damaged: %w", err)
	}
	o := &origin{rows: p.Rows}
	for _, j := range p.Jumps {
		o.jumps = append(o.jumps, jump{j[0], j[1]})
	}
	*t = Table{index: map[string]int{}, rows: len(p.Rows), origin: o, part: p.Part, mayDrop: p.MayDrop}
	for j, packed := range p.Columns {
		c := packed.column()
		if c.origin = o; c.Len() != t.rows || slices.ContainsFunc(c.codes, func(k int32) bool { return int(k) >= len(c.labels) }) {
			return fmt.Errorf("the table is damaged in column %q", c.name)
		}
		t.columns, t.index[c.name] = append(t.columns, c), j
	}
	return nil
}

func (p packedColumn) column() *Column {
	c := &Column{
		name: p.Name, kind: p.Kind, unless: p.Unless, values: p.Values, codes: p.Codes, labels: p.Labels, spelt: spellingsOf(p.Spellings),
		listed: p.Listed, ordered: p.Ordered, comma: p.Comma, single: p.Single,
		source: p.Source, how: p.How, decimal: p.Certainties[0], order: p.Certainties[1], century: p.Certainties[2],
	}
	if p.HasMarks {
		c.how.NA = append(Marks{}, c.how.NA...)
	}
	if p.Fault != "" {
		c.fault = errors.New(p.Fault)
	}
	if p.Doubt != "" {
		c.doubt = errors.New(p.Doubt)
	}
	return c
}

package xlsx

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/occam-bayes/occam/table"
)

// A grid holds only the cells that have something in them, so a far one costs nothing.
type grid struct {
	cells  []placed
	merges [][2]place // from the first corner to the last
}

// A place counts from 1.
type place struct{ row, column int32 }

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.row, q.row), cmp.Compare(p.column, q.column))
}

type placed struct {
	place
	table.Cell
}

// placeOf reads a reference such as AB12.
func placeOf(ref string) (p place, err error) {
	digits := strings.TrimLeft(ref, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	letters := ref[:len(ref)-len(digits)]
	row, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || row < 1 || letters == "" || len(letters) > 3 {
		return p, fmt.Errorf("%.20q names no cell", ref)
	}
	for _, letter := range letters {
		p.column = 26*p.column + letter - 'A' + 1
	}
	p.row = int32(row)
	return p, nil
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// readSheet reads a sheet's cells, or only the first.
func (b *book) readSheet(part string, onlyFirst bool) (*grid, error) {
	g, cost := &grid{}, 6.0
	if onlyFirst {
		cost = 0
	}
	return g, b.stream(part, cost, func(d *xml.Decoder) error {
		var at place
		for started := false; !onlyFirst || len(g.cells) == 0; {
			token, err := d.Token()
			if errors.Is(err, io.EOF) && started {
				return nil
			}
			if e, ok := token.(xml.StartElement); ok {
				started, err = true, b.take(g, d, e, &at)
			}
			if err != nil {
				return err
			}
		}
		return errEnough
	})
}

// take reads an element of a sheet. A row or a cell with no reference follows the last.
func (b *book) take(g *grid, d *xml.Decoder, e xml.StartElement, at *place) (err error) {
	switch ref := attribute(e, "r"); e.Name.Local {
	case "row":
		if *at = (place{at.row + 1, 0}); ref != "" {
			*at, err = placeOf("A" + ref)
			at.column = 0
		}
	case "c":
		if at.column++; ref != "" {
			if *at, err = placeOf(ref); err != nil {
				return err
			}
		}
		raw := rawCell{kind: attribute(e, "t"), style: attribute(e, "s")}
		if err := readCell(d, &raw); err != nil {
			return err
		}
		cell, err := b.meaning(raw)
		if cell.Present || cell.Fault != nil {
			g.cells = append(g.cells, placed{*at, cell})
		}
		return err
	case "mergeCell":
		from, to, _ := strings.Cut(attribute(e, "ref"), ":")
		first, bad := placeOf(from)
		last, worse := placeOf(cmp.Or(to, from))
		g.merges, err = append(g.merges, [2]place{first, last}), cmp.Or(bad, worse)
	}
	return err
}

// A span is a merged cell's value, with the columns of the table that it fills.
type span struct {
	table.Cell
	first, last int32 // rows
	from, to    int
}

// rows returns the rows and columns that have anything in them.
func (g *grid) rows() (iter.Seq2[int, []table.Cell], error) {
	slices.SortStableFunc(g.cells, func(a, b placed) int { return a.compare(b.place) })
	position, height := map[int32]int{}, 0
	for i, c := range g.cells {
		if position[c.column] = 0; i == 0 || c.row != g.cells[i-1].row {
			height++
		} else if c.column == g.cells[i-1].column {
			return nil, damaged(fmt.Errorf("row %d has a cell twice", c.row))
		}
	}
	columns := slices.Sorted(maps.Keys(position))
	for j, column := range columns {
		position[column] = j
	}
	if err := table.Afford(height, len(columns), 0); err != nil {
		return nil, err
	}
	return func(yield func(int, []table.Cell) bool) {
		row, spans := make([]table.Cell, len(columns)), g.spans(columns)
		var open []span
		for rest := g.cells; len(rest) > 0; {
			clear(row)
			number := rest[0].row
			for ; len(spans) > 0 && spans[0].first <= number; spans = spans[1:] {
				open = append(open, spans[0])
			}
			open = slices.DeleteFunc(open, func(s span) bool { return s.last < number })
			for ; len(rest) > 0 && rest[0].row == number; rest = rest[1:] {
				row[position[rest[0].column]] = rest[0].Cell
			}
			for _, s := range open {
				for j := s.from; j < s.to; j++ {
					row[j] = s.Cell
				}
			}
			if !yield(int(number), row) {
				return
			}
		}
	}, nil
}

// spans lists the merged cells from the top. A title, a heading over several
// names or a footnote is not a value of each column that it lies over.
func (g *grid) spans(columns []int32) (spans []span) {
	if len(g.cells) == 0 {
		return nil
	}
	body := g.cells[0].row + 1
	if i := slices.IndexFunc(g.cells, func(c placed) bool { return c.Kind != table.Text }); i >= 0 {
		body = g.cells[i].row
	}
	for _, m := range g.merges {
		i, found := slices.BinarySearchFunc(g.cells, m[0], func(c placed, p place) int { return c.compare(p) })
		if !found {
			continue
		}
		s := span{Cell: g.cells[i].Cell, first: m[0].row, last: m[1].row}
		s.from, _ = slices.BinarySearch(columns, m[0].column)
		s.to, _ = slices.BinarySearch(columns, m[1].column+1)
		alone := (i == 0 || g.cells[i-1].row != s.first) && (i+1 == len(g.cells) || g.cells[i+1].row != s.first)
		if s.Kind == table.Text && (alone || s.first < body) {
			s.to = s.from + 1
		}
		spans = append(spans, s)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	return spans
}

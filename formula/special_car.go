package formula

import (
	"fmt"
	"slices"

	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/table"
)

// maxAreas is the most areas of a spatial term, whose matrix is decomposed.
const maxAreas = 2000

func init() {
	specials["car"] = special{parameters: "M gr type?", groupings: "gr", settings: "M type", idle: "gr", finish: (*coder).areas}
}

// areas makes the matrix's labels the levels of gr. In the fitted rows, M has its cells as Values.
func (e *coder) areas(s Special) ([]Special, error) {
	m, g := s.Arguments["M"], s.Arguments["gr"]
	if e.learning {
		square, err := e.square(m.Text)
		if err != nil {
			return nil, err
		} else if len(square.Labels) > maxAreas {
			return nil, fmt.Errorf("%s has %d areas, and the limit is %d", m.Text, len(square.Labels), maxAreas)
		}
		m.Levels, m.Values = square.Labels, square.Values.RawMatrix().Data
	}
	l, err := e.recall("areas "+m.Text, func() (*learnt, error) { return &learnt{Levels: m.Levels}, nil })
	if err != nil {
		return nil, err
	}
	labels := table.Strings("", slices.Concat(g.Levels, g.New))
	places, unknown := labels.Match(l.Levels, true)
	if unknown != nil { // 1.0 may be the area 1
		places, unknown = labels.Match(l.Levels, false)
	}
	if unknown != nil {
		return nil, fmt.Errorf("%s has areas that the matrix %s lacks: %s", g.Text, m.Text, spell.List(unknown))
	}
	areas := Argument{Text: g.Text, Levels: l.Levels}
	for _, level := range g.Index {
		areas.Index = append(areas.Index, places[level])
	}
	s.Arguments["M"], s.Arguments["gr"] = m, areas
	return []Special{s}, nil
}

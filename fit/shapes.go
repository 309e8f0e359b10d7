package fit

import (
	"errors"
	"fmt"
	"slices"
)

// checkShapes holds a file to what those who render a fit assume.
func (f *Fit) checkShapes() error {
	if s := f.Summary.Selection; s != nil && len(s.Values) != len(s.Scores) {
		return errors.New("the selection does not have a score for each value")
	}
	for _, t := range f.Summary.Tables {
		if len(t.Cells) != len(t.Rows) || slices.ContainsFunc(t.Cells, func(row []Number) bool { return len(row) != len(t.Columns) }) {
			return fmt.Errorf("the table %q is ragged", t.Name)
		}
	}
	for _, c := range f.Curves {
		if slices.ContainsFunc(c.Series, func(s Series) bool { return len(s.X) != len(s.Y) && (s.Y != nil || !s.Observed) }) {
			return fmt.Errorf("the curve %q is ragged", c.Name)
		}
	}
	return nil
}

// Guard is deferred by a function that computes from f. A file with no checksum
// may have been edited into anything, so a panic over it is made an error.
func (f *Fit) Guard(err *error) {
	if !f.Unchecked {
		return
	}
	if recover() != nil {
		*err = damaged(errors.New("its parts do not agree"))
	}
}

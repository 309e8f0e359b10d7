package tablefile

import (
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/internal/fitting"
	"github.com/occam-bayes/occam/table"
)

// Fitted reads the table that a fit refers to, as it was read then. Its errors
// quote no cell and no folder, so a page may show them.
func Fitted(in fit.Input) (*table.Table, error) {
	path, err := fitting.Locate(in)
	if err != nil {
		return nil, err
	}
	t, err := Read(path, Settings{Sheet: in.File.Sheet, Settings: in.File.Settings})
	if err != nil {
		return nil, fitting.Unreadable(in)
	}
	return t, nil
}

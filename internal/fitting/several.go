package fitting

import (
	"slices"

	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/table"
)

// FittedSample returns the rows of t that f was fitted to, in the columns that its model
// uses, or [ErrOtherData]. Unlike [WithTable] it serves several responses.
func FittedSample(f *fit.Fit, t *table.Table) (*table.Table, error) {
	if f.Data == nil || f.Data.Task != fit.Several {
		whole, err := WithTable(f, t)
		if err != nil {
			return nil, err
		}
		return whole.Data.Sample, nil
	}
	t, err := ownGroup(f, t)
	if err == nil {
		t, err = t.Select(slices.Concat(f.Data.Inputs, f.Data.Outcome)...)
	}
	if err != nil {
		return nil, ErrOtherData
	}
	data := *f.Data
	if data.Sample = fittedRows(f.Data, t); hashRows(&data) != f.Input.Hash {
		return nil, ErrOtherData
	}
	return data.Sample, nil
}

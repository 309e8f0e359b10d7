package cli

import (
	"reflect"

	"github.com/spf13/cobra"

	"github.com/occam-bayes/occam/internal/fitting/tablefile"
	"github.com/occam-bayes/occam/table"
)

// tableArgs are the flags of every command that reads a table.
type tableArgs struct {
	settings tablefile.Settings
	given    string // the name of one that was typed
}

func (t *tableArgs) bind(c *cobra.Command) {
	bindStruct(c, reflect.ValueOf(&t.settings).Elem(), &t.given)
}

// bindStruct adds a flag for each field of a struct that has help. given, if not
// nil, receives the name of one that was typed.
func bindStruct(c *cobra.Command, value reflect.Value, given *string) {
	for _, s := range settingsOf(value.Type()) {
		flag := s.addTo(c.Flags())
		flag.Value = &bound{typed: flag.Value.(*typed), set: func(text string) error {
			if given != nil {
				*given = s.name
			}
			field := value.FieldByIndex(s.field.Index)
			err := parseInto(field, text, true)
			if err == nil && s.negated {
				field.Elem().SetBool(!field.Elem().Bool())
			}
			return err
		}}
	}
}

// bound is a flag that is read as it is typed.
type bound struct {
	*typed
	set func(text string) error
}

func (b *bound) Set(text string) error { return b.set(text) }

// refuse is the error of typing one of the flags where no table is read.
func (t *tableArgs) refuse() error {
	if t.given != "" {
		return usagef("--%s applies to a table, and none is read here", t.given)
	}
	return nil
}

// readTable reads a file, or standard input for "-", and repeats what the reader
// had to decide.
func (a *app) readTable(path string, args *tableArgs) (*table.Table, error) {
	t, err := tablefile.Read(path, args.settings)
	if err == nil {
		a.warn(t.Notes()...)
	}
	return t, err
}

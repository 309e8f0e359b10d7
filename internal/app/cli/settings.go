package cli

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/occam-bayes/occam"
	"github.com/occam-bayes/occam/internal/base/spell"
	"github.com/occam-bayes/occam/internal/num/finite"
	"github.com/occam-bayes/occam/kernel"
)

// A setting is a flag made from a field of an [occam.Model].
type setting struct {
	name, help string
	field      reflect.StructField
	negated    bool // the --no- form of a *bool
}

// settingsOf lists the flags of a struct.
func settingsOf(t reflect.Type) []setting {
	var settings []setting
	for _, field := range reflect.VisibleFields(t) {
		help := field.Tag.Get("help")
		if help == "" {
			continue
		}
		if list, ok := reflect.Zero(field.Type).Interface().(interface{ Choices() string }); ok {
			help += " " + list.Choices()
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		settings = append(settings, setting{name: name, help: help, field: field})
		if field.Type == reflect.TypeFor[*bool]() {
			settings = append(settings, setting{name: "no-" + name, help: "the opposite of --" + name, field: field, negated: true})
		}
	}
	return settings
}

// addTo adds s as a flag that only collects what is typed, as the type that it
// must be read into depends on the kind.
func (s setting) addTo(flags *pflag.FlagSet) *pflag.Flag {
	t := s.field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	value := &typed{placeholder: "value"}
	switch t.Kind() {
	case reflect.Bool:
		value.placeholder = "bool"
	case reflect.Int, reflect.Uint64:
		value.placeholder = "N"
	case reflect.Float64:
		value.placeholder = "X"
	}
	// pflag shows a word in backquotes as the placeholder; a tag cannot hold them.
	flag := flags.VarPF(value, s.name, "", strings.NewReplacer("‹", "`", "›", "`").Replace(s.help))
	if t.Kind() == reflect.Bool {
		flag.NoOptDefVal = "true"
	}
	return flag
}

// typed is the texts given for one flag.
type typed struct {
	placeholder string
	texts       []string
}

func (t *typed) Set(text string) error { t.texts = append(t.texts, text); return nil }
func (t *typed) String() string        { return strings.Join(t.texts, ",") }
func (t *typed) Type() string          { return t.placeholder }

// addSettings adds the flags of every kind, hidden: help shows those of one kind.
func addSettings(flags *pflag.FlagSet) {
	for _, model := range occam.Models() {
		for _, s := range settingsOf(reflect.TypeOf(model)) {
			if flags.Lookup(s.name) == nil {
				s.addTo(flags).Hidden = true
			}
		}
	}
}

// configure returns a model of the same kind with the settings that were typed.
func configure(model occam.Model, flags *pflag.FlagSet) (occam.Model, error) {
	value := reflect.New(reflect.TypeOf(model)).Elem()
	value.Set(reflect.ValueOf(model))
	settings := settingsOf(reflect.TypeOf(model))
	var err error
	flags.Visit(func(flag *pflag.Flag) {
		given, ok := flag.Value.(*typed)
		if !ok || err != nil {
			return
		}
		i := slices.IndexFunc(settings, func(s setting) bool { return s.name == flag.Name })
		if i < 0 {
			err = usagef("--%s does not apply to %s models; it is for %s", flag.Name, model.Kind().Name, strings.Join(kindsWith(flag.Name), ", "))
			return
		}
		s := settings[i]
		field := value.FieldByIndex(s.field.Index)
		if field.Kind() == reflect.Pointer && !field.IsNil() {
			err = usagef("--%s contradicts another flag; give one of them", flag.Name)
			return
		}
		for _, text := range given.texts {
			if cause := parseInto(field, text, true); cause != nil {
				err = usagef("--%s %s: %w", flag.Name, text, cause)
				if field.Type() == reflect.TypeFor[kernel.Kernel]() {
					err = cause // a fault of the model, as one in a formula is
				}
				return
			}
		}
		if s.negated {
			field.Elem().SetBool(!field.Elem().Bool())
		}
	})
	return value.Interface().(occam.Model), err
}

func kindsWith(flag string) (kinds []string) {
	for _, model := range occam.Models() {
		if slices.ContainsFunc(settingsOf(reflect.TypeOf(model)), func(s setting) bool { return s.name == flag }) {
			kinds = append(kinds, model.Kind().Name)
		}
	}
	return kinds
}

// parseInto sets a field from text. A bare number must be positive, since zero
// would be taken for the default.
func parseInto(field reflect.Value, text string, bare bool) error {
	if u, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(text))
	}
	if list, ok := field.Addr().Interface().(interface{ Set(string) error }); ok {
		return list.Set(text)
	}
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return parseInto(field.Elem(), text, false)
	case reflect.Slice:
		return appendTo(field, text)
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("give true or false")
		}
		field.SetBool(b)
	case reflect.Int, reflect.Float64:
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		switch {
		case err != nil || !finite.Is(x):
			return errors.New("give a number")
		case bare && x <= 0:
			return errors.New("give a number above 0")
		case field.Kind() == reflect.Float64:
			field.SetFloat(x)
		case x != math.Trunc(x) || math.Abs(x) > math.MaxInt32:
			return fmt.Errorf("give a whole number, up to %d", math.MaxInt32)
		default:
			field.SetInt(int64(x))
		}
	default:
		panic("a setting cannot be of type " + field.Type().String())
	}
	return nil
}

// appendTo adds one text to a list of texts, or numbers separated by commas to a
// list of numbers.
func appendTo(list reflect.Value, text string) error {
	element, parts := reflect.New(list.Type().Elem()).Elem(), []string{text}
	if k := element.Kind(); k == reflect.Int || k == reflect.Float64 {
		parts = strings.Split(text, ",")
	}
	for _, part := range parts {
		element.SetZero()
		if err := parseInto(element, part, false); err != nil {
			return err
		}
		list.Set(reflect.Append(list, element))
	}
	return nil
}

// explainFlag adds a suggestion to the error of a misspelt flag.
func explainFlag(c *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		c.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := spell.Nearest(unknown.GetSpecifiedName(), names); near != "" && len(unknown.GetSpecifiedName()) > 1 {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return err
}

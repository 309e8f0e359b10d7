// Package stash stores a fitted model, which is a struct of numbers and
// matrices, in a fit: its arrays as arrays, and the rest as JSON. Fields go by
// their JSON names, so those may never change. One that is added later has the
// option omitzero, and is zero in the files that lack it.
package stash

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/occam-bayes/occam/fit"
)

// Put stores the arrays of a model in f, under names that begin "model", and returns the rest.
func Put[M any](f *fit.Fit, model *M) (json.RawMessage, error) {
	scalars := map[string]string{}
	err := walk("model", reflect.ValueOf(model).Elem(), false, func(name string, v reflect.Value, optional bool) error {
		if optional && v.IsZero() {
			return nil
		}
		switch x := v.Addr().Interface().(type) {
		case **mat.Dense:
			if *x != nil {
				f.SetMatrix(name, *x)
			}
		case *[]float64:
			f.SetVector(name, *x)
		case *[]int:
			numbers := make([]float64, len(*x))
			for i, n := range *x {
				numbers[i] = float64(n)
			}
			f.SetVector(name, numbers)
		case encoding.TextMarshaler:
			text, err := x.MarshalText()
			scalars[name] = string(text)
			return err
		default:
			if v.Kind() == reflect.Slice {
				scalars[name] = strconv.Itoa(v.Len())
			} else if v.Kind() == reflect.Pointer {
				scalars[name] = strconv.FormatBool(!v.IsNil())
			} else {
				scalars[name] = fmt.Sprint(v.Interface()) // exact, and NaN and Inf too
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(scalars)
}

// Get undoes [Put]. The model shares f's arrays.
func Get[M any](f *fit.Fit, rest json.RawMessage) (*M, error) {
	var scalars map[string]string
	model, err := new(M), json.Unmarshal(rest, &scalars)
	if err == nil {
		err = walk("model", reflect.ValueOf(model).Elem(), false, func(name string, v reflect.Value, optional bool) error {
			text, isScalar := scalars[name]
			if _, isArray := f.Arrays[name]; optional && !isScalar && !isArray {
				return nil
			}
			return read(f, name, text, v)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%w: its model is unreadable: %w", fit.ErrDamaged, err)
	}
	return model, nil
}

func read(f *fit.Fit, name, text string, v reflect.Value) (err error) {
	switch x := v.Addr().Interface().(type) {
	case **mat.Dense:
		if _, ok := f.Arrays[name]; ok {
			*x, err = f.Matrix(name, fit.AnySize, fit.AnySize)
		}
	case *[]float64:
		*x, err = f.Vector(name, fit.AnySize)
	case *[]int:
		var numbers []float64
		numbers, err = f.Vector(name, fit.AnySize)
		for _, n := range numbers {
			*x = append(*x, int(n))
		}
	case encoding.TextUnmarshaler:
		err = x.UnmarshalText([]byte(text))
	case *float64:
		*x, err = strconv.ParseFloat(text, 64)
	case *int:
		*x, err = strconv.Atoi(text)
	case *bool:
		*x, err = strconv.ParseBool(text)
	default:
		switch n, _ := strconv.ParseUint(text, 10, 16); v.Kind() {
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), int(n), int(n)))
		case reflect.Pointer:
			if text == "true" {
				v.Set(reflect.New(v.Type().Elem()))
			}
		default:
			v.SetString(text)
		}
	}
	return err
}

// walk visits each value, and then what a pointer or a slice of structs holds.
func walk(name string, v reflect.Value, optional bool, visit func(name string, v reflect.Value, optional bool) error) error {
	switch v.Addr().Interface().(type) {
	case **mat.Dense, *[]float64, *[]int, encoding.TextMarshaler:
		return visit(name, v, optional)
	}
	if v.Kind() == reflect.Struct {
		for field, value := range v.Fields() {
			tag, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if tag == "-" || !field.IsExported() {
				continue
			}
			if err := walk(strings.TrimSuffix(name+"_"+tag, "_"), value, options == "omitzero", visit); err != nil {
				return err
			}
		}
		return nil
	}
	err := visit(name, v, optional)
	if err == nil && v.Kind() == reflect.Pointer && !v.IsNil() {
		return walk(name+"_0", v.Elem(), false, visit)
	}
	for i := 0; err == nil && v.Kind() == reflect.Slice && i < v.Len(); i++ {
		err = walk(name+"_"+strconv.Itoa(i), v.Index(i), false, visit)
	}
	return err
}

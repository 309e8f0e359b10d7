package term

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/occam-bayes/occam/formula"
)

// A learner is the term of a special call. It finds its arguments in the Specials
// of any rows, at its place's Number.
type learner interface {
	Term
	// Learn keeps what the term needs of the fitted rows, or refuses the call.
	Learn(call formula.Special) error
}

// specials makes the blank term of each special call, by the name under which
// package formula has its parameters. The file that defines one adds it.
var specials = map[string]func() learner{}

// A Special is the term of a special call, as a saved fit keeps it.
type Special struct {
	Function string `json:"function"`
	Term     Term   `json:"term"`
}

func blank(function string) (learner, error) {
	if specials[function] == nil {
		return nil, fmt.Errorf("this release of occam has no term %s(); use a later one", function)
	}
	return specials[function](), nil
}

func newSpecial(call formula.Special) (Special, error) {
	t, err := blank(call.Function)
	if err == nil {
		err = t.Learn(call)
	}
	if err != nil {
		return Special{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	return Special{call.Function, t}, nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Special) UnmarshalJSON(text []byte) error {
	var saved struct {
		Function string
		Term     json.RawMessage
	}
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	t, err := blank(saved.Function)
	if err != nil {
		return err
	}
	*s = Special{saved.Function, t}
	return json.Unmarshal(saved.Term, t)
}

// specialID ends the names of the Stan variables of a predictor's n-th special call.
func specialID(function string, n int) string { return "_" + function + strconv.Itoa(n+1) }

// find returns a part's first special term of a type, with its position among them.
func find[T Term](p *Part) (term T, n int) {
	for n, s := range p.Specials {
		if term, ok := s.Term.(T); ok {
			return term, n
		}
	}
	return term, -1
}

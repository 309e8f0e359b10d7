package cmdstan

import (
	"encoding/json"
	"io"

	"github.com/occam-bayes/occam/internal/base/safefile"
)

// An object is a JSON object that keeps its order, as the clients expect.
type object []member

type member struct {
	key   string
	value any
}

func (o *object) add(key string, value any) { *o = append(*o, member{key, value}) }

func (o object) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, m := range o {
		key, _ := json.Marshal(m.key) // a string always encodes
		value, err := json.Marshal(m.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, key...), ':'), value...)
	}
	return append(text, '}'), nil
}

func (o object) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(o)
}

// save writes an object to a file that is none of the run's inputs.
func (r *run) save(path string, o object) error {
	if err := safefile.Check(path, r.inputs...); err != nil {
		return err
	}
	return safefile.Write(path, o.write, r.inputs...)
}

package memory

import (
	"io"
)

// ReadAll reads r to its end, but refuses it as soon as its bytes, at cost bytes
// of memory for each, pass the budget. So an endless stream is refused too.
func ReadAll(r io.Reader, cost float64, what, instead string) ([]byte, error) {
	return io.ReadAll(&meter{r: r, cost: cost, what: what, instead: instead})
}

type meter struct {
	r             io.Reader
	read, cost    float64
	what, instead string
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	m.read += float64(n)
	if Afford(m.read*m.cost/8, "", "") != nil {
		return n, Afford(m.read*m.cost/8, m.what+", of "+Size(m.read)+" or more,", m.instead)
	}
	return n, err
}

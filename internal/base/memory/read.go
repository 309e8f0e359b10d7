package memory

import (
	"fmt"
	"io"
	"os"
)

// maxFile bounds [ReadFile] on any machine. It holds the most numbers that a
// Stan program may have, at full precision.
const maxFile = 4 << 30

// ReadFile is [os.ReadFile] for a file that may be too large, or a stream that never ends.
func ReadFile(path string) ([]byte, error) {
	const cost, instead = 3, "is it the right file?"
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil {
		if err := Afford(cost*float64(info.Size())/8, "reading "+path, instead); err != nil {
			return nil, err
		}
	}
	text, err := ReadAll(io.LimitReader(file, maxFile+1), cost, "reading "+path, instead)
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is longer than the limit of %s; %s", path, Size(maxFile), instead)
	}
	return text, err
}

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
	n, err := m.r.Read(p[:min(len(p), 1<<24)])
	m.read += float64(n)
	if short := Afford(m.read*m.cost/8, m.what+", of "+Size(m.read)+" or more,", m.instead); short != nil {
		return n, short
	}
	return n, err
}

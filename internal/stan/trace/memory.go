package trace

import (
	"fmt"

	"github.com/occam-bayes/occam/internal/memory"
)

const (
	// Compiling a recording peaks at so many bytes for each of its own, and for each
	// node. These fit a regression, an outer product and a recurrence.
	perByte, perNode = 4, 64
	// temporaries is how many containers an expression holds at once: two operands and a result.
	temporaries = 3
)

// watch makes m the watcher of its builder, until undo is called.
func (m *machine) watch() (undo func()) {
	before := m.Watcher
	m.Watcher = m
	return func() { m.Watcher = before }
}

func (m *machine) recorded() int { return m.Size() + 8*(len(m.rec.target)+len(m.rec.jacobian)) }

// Growing implements [graph.Watcher].
func (m *machine) Growing() {
	if m.recorded() > MaxTrace {
		m.refuse(m.at, "%s takes %s, over the limit of %s; %s", m.work(), memory.Size(float64(m.recorded())), memory.Size(MaxTrace), smaller)
	}
	values := float64((perByte*m.recorded()+perNode*m.Len())/8 + m.held + temporaries*m.largest)
	if memory.Afford(values, "", "") == nil { // spare the words
		return
	}
	if err := memory.Afford(values, m.work(), smaller); err != nil {
		f := m.fault(m.at, false, err.Error())
		f.limit, f.cause = true, err
		panic(f)
	}
}

// Allocating implements [graph.Watcher].
func (m *machine) Allocating(vals int) {
	m.largest = max(m.largest, vals)
	m.Growing()
}

const smaller = "use fewer rows or a smaller model"

func (m *machine) work() string {
	if m.largest == 0 {
		return "the computation so far"
	}
	return fmt.Sprintf("the computation so far, with a value of %d numbers,", m.largest)
}

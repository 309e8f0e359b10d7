package trace

import (
	"time"

	"github.com/occam-bayes/occam/internal/stan/check"
)

// A Profile is what the profile blocks of one name took in a run.
type Profile struct {
	Took           time.Duration
	Nodes, Entries int
}

// Profiles holds them by name.
type Profiles map[string]Profile

func (m *machine) profile(s *check.Sequence) {
	began, nodes := time.Now(), m.Len()
	m.sequence(s.Stmts)
	p := m.profiles[s.Profile.Value]
	m.profiles[s.Profile.Value] = Profile{p.Took + time.Since(began), p.Nodes + m.Len() - nodes, p.Entries + 1}
}

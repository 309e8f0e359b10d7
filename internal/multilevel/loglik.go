package multilevel

// LogLik returns a function, for one goroutine, that stores the log likelihood
// of one row of the model's design under each draw of p.
func (m *Model) LogLik(p *Posterior) func(dst []float64, i int) {
	c := p.newCursor(m.design, 0)
	plain := m.family.logLiks != nil && m.link == identity && m.design.Censored == nil && m.design.Weights == nil
	return func(dst []float64, i int) {
		c.move(i)
		if plain {
			m.family.logLiks(dst, m.y[i], c.eta[0], c.auxes[0])
			return
		}
		for s := range dst {
			dst[s] = m.family.observe(m.design, i, m.y[i], c.at(s))
		}
	}
}

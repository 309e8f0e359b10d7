package bayes

import (
	"github.com/occam-bayes/occam/fit"
	"github.com/occam-bayes/occam/montecarlo"
)

func grid(s Sampling) Method {
	return Method{Name: "grid", flags: drawFlags + "points", sampler: montecarlo.Grid{Points: s.Points}}
}

func inverse(Sampling) Method {
	return Method{Name: "inverse", flags: drawFlags, sampler: montecarlo.Inverse{}}
}

func importance(s Sampling) Method {
	return Method{Name: "importance", flags: drawFlags + "points", sampler: montecarlo.Importance{Points: s.Points}}
}

func rejection(Sampling) Method {
	return Method{Name: "rejection", flags: drawFlags, sampler: montecarlo.Rejection{}}
}

func laplace(Sampling) Method {
	return Method{Name: "laplace", flags: "chains draws bic", sampler: montecarlo.Laplace{}, evidence: fit.EvidenceLaplace, approximation: "a normal approximation"}
}

package bayes

import "github.com/occam-bayes/occam/variational"

func pathfinder(s Sampling) Method {
	return Method{Name: "pathfinder", flags: "chains draws paths", sampler: variational.Pathfinder{Paths: s.Paths}, approximation: "Pathfinder's normal approximations"}
}

func advi(s Sampling) Method {
	return Method{Name: "advi", flags: "chains draws full-rank", sampler: variational.ADVI{FullRank: s.FullRank}, approximation: "a variational normal approximation"}
}
